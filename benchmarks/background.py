"""Luma PSNR and CPU time of estimate_background, beside decoding every frame and taking NumPy's median.

Usage: python benchmarks/background.py FOLDER [--start]

labelled.py describes the folder. --start gives the detector's F-measure instead, from a cold start and from
opening_background: over the whole scene, and over the first 50 frames of clips that open on labelled ones.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import labelled
import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

import dctbg
from dctbg.background import opening_background

LUMA = 0.299, 0.587, 0.114
CLIPS, OPENING_FRAMES = 4, 50


def ours(path: Path) -> NDArray[np.uint8]:
    return dctbg.estimate_background(path).to_rgb()


def median(path: Path) -> NDArray[np.uint8]:
    with dctbg.open(path) as source:
        return np.median([simplejpeg.decode_jpeg(frame.data) for frame in source], axis=0)


def measure(method: Callable[[Path], NDArray[np.uint8]], scene: Path) -> tuple[float, float]:
    """PSNR in dB, and seconds."""
    start = time.process_time()
    found = method(scene / "frames.mjpeg")
    seconds = time.process_time() - start
    error = (np.float64(found) - Image.open(scene / "background.png").convert("RGB")) @ LUMA
    return 10 * np.log10(255**2 / np.mean(error**2)), seconds


def cold_and_started(frames: list[dctbg.Frame], truth: dict[int, np.ndarray]) -> list[float]:
    """The F-measures of a recording of `frames`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "clip.mjpeg")
        path.write_bytes(b"".join(frame.data for frame in frames))
        opening = opening_background(path)
    scored = [frame.data for frame in frames[: max(truth) + 1]]
    detectors = dctbg.Detector(), dctbg.Detector(background=opening)
    return [labelled.f_measure(map(detector.apply, scored), truth) for detector in detectors]


def openings(footage: labelled.Footage) -> list[list[float]]:
    """The F-measures of clips that open on frames with foreground.

    Each runs backward in time if that makes it longer: labels are often only on a scene's later part.
    """
    busy = [index for index, labels in footage.truth.items() if (labels == labelled.FOREGROUND).any()]
    scores = []
    for first in (busy[len(busy) * clip // CLIPS] for clip in range(CLIPS)):
        order = max(range(first, len(footage.frames)), range(first, -1, -1), key=len)
        truth = {
            new: footage.truth[old] for new, old in enumerate(order[:OPENING_FRAMES]) if old in footage.truth
        }
        scores.append(cold_and_started([footage.frames[index] for index in order], truth))
    return scores


def print_table(headings: list[str], styles: list[str], rows: Iterable[tuple[str, list[float]]]) -> None:
    def show(name: str, cells: Iterable[float]) -> None:
        print(f"{name:20}" + "".join(f"{cell:16{style}}" for cell, style in zip(cells, styles, strict=True)))

    print(" " * 20 + "".join(f"{heading:>16}" for heading in headings))
    results = []
    for name, cells in rows:
        show(name, cells)
        results.append(cells)
    if not results:
        raise SystemExit("no scene has the truth that this needs")
    show("mean", np.mean(results, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--start", action="store_true", help="measure what opening_background gains")
    arguments = parser.parse_args()
    scenes = labelled.scene_folders(arguments.folder)
    if arguments.start:
        rows = (
            (clip.name, [*cold_and_started(clip.frames, clip.truth), *np.mean(openings(clip), axis=0)])
            for clip in map(labelled.load, scenes)
            if clip.truth
        )
        print_table(["whole, cold", "started", "opening, cold", "started"], [".3f"] * 4, rows)
    else:
        rows = (
            (scene.name, [*measure(ours, scene), *measure(median, scene)])
            for scene in scenes
            if (scene / "background.png").exists()
        )
        print_table(["dctbg dB", "s", "median dB", "s"], [".1f", ".3f"] * 2, rows)


if __name__ == "__main__":
    main()
