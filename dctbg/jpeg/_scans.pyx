# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Reading a picture's scans one by one, with buffers and tables that last from picture to picture."""

cimport cython
from libc.stdint cimport uint8_t
from libc.stdlib cimport free

from dctbg._huffman cimport define_code
from dctbg.jpeg._lanes cimport new_lanes, prepare
from dctbg.jpeg._markers cimport MAX_SCANS, Scan, divide_up, read_first_scan
from dctbg.jpeg._progressive cimport decode_band
from dctbg.jpeg._sequential cimport decode_piece, decode_scan, restart_period
from dctbg.jpeg._unstuff cimport CLEAN, CUT_SHORT, DAMAGED, numbered_in_order, release, reserve, unstuff

from dctbg.errors import CorruptJpegError, JpegTooLargeError, TruncatedJpegError
from dctbg.jpeg.salvage import place_pieces


cdef enum:
    LONG_COPY = 1 << 18  # bytes; for fewer, getting the GIL back can take far longer than the work
    TRUSTED_ZEROS = 8    # bytes of zeros before padding that may still belong to the picture


cdef int report(Outcome outcome) except -1:
    if outcome == CUT_SHORT:
        raise TruncatedJpegError("the data ends before the picture does")
    if outcome == DAMAGED:
        raise CorruptJpegError("the coded data is damaged")
    return 0


cdef inline Py_ssize_t count_intervals(const Scan* scan) noexcept nogil:
    return divide_up(scan.mcu_count, scan.interval)


