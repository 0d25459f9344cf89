"""Names of cameras and clips, where only a few characters are allowed."""

import re
import zlib
from pathlib import Path

from dctbg.events.event import Event

_CLIP_FILE = re.compile(r"_(\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d|\d\d+h\d\dm\d\ds)(-\d+)?\.(mkv|jpg)$")


def identifier(name: str) -> str:
    """`name` as one level of an MQTT topic, or as a file name. A checksum keeps altered names apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:64]
    if plain and plain == name:
        return name
    return f"{plain or 'camera'}-{zlib.crc32(name.encode(errors='replace')):08x}"


def clip_stem(event: Event) -> str:
    """A file name that is safe anywhere and sorts by source, then by time."""
    source = event.source if event.time else str(Path(event.source).parent / Path(event.source).stem)
    source = re.sub(r"[^\w-]+", "_", source).encode()[-120:].decode(errors="ignore").strip("_-") or "clip"
    if event.time:
        return f"{source}_{event.time:%Y-%m-%d_%H-%M-%S}"
    minutes, seconds = divmod(int(event.start), 60)
    return f"{source}_{minutes // 60:02}h{minutes % 60:02}m{seconds:02}s"


def is_clip_file(file: str, folder: Path | None) -> bool:
    """Whether it is a clip or a snapshot that was written to `folder`."""
    return bool(folder and _CLIP_FILE.search(file) and Path(file).parent.resolve() == folder.resolve())
