"""Run the detector over labelled footage, and keep what its networks saw beside the truth."""

import cv2
import numpy as np
from labelled import FOREGROUND, UNSCORED, Footage
from training import Example

from dctbg.detect.cues._model import CueModel

PRESENCE = 5  # a fifth of a cell counts as some foreground for certain
EDGE_PLACES = 1500  # at most, from one frame


def squares(labels, side, places):
    """The labels of the square of pixels at each place."""
    padded = np.pad(labels, [(0, -length % side + 8) for length in labels.shape], constant_values=UNSCORED)
    offsets = np.indices((side, side)).reshape(2, -1)
    return padded[side * places[:, :1] + offsets[0], side * places[:, 1:] + offsets[1]]


def cell_example(labels, side, places, cues, weight):
    """The targets are whether a cell holds foreground, and what share of it. Small things weigh more."""
    pixels = squares(labels, side, places)
    scored = np.count_nonzero(pixels != UNSCORED, 1, keepdims=True)
    share = np.count_nonzero(pixels == FOREGROUND, 1, keepdims=True) / np.maximum(scored, 1)
    _, things, statistics, _ = cv2.connectedComponentsWithStats(np.uint8(labels == FOREGROUND))
    emphasis = np.clip(6 * side / np.sqrt(statistics[:, cv2.CC_STAT_AREA]), 1, 3)
    emphasis[0] = 1
    centres = np.minimum(
        side * places[:, :, None] + side * np.arange(1, 6, 2) // 6, np.array(labels.shape)[:, None] - 1
    )
    weights = (
        emphasis[things[centres[:, 0, :, None], centres[:, 1, None, :]]].max((1, 2))[:, None]
        * scored
        / side**2
    )
    targets = np.hstack([np.minimum(PRESENCE * share, 1), share])
    return Example.at(places, cues, targets, weight * np.hstack([weights, scored / side**2]))


def edge_example(labels, places, cues, rng):
    start = rng.integers(max(len(places) - EDGE_PLACES, 0) + 1)
    places, cues = places[start : start + EDGE_PLACES], cues[start : start + EDGE_PLACES].copy()
    pixels = squares(labels, 2, places)
    return Example.at(places, cues, pixels == FOREGROUND, pixels != UNSCORED)


def knowable(truth):
    """Leave out whoever has stood in one place from the start. To mark them is to mark swaying leaves too."""
    always, result = True, {}
    for index, labels in sorted(truth.items()):
        always &= labels == FOREGROUND
        result[index] = np.where(cv2.dilate(np.uint8(always), np.ones((9, 9))), np.uint8(UNSCORED), labels)
    return result


def gather(footage: Footage, networks, with_edges: bool, seeded: bool) -> tuple[list[Example], list[Example]]:
    """Examples for the cell and the edge network. Small casts weigh more, as they do in an F-measure.

    If `seeded`, the detector starts amid the action, from the background that it ends with otherwise.
    """
    model, rng, cells, edges = CueModel(networks), np.random.default_rng(0), [], []
    frames, truth = footage.frames, knowable(footage.truth)
    if seeded:
        for frame in frames:
            model.step(frame.data, frame.time, False)
        model.seed(model.background())
        frames, truth = frames[sorted(truth)[len(truth) // 4] :], footage.truth
    crowding = np.mean([np.mean(labels == FOREGROUND) for labels in footage.truth.values()])
    weight = (0.06 / (crowding + 0.02)) ** 0.5
    for frame in frames:
        labels = truth.get(frame.index)
        painted = with_edges and labels is not None and rng.random() < 0.5
        model.step(frame.data, frame.time, painted)
        if labels is not None:
            places, cues, _ = model.cell_network.last_visit()
            if len(places):
                cells.append(cell_example(labels, 8 * model.scale, places, cues, weight))
        if painted:
            places, cues, _ = model.edge_network.last_visit()
            if len(places):
                edges.append(edge_example(labels, places, cues, rng))
    return cells, edges
