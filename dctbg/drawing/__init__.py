"""Pixels for people to look at. Nothing here takes part in detection."""
