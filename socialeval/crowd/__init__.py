"""Paid studies: entry, the lobby, dropouts and pay."""
