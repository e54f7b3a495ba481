"""Reports as pages and downloads."""
