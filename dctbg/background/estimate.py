"""The stages in order, from a sample of frames to the background."""

from dctbg.background.blend import Blend
from dctbg.background.clusters import MOST_CLUSTERS, cluster
from dctbg.background.exposure import exposures
from dctbg.background.model import BackgroundModel
from dctbg.background.mosaic import crowded_footprints, piece_together
from dctbg.background.sample import Input, Progress, Sample, draw
from dctbg.background.tessellation import tessellate
from dctbg.jpeg import DCTImage


def estimate_background(source: Input, *, progress: Progress | None = None) -> DCTImage:
    """The scene without what passes through it or stands in it for a while, from a fixed camera.

    Args:
        source: What `dctbg.open` takes or returns; or paths, Frames, JPEG bytes, DCTImages or RGB arrays
            in any iterable. A long one is sampled over its whole length.
        progress: Called with the share done, or with None while that is unknown.

    Raises ValueError if the frames differ in size, or if fewer than two can be read.
    """
    sample = draw(source, _stage(progress, 0, 2))
    blend = solve(sample)
    mean = blend.mean(sample.images(_stage(progress, 1, 2)))
    mean.markers += sample.orientation()
    return mean


def estimate_model(source: Input, *, progress: Progress | None = None) -> BackgroundModel:
    """As `estimate_background`, with the variance and the noise, which take every frame's pixels."""
    sample = draw(source, _stage(progress, 0, 3))
    blend = solve(sample)
    mean = blend.mean(sample.images(_stage(progress, 1, 3)))
    mean.markers += sample.orientation()
    return BackgroundModel.measure(mean, sample.images(_stage(progress, 2, 3)), blend)


def solve(sample: Sample, most_clusters: int = MOST_CLUSTERS, *, with_mosaic: bool = True) -> Blend:
    """The frames' weights. This evens out the exposure of the sample's patches in place."""
    grid, patches = sample.grid, sample.patches
    gains = exposures(grid, patches)
    patches /= gains[:, None]
    clusters = cluster(grid, patches, most_clusters)
    crowded = crowded_footprints(grid, patches, clusters) & with_mosaic
    mosaic = piece_together(grid, patches, crowded, float(clusters.noise.min()))
    winners = tessellate(grid, patches, clusters, mosaic)
    return Blend(grid, patches, gains, winners, clusters.noise, mosaic)


def _stage(progress: Progress | None, number: int, stages: int) -> Progress:
    """Turn the share done of one stage into the share of them all."""

    def report(share: float | None) -> None:
        if progress:
            progress(None if share is None else (number + share) / stages)

    return report
