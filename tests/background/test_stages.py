"""The stages of background recovery, each against an independent calculation."""

import functools
import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy import fft, stats

import dctbg
from dctbg.background import _clusters, _tournament
from dctbg.background._growth import Growth
from dctbg.background.clusters import cluster
from dctbg.background.exposure import exposures
from dctbg.background.grid import Grid
from dctbg.background.noise import camera_noise, chi_square_limit
from dctbg.background.sample import SUBSAMPLINGS
from dctbg.bench.scene import Scene

WIDTH, HEIGHT = 160, 128


@functools.cache
def street(sampling, count=40):
    scene = Scene(WIDTH, HEIGHT, vehicles=4, walkers=8, clouds=0)
    return [dctbg.read_dct(scene.jpeg(3 * index, sampling=sampling)) for index in range(count)]


def cut(grid, images):
    patches = np.empty((grid.rows, grid.cols, len(images), grid.patch_length), np.float32)
    for time, image in enumerate(images):
        grid.cut(image, patches, time)
    return patches


def pixel_cells(grid, image):
    """Each plane's unrounded samples as (rows, cols, height, width), at `grid.keep` samples to a block."""
    for plane in range(len(image.planes)):
        low = image.dequantized(plane)[..., : grid.keep, : grid.keep]
        samples = fft.idctn(np.float64(low), axes=(2, 3), norm="ortho") * grid.keep / 8 + 128 * (plane == 0)
        down, across = grid.blocks(plane)
        blocks = samples.reshape(grid.rows, down, grid.cols, across, grid.keep, grid.keep)
        yield blocks.transpose(0, 2, 1, 4, 3, 5).reshape(grid.rows, grid.cols, down * grid.keep, -1)


def together(clusters):
    """Which frames share a cluster. Rounding may swap the order of clusters that tie."""
    pairs = clusters.members.swapaxes(-1, -2) @ clusters.members
    return pairs | np.eye(pairs.shape[-1], dtype=bool)


class PixelGrid(Grid):
    def brightness(self, patches):
        return self.luma(patches).sum(axis=-1) / np.float32(np.sqrt(self.luma(patches).shape[-1]))


@pytest.mark.parametrize("keep", [8, 4])
@pytest.mark.parametrize("sampling", SUBSAMPLINGS)
def test_clustering_on_coefficients_equals_clustering_on_unrounded_pixels(
    sampling, keep, cpu_level, monkeypatch
):
    images = street(sampling)
    grid = replace(Grid.covering(WIDTH, HEIGHT, SUBSAMPLINGS[sampling]), keep=keep)
    coefficients = cut(grid, images)
    pixels = np.empty_like(coefficients)
    for time, image in enumerate(images):
        planes = [cells.reshape(grid.rows, grid.cols, -1) for cells in pixel_cells(grid, image)]
        pixels[:, :, time] = np.concatenate([cells / np.sqrt(cells.shape[-1]) for cells in planes], axis=-1)

    by_cell = np.float64(pixels).reshape(-1, len(images), grid.patch_length)
    expected = np.array([((cell[:, None] - cell) ** 2).sum(axis=-1) for cell in by_cell])
    expected[:, *np.diag_indices(len(images))] = np.inf
    ssd = _clusters.distances(coefficients.reshape(by_cell.shape))
    np.testing.assert_allclose(ssd, expected, rtol=1e-4, atol=1e-3)

    # A MAD depends on the basis, so both get the same noise.
    noise = camera_noise(coefficients, ssd)
    monkeypatch.setattr("dctbg.background.clusters.camera_noise", lambda *_: noise)
    ours, theirs = cluster(grid, coefficients), cluster(PixelGrid(**vars(grid)), pixels)
    assert ours.members[:, :, 1].any() and ours.members.sum(axis=-1).max() > 20
    np.testing.assert_array_equal(together(ours), together(theirs))


