from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

from dctbg.detect.detection import Detection
from dctbg.jpeg.image import DCTImage

_Geometry: TypeAlias = tuple[int, int, tuple[tuple[int, int], ...]]

class Model:
    geometry: _Geometry | None
    size: tuple[int, int]
    frames: int
    age: float
    seeded: bool
    state: dict[str, NDArray[Any]]
    def __init__(self, fps: float, sensitivity: float, limits: tuple[int, int]) -> None: ...
    def step(self, picture: object, time: float, with_mask: bool) -> Detection: ...
    def geometry_of(self, picture: object) -> _Geometry: ...
    def seed(self, picture: object) -> None: ...
    def snapshot(self) -> dict[str, NDArray[Any]]: ...
    def restore(self, arrays: Mapping[str, NDArray[Any]]) -> None: ...
    def background(self) -> DCTImage: ...