cdef void discard(void* context, const int16_t* blocks, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    pass


@cython.final
cdef class ScanReader:
    """Call `begin`; then for each scan `load` and `stream` or `fill`, or else `salvage`."""

    def __cinit__(self, bint in_natural_order):
        self.lanes = new_lanes(in_natural_order)
        self.lanes.coded = &self.coded

    def __dealloc__(self):
        release(&self.coded)
        if self.lanes:
            free(self.lanes.allocation)

    cdef int begin(
        self, const Py_buffer* data, list metadata, int64_t max_pixels, int64_t max_bytes, bint partial
    ) except -1:
        """Read up to the first scan and check the limits. The data must outlive the last `load`."""
        cdef Picture* picture = &self.picture
        if data.len > max_bytes:
            raise JpegTooLargeError(f"the picture has more than the limit of {max_bytes:,} bytes")
        read_first_scan(picture, <const uint8_t*>data.buf, data.len, metadata)
        if <int64_t>picture.width * picture.height > max_pixels:
            raise JpegTooLargeError(
                f"{picture.width}x{picture.height} is more than the limit of {max_pixels:,} pixels"
            )
        # Every block takes at least one bit, so a few bytes cannot make us allocate much.
        cdef Py_ssize_t index, blocks = 0
        for index in range(picture.count):
            blocks += picture.components[index].rows * picture.components[index].cols
        if blocks // 8 > picture.size - picture.offset and not partial:
            report(CUT_SHORT)
        return 0

    cdef int load(self, bint partial) except -1:
        """Take in the tables and coded data of the scan whose header was read last."""
        cdef Picture* picture = &self.picture
        cdef const Scan* scan = &picture.scan
        cdef const uint8_t* data = picture.data + picture.offset
        cdef Py_ssize_t member, size = picture.size - picture.offset, intervals = count_intervals(scan)
        cdef Py_ssize_t pieces = 2 * intervals if partial else intervals  # some markers may be surplus
        if picture.scans > MAX_SCANS:
            raise JpegTooLargeError(f"the picture has more than the limit of {<int>MAX_SCANS} scans")

        reserve(&self.coded, size, pieces)
        if not picture.progressive:
            prepare(self.lanes, scan, 0 if partial else restart_period(scan))
        elif scan.first:
            define_code(&self.codes[0], scan.ac[0])
        elif not scan.high_bit:
            for member in range(scan.count):
                define_code(&self.codes[member], scan.dc[member])

        if size < LONG_COPY:
            picture.offset += unstuff(&self.coded, data, size, pieces)
        else:
            with nogil:
                picture.offset += unstuff(&self.coded, data, size, pieces)
        if not partial:
            if not numbered_in_order(&self.coded):
                raise CorruptJpegError("a restart marker is missing or out of order")
            if self.coded.count < intervals:
                report(CUT_SHORT)
        return 0

    cdef void drop_zero_padding(self, const Planes* planes, bint partial) noexcept:
        """Zeros are valid codes, so a cut frame in a zero-filled buffer would decode to the end as nonsense.

        Flat pictures can end in zeros too, but they need all of them. A trial without the last two tells.
        A partial read must also know if they are too few, and trusts no block that is made of padding.
        """
        cdef Coded* coded = &self.coded
        cdef Py_ssize_t size = coded.starts[coded.count] >> 3, zeros_from = size
        while 8 * zeros_from > coded.starts[coded.count - 1] and coded.data[zeros_from - 1] == 0:
            zeros_from -= 1
        self.is_cut = size - zeros_from >= TRUSTED_ZEROS + 2 and (
            self.try_ending(planes, size - 2) or partial and not self.try_ending(planes, size)
        )
        if self.is_cut:
            size = zeros_from if partial else zeros_from + TRUSTED_ZEROS
        coded.starts[coded.count] = 8 * size

    cdef bint try_ending(self, const Planes* planes, Py_ssize_t size) noexcept:
        """End the scan after `size` bytes. Returns whether that is enough; the planes stay as they are."""
        cdef const Scan* scan = &self.picture.scan
        cdef Py_ssize_t last = self.coded.count - 1, mcu = last * scan.interval
        cdef Output nowhere = Output(NULL, discard, NULL, 0)
        cdef Outcome outcome
        if self.coded.count != count_intervals(scan):
            return False
        self.coded.starts[last + 1] = 8 * size
        with nogil:
            if self.picture.progressive:
                outcome = decode_band(planes, self.codes, &self.coded, last, &mcu, scan.mcu_count, True)
            else:
                outcome = decode_scan(self.lanes, scan, &nowhere)
        return outcome == CLEAN

    cdef int stream(self, Output output) except -1:
        """Send a sequential scan's MCUs to an output."""
        cdef Outcome outcome
        self.drop_zero_padding(NULL, False)
        with nogil:
            outcome = decode_scan(self.lanes, &self.picture.scan, &output)
        return report(outcome)

    cdef int fill(self, Planes* planes) except -1:
        """Add a scan of any kind to the planes."""
        cdef Py_ssize_t piece, reached
        cdef Outcome outcome = CLEAN
        if not self.picture.progressive:
            return self.stream(Output(planes, NULL, NULL, 0))
        self.drop_zero_padding(planes, False)
        with nogil:
            for piece in range(self.coded.count):
                outcome = self.fill_interval(planes, piece, piece, &reached)
                if outcome != CLEAN:
                    break
        return report(DAMAGED if outcome != CLEAN and piece < self.coded.count - 1 else outcome)

    cdef tuple salvage(self, Planes* planes):
        """Load a scan and add what can be placed. Returns the ranges of MCUs that are trusted and spoilt."""
        cdef const Scan* scan = &self.picture.scan
        cdef Py_ssize_t piece, interval, reached
        cdef Outcome outcome
        trusted, spoilt = [], []
        try:
            self.load(True)
        except CorruptJpegError:
            self.is_cut = True
            return trusted, spoilt
        self.drop_zero_padding(planes, True)
        for piece, interval in place_pieces(self.coded.numbers[:self.coded.count - 1], count_intervals(scan)):
            with nogil:
                outcome = self.fill_interval(planes, piece, interval, &reached)
            # Damage may lie anywhere before the place where it shows. Only the scan's end is a clean cut.
            if outcome == CLEAN or outcome == CUT_SHORT and piece == self.coded.count - 1:
                trusted.append((interval * scan.interval, reached))
            else:
                spoilt.append((interval * scan.interval, reached))
        self.is_cut |= not trusted or trusted[len(trusted) - 1][1] < scan.mcu_count
        return trusted, spoilt

    cdef Outcome fill_interval(
        self, Planes* planes, Py_ssize_t piece, Py_ssize_t interval, Py_ssize_t* reached
    ) noexcept nogil:
        cdef const Scan* scan = &self.picture.scan
        cdef Py_ssize_t start = interval * scan.interval, stop = min(start + scan.interval, scan.mcu_count)
        cdef Output output = Output(planes, NULL, NULL, start)
        cdef Outcome outcome
        if not self.picture.progressive:
            outcome = decode_piece(self.lanes, piece, stop - start, &output)
        else:
            outcome = decode_band(planes, self.codes, &self.coded, piece, &output.next_mcu, stop, False)
        reached[0] = output.next_mcu
        return outcome
