"""Watching several live cameras in one process."""
