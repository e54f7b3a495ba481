"""The library: every protocol's items, the tasks made from them, and drafts."""
