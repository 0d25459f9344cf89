"""Foreground and motion, found in the DCT blocks of a video's frames."""