@pytest.mark.parametrize("keep", [8, 4, 2, 1])
def test_candidates_are_transformed_back_to_their_pixels(keep):
    (image,) = street("4:2:2", 1)
    grid = replace(Grid.covering(WIDTH, HEIGHT, SUBSAMPLINGS["4:2:2"]), keep=keep)
    luma, *chroma = pixel_cells(grid, image)
    expected = np.stack([luma, *(plane.repeat(2, axis=-1) for plane in chroma)], axis=2)
    found = grid.pixels(cut(grid, [image]).reshape(-1, grid.patch_length))
    np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-3)


@pytest.mark.parametrize("sampling", SUBSAMPLINGS)
def test_pixels_are_transformed_forward_and_pasted_where_they_were_cut(sampling):
    (image,) = street(sampling, 1)
    grid = Grid.covering(WIDTH, HEIGHT, SUBSAMPLINGS[sampling])
    patches = grid.patches(grid.pixels(cut(grid, [image]).reshape(-1, grid.patch_length)))
    planes = [np.zeros(blocks.shape, np.float32) for blocks in image.planes]
    grid.paste(patches.reshape(grid.rows, grid.cols, -1), np.ones((grid.rows, grid.cols), bool), planes)
    planes[0][..., 0, 0] -= 1024
    for plane, blocks in enumerate(planes):
        np.testing.assert_allclose(blocks[..., :4, :4], image.dequantized(plane)[..., :4, :4], atol=0.01)


@pytest.mark.parametrize("freedom", [3, 24, 3072])
def test_chi_square_limit(freedom):
    assert chi_square_limit(freedom) == pytest.approx(stats.chi2.ppf(0.99999, freedom), rel=0.07)


def test_noise_is_found_although_most_frames_show_clutter():
    rng = np.random.default_rng(0)
    patches = rng.normal(0, 0.5, (100, 60, 96)).astype(np.float32)
    patches[:, np.arange(60) % 5 > 0] *= 20
    assert camera_noise(patches, _clusters.distances(patches)) == pytest.approx(2 * 96 * 0.5**2, rel=0.4)


def test_exposures_follow_the_gain():
    scene, gains = Scene(WIDTH, HEIGHT, clouds=0), np.random.default_rng(0).uniform(0.6, 1, 20)
    images = [dctbg.DCTImage.from_pixels(np.uint8(scene.pixels(9 * i) * g)) for i, g in enumerate(gains)]
    grid = Grid.covering(WIDTH, HEIGHT, SUBSAMPLINGS["4:2:0"])
    found = exposures(grid, cut(grid, images))
    np.testing.assert_allclose(found / found[0], gains / gains[0], rtol=0.01)


def test_the_candidate_with_an_edge_along_the_difference_loses():
    wall = np.broadcast_to(np.linspace(80, 110, 16, dtype=np.float32), (1, 16, 16))
    person = wall.copy()
    person[:, :, 10:] = 220
    pairs = np.array([[0, 1], [1, 0], [0, 0]], np.intp)
    limits = np.full(3, 100, np.float32)
    margin, agreement = _tournament.play(np.stack([person, wall]), pairs, limits, limits, 12)
    assert margin[0] == -margin[1] > 1
    assert margin[2] == 0
    assert list(agreement) == [10 / 16, 10 / 16, 1]


@pytest.mark.parametrize("seed", range(10))
def test_growth_along_a_row_finds_the_cheapest_tessellation(seed):
    rng, count = np.random.default_rng(seed), 6
    costs, joins = rng.random((count, 3), np.float32), rng.random((count - 1, 3, 3), np.float32)
    neighbours, seams = np.full((count, 4), -1, np.intp), np.zeros((count, 4, 3, 3), np.float32)
    neighbours[:-1, 0], seams[:-1, 0] = np.arange(1, count), joins
    neighbours[1:, 2], seams[1:, 2] = np.arange(count - 1), joins.swapaxes(1, 2)
    growth = Growth(costs, neighbours, seams)
    growth.look_ahead(50)

    def total(choice):
        return costs[range(count), choice].sum() + joins[range(count - 1), choice[:-1], choice[1:]].sum()

    assert tuple(growth.grow()) == min(itertools.product(range(3), repeat=count), key=total)
