"""Measure the social skill of language models, and check the measure against people."""
