"""Checking people's ratings, whether they come from a round or from a file."""
