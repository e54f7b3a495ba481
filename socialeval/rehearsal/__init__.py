"""Simulated workers and annotators, sent through the real pages and sockets of a marked copy."""
