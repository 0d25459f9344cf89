"""Results that `.ci/arm` records on x86-64, for ARM, which has no jpeglib and only an old Pillow."""

import functools
import hashlib
import json
import os
import pickle
import platform
from pathlib import Path

import numpy as np

FOLDER = os.environ.get("DCTBG_RECORDS")


class PortablePickler(pickle.Pickler):
    """NumPy 1.24 cannot load the arrays that NumPy 2 pickles."""

    def reducer_override(self, value):
        if isinstance(value, np.ndarray):
            return np.ndarray, (value.shape, value.dtype.str, bytearray(value.tobytes()))
        return NotImplemented


def from_x86(function):
    """Under `.ci/arm`, make a function return what it gave on x86-64 for the same arguments."""

    @functools.wraps(function)
    def recorded(*arguments, **options):
        call = json.dumps([function.__qualname__, arguments, options], default=str)
        path = Path(FOLDER, hashlib.sha256(call.encode()).hexdigest())
        if platform.machine() == "x86_64" and not path.exists():
            result = function(*arguments, **options)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                PortablePickler(file).dump(result)
        return pickle.loads(path.read_bytes())

    return recorded if FOLDER else function
