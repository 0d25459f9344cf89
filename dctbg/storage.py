"""Named arrays in a versioned `.npz` file that is written atomically and runs no code when read."""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dctbg.files import atomic_write


def save_arrays(path: str | os.PathLike[str], kind: str, version: int, arrays: Mapping[str, Any]) -> None:
    with atomic_write(path) as file:
        np.savez(file, format=f"dctbg {kind}", version=version, **arrays)


@contextmanager
def load_arrays(path: str | os.PathLike[str], kind: str, version: int) -> Iterator[dict[str, NDArray[Any]]]:
    """Give the arrays. A fault in the file, or one that the block finds, is a ValueError naming the file."""
    from zipfile import BadZipFile

    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if "format" not in archive or str(archive["format"]) != f"dctbg {kind}":
                raise ValueError("it holds something else")
            if int(archive["version"]) != version:
                raise ValueError(f"it has version {archive['version']}, and this dctbg reads {version}")
            yield {name: np.asarray(archive[name]) for name in archive if name not in ("format", "version")}
    except (BadZipFile, EOFError, NotImplementedError, zlib.error) as error:
        raise ValueError(f"{path} is not a saved {kind}, or it is damaged") from error
    except KeyError as error:
        raise ValueError(f"{path} cannot be used as a {kind}: {error} is missing") from error
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} cannot be used as a {kind}: {error}") from error
