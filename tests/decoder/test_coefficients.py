"""Valid files give exactly their coefficients, through planes and through strips."""

import itertools
import os
import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from handmade import (
    DQT,
    EOI,
    KINDS,
    SOF0,
    SOF2,
    Handmade,
    block_bits,
    edited,
    join,
    pack,
    photo,
    segment,
    split,
)
from invariants import heads_agree, streamed_plane

import dctbg
from dctbg.jpeg import read_header
from dctbg.jpeg._decoder import Decoder

DECODER = Decoder()
COLOUR_420 = ((2, 2), (1, 1), (1, 1))


def assert_reads_as(data, planes, tables=None, streams=True):
    image = dctbg.read_dct(data)
    assert len(image.planes) == len(planes)
    streamed = [DECODER.blocks(data), DECODER.blocks(image)] if streams else []
    for picture, blocks in zip([data, image], streamed, strict=False):
        assert heads_agree(DECODER.blocks(picture, only_heads=True), blocks)
    for index, plane in enumerate(planes):
        assert np.array_equal(image.planes[index], plane)
        assert all(np.array_equal(streamed_plane(blocks, image, index), plane) for blocks in streamed)
        assert tables is None or np.array_equal(image.qt[image.quant_tbl_no[index]], tables[index])


def random_photo(seed):
    rng = np.random.default_rng(seed)
    width, height = map(int, rng.integers(1, rng.choice([20, 200, 700]), 2))
    mode = rng.choice(["RGB", "RGB", "L"])
    options = {"subsampling": int(rng.integers(3))} if mode == "RGB" else {}
    options |= [{}, {}, {"optimize": True}, {"progressive": True}][rng.integers(4)]
    quality, interval = int(rng.integers(1, 101)), int(rng.choice([0, 0, 0, 1, 2, 7, 50, 400]))
    kind = KINDS[seed % len(KINDS)]
    return photo(kind, width, height, seed, mode, quality=quality, restart_marker_blocks=interval, **options)


@pytest.mark.parametrize("first_seed", range(0, 150, 30))
def test_random_photos_equal_libjpeg(first_seed, oracle, cpu_level):
    for seed in range(first_seed, first_seed + 30):
        data = random_photo(seed)
        assert_reads_as(data, *oracle(data))


@pytest.mark.parametrize("interval", [0, 3, 140, 1000])
@pytest.mark.parametrize("kind", KINDS)
def test_pictures_that_overflow_lanes_or_keep_them_out_of_step(kind, interval, oracle, cpu_level):
    data = photo(kind, 1000, 600, quality=90, restart_marker_blocks=interval)
    assert_reads_as(data, *oracle(data))


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}])
def test_other_colour_spaces(mode, options, oracle):
    data = photo(mode=mode, keep_rgb=True, **options)
    assert dctbg.read_dct(data).color_space == mode
    assert_reads_as(data, *oracle(data), streams=False)
    assert DECODER.blocks(data).size >= 160 * 120


def test_adobes_marker_names_ycck():
    assert read_header(edited(photo(mode="CMYK"), 0xEE, 11, [2])).color_space == "YCCK"


@pytest.mark.parametrize(("h", "v"), list(itertools.product(range(1, 5), repeat=2)))
def test_every_luma_sampling(h, v, cpu_level):
    made = Handmade(75, 53, ((h, v), (1, 1), (1, 1)))
    fits_an_mcu = h * v <= 8
    assert_reads_as(made.sequential([[0], [1, 2]], interval=5), made.planes, streams=fits_an_mcu)
    if fits_an_mcu:
        assert_reads_as(made.sequential(), made.planes)


@pytest.mark.parametrize(
    "sampling",
    [
        ((2, 2), (1, 2), (1, 2)),
        ((1, 1), (2, 2), (1, 1)),
        ((2, 2), (2, 1), (1, 2)),
        ((2, 1), (1, 1), (1, 1), (2, 1)),
    ],
)
def test_odd_samplings_equal_libjpeg(sampling, oracle):
    data = Handmade(150, 91, sampling).sequential()
    assert_reads_as(data, *oracle(data), streams=sampling[1] == (1, 2))
    assert DECODER.blocks(data).size >= 150 * 91


@pytest.mark.parametrize("groups", [[[0], [1], [2]], [[2], [0, 1]], [[2, 0, 1]]])
def test_components_in_any_scans(groups, cpu_level):
    made = Handmade(200, 121, COLOUR_420)
    assert_reads_as(made.sequential(groups), made.planes)


