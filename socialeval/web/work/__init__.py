"""What a paid worker sees."""
