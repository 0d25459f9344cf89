"""AVI, MOV, MKV and whatever else FFmpeg can demux."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import av
from av.container import InputContainer
from av.format import Flags

from dctbg.errors import SourceError
from dctbg.frame import Frame
from dctbg.sources.mjpeg import FRAME_HEADER, reading, salvage
from dctbg.sources.packets import JpegMaker, Picture, is_jpeg, pictures_in
from dctbg.sources.source import SHORT_FILE_BYTES, Source, in_bursts, spread

NOT_CONTAINERS = {"mjpeg", "mpjpeg", "jpeg_pipe", "image2", "tty", "bin", "concat", "hls", "dash"}
"""What FFmpeg makes of bare frames, of text, and of lists of other files."""

INDEXED = {"avi": 8, "mov": 0}
"""The containers whose index lists every frame, each with the bytes from a listed place to its frame."""
MOST_PADDING = 32

SEEK_FRAMES = 10
"""A seek lands on a key frame, so it saves nothing over a shorter distance."""


class UnreadableContainerError(SourceError):
    """FFmpeg finds no video in the file."""


class Container(Source):
    """The first video stream of a file or pipe, with its own timestamps."""

    def __init__(self, file: Path | IO[bytes], name: str, fps: float, max_bytes: int) -> None:
        super().__init__(name, fps, max_bytes)
        self._path = file if isinstance(file, Path) else None
        self._size = self._path.stat().st_size if self._path else 0
        self._maker = JpegMaker(max_bytes)
        self._packet_start = 0  # where the last packet lies in the file; it ends at `_done`
        self._stopped_early = False
        self._length = 0  # in frames, where the header can be trusted for seeking

        container = self._open(file)
        stream = _video(container)
        self.kind = container.format.name.split(",")[0]
        self.timed = Flags.no_timestamps not in Flags(container.format.flags)  # as in bare H.264
        if self.timed:
            self.fps = float(stream.average_rate or stream.guessed_rate or fps)
        self._only_video = len(container.streams.video) == 1
        first = _next_packet(container)
        self._unread = [first] if first and not self._path else []  # a pipe cannot be opened again
        if not is_jpeg(stream, bytes(first or b"")):
            if stream.codec_context is None:
                container.close()
                raise UnreadableContainerError(f"{name}: its video is of a kind that cannot be decoded")
            self._tell_transcoded(stream.codec_context.codec.canonical_name)
        if self._path:
            self.replayable, self._total = True, self._size
            with container:
                if self._is_unfinished(self._path, container):
                    self._tell_once("the recording was not finished; salvaging its frames")
                elif self.timed and stream.time_base:
                    self._length = round((container.duration or 0) / av.time_base * self.fps)
        else:
            self._piped = self._frames(container)

    def __iter__(self) -> Iterator[Frame]:
        if not self._path:
            return self._piped
        frames = self._frames(self._open(self._path))
        return frames if self.transcoded else in_bursts(frames)

    def sample(self, count: int) -> Iterator[Frame]:
        if not self._path:
            return super().sample(count)
        if self._length and self._size > SHORT_FILE_BYTES:
            return self._seek(self._path, count)
        if not self.transcoded:
            return self._pick(self._path, sum(1 for _ in self._timed(self._open(self._path))), count)
        with self._open(self._path) as container:
            keys = [packet.is_keyframe for packet in container.demux(_video(container)) if packet.size]
        if self._length and sum(keys) >= count:  # spare decoding the frames in between
            return self._seek(self._path, count)
        return self._pick(self._path, len(keys), count)

    def _open(self, file: Path | IO[bytes]) -> InputContainer:
        try:
            # An absolute path, because FFmpeg takes a name such as 12:30.avi for a URL.
            target = str(file.absolute()) if isinstance(file, Path) else file
            container = av.open(target, "r", metadata_errors="ignore")
        except av.FFmpegError as error:
            raise UnreadableContainerError(f"{self.name}: {error.strerror}") from error
        if container.format.name in NOT_CONTAINERS or not container.streams.video:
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
        tick, jpeg = float(stream.time_base or 0) * self.timed, not self.transcoded
        try:
            for packet in chain(self._unread, container.demux(stream)):
                if (start := packet.pos) is not None:
                    self._packet_start, self._done = start, start + packet.size
                for stamp, picture in pictures_in(packet, jpeg):
                    yield stamp * tick if tick and stamp is not None else None, picture
        except av.FFmpegError as error:
            if self.transcoded or not self._path:
                raise SourceError(f"{self.name}: cannot be read to its end: {error.strerror}") from error
            self._stopped_early = True

    def _indexed(self, container: InputContainer) -> Iterator[tuple[float | None, Picture]]:
        """As `_pictures`, in half the time: from the places in the index, while those hold whole frames."""
        stream, count, end = _video(container), 0, 0
        entries = getattr(stream, "index_entries", [])  # since PyAV 17
        if self._path and self.kind in INDEXED and not self.transcoded and len(entries) == stream.frames > 0:
            tick, header, most = float(stream.time_base or 0), INDEXED[self.kind], self.max_bytes
            with reading(self._path) as file:
                for entry in entries:
                    start = entry.pos + header
                    data = os.pread(file.fileno(), min(entry.size, most), start) if start >= end else b""
                    if not data.startswith(b"\xff\xd8") or data.find(b"\xff\xd9", -MOST_PADDING) < 0:
                        break
                    self._done = end = start + len(data)
                    count += 1
                    yield entry.timestamp * tick, data
                else:
                    return
        yield from islice(self._pictures(container), count, None)

    def _timed(self, container: InputContainer) -> Iterator[tuple[float, Picture]]:
        """Every picture, with a time that starts at 0 and never goes back."""
        period = 1 / self.fps
        time, origin, demuxed = -period, None, 0
        last: Picture = b""
        self._done = 0
        with container:
            for stamp, picture in self._indexed(container):
                if stamp is None or origin is None or stamp - origin < time:
                    time += period
                    origin = origin if stamp is None else stamp - time
                else:
                    if stamp - origin > time + 1.5 * period and self.kind == "matroska":
                        missed = list(self._missed(last, demuxed, self._packet_start))
                        for to_go, data in enumerate(missed, -len(missed)):
                            yield max(time, stamp - origin + to_go * period), data
                    time = stamp - origin
                yield time, picture
                last, demuxed = picture, self._done
        if self._stopped_early or self.kind in ("avi", "matroska") or not last:
            for data in self._missed(last, demuxed, self._size):
                time += period
                yield time, data
        if time < 0:
            raise SourceError(f"{self.name}: it holds no frames")

    def _missed(self, model: Picture, start: int, end: int) -> Iterator[bytes]:
        """Frames like `model` in a stretch of the file that the demuxer passed over or never reached."""
        if not self._path or self.transcoded or not self._only_video or not isinstance(model, bytes):
            return
        header = FRAME_HEADER.search(model)
        shape = model[header.start() : header.end() + 4] if header else b""  # a thumbnail has another
        with reading(self._path) as file:
            file.seek(start)
            for data in salvage(lambda size: file.read(min(size, max(0, end - file.tell()))), self.max_bytes):
                if shape in data:
                    self._tell_once("it is damaged or cut short; salvaging the frames that its index misses")
                    yield data

    def _frames(self, container: InputContainer) -> Iterator[Frame]:
        as_jpeg = self._maker.jpeg
        for index, (time, picture) in enumerate(self._timed(container)):
            yield Frame(as_jpeg(picture), index, time)
        self._done = self._size

    def _pick(self, path: Path, total: int, count: int) -> Iterator[Frame]:
        chosen = set(spread(total, count))
        for index, (time, picture) in enumerate(self._timed(self._open(path))):
            if index in chosen:
                yield Frame(self._maker.jpeg(picture), index, time)

    def _seek(self, path: Path, count: int) -> Iterator[Frame]:
        with self._open(path) as container:
            stream = _video(container)
            tick = float(stream.time_base or 0)
            origin = (stream.start_time or 0) * tick
            pictures, last = self._pictures(container), -1
            for wanted in spread(self._length, count):
                if wanted - last > SEEK_FRAMES:
                    container.seek(round((origin + wanted / self.fps) / tick), stream=stream)
                    # The key frame will do, if it is nearer to this place than to the one before.
                    pictures, wanted = self._pictures(container), (wanted + last) // 2
                for stamp, picture in pictures:
                    index = -1 if stamp is None else round((stamp - origin) * self.fps)
                    if stamp is not None and index >= wanted and index > last:
                        yield Frame(self._maker.jpeg(picture), index, stamp - origin)
                        last = index
                        break


def _next_packet(container: InputContainer) -> "av.Packet[Any] | None":
    with suppress(av.FFmpegError):  # whoever reads on meets it again
        return next((packet for packet in container.demux(_video(container)) if packet.size), None)
    return None


def _video(container: InputContainer) -> av.VideoStream:
    """The first video stream that is not cover art."""
    return min(
        container.streams.video, key=lambda stream: av.stream.Disposition.attached_pic in stream.disposition
    )
