import os

import pytest
from recorded import FOLDER, from_x86


@pytest.fixture
def oracle(tmp_path):
    """jpeglib's reading of some bytes. It has no wheel for Linux on ARM."""

    @from_x86
    def read(data):
        jpeglib = pytest.importorskip("jpeglib")
        jpeglib.version.set("turbo210")
        path = tmp_path / "oracle.jpg"
        path.write_bytes(data)
        image = jpeglib.read_dct(str(path))
        planes = [image.Y, image.Cb, image.Cr, image.K][: image.num_components]
        return planes, [image.qt[number] for number in image.quant_tbl_no[: len(planes)]]

    return read


@pytest.fixture
def plain_allocator():
    if "asan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("AddressSanitizer holds on to freed memory and maps terabytes")
    if FOLDER:
        pytest.skip("under emulation, memory figures and limits are those of the emulator")
