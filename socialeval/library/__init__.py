"""A study's content, and getting data in and out."""
