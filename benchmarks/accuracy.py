"""Pixel F-measure and CPU time of dctbg beside OpenCV's subtractors, on a folder of labelled scenes.

Usage: python benchmarks/accuracy.py FOLDER [--clouds] [--plot PICTURE]

labelled.py describes the folder. Every method has its default settings, gets the frames as JPEG bytes in
order, and runs on one core. Shadows that OpenCV marks count as background. GSOC needs opencv-contrib-python.
"""

import argparse
import time
from pathlib import Path

import cv2
import labelled
import numpy as np
import simplejpeg

import dctbg


def opencv(create, clean=lambda mask: mask):
    subtractor = create()
    return lambda frame: clean(subtractor.apply(simplejpeg.decode_jpeg(frame.data, "BGR")))


def cleaned(mask):
    """The tidying that most users add."""
    foreground = cv2.medianBlur(cv2.compare(mask, 255, cv2.CMP_EQ), 5)
    return cv2.morphologyEx(foreground, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))


METHODS = {
    "dctbg": lambda: dctbg.Detector().apply,
    "correlation": lambda: dctbg.Detector(cues="correlation").apply,
    "MOG2": lambda: opencv(cv2.createBackgroundSubtractorMOG2),
    "KNN cleaned": lambda: opencv(cv2.createBackgroundSubtractorKNN, cleaned),
}
if hasattr(cv2, "bgsegm"):
    METHODS["GSOC"] = lambda: opencv(cv2.bgsegm.createBackgroundSubtractorGSOC)


def measure(apply, footage):
    """The F-measure, and milliseconds a frame."""
    seconds = 0

    def timed(frame):
        nonlocal seconds
        start = time.process_time()
        mask = apply(frame)
        seconds += time.process_time() - start
        return mask

    return labelled.score(timed, footage), 1000 * seconds / len(footage.frames)


def plot(means, path):
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set(
        xscale="log", xlabel="CPU milliseconds a frame, from JPEG bytes to mask", ylabel="mean F-measure"
    )
    axes.margins(0.18)
    axes.grid(alpha=0.3)
    for name, (score, milliseconds) in zip(METHODS, means, strict=True):
        axes.plot(milliseconds, score, "o", color="C0" if name in ("dctbg", "correlation") else "grey")
        axes.annotate(name, (milliseconds, score), xytext=(6, 4), textcoords="offset points")
    figure.savefig(path)


def print_row(label, cells, style=".3f"):
    print(f"{label:20}" + "".join(f"{cell:>13{style}}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clouds", action="store_true", help="add drifting cloud shadows first")
    parser.add_argument("--plot", type=Path, help="draw accuracy against time; needs matplotlib")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    print_row("", METHODS, "")
    rows = []
    for footage in map(labelled.load, labelled.scene_folders(arguments.folder)):
        if footage.truth:
            footage = labelled.under_clouds(footage) if arguments.clouds else footage
            rows.append([measure(create(), footage) for create in METHODS.values()])
            print_row(footage.name, [score for score, _ in rows[-1]])
    if not rows:
        parser.error(f"no labelled scene in {arguments.folder}")
    means = np.mean(rows, 0)
    print_row("mean", means[:, 0])
    print_row("ms a frame", means[:, 1])
    if arguments.plot:
        plot(means, arguments.plot)


if __name__ == "__main__":
    main()
