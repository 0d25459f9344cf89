"""Fit the default table of the correlation detector, and score it on scenes left out of the fit.

Usage: python benchmarks/fitting/match_table.py FOLDER_OF_LABELLED_SCENES [--write]

It is `dctbg calibrate` on each scene, with the labels standing in for an empty scene: only blocks that are
wholly background are counted. Each scene then gets the same weight.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import labelled

import dctbg
from dctbg.detect.calibration import Calibration, smoothed
from dctbg.jpeg.transform import tile
from dctbg.ops import MatchTable

SAMPLES_A_SCENE = 1_000_000
DEFAULT_TABLE = Path(dctbg.__file__).parent / "ops/default_table.npz"


def histograms(footage: labelled.Footage) -> np.ndarray:
    calibration = Calibration()
    for frame in footage.frames:
        labels = footage.truth.get(frame.index)
        calibration.add(frame, labels is not None and np.all(tile(labels) == labelled.BACKGROUND, (2, 3)))
    counts = np.stack([smoothed(calibration.matches), smoothed(calibration.mismatches)])
    return counts * (SAMPLES_A_SCENE / calibration.matches.sum())


def fit(scenes: list[np.ndarray]) -> MatchTable:
    """Every bin starts with one sample, as in the paper, so that one that stays empty says nothing."""
    return MatchTable(*np.round(1 + sum(scenes), 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--write", action="store_true", help="replace the table in the package")
    arguments = parser.parse_args()

    scenes = [labelled.load(folder) for folder in labelled.scene_folders(arguments.folder)]
    scenes = [footage for footage in scenes if footage.truth]
    counts = [histograms(footage) for footage in scenes]
    if arguments.write:
        fit(counts).save(DEFAULT_TABLE)

    print(f"{'F-measure':20}{'left out':>10}{'fitted':>10}")
    scores = []
    for number, footage in enumerate(scenes):
        tables = fit(counts[:number] + counts[number + 1 :]), fit(counts)
        scores.append([labelled.score(dctbg.Detector("correlation", table=t).apply, footage) for t in tables])
        print("{:20}{:10.3f}{:10.3f}".format(footage.name, *scores[-1]))
    print("{:20}{:10.3f}{:10.3f}".format("mean", *np.mean(scores, 0)))


if __name__ == "__main__":
    main()
