"""Plain conversations: imported to be rated, never played."""
