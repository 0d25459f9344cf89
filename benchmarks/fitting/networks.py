"""Fit the default detector's two networks, or score that fit on scenes left out of it. Needs PyTorch.

Usage: python benchmarks/fitting/networks.py FOLDER_OF_LABELLED_SCENES --work FOLDER [--folds 5]

What a detector learns depends on what it detects, so fitting goes in rounds: each runs the detector so far
over variations of the scenes, and fits the networks to what they saw there. The result replaces the weights
in the package. With --folds, each fold's weights are instead fitted from nothing and kept in the work folder.
"""

import argparse
import pickle
import sys
from pathlib import Path

import cv2
import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1]))

import examples
import labelled
import takes
import training

from dctbg.detect.cues._model import CueModel
from dctbg.detect.cues.weights import DEFAULT_PATH, Networks

# The seeds of the takes; steps for the cell network and for the edge network; the learning rate.
ROUNDS = [
    (range(2), 400, 200, 0.01),
    (range(2, 6), 700, 0, 0.01),
    (range(6, 12), 1000, 0, 0.01),
    (range(12, 24), 3000, 2000, 0.008),
    (range(12), 1500, 1500, 0.002),
]
FRAMES_A_TAKE = 40  # about; so that long scenes do not outweigh short ones
OVER_PEAK, INTERPOLATED_COVER = 16, 15  # the cues that the first, unfitted networks go by


def cached(stem, make, *arguments):
    path = stem.with_suffix(".pickle")
    if not path.exists():
        path.write_bytes(pickle.dumps(make(*arguments)))
    return pickle.loads(path.read_bytes())


def fit(scenes, work):
    torch.manual_seed(0)
    cells, edges = training.Network(training.CELL_ROUNDS), training.Network(training.EDGE_ROUNDS)
    networks = Networks(training.threshold_on(OVER_PEAK, 0.6), training.threshold_on(INTERPOLATED_COVER, 0))
    cell_examples = []
    for number, (seeds, cell_steps, edge_steps, rate) in enumerate(ROUNDS):
        # Without earlier examples, each round would overcorrect the faults of the last.
        cell_examples, edge_examples = cell_examples[::2], []
        for scene in scenes:
            plain = (
                [scene, cached(work / f"{scene.name}-clouds", labelled.under_clouds, scene)]
                if scene.truth
                else []
            )
            varied = [cached(work / f"{scene.name}-{seed}", takes.take, scene, seed) for seed in seeds]
            for place, footage in enumerate(varied + plain * (1 + len(seeds) // 12)):
                seeded = place < len(varied) // 4
                found = examples.gather(footage, networks, edge_steps > 0, seeded)
                step = max(len(found[0]) // FRAMES_A_TAKE, 1)
                cell_examples += found[0][::step]
                edge_examples += found[1][::step]
        training.train(cells, cell_examples, cell_steps, rate, number)
        if edge_steps:
            training.train(edges, edge_examples, edge_steps, rate, number)
        networks = Networks(cells.packed(), edges.packed())
        print(f"round {number + 1} of {len(ROUNDS)} done", file=sys.stderr)
    return networks


def f_measure(networks, footage):
    model = CueModel(networks)
    return labelled.score(lambda frame: model.step(frame.data, frame.time, True).mask, footage)


def cross_validate(scenes, work, folds):
    scored, scores = [scene for scene in scenes if scene.truth], []
    for fold in range(folds):
        left_out = [scene.name for scene in scored[fold::folds]]
        networks = fit([scene for scene in scenes if scene.name not in left_out], work)
        networks.save(work / f"fold-{fold}.npz")
        for scene in scored[fold::folds]:
            scores.append([f_measure(networks, footage) for footage in (scene, labelled.under_clouds(scene))])
            print(f"{scene.name:20} {scores[-1][0]:.3f}  under clouds {scores[-1][1]:.3f}", flush=True)
    print("{:20} {:.3f}  under clouds {:.3f}".format("mean, left out", *np.mean(scores, 0)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="keeps the takes by scene name: 1.5 GB")
    parser.add_argument("--folds", type=int)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    arguments.work.mkdir(parents=True, exist_ok=True)
    scenes = [labelled.load(folder) for folder in labelled.scene_folders(arguments.folder)]
    scenes = [scene for scene in scenes if scene.truth or scene.background is not None]
    if arguments.folds:
        cross_validate(scenes, arguments.work, arguments.folds)
    else:
        fit(scenes, arguments.work).save(DEFAULT_PATH)


if __name__ == "__main__":
    main()
