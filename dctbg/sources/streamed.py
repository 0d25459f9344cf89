"""Cameras that FFmpeg talks to: RTSP and Video4Linux."""

from abc import abstractmethod
from urllib.parse import parse_qsl

import av
from av.container import InputContainer

from dctbg.address import Address
from dctbg.sources.camera import Arrivals, Camera, LinkError, LoginError, NotACameraError
from dctbg.sources.packets import JpegMaker, is_jpeg, pictures_in


class _StreamedCamera(Camera):
    @abstractmethod
    def _open(self) -> InputContainer: ...

    def _connect(self) -> Arrivals:
        # FFmpeg's errors quote the URL, password and all, so only their cause is passed on.
        try:
            with self._open() as container:
                if not container.streams.video:
                    raise NotACameraError("it sends no video")
                yield from self._arrivals(container, container.streams.video[0])
        except (av.error.ExitError, av.error.TimeoutError):
            raise LinkError(f"silent for {self._timeout:g} s") from None
        except (av.error.HTTPNotFoundError, av.error.HTTPForbiddenError, av.error.PermissionError) as error:
            raise NotACameraError(error.strerror) from None
        except av.FFmpegError as error:
            raise LinkError(error.strerror) from None

    def _arrivals(self, container: InputContainer, stream: av.VideoStream) -> Arrivals:
        if stream.codec_context is None:
            raise NotACameraError("its video is of a kind that cannot be decoded")
        jpeg, maker = is_jpeg(stream), JpegMaker(self.max_bytes)
        if not jpeg:
            self._tell_transcoded(stream.codec_context.codec.canonical_name)
        self.fps = float(stream.average_rate or self.fps)
        tick = float(stream.time_base or 0)
        for packet in container.demux(stream):
            for stamp, picture in pictures_in(packet, jpeg):
                yield None if stamp is None else stamp * tick, maker.jpeg(picture)


class RtspCamera(_StreamedCamera):
    kind = "rtsp"

    def __init__(self, address: Address, fps: float, max_bytes: int, timeout: float, patient: bool) -> None:
        super().__init__(str(address), fps, max_bytes, timeout, patient)
        self._address = address

    def _open(self) -> InputContainer:
        options = {
            "rtsp_flags": "prefer_tcp",  # over UDP, one lost packet tears a frame
            "allowed_media_types": "video",
            "timeout": str(round(self._timeout * 1e6)),
            "fpsprobesize": "0",  # or the first frames are held back to measure the rate
        }
        try:
            url = self._address.url(login=True)
            return av.open(url, "r", options=options, timeout=self._timeout, metadata_errors="ignore")
        except av.error.HTTPUnauthorizedError:
            raise LoginError(self._address) from None


class UsbCamera(_StreamedCamera):
    """A device such as /dev/video0, or with FFmpeg's options, /dev/video0?video_size=640x480&framerate=15."""

    kind = "v4l2"

    def _open(self) -> InputContainer:
        device, _, query = self.name.partition("?")
        options = dict(parse_qsl(query))
        try:
            return av.open(device, "r", "v4l2", {"input_format": "mjpeg", **options}, timeout=self._timeout)
        except av.error.ArgumentError:  # the device has no MJPEG mode
            return av.open(device, "r", "v4l2", options, timeout=self._timeout)
