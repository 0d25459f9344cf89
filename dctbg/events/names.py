"""Cameras' names where only a few characters are allowed."""

import re
import zlib


def identifier(name: str) -> str:
    """`name` as one level of an MQTT topic, or as a file name. A checksum keeps altered names apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:64]
    if plain and plain == name:
        return name
    return f"{plain or 'camera'}-{zlib.crc32(name.encode(errors='replace')):08x}"
