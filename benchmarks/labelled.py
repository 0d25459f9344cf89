"""Reading folders of labelled scenes, and scoring masks against them.

Two layouts are understood, at any depth below the folder:

    SCENE/frames.mjpeg, SCENE/truth/NNNNNN.png (from 0; 255 is foreground, 128 unscored), SCENE/background.png
    SCENE/input/inNNNNNN.jpg, SCENE/groundtruth/gtNNNNNN.png, SCENE/temporalROI.txt (CDnet's own)
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from fitting import nuisances

import dctbg

BACKGROUND, UNSCORED, FOREGROUND = 0, 128, 255
CDNET_SHADOW = 50


@dataclass
class Footage:
    name: str
    frames: list[dctbg.Frame]
    truth: dict[int, np.ndarray]
    """Labels by frame index."""
    background: np.ndarray | None = None


def scene_folders(root: Path) -> list[Path]:
    return sorted({path.parent for name in ("frames.mjpeg", "temporalROI.txt") for path in root.rglob(name)})


def load(folder: Path) -> Footage:
    if (folder / "temporalROI.txt").exists():
        return _load_cdnet(folder)
    truth = {int(path.stem): _grey(path) for path in sorted(folder.glob("truth/*.png"))}
    empty = folder / "background.png"
    background = cv2.imread(str(empty)) if empty.exists() else None
    return Footage(folder.name, list(dctbg.open(folder / "frames.mjpeg")), truth, background)


def _load_cdnet(folder: Path) -> Footage:
    first, last = map(int, (folder / "temporalROI.txt").read_text().split())
    labels = np.full(256, UNSCORED, np.uint8)
    labels[[BACKGROUND, CDNET_SHADOW, FOREGROUND]] = BACKGROUND, BACKGROUND, FOREGROUND
    paths = {number - 1: folder / f"groundtruth/gt{number:06}.png" for number in range(first, last + 1)}
    truth = {index: labels[_grey(path)] for index, path in paths.items() if path.exists()}
    return Footage(folder.name, list(dctbg.open(folder / "input")), truth)


def _grey(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def under_clouds(footage: Footage) -> Footage:
    """The same scene under drifting shadows, which take up to 45% of the light."""
    gain, frames = nuisances.clouds(np.random.default_rng(list(footage.name.encode())), None, 0.225), []
    for frame in footage.frames:
        pixels = nuisances.relight(simplejpeg.decode_jpeg(frame.data, "BGR"), gain(frame.time))
        frames.append(dctbg.Frame(simplejpeg.encode_jpeg(pixels, 85, "BGR", "420"), frame.index, frame.time))
    return Footage(footage.name, frames, footage.truth)


def f_measure(masks: Iterable[np.ndarray], truth: dict[int, np.ndarray]) -> float:
    """Over all scored pixels of a scene, given one mask for each of its frames in order."""
    hits = errors = 0
    for index, mask in enumerate(masks):
        if index in truth:
            found, labels = mask == FOREGROUND, truth[index]
            hits += np.count_nonzero(found & (labels == FOREGROUND))
            errors += np.count_nonzero(np.where(found, labels == BACKGROUND, labels == FOREGROUND))
    return 2 * hits / max(2 * hits + errors, 1)


def score(apply: Callable[[dctbg.Frame], np.ndarray], footage: Footage) -> float:
    return f_measure(map(apply, footage.frames), footage.truth)
