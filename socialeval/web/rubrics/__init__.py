"""Writing, previewing, importing and exporting rubrics."""
