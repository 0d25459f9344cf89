# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""JPEG bytes to whole planes."""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int16_t, int64_t, uint8_t, uint16_t, uint64_t, uintptr_t
from libc.string cimport memcmp, memset

from dctbg.jpeg._blocks cimport finish_stores
from dctbg.jpeg._markers cimport (
    MAX_COMPONENTS, SLOTS, Component, Picture, Scan,
    color_space, is_complete, read_first_scan, read_next_scan, take_quant,
)
from dctbg.jpeg._planes cimport Plane, Planes, dequantize_plane
from dctbg.jpeg._scans cimport ScanReader
from dctbg.jpeg._unstuff cimport release

from contextlib import suppress

import numpy as np

from dctbg.errors import CorruptJpegError, JpegTooLargeError, TruncatedJpegError, UnsupportedJpegError
from dctbg.jpeg.header import Header
from dctbg.jpeg.image import DCTImage
from dctbg.jpeg.salvage import mask_blocks
from dctbg.jpeg.zigzag import ZIGZAG


cdef enum:
    KEPT_BYTES = 1 << 23  # a buffer for coded data that is larger goes back to the system
    UNCACHED_BLOCKS = 1 << 15  # 4 MB; smaller planes are best left in cache for the caller
    EVERY_COMPONENT = -1

cdef uint8_t zigzag[64]
zigzag[:] = ZIGZAG.tolist()

cdef object empty = np.empty, ndarray = np.ndarray, INT16 = np.dtype(np.int16), UINT16 = np.dtype(np.uint16)
cdef list idle_readers = []  # no lock: the GIL guards it, and a fork cannot catch it half changed


def read_header(data):
    """What a picture says about itself before its first scan. No coded data is read."""
    cdef Py_buffer view
    cdef Picture picture
    PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
    try:
        read_first_scan(&picture, <const uint8_t*>view.buf, view.len, None)
        qt, quant_tbl_no = quant_tables(&picture, 0, picture.count)
    finally:
        PyBuffer_Release(&view)
    return Header(
        picture.width, picture.height, sampling(&picture), color_space(&picture), picture.progressive,
        picture.restart_interval, qt, quant_tbl_no, picture.has_huffman_tables, picture.scan_offset,
    )


def read_planes(
    data, int component, bint dequantize, out, bint partial, int64_t max_pixels, int64_t max_bytes
):
    """A DCTImage of every component (-1), or a grey one of the component with this index."""
    cdef Py_buffer view
    cdef Reader reader = idle_readers.pop() if idle_readers else Reader()
    cdef list metadata = []
    PyObject_GetBuffer(data, &view, PyBUF_SIMPLE)
    try:
        reader.scans.begin(&view, metadata, max_pixels, max_bytes, partial)
        return reader.read(metadata, component, dequantize, out, partial)
    finally:
        PyBuffer_Release(&view)
        if reader.scans.coded.data_room > KEPT_BYTES:
            release(&reader.scans.coded)
        idle_readers.append(reader)


