"""JPEG frames one after another: raw files, saved multipart streams, pipes and broken containers."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import FileIO
from itertools import islice
from pathlib import Path

from dctbg.errors import SourceError
from dctbg.frame import Frame
from dctbg.sources._splitter import Splitter
from dctbg.sources.source import SHORT_FILE_BYTES, Source, spread

PIECE_BYTES = 120 << 10
"""Small enough to stay in cache, and under the size at which malloc maps fresh pages."""

MOST_IN_A_STILL = 3
"""A photo may have a preview and a depth map after it."""

FRAME_HEADER = re.compile(rb"\xff[\xc0-\xc2]\x00[\x0b\x11]\x08")
SECOND_FIELD = b"AVI1\x02"
SALVAGING = "its beginning or its index is lost; salvaging its frames, timed at {:g} a second"


def split(read: Callable[[int], bytes], max_bytes: int) -> Iterator[bytes]:
    """The frames in what `read` returns, until it returns nothing."""
    splitter = Splitter(max_bytes)
    while piece := read(PIECE_BYTES):
        yield from splitter.feed(piece)
    yield from splitter.finish()


def salvage(read: Callable[[int], bytes], max_bytes: int) -> Iterator[bytes]:
    """As `split`, but without the stretches of a container's sound that only begin like a frame."""
    was_first_field = False
    for data in split(read, max_bytes):
        if FRAME_HEADER.search(data):
            if not (was_first_field and data.startswith(SECOND_FIELD, 6)):
                yield data
            was_first_field = data.startswith(b"AVI1\x01", 6)


@contextmanager
def reading(path: Path) -> Iterator[FileIO]:
    """Open a file, and turn what goes wrong with it into a SourceError."""
    try:
        with path.open("rb", buffering=0) as file:
            yield file
    except SourceError:
        raise
    except OSError as error:
        raise SourceError(f"{path}: {error.strerror or error}") from error


class MjpegFile(Source):
    """A file of JPEG frames with no timestamps. With `broken`, a container that cannot be demuxed."""

    kind = "mjpeg"
    replayable = True

    def __init__(self, path: Path, fps: float, max_bytes: int, *, broken: bool = False) -> None:
        super().__init__(str(path), fps, max_bytes)
        self._path = path
        self._split = salvage if broken else split
        with reading(path) as file:
            if next(self._split(file.read, max_bytes), None) is None:
                cause = "it is no video that can be read, and holds" if broken else "it holds"
                raise SourceError(f"{path}: {cause} no JPEG frames")
        if broken:
            self._tell_once(SALVAGING.format(fps))
        self._total = path.stat().st_size

    def __iter__(self) -> Iterator[Frame]:
        self._done = 0
        with reading(self._path) as file:
            for index, data in enumerate(self._split(file.read, self.max_bytes)):
                self._done += len(data)
                yield Frame(data, index, index / self.fps)
        self._done = self._total

    def sample(self, count: int) -> Iterator[Frame]:
        with reading(self._path) as file:
            opening = sum(1 for _ in islice(self._split(file.read, self.max_bytes), 4 * count))
            size = self._path.stat().st_size
            long = size > max(SHORT_FILE_BYTES, 2 * file.tell()) and opening
            for index, data in self._seek(file, size, count) if long else self._pick(file, count):
                yield Frame(data, index, index / self.fps)

    def _frames_from(self, file: FileIO, offset: int) -> Iterator[bytes]:
        file.seek(offset)
        return self._split(file.read, self.max_bytes)

    def _pick(self, file: FileIO, count: int) -> Iterator[tuple[int, bytes]]:
        chosen = set(spread(sum(1 for _ in self._frames_from(file, 0)), count))
        return ((index, data) for index, data in enumerate(self._frames_from(file, 0)) if index in chosen)

    def _seek(self, file: FileIO, size: int, count: int) -> Iterator[tuple[int, bytes]]:
        index = 0
        for step in range(count):
            # What comes first after a seek may be the thumbnail of the frame that was cut into.
            skip = 1 if step else 0
            for data in islice(self._frames_from(file, step * size // count), skip, skip + 1):
                yield index, data
                index += max(1, round(size / count / len(data)))


class MjpegPipe(Source):
    """Frames from a pipe or an open file, read once. With `broken`, it may be a container's remains."""

    kind = "pipe"

    def __init__(
        self, read: Callable[[int], bytes], name: str, fps: float, max_bytes: int, live: bool, *, broken: bool
    ) -> None:
        super().__init__(name, fps, max_bytes)
        self.live = live
        self._frames = self._read(read, broken)

    def __iter__(self) -> Iterator[Frame]:
        return self._frames

    def _read(self, read: Callable[[int], bytes], broken: bool) -> Iterator[Frame]:
        began = None
        for index, data in enumerate((salvage if broken else split)(read, self.max_bytes)):
            if broken and not index:
                self._tell_once(SALVAGING.format(self.fps))
            now = time.monotonic()
            began = began or now
            # A recording may be poured into a live pipe much faster than it was filmed.
            yield Frame(data, index, max(index / self.fps, now - began if self.live else 0.0))
        if began is None:
            raise SourceError(f"{self.name}: it holds no JPEG frames")
