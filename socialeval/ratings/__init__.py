"""Rubrics, judging and annotation."""
