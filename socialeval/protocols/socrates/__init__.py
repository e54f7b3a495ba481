"""SoCRATES: a mediator steps into a dispute, and is scored by how far the parties' agreement moves."""
