"""JPEG bytes to DCT blocks and back."""

from dctbg.jpeg._reader import read_header
from dctbg.jpeg.header import Header
from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.read import read_dct, read_dct_batch, with_huffman_tables

__all__ = ["DCTImage", "Header", "read_dct", "read_dct_batch", "read_header", "with_huffman_tables"]
