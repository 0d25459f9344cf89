"""JPEG bytes to DCT blocks and back."""
