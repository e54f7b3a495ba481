"""The reports of a study that ask whether its judges can be trusted."""
