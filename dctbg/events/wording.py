"""Numbers and names as people read them."""

import re

# Controls, line breaks, marks that reverse the text after them, and undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def clock(seconds: float) -> str:
    """A place in a recording, such as 1:02:03.4."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def counted(count: int, noun: str) -> str:
    """`1 event`, or `2,500 events`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Spell out control characters, and the bytes of a file name that are not text."""
    return _UNPRINTABLE.sub(lambda letter: ascii(letter[0])[1:-1], text)


def totals(frames: int, damaged: int, seconds: float) -> str:
    """The line with which a pass over frames ends."""
    return f"{counted(frames, 'frame')} read, {damaged:,} damaged, {frames / seconds:,.0f} frames a second"
