"""Judges against people. Nothing in this package needs a database."""
