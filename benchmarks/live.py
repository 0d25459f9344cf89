"""What the benchmarks of `watch` share: a camera server in another process, and readings from /proc."""

import multiprocessing
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dctbg.events.event import Event

RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n"
PART = b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n"


@contextmanager
def served(serve: Callable[..., None], *arguments: object) -> Iterator[str]:
    """Run `serve(listener, ready, *arguments)` in another process, and give its URL once it sets `ready`."""
    spawn = multiprocessing.get_context("spawn")
    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        ready = spawn.Event()
        server = spawn.Process(target=serve, args=(listener, ready, *arguments), daemon=True)
        server.start()
        try:
            if not ready.wait(300):
                raise TimeoutError("the camera server did not start")
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            server.terminate()
            server.join()


def greet(listener: socket.socket) -> socket.socket:
    """Accept a client and begin its stream."""
    client, _ = listener.accept()
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.recv(4096)
    client.sendall(RESPONSE)
    return client


def megabytes(field: str, process: int | str = "self") -> float:
    """VmRSS is resident memory, and VmHWM its peak."""
    status = Path(f"/proc/{process}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def verdict(rows: list[tuple[str, str, bool]]) -> int:
    """Print each figure with whether it holds, and return the exit status."""
    for name, figure, holds in rows:
        print(f"{name:14}{figure:72}{'holds' if holds else 'FAILS'}")
    return int(not all(holds for _, _, holds in rows))


class EventCounter:
    count = 0

    def started(self, event: Event) -> None:
        self.count += 1

    def ended(self, event: Event) -> None:
        pass

    def close(self) -> None:
        pass
