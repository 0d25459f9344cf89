# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Any picture as a stream of strips that stay in cache: what the detectors read."""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport uintptr_t
from libc.string cimport memcpy, memmove

from dctbg.jpeg._lanes cimport HEAD, keep_heads
from dctbg.jpeg._markers cimport MAX_MCU_BLOCKS, Picture, Scan, color_space, divide_up
from dctbg.jpeg._planes cimport Plane, Planes, gather_mcu
from dctbg.jpeg._scans cimport ScanReader, discard
from dctbg.jpeg._sequential cimport Output

import numpy as np

from dctbg.errors import CorruptJpegError, JpegTooLargeError
from dctbg.jpeg._reader import read_planes
from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.limits import MAX_BYTES, MAX_PIXELS
from dctbg.jpeg.zigzag import ZIGZAG


cdef enum:
    STRIP_BLOCKS = 96


cdef class Decoder:
    """Keeps its buffers and tables from picture to picture. For one thread at a time.

    Luma comes at full resolution; Cb and Cr, if any, have equal sampling factors that divide luma's.
    """

    def __cinit__(self, max_pixels=MAX_PIXELS, max_bytes=MAX_BYTES):
        self.max_pixels, self.max_bytes = max_pixels, max_bytes
        self.scans = ScanReader(False)

    cdef int open(self, object picture) except -1:
        """Take in JPEG bytes or a DCTImage, and fill `layout`."""
        self.is_open, self.planes = False, None
        if type(picture) is not bytes and isinstance(picture, DCTImage):
            open_image(self, picture)
        elif not open_scan(self, picture):
            open_image(self, read_planes(picture, -1, False, None, False, self.max_pixels, self.max_bytes))
        self.is_open = True
        return 0

    cdef int stream(self, Sink sink, void* context, bint only_heads) except -1:
        """Send the open picture to a sink, without the GIL. Damage may show only after some strips."""
        if not self.is_open:
            raise RuntimeError("no picture is open")
        if self.planes is None:
            keep_heads((<ScanReader>self.scans).lanes, only_heads)
            return (<ScanReader>self.scans).stream(Output(NULL, sink, context, 0))
        return stream_planes(&self.layout, self.planes, sink, context, only_heads)

    def check(self, picture):
        """Decode a picture and keep nothing. Raises JpegError if it is damaged."""
        self.open(picture)
        self.stream(discard, NULL, True)

    def blocks(self, picture, bint only_heads=False):
        """All that a sink would receive, as `(mcu_rows, mcu_cols, mcu_blocks, 64 or HEAD)`."""
        self.open(picture)
        cdef Py_ssize_t size = HEAD if only_heads else 64
        shape = self.layout.mcu_rows, self.layout.mcu_cols, self.layout.mcu_blocks, size
        blocks = np.empty(shape, np.int16)
        cdef Py_buffer view
        PyObject_GetBuffer(blocks, &view, PyBUF_SIMPLE)
        cdef Collector collector = Collector(<int16_t*>view.buf, size * self.layout.mcu_blocks)
        PyBuffer_Release(&view)
        self.stream(collect, &collector, only_heads)
        return blocks


cdef struct Collector:
    int16_t* blocks
    Py_ssize_t mcu_size


