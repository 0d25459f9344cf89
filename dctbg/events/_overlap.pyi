from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from dctbg.events.event import Rectangle

def parts_within(
    area: NDArray[np.bool_], moving: NDArray[np.bool_], boxes: Iterable[Rectangle], least: float
) -> list[Rectangle]: ...
