"""Queries into `stats`, giving the sections that pages, commands and exports all render."""
