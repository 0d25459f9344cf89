"""Luma PSNR and CPU time of estimate_background, beside decoding every frame and taking NumPy's median.

Usage: background.py FOLDER

Each scene is a subfolder that holds frames.mjpeg and its true background.png.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import Image

import dctbg

LUMA = 0.299, 0.587, 0.114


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    scenes = sorted(path.parent for path in parser.parse_args().folder.glob("*/background.png"))
    if not scenes:
        parser.error("no subfolder holds a background.png")

    row = "{:24}{:10.1f}{:10.3f}{:11.1f}{:10.3f}"
    print(f"{'':24}{'dctbg dB':>10}{'s':>10}{'median dB':>11}{'s':>10}")
    results = []
    for scene in scenes:
        results.append([*measure(ours, scene), *measure(median, scene)])
        print(row.format(scene.name, *results[-1]), flush=True)
    print(row.format("mean", *np.mean(results, axis=0)))


if __name__ == "__main__":
    main()