cdef void collect(
    void* context, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil:
    cdef Collector* into = <Collector*>context
    memcpy(into.blocks + first_mcu * into.mcu_size, blocks, mcu_count * into.mcu_size * sizeof(int16_t))


cdef bint lay_out(Layout* layout, int width, int height) noexcept:
    """Complete a layout that has its components and their factors. Returns whether sinks can take it."""
    cdef int index
    if layout.components == 1:
        layout.h[0] = layout.v[0] = 1
    layout.width, layout.height, layout.mcu_blocks = width, height, 0
    for index in range(layout.components):
        if not (1 <= layout.h[index] <= 4 and 1 <= layout.v[index] <= 4):
            return False
        layout.mcu_blocks += layout.h[index] * layout.v[index]
    layout.mcu_cols, layout.mcu_rows = divide_up(width, 8 * layout.h[0]), divide_up(height, 8 * layout.v[0])
    return layout.components == 1 or (
        layout.h[1] == layout.h[2] and layout.h[0] % layout.h[1] == 0
        and layout.v[1] == layout.v[2] and layout.v[0] % layout.v[1] == 0
        and layout.mcu_blocks <= MAX_MCU_BLOCKS
    )


cdef bint open_scan(Decoder decoder, data) except -1:
    """Returns False if the picture is not one plain sequential scan."""
    cdef ScanReader scans = <ScanReader>decoder.scans
    cdef const Picture* picture = &scans.picture
    cdef Layout* layout = &decoder.layout
    cdef Py_buffer view
    cdef Py_ssize_t index, k
    PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
    try:
        scans.begin(&view, None, decoder.max_pixels, decoder.max_bytes, False)
        if picture.progressive or picture.scan.count < picture.count:
            return False
        if color_space(picture) not in ("YCbCr", "gray"):
            return False
        layout.components = picture.count
        for index in range(picture.count):
            if picture.scan.component[index] != index:
                return False
            layout.h[index], layout.v[index] = picture.components[index].h, picture.components[index].v
            for k in range(64):
                layout.quant[index][k] = max(picture.components[index].quant[k], 1)
        if not lay_out(layout, picture.width, picture.height):
            return False
        scans.load(False)
        return True
    finally:
        PyBuffer_Release(&view)


cdef int open_image(Decoder decoder, image) except -1:
    cdef Layout* layout = &decoder.layout
    if image.width * image.height > decoder.max_pixels:
        raise JpegTooLargeError(
            f"{image.width}x{image.height} is more than the limit of {decoder.max_pixels:,} pixels"
        )
    if image.valid is not None and not all([mask.all() for mask in image.valid]):
        raise CorruptJpegError("the picture was only partly read")
    if not lay_out_image(layout, image):
        image = DCTImage.from_pixels(image.to_rgb())
        lay_out_image(layout, image)
    planes = [np.ascontiguousarray(plane, np.int16) for plane in image.planes]
    for index in range(layout.components):
        rows = divide_up(layout.height * layout.v[index], 8 * layout.v[0])
        cols = divide_up(layout.width * layout.h[index], 8 * layout.h[0])
        if planes[index].shape != (rows, cols, 8, 8) or not planes[index].size:
            raise ValueError(f"plane {index} has shape {planes[index].shape}, not {(rows, cols, 8, 8)}")
        layout.quant[index] = np.maximum(image.qt[image.quant_tbl_no[index]].ravel()[ZIGZAG], 1).tolist()
    decoder.planes = planes
    return 0


cdef bint lay_out_image(Layout* layout, image) except -1:
    if image.color_space not in ("YCbCr", "gray"):
        return False
    layout.components = 1 if image.color_space == "gray" else 3
    for index in range(layout.components):
        layout.h[index], layout.v[index] = image.sampling[index]
    return lay_out(layout, image.width, image.height)


cdef int stream_planes(
    const Layout* layout, list arrays, Sink sink, void* context, bint only_heads
) except -1:
    cdef Scan scan
    cdef Planes planes
    cdef Py_buffer view
    cdef Py_ssize_t index, count, first = 0
    scan.count, scan.mcu_cols, planes.scan = layout.components, layout.mcu_cols, &scan
    for index in range(layout.components):
        scan.h[index], scan.v[index] = layout.h[index], layout.v[index]
        PyObject_GetBuffer(arrays[index], &view, PyBUF_SIMPLE)
        planes.plane[index] = Plane(<int16_t*>view.buf, NULL, arrays[index].shape[0], arrays[index].shape[1])
        PyBuffer_Release(&view)

    cdef int16_t room[64 * STRIP_BLOCKS + 16]
    cdef int16_t* strip = <int16_t*>((<uintptr_t>room + 31) & ~<uintptr_t>31)
    with nogil:
        while first < layout.mcu_cols * layout.mcu_rows:
            count = min(STRIP_BLOCKS // layout.mcu_blocks, layout.mcu_cols * layout.mcu_rows - first)
            for index in range(count):
                gather_mcu(&planes, first + index, strip + 64 * layout.mcu_blocks * index)
            for index in range(count * layout.mcu_blocks if only_heads else 0):
                memmove(strip + HEAD * index, strip + 64 * index, HEAD * sizeof(int16_t))
            sink(context, strip, first, count)
            first += count
    return 0
