"""Managing annotation: rounds, qualification, quality and adjudication."""
