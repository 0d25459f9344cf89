"""Scanning recordings, one or many, and the report of what they hold."""
