"""The pages of runs, and of the model calls that they make."""
