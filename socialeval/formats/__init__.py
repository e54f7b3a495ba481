"""File readers and writers. Every reader starts from `documents.Document`."""
