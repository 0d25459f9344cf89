import numpy as np
from numpy.typing import NDArray

from dctbg.detect._model import Model
from dctbg.ops import MatchTable

class CorrelationModel(Model):
    def __init__(
        self, table: MatchTable, fps: float = ..., sensitivity: float = ..., limits: tuple[int, int] = ...
    ) -> None: ...
    def noise(self) -> NDArray[np.float32]: ...
