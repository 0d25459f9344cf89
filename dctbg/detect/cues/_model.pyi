from dctbg.detect._model import Model
from dctbg.detect.cues._network import Network
from dctbg.detect.cues.weights import Networks
from dctbg.jpeg._decoder import Decoder

class CueModel(Model):
    @property
    def cell_network(self) -> Network: ...
    @property
    def edge_network(self) -> Network: ...
    def __init__(self, decoder: Decoder, fps: float, sensitivity: float, networks: Networks) -> None: ...
