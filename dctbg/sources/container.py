"""AVI, MOV, MKV and whatever else FFmpeg can demux."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

import av
from av.container import InputContainer

from dctbg.errors import SourceError
from dctbg.frame import Frame
from dctbg.sources.mjpeg import FRAME_HEADER, reading, salvage
from dctbg.sources.packets import JpegMaker, Picture, is_jpeg, pictures_in
from dctbg.sources.source import SHORT_FILE_BYTES, Source, spread

NOT_CONTAINERS = {"mjpeg", "mpjpeg", "jpeg_pipe", "image2", "tty", "bin", "concat", "hls", "dash"}
"""What FFmpeg makes of bare frames, of text, and of lists of other files."""

SEEK_FRAMES = 50
"""A seek lands on a key frame, so it saves nothing over a shorter distance."""


class UnreadableContainerError(SourceError):
    """FFmpeg finds no video in the file."""


class Container(Source):
    """The first video stream of a file or pipe, with its own timestamps."""

    def __init__(self, file: Path | IO[bytes], name: str, fps: float, max_bytes: int) -> None:
        super().__init__(name, fps, max_bytes)
        self._path = file if isinstance(file, Path) else None
        self._size = self._path.stat().st_size if self._path else 0
        self._as_jpeg = JpegMaker(max_bytes)
        self._demuxed = 0  # bytes up to the end of the last packet
        self._stopped_early = False

        container = self._open(file)
        stream = _video(container)
        self.kind = container.format.name.split(",")[0]
        self.fps = float(stream.average_rate or stream.guessed_rate or fps)
        if not is_jpeg(stream):
            self._tell_transcoded(stream.codec_context.codec.canonical_name)
        if self._path:
            self.replayable, self.progress = True, 0.0
            with container:
                if self._is_unfinished(self._path, container):
                    self._tell_once("the recording was not finished; salvaging its frames")
        else:
            self._piped = self._frames(container)

    def __iter__(self) -> Iterator[Frame]:
        return self._frames(self._open(self._path)) if self._path else self._piped

    def sample(self, count: int) -> Iterator[Frame]:
        if not self._path:
            return super().sample(count)
        return (
            self._seek(self._path, count) if self._size > SHORT_FILE_BYTES else self._pick(self._path, count)
        )

    def _open(self, file: Path | IO[bytes]) -> InputContainer:
        try:
            # An absolute path, because FFmpeg takes a name such as 12:30.avi for a URL.
            target = str(file.absolute()) if isinstance(file, Path) else file
            container = av.open(target, "r", metadata_errors="ignore")
        except av.FFmpegError as error:
            raise UnreadableContainerError(f"{self.name}: {error.strerror}") from error
        videos = container.streams.video
        if container.format.name in NOT_CONTAINERS or not videos or _video(container).codec_context is None:
            container.close()
            raise UnreadableContainerError(f"{self.name}: it holds no video that can be read")
        return container

    def _is_unfinished(self, path: Path, container: InputContainer) -> bool:
        """Whether the header lacks the length that a recorder writes last."""
        if self.kind == "avi":
            with reading(path) as file:
                return not 0 < int.from_bytes(file.read(8)[4:], "little") <= self._size
        return self.kind == "matroska" and not container.duration

    def _pictures(self, container: InputContainer) -> Iterator[tuple[float | None, Picture]]:
        stream = _video(container)
        tick, jpeg = float(stream.time_base or 0), not self.transcoded
        try:
            for packet in container.demux(stream):
                if packet.pos is not None:
                    self._demuxed = packet.pos + packet.size
                for stamp, picture in pictures_in(packet, jpeg):
                    yield None if stamp is None else stamp * tick, picture
        except av.FFmpegError as error:
            if self.transcoded or not self._path:
                raise SourceError(f"{self.name}: cannot be read to its end: {error.strerror}") from error
            self._stopped_early = True

    def _timed(self, container: InputContainer) -> Iterator[tuple[float, Picture]]:
        """Every picture, with a time that starts at 0 and never goes back."""
        period = 1 / self.fps
        time, origin = -period, None
        picture: Picture = b""
        self._demuxed = 0
        with container:
            for stamp, picture in self._pictures(container):
                if stamp is None:
                    time += period
                elif origin is None or stamp - origin < time:
                    time += period
                    origin = stamp - time
                else:
                    time = stamp - origin
                yield time, picture
        if isinstance(picture, bytes) and not self.transcoded:
            for data in self._past_the_end(picture):
                time += period
                yield time, data
        if time < 0:
            raise SourceError(f"{self.name}: it holds no frames")

    def _past_the_end(self, last: bytes) -> Iterator[bytes]:
        """The frames after the point at which a wrong count or a broken index stopped the demuxer."""
        if not self._path or not (self._stopped_early or self.kind == "avi" or not last):
            return
        header = FRAME_HEADER.search(last)
        shape = last[header.start() : header.end() + 4] if header else b""  # a thumbnail has another
        with reading(self._path) as file:
            file.seek(self._demuxed)
            for data in salvage(file.read, self.max_bytes):
                if shape in data:
                    self._tell_once("its index ends early; salvaging the frames that follow")
                    yield data

    def _frames(self, container: InputContainer) -> Iterator[Frame]:
        for index, (time, picture) in enumerate(self._timed(container)):
            if self._size:
                self.progress = min(1.0, self._demuxed / self._size)
            yield Frame(self._as_jpeg(picture), index, time)
        if self._size:
            self.progress = 1.0

    def _pick(self, path: Path, count: int) -> Iterator[Frame]:
        if self.transcoded:  # count without decoding
            with self._open(path) as container:
                total = sum(1 for packet in container.demux(_video(container)) if packet.size)
        else:
            total = sum(1 for _ in self._timed(self._open(path)))
        chosen = set(spread(total, count))
        for index, (time, picture) in enumerate(self._timed(self._open(path))):
            if index in chosen:
                yield Frame(self._as_jpeg(picture), index, time)

    def _seek(self, path: Path, count: int) -> Iterator[Frame]:
        with self._open(path) as container:
            stream = _video(container)
            if not container.duration or not stream.time_base or self._is_unfinished(path, container):
                yield from self._pick(path, count)
                return
            origin = float((stream.start_time or 0) * stream.time_base)
            pictures, last = self._pictures(container), -1
            for wanted in spread(round(container.duration / av.time_base * self.fps), count):
                if wanted - last > SEEK_FRAMES:
                    container.seek(int((origin + wanted / self.fps) / stream.time_base), stream=stream)
                    pictures, wanted = self._pictures(container), last + 1  # the key frame is near enough
                for stamp, picture in pictures:
                    if stamp is not None and (index := round((stamp - origin) * self.fps)) >= max(
                        wanted, last + 1
                    ):
                        yield Frame(self._as_jpeg(picture), index, stamp - origin)
                        last = index
                        break


def _video(container: InputContainer) -> av.VideoStream:
    """The first video stream that is not cover art."""
    return min(
        container.streams.video, key=lambda stream: av.stream.Disposition.attached_pic in stream.disposition
    )
