"""The annotator's desk."""
