import numpy as np
from numpy.typing import NDArray

from dctbg.detect._model import Model
from dctbg.jpeg._decoder import Decoder
from dctbg.ops import MatchTable

class CorrelationModel(Model):
    def __init__(self, decoder: Decoder, fps: float, sensitivity: float, table: MatchTable) -> None: ...
    def noise(self) -> NDArray[np.float32]: ...
