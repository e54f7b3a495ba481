"""Judging stored episodes, and the judges that a study has had."""
