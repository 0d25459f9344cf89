"""What a run of frames is like."""

from collections import Counter
from functools import lru_cache

import numpy as np

from dctbg.errors import JpegError
from dctbg.frame import Frame
from dctbg.jpeg import Header, read_header
from dctbg.jpeg._decoder import Decoder
from dctbg.jpeg.quality import estimate_quality

_SAMPLINGS = {(1, 1): "4:4:4", (2, 1): "4:2:2", (2, 2): "4:2:0", (1, 2): "4:4:0", (4, 1): "4:1:1"}


class Survey:
    """Decodes each frame that it is given. The counters hold how many clean frames were of each kind."""

    def __init__(self) -> None:
        self.clean = self.damaged = self.clean_bytes = 0
        self.first_damage: str | None = None
        self.last_time = 0.0
        self.sizes: Counter[str] = Counter()
        self.samplings: Counter[str] = Counter()
        self.codings: Counter[str] = Counter()
        self.qualities: set[int] = set()
        self._decoder = Decoder()

    @property
    def rate(self) -> float | None:
        """Frames a second, by their own times."""
        return (self.clean + self.damaged - 1) / self.last_time if self.last_time else None

    def add(self, frame: Frame) -> None:
        self.last_time = frame.time
        try:
            self._decoder.check(frame.data)
            header = read_header(frame.data)
        except JpegError as error:
            self.damaged += 1
            self.first_damage = self.first_damage or f"frame {frame.index}: {error}"
            return
        self.clean += 1
        self.clean_bytes += len(frame.data)
        self.sizes[f"{header.width}x{header.height}"] += 1
        self.samplings[_sampling(header)] += 1
        self.codings[_coding(header)] += 1
        self.qualities.add(_quality(header.qt[header.quant_tbl_no[0]].tobytes()))

    def facts(self, rate: float) -> dict[str, object]:
        """As JSON types."""
        return {
            "sizes": self.sizes,
            "samplings": self.samplings,
            "qualities": sorted(self.qualities),
            "codings": self.codings,
            "fps": round(rate, 3),
            "duration": round(self.last_time + 1 / rate, 3),
            "clean": self.clean,
            "damaged": self.damaged,
            "first_damage": self.first_damage,
        }


@lru_cache
def _quality(luma_table: bytes) -> int:
    return estimate_quality(np.frombuffer(luma_table, np.uint16).reshape(8, 8))


def _sampling(header: Header) -> str:
    (across, down), *chroma = header.sampling
    if not chroma:
        return "grey"
    if len(chroma) == 2 and chroma[0] == chroma[1]:
        for (wide, high), name in _SAMPLINGS.items():
            if (wide * chroma[0][0], high * chroma[0][1]) == (across, down):
                return name
    return ",".join(f"{wide}x{high}" for wide, high in header.sampling)


def _coding(header: Header) -> str:
    traits = ["progressive" if header.progressive else "sequential"]
    if header.restart_interval:
        traits.append(f"restart every {header.restart_interval} MCUs")
    if not header.has_huffman_tables:
        traits.append("no Huffman tables")
    return ", ".join(traits)
