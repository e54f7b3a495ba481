"""Creating episodes and committing their moves."""
