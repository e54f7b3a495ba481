"""What a researcher sees of a paid study."""