def test_a_lone_components_sampling_factors_mean_nothing():
    made = Handmade(24, 17)
    assert_reads_as(edited(made.sequential(), SOF0, 7, [0x22]), made.planes)


def test_largest_values_and_longest_runs(cpu_level):
    made = Handmade(256, 128)
    blocks, rng = made.padded[0], np.random.default_rng(1)
    blocks[:] = rng.choice([-1023, -512, -1, 1, 511, 1023], blocks.shape) * (rng.random(blocks.shape) < 0.08)
    blocks[::2, :, 63] = -1023
    assert_reads_as(made.sequential(), made.planes)


def test_a_run_of_zeros_may_end_a_block():
    made = Handmade(16, 8)
    made.padded[0][0, 0, 1:] = [0] * 49 + [3] + [0] * 13
    first, second = made.padded[0][0].tolist()
    bits = block_bits(first, last=50) + "11111111001" + block_bits(second, first[0])
    assert_reads_as(join(split(made.sequential())[0], pack(bits) + EOI), made.planes)


def test_progressive_bands_in_any_order():
    made = Handmade(70, 45, COLOUR_420)
    bands = [made.scan([index], *band, interval=4) for band in ((9, 63), (1, 8)) for index in (2, 0, 1)]
    data = made.header(SOF2, 4) + made.scan([0, 1, 2], 0, 0, interval=4) + b"".join(bands)
    assert_reads_as(data + EOI, made.planes)
    assert_reads_as(data, made.planes)


def test_sixteen_bit_quantisation_tables(oracle):
    data = photo(mode="L", qtables=[list(range(250, 314))])
    assert dctbg.read_dct(data).qt.max() > 255
    assert_reads_as(data, *oracle(data))


def test_a_table_replaced_between_scans_applies_only_to_later_ones():
    made = Handmade(16, 16, ((1, 1),) * 3)
    data = made.header() + made.scan([0]) + segment(DQT, [0] + [7] * 64) + made.scan([1, 2]) + EOI
    image = dctbg.read_dct(data)
    assert [image.qt[number][7, 7] for number in image.quant_tbl_no] == [64, 7, 7]


def test_header():
    data = photo(width=33, height=20, subsampling=1, progressive=True, restart_marker_blocks=3)
    header, image = read_header(data), dctbg.read_dct(data)
    assert (header.width, header.height, header.sampling) == (33, 20, ((2, 1), (1, 1), (1, 1)))
    assert (header.color_space, header.progressive, header.restart_interval) == ("YCbCr", True, 3)
    assert np.array_equal(header.qt, image.qt) and header.quant_tbl_no == image.quant_tbl_no == (0, 1, 1)


def scan_script(rng):
    """For jpegtran: each component's bands and bits in a legal order, shuffled among the components."""
    bits = int(rng.integers(4))
    opening = [f"0 1 2: 0 0 0 {bits};"]
    chains = [[f"0 1 2: 0 0 {bit + 1} {bit};" for bit in reversed(range(bits))]]
    for component in range(3):
        bits, chain = int(rng.integers(5)), []
        for bit in reversed(range(bits + 1)):
            edges = [1, *sorted(rng.choice(range(2, 64), rng.integers(3), replace=False)), 64]
            high = 0 if bit == bits else bit + 1
            chain += [f"{component}: {first} {stop - 1} {high} {bit};" for first, stop in pairwise(edges)]
        chains.append(chain)
    turns = rng.permutation([number for number, chain in enumerate(chains) for _ in chain])
    return "\n".join(opening + [chains[number].pop(0) for number in turns])


@pytest.mark.skipif(not shutil.which("jpegtran") and not os.environ.get("CI"), reason="needs jpegtran")
@pytest.mark.parametrize("kind", KINDS)
def test_any_progressive_script_gives_the_same_coefficients(kind, tmp_path):
    rng, script = np.random.default_rng(KINDS.index(kind)), tmp_path / "scans.txt"
    for sampling, restart in (0, "0"), (1, "1B"), (2, "7B"), (2, "0"):
        data = photo(kind, 75, 50, subsampling=sampling, quality=int(rng.integers(30, 101)))
        script.write_text(scan_script(rng))
        command = ["jpegtran", "-scans", script, "-restart", restart]
        assert_reads_as(subprocess.check_output(command, input=data), dctbg.read_dct(data).planes)
