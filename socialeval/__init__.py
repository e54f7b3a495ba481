"""Measure the social skill of language models, and check the measure against people."""

__version__ = "0.1.0"
