"""Cameras that send MJPEG over HTTP, or one still for each request."""

import ssl
import time
from collections.abc import Iterator
from contextlib import suppress
from http import HTTPStatus
from itertools import islice

import requests
import urllib3
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from dctbg.address import Address
from dctbg.sources._splitter import Splitter
from dctbg.sources.camera import Arrivals, Camera, LinkError, LoginError, NotACameraError
from dctbg.sources.mjpeg import MOST_IN_A_STILL, PIECE_BYTES

FASTEST_POLL = 0.2
"""Seconds between requests for a still. Small cameras fall over when asked without pause."""


class HttpCamera(Camera):
    """The body is cut by JPEG structure; cameras get the multipart syntax wrong too often to trust it."""

    kind = "http"

    def __init__(self, address: Address, fps: float, max_bytes: int, timeout: float, patient: bool) -> None:
        super().__init__(str(address), fps, max_bytes, timeout, patient)
        self._address = address
        self._response: requests.Response | None = None

    def close(self) -> None:
        super().close()
        if response := self._response:
            with suppress(OSError, ValueError, RuntimeError):  # it may have ended already
                response.raw.shutdown()

    def _connect(self) -> Arrivals:
        try:
            with requests.Session() as session:
                session.headers["Accept-Encoding"] = "identity"
                yield from self._poll(session)
        except ValueError:  # the library's message would quote the URL
            raise NotACameraError("the URL is not valid") from None
        except KeyError:  # from a Digest challenge without a realm or a nonce
            raise NotACameraError("its login challenge is not valid") from None
        except (LinkError, LoginError):
            raise
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise self._explain(error) from None

    def _poll(self, session: requests.Session) -> Arrivals:
        while not self._closed.is_set():
            asked, count = time.monotonic(), self._count
            with self._request(session) as response:
                self._response = response
                content = response.headers.get("Content-Type", "no type").split(";")[0].strip().lower()
                frames = self._frames(response)
                if "Content-Length" in response.headers and not content.startswith("multipart"):
                    frames = _still_in(frames)
                for data in frames:
                    yield None, data
            if content.startswith("multipart") or self._count > count + 1:
                return
            if self._count == count:
                raise NotACameraError(f"it sends {content!r}, not JPEG")
            self._closed.wait(asked + max(1 / self.fps, FASTEST_POLL) - time.monotonic())

    def _request(self, session: requests.Session) -> requests.Response:
        """Ask, and answer the challenge that comes: a password goes out as plain text only if it must."""
        url, user, password = self._address.url(), self._address.user, self._address.password
        response = session.get(url, stream=True, timeout=self._timeout)
        if response.status_code == HTTPStatus.UNAUTHORIZED and user and session.auth is None:
            response.close()
            if "digest" in response.headers.get("WWW-Authenticate", "").lower():
                session.auth = HTTPDigestAuth(user, password or "")
            else:
                session.auth = HTTPBasicAuth(user.encode(), (password or "").encode())
            response = session.get(url, stream=True, timeout=self._timeout)
        if response.ok:
            return response
        response.close()
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            raise LoginError(self._address)
        busy = response.status_code >= 500 or response.status_code in (408, 409, 423, 429)
        raise (LinkError if busy else NotACameraError)(f"it answers with HTTP status {response.status_code}")

    def _frames(self, response: requests.Response) -> Iterator[bytes]:
        splitter = Splitter(self.max_bytes)
        last_frame = time.monotonic()
        compressed = "Content-Encoding" in response.headers  # decoding nothing costs a buffer and a copy
        try:
            while piece := response.raw.read1(PIECE_BYTES, decode_content=compressed):
                if frames := splitter.feed(piece):
                    yield from frames
                    last_frame = time.monotonic()
                elif time.monotonic() - last_frame > 3 * self._timeout:
                    raise NotACameraError("what it sends holds no JPEG frames")
        except urllib3.exceptions.HTTPError:
            yield from splitter.finish()
            raise
        yield from splitter.finish()

    def _explain(self, error: BaseException) -> LinkError:
        """Name the root cause. The messages that wrap it quote the URL, which may hold a password."""
        while cause := error.__cause__ or error.__context__:
            error = cause
        if isinstance(error, TimeoutError):
            return LinkError(f"silent for {self._timeout:g} s")
        if isinstance(error, ssl.SSLCertVerificationError):
            advice = "to trust it, name its file in REQUESTS_CA_BUNDLE"
            return NotACameraError(f"its certificate is refused ({error.verify_message}); {advice}")
        return LinkError(getattr(error, "strerror", None) or "the connection broke")


def _still_in(frames: Iterator[bytes]) -> Iterator[bytes]:
    """The picture in a body of known length, without any preview that follows it."""
    pictures = list(islice(frames, MOST_IN_A_STILL + 1))
    if len(pictures) > MOST_IN_A_STILL:
        raise NotACameraError("it is a recording; download it, or pipe it to stdin")
    yield from pictures[:1]
