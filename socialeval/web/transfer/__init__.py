"""Data in and out: import, export and withdrawal."""
