"""The rules of each method, as pure functions. Every folder here is one protocol."""
