"""What all cameras share: timing by the clock, and connecting again."""

import threading
import time
from abc import abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing

from dctbg.address import Address
from dctbg.errors import SourceError
from dctbg.frame import Frame
from dctbg.sources.source import Source, log

Arrivals = Generator[tuple[float | None, bytes], None, None]
"""JPEG frames, each with the camera's own timestamp in seconds if it has one."""

FIRST_WAIT, LONGEST_WAIT = 0.25, 15.0
STEADY_SECONDS = 5
"""A connection that lasted this long was a success, so its loss is news."""
MOST_REFUSALS = 3
"""A login that has worked may be refused so often in a row, at the longest wait, while a camera starts up."""
MOST_DRIFT = 5
"""Seconds by which a camera's timestamps may part from our clock before they are set to it."""


class LinkError(SourceError):
    """The camera cannot be reached just now."""


class NotACameraError(LinkError):
    """Something answers, but not with video: a wrong address, or a known camera that is starting up."""


class LoginError(SourceError):
    """The camera refuses the login. Trying again could lock the account."""

    def __init__(self, address: Address) -> None:
        if not address.user:
            cause = "the camera wants a login: put USER@ before its host"
        elif address.password is None:
            cause = "the camera wants a password: set DCTBG_PASSWORD"
        else:
            cause = "the user name or password is wrong"
        super().__init__(f"{address}: {cause}")


class Camera(Source):
    """An endless source. Indices and times run on across lost connections, until it is closed.

    A camera that cannot be reached at the start is an error, unless it is opened as `patient`.
    """

    timed = live = paced = True

    def __init__(self, name: str, fps: float, max_bytes: int, timeout: float, patient: bool) -> None:
        super().__init__(name, fps, max_bytes)
        self._timeout, self._patient = timeout, patient
        self._closed = threading.Event()
        self._count = 0
        self._began = self._time = 0.0
        self._origin: float | None = None  # the camera's timestamp at our time 0

    @abstractmethod
    def _connect(self) -> Arrivals:
        """The frames of one connection. It ends when the camera hangs up, or with a SourceError."""

    def __iter__(self) -> Iterator[Frame]:
        wait, trouble, lost, refusals = FIRST_WAIT, None, False, 0
        while not self._closed.is_set():
            connected, count, self._origin = time.monotonic(), self._count, None
            try:
                with closing(self._connect()) as arrivals:
                    for stamp, data in arrivals:
                        if self._closed.is_set():
                            return
                        if lost:
                            log.info("%s: connected", self.name)
                            lost = False
                        yield self._frame(stamp, data)
                raise LinkError("the stream ended")
            except LoginError:
                refusals = 1 if self._count > count else refusals + 1
                if not self._count or refusals > MOST_REFUSALS:
                    raise
                log.warning("%s: the login is refused; trying again in %g s", self.name, LONGEST_WAIT)
                lost = True
                self._closed.wait(LONGEST_WAIT)
            except LinkError as error:
                if self._count > count:
                    refusals = 0
                if self._closed.is_set():
                    return
                if not self._count and (not self._patient or isinstance(error, NotACameraError)):
                    raise SourceError(f"{self.name}: {error}") from None
                if self._count > count + 1 and time.monotonic() - connected > STEADY_SECONDS:
                    trouble = None
                if str(error) != trouble:  # a camera may be away for weeks, or hang up every second
                    log.warning("%s: %s; trying again", self.name, error)
                    trouble, lost = str(error), True
            wait = FIRST_WAIT if self._count > count else min(2 * wait, LONGEST_WAIT)
            self._closed.wait(wait)

    def close(self) -> None:
        self._closed.set()

    def _frame(self, stamp: float | None, data: bytes) -> Frame:
        now = time.monotonic()
        if not self._count:
            self._began = now
        seconds = now - self._began
        if stamp is not None:
            if self._origin is None or abs(stamp - self._origin - seconds) > MOST_DRIFT:
                self._origin = stamp - max(seconds, self._time)
            seconds = stamp - self._origin
        self._time = max(seconds, self._time)
        self._count += 1
        return Frame(data, self._count - 1, self._time)
