"""Sections as text, data files, LaTeX and pictures."""
