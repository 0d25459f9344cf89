"""The sources and options of read_dct and read_dct_batch."""

import io
import multiprocessing
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from handmade import photo

import dctbg

PHOTOS = [photo(seed=seed, quality=50 + seed, progressive=seed % 3 == 2) for seed in range(12)]
IMAGES = [dctbg.read_dct(data) for data in PHOTOS]
either_kind = pytest.mark.parametrize("index", [0, 2], ids=["sequential", "progressive"])


def test_every_kind_of_source(tmp_path):
    data, path = PHOTOS[0], tmp_path / "caf\N{LATIN SMALL LETTER E WITH ACUTE}.jpg"
    path.write_bytes(data)
    array = np.frombuffer(data, np.uint8)
    buffers = [bytearray(data), memoryview(data), array, array.repeat(2)[::2]]
    with path.open("rb") as file:
        for source in [path, str(path), file, io.BytesIO(data), dctbg.Frame(data, 0, 0.0), *buffers]:
            assert np.array_equal(dctbg.read_dct(source).Y, IMAGES[0].Y)
    with pytest.raises(FileNotFoundError):
        dctbg.read_dct(tmp_path / "missing.jpg")
    with pytest.raises(TypeError, match="not int"):
        dctbg.read_dct(7)


@either_kind
def test_luma_only(index, cpu_level):
    image = dctbg.read_dct(PHOTOS[index], luma_only=True)
    assert (len(image.planes), image.color_space, image.width) == (1, "gray", 160)
    assert np.array_equal(image.dequantized("Y"), IMAGES[index].dequantized("Y"))
    with pytest.raises(dctbg.UnsupportedJpegError, match="no luma"):
        dctbg.read_dct(photo(mode="CMYK"), luma_only=True)


@either_kind
def test_dequantize(index):
    image, plain = dctbg.read_dct(PHOTOS[index], dequantize=True), IMAGES[index]
    assert np.array_equal(image.Y, plain.Y * plain.qt[0]) and np.array_equal(image.Cr, plain.Cr * plain.qt[1])
    assert (image.qt == 1).all()


@either_kind
def test_out_is_filled_whatever_it_held(index):
    out = [np.full_like(plane, 99) for plane in IMAGES[index].planes]
    assert dctbg.read_dct(PHOTOS[index], out=out).Cb is out[1]
    assert all(map(np.array_equal, out, IMAGES[index].planes))
    assert dctbg.read_dct(PHOTOS[index], luma_only=True, out=out[0]).Y is out[0]


def test_an_unfit_out_is_refused():
    right = np.empty_like(IMAGES[0].Y)
    frozen = np.frombuffer(right.tobytes(), np.int16).reshape(right.shape)
    for out in right[1:], right.astype(np.int32), right.astype(">i2"), right[::-1], frozen, [right, right]:
        with pytest.raises(ValueError, match="array"):
            dctbg.read_dct(PHOTOS[0], luma_only=True, out=out)


@pytest.mark.parametrize("threads", [None, 1, 5])
def test_batch(threads):
    assert np.array_equal(dctbg.read_dct_batch(iter(PHOTOS), threads=threads), [image.Y for image in IMAGES])
    out = np.empty((len(PHOTOS), *IMAGES[0].Cr.shape), np.int16)
    assert dctbg.read_dct_batch(PHOTOS, component="Cr", dequantize=True, out=out, threads=threads) is out
    assert np.array_equal(out, [image.dequantized("Cr") for image in IMAGES])
    assert len(dctbg.read_dct_batch([])) == 0


@pytest.mark.parametrize(
    ("bad", "words"), [(PHOTOS[0][:900], "ends before"), (photo(width=64), "64x120")], ids=["cut", "size"]
)
def test_batch_names_the_picture_at_fault(bad, words):
    with pytest.raises(ValueError, match=words) as caught:
        dctbg.read_dct_batch([*PHOTOS[:7], bad, *PHOTOS[7:]], threads=3)
    assert caught.value.__notes__ == ["in picture 7 of the batch"]


def test_threads():
    with ThreadPoolExecutor(6) as pool:
        for image, expected in zip(pool.map(dctbg.read_dct, PHOTOS * 30), IMAGES * 30, strict=True):
            assert all(map(np.array_equal, image.planes, expected.planes))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_and_pickling():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for image, expected in zip(pool.map(dctbg.read_dct, PHOTOS), IMAGES, strict=True):
            assert all(map(np.array_equal, image.planes, expected.planes))
    assert len(pickle.dumps(IMAGES[0])) < 1.1 * sum(plane.nbytes for plane in IMAGES[0].planes)


@pytest.mark.usefixtures("plain_allocator")
def test_memory_stays_flat_over_100000_reads():
    script = """if True:
        import contextlib, pickle, resource, sys, dctbg
        def peak(rounds):
            for data in pictures * rounds:
                with contextlib.suppress(dctbg.JpegError):
                    dctbg.read_dct(data)
            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        pictures = pickle.load(sys.stdin.buffer)
        before = peak(2_000)
        assert peak(25_000) < 1.03 * before
    """
    small = photo(width=16, height=16)
    pictures = [small, small[:-9], small[:99], photo(width=8, height=8, progressive=True)]
    subprocess.run([sys.executable, "-c", script], input=pickle.dumps(pictures), check=True)