cdef void* address(array) except NULL:
    """Of a C-contiguous, writable array, which the caller keeps alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef tuple sampling(const Picture* picture):
    cdef const Component* parts = &picture.components[0]
    return tuple([(parts[index].h, parts[index].v) for index in range(picture.count)])


cdef tuple quant_tables(Picture* picture, int first, int stop):
    """`qt` and `quant_tbl_no` for some components.

    If a slot held two tables in turn, the second moves to a free one. A slot with no table reads as ones.
    """
    cdef const uint16_t* tables[SLOTS]
    cdef Component* component
    cdef Py_ssize_t index, slot, k, count = 0
    memset(tables, 0, sizeof(tables))
    slots = []
    for index in range(first, stop):
        component = &picture.components[index]
        slot = component.quant_slot
        if component.scanned or take_quant(picture, component):
            while tables[slot] and memcmp(tables[slot], component.quant, sizeof(component.quant)):
                slot = (slot + 1) % SLOTS  # there are as many slots as components
            tables[slot] = component.quant
        slots.append(slot)
        count = max(count, slot + 1)
    qt = empty((count, 8, 8), UINT16)
    cdef uint16_t* steps = <uint16_t*>address(qt)
    for slot in range(count):
        for k in range(64):
            steps[64 * slot + zigzag[k]] = tables[slot][k] if tables[slot] else 1
    return qt, tuple(slots)


@cython.final
cdef class Reader:
    cdef ScanReader scans
    cdef Picture* picture
    cdef Planes planes
    cdef int first, stop  # the components that are wanted

    def __cinit__(self):
        self.scans = ScanReader(True)
        self.picture = &self.scans.picture

    cdef read(self, list metadata, int component, bint dequantize, out, bint partial):
        cdef Picture* picture = self.picture
        cdef Py_ssize_t index
        self.choose(component)
        arrays = self.new_arrays(partial) if out is None else self.callers_arrays(out, partial)
        bookkeeping = self.track_nonzero() if picture.progressive else None  # no-cython-lint
        self.planes.past_cache = (
            out is None and not (dequantize or partial) and self.count_blocks() >= UNCACHED_BLOCKS
        )
        valid = None
        if partial:
            valid = self.salvage_scans(metadata, arrays)
        else:
            try:
                self.read_scans(metadata)
            finally:
                finish_stores()

        qt, quant_tbl_no = quant_tables(picture, self.first, self.stop)
        if dequantize:
            qt.fill(1)
            with nogil:
                for index in range(self.first, self.stop):
                    dequantize_plane(&self.planes.plane[index], picture.components[index].quant)
        if component == EVERY_COMPONENT:
            return DCTImage(
                picture.width, picture.height, arrays, qt, quant_tbl_no, sampling(picture),
                color_space(picture), tuple(metadata), valid,
            )
        return DCTImage(
            picture.components[component].width, picture.components[component].height, arrays,
            qt, quant_tbl_no, ((1, 1),), "gray", tuple(metadata), valid,
        )

    cdef int choose(self, int component) except -1:
        cdef Py_ssize_t index
        self.first, self.stop = 0, self.picture.count
        if component != EVERY_COMPONENT:
            space = color_space(self.picture)
            if not 0 <= component < self.picture.count or space in ("RGB", "CMYK"):
                kind = "chroma" if component else "luma"
                raise UnsupportedJpegError(f"a picture in {space} has no {kind} plane")
            self.first, self.stop = component, component + 1
        self.planes.scan = &self.picture.scan
        for index in range(MAX_COMPONENTS):
            self.planes.plane[index] = Plane(
                NULL, NULL, self.picture.components[index].rows, self.picture.components[index].cols
            )
        return 0

    cdef Py_ssize_t count_blocks(self) noexcept:
        cdef Py_ssize_t index, count = 0
        for index in range(self.first, self.stop):
            count += self.planes.plane[index].rows * self.planes.plane[index].cols
        return count

    cdef list new_arrays(self, bint partial):
        """The planes share one allocation, which malloc then recycles instead of mapping fresh pages."""
        cdef Plane* plane
        cdef Py_ssize_t index
        try:
            memory = (np.zeros if partial or self.picture.progressive else empty)(
                64 * <int64_t>self.count_blocks() + 32, INT16
            )
        except (MemoryError, ValueError):
            raise JpegTooLargeError("there is not enough memory for the picture") from None
        cdef char* start = <char*>address(memory)
        cdef Py_ssize_t offset = -<uintptr_t>start & 63
        arrays = []
        for index in range(self.first, self.stop):
            plane = &self.planes.plane[index]
            plane.blocks = <int16_t*>(start + offset)
            arrays.append(ndarray((plane.rows, plane.cols, 8, 8), INT16, memory, offset))
            offset += 128 * plane.rows * plane.cols
        return arrays

    cdef list callers_arrays(self, out, bint partial):
        cdef Plane* plane
        cdef Py_ssize_t index
        arrays = [out] if isinstance(out, ndarray) else list(out)
        if len(arrays) != self.stop - self.first:
            raise ValueError(f"out must hold one array for each of {self.stop - self.first} planes")
        for index in range(self.first, self.stop):
            plane, array = &self.planes.plane[index], arrays[index - self.first]
            shape = (plane.rows, plane.cols, 8, 8)
            fits = isinstance(array, ndarray) and array.shape == shape and array.dtype == INT16
            if not (fits and array.flags.carray):
                raise ValueError(
                    f"a picture of {self.picture.width}x{self.picture.height} needs, as its output, "
                    f"a writable, C-contiguous int16 array of shape {shape}"
                )
            plane.blocks = <int16_t*>address(array)
            if partial or self.picture.progressive:
                array.fill(0)
        return arrays

    cdef track_nonzero(self):
        """Unwanted components are parsed too. Returns the memory, for the caller to keep."""
        cdef Py_ssize_t index, count = 0
        for index in range(self.picture.count):
            count += self.planes.plane[index].rows * self.planes.plane[index].cols
        memory = np.zeros(count, np.uint64)
        cdef uint64_t* masks = <uint64_t*>address(memory)
        for index in range(self.picture.count):
            self.planes.plane[index].nonzero = masks
            masks += self.planes.plane[index].rows * self.planes.plane[index].cols
        return memory

    cdef bint next_scan(self, list metadata) except -1:
        """A sequential picture ends with its last component's scan, whatever follows."""
        cdef Py_ssize_t index
        for index in range(self.picture.count):
            if self.picture.progressive or not self.picture.components[index].scanned:
                return read_next_scan(self.picture, metadata)
        return False

    cdef bint is_whole(self, Py_ssize_t index) noexcept:
        """A progressive picture may leave bits out, if nothing shows that it was cut."""
        cdef const Component* component = &self.picture.components[index]
        return is_complete(component) or component.scanned and self.picture.has_end and not self.scans.is_cut

    cdef int read_scans(self, list metadata) except -1:
        cdef Py_ssize_t index
        while True:
            self.scans.load(False)
            self.scans.fill(&self.planes)
            if not self.next_scan(metadata):
                break
        for index in range(self.picture.count):
            if not self.is_whole(index):
                raise TruncatedJpegError("the data ends before the picture's last scan")
        return 0

    cdef list salvage_scans(self, list metadata, list arrays):
        """Returns the masks of the blocks that every scan gave in full."""
        cdef Py_ssize_t index
        valid = [np.ones(array.shape[:2], bool) for array in arrays]
        with suppress(CorruptJpegError):  # in a later segment: the scans before it stand
            self.salvage_scan(arrays, valid)
            while self.next_scan(metadata):
                self.salvage_scan(arrays, valid)
        for index in range(self.first, self.stop):
            if not self.is_whole(index):
                valid[index - self.first].fill(False)
        return valid

    cdef salvage_scan(self, list arrays, list valid):
        cdef const Scan* scan = &self.picture.scan
        trusted, spoilt = self.scans.salvage(&self.planes)
        for member in range(scan.count):
            index = scan.component[member] - self.first
            if 0 <= index < len(arrays):
                layout = (scan.mcu_rows, scan.mcu_cols), (scan.v[member], scan.h[member]), valid[index].shape
                valid[index] &= mask_blocks(trusted, *layout)
                if spoilt:
                    arrays[index][mask_blocks(spoilt, *layout)] = 0
