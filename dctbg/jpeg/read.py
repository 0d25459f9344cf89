"""Reading coefficients from paths, bytes and files."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, Literal, cast

import numpy as np
from numpy.typing import NDArray

from dctbg.frame import Frame
from dctbg.jpeg._reader import read_header, read_planes
from dctbg.jpeg.annex_k import HUFFMAN_TABLES
from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.limits import MAX_BYTES, MAX_PIXELS

Data = bytes | bytearray | memoryview | NDArray[np.uint8]
JpegSource = Data | str | os.PathLike[str] | BinaryIO | Frame

_EVERY_COMPONENT = -1
_COMPONENTS = {"Y": 0, "Cb": 1, "Cr": 2}
_CHUNK = 1 << 16


def read_dct(
    source: JpegSource,
    *,
    luma_only: bool = False,
    dequantize: bool = False,
    out: NDArray[np.int16] | Sequence[NDArray[np.int16]] | None = None,
    partial: bool = False,
    max_pixels: int = MAX_PIXELS,
    max_bytes: int = MAX_BYTES,
) -> DCTImage:
    """Read a JPEG picture's DCT coefficients. Raises `JpegError` if it is damaged or unsupported.

    Args:
        source: A path, the picture's bytes in any buffer, a binary file or a `Frame`.
        luma_only: Give a grey picture that holds only the Y plane.
        dequantize: Multiply the planes by their tables; `qt` then holds ones.
        out: An int16 `(rows, cols, 8, 8)` array to fill, or one for each plane.
        partial: Give what can be read of damaged coded data, with the masks of good blocks in `valid`.
        max_pixels: Refuse a larger picture before allocating it.
        max_bytes: Refuse longer data.
    """
    data = source if type(source) is bytes else _load(source, max_bytes)
    component = 0 if luma_only else _EVERY_COMPONENT
    return read_planes(data, component, dequantize, out, partial, max_pixels, max_bytes)


def read_dct_batch(
    sources: Iterable[JpegSource],
    *,
    component: Literal["Y", "Cb", "Cr"] = "Y",
    dequantize: bool = False,
    out: NDArray[np.int16] | None = None,
    threads: int | None = None,
    max_pixels: int = MAX_PIXELS,
    max_bytes: int = MAX_BYTES,
) -> NDArray[np.int16]:
    """Read one plane from each of N pictures of equal size into an `(N, rows, cols, 8, 8)` array.

    `threads` defaults to the number of CPUs. An error carries a note that says which picture raised it.
    """
    from concurrent.futures import ThreadPoolExecutor

    if isinstance(sources, str | bytes):
        raise TypeError("sources must be a list of pictures, not one picture")
    if component not in _COMPONENTS:
        raise ValueError(f"component must be Y, Cb or Cr, not {component!r}")
    pictures = list(sources)
    if out is not None and len(out) != len(pictures):
        raise ValueError(f"out has room for {len(out)} pictures, not {len(pictures)}")
    if not pictures:
        return np.empty((0, 0, 0, 8, 8), np.int16) if out is None else out

    def read(index: int, into: NDArray[np.int16] | None) -> NDArray[np.int16]:
        source = pictures[index]
        try:
            data = _load(source, max_bytes)
            return read_planes(data, _COMPONENTS[component], dequantize, into, False, max_pixels, max_bytes).Y
        except (OSError, ValueError) as error:
            name = f", {source}" if isinstance(source, str | os.PathLike) else ""
            error.add_note(f"in picture {index} of the batch{name}")
            raise

    first = read(0, None if out is None else out[0])
    batch = np.empty((len(pictures), *first.shape), np.int16) if out is None else out
    batch[0] = first
    waiting = list(range(len(pictures) - 1, 0, -1))

    def work() -> None:
        try:
            while True:
                try:
                    index = waiting.pop()
                except IndexError:
                    return
                read(index, batch[index])
        finally:
            waiting.clear()  # an error or Ctrl-C stops the other threads too

    helpers = min(threads or os.cpu_count() or 1, len(waiting)) - 1
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        helping = [pool.submit(work) for _ in range(helpers)]
        work()
    for helper in helping:
        helper.result()
    return batch


def with_huffman_tables(data: bytes) -> bytes:
    """A frame that any viewer can show: one that has no Huffman tables gets the standard ones."""
    header = read_header(data)
    if header.has_huffman_tables:
        return data
    tables = b"".join(bytes([name]) + table for name, table in HUFFMAN_TABLES.items())
    segment = b"\xff\xc4" + (len(tables) + 2).to_bytes(2, "big") + tables
    return b"".join([data[: header.scan_offset], segment, data[header.scan_offset :]])


def _load(source: JpegSource, max_bytes: int) -> Data:
    if isinstance(source, Frame):
        return source.data
    if isinstance(source, str | os.PathLike):
        with Path(source).open("rb", buffering=0) as file:
            return _read_to_end(file, max_bytes)
    try:
        view = memoryview(cast(bytes, source))
    except TypeError:
        if hasattr(source, "read"):
            return _read_to_end(cast(BinaryIO, source), max_bytes)
        raise TypeError(f"expected a path, bytes or a binary file, not {type(source).__name__}") from None
    return view if view.c_contiguous else view.tobytes()


def _read_to_end(file: BinaryIO, max_bytes: int) -> bytes:
    """Stops one byte past the limit, which is enough for the picture to be refused."""
    chunks, size = [], 0
    while size <= max_bytes and (chunk := file.read(min(_CHUNK, max_bytes + 1 - size))):
        chunks.append(chunk)
        size += len(chunk)
    return b"".join(chunks)
