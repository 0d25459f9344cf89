# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Cut a stream of bytes into JPEG frames by their structure alone.

A frame runs from an SOI marker to its EOI, or to the next SOI if it has none. Whatever lies between
frames is passed over, so multipart boundaries and Content-Length need not be right. Segments are stepped
over by their lengths, which hides thumbnails; `_break_in` finds the frames that such a step would swallow.
"""

import re

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memmove

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.jpeg._codes cimport APP1, EOI, FILL, RST0, SOF0, SOI

cdef enum:
    FIRST_MARKER = SOF0

    STRIDE = 256        # bytes tested for a marker at once
    SPARE = 8           # stray bytes allowed before a marker that serves as evidence
    LONG_HEADER = 1024  # a step of this length goes past the header of a frame that it swallows
    LONG_PART_HEADER = 512

    NO = 0
    YES = 1
    NONE = -1
    UNDECIDED = -2      # until more bytes come

cdef object PART_HEADER = re.compile(rb"\r?\n(?:--|content-)[ -~\r\n]*\Z", re.IGNORECASE)


cdef inline bint has_marker(const uint8_t* data, Py_ssize_t count) noexcept nogil:
    """Whether one of these bytes is FF, and the next is a marker's code or fill, but no restart's code."""
    cdef uint8_t code, highest = 0
    cdef Py_ssize_t i
    for i in range(count):  # no early exit, so that it vectorises
        # Flipping one bit moves the restarts, D0 to D7, below all other codes.
        code = (data[i + 1] ^ (RST0 ^ FIRST_MARKER)) & <uint8_t>-(data[i] == FILL)
        highest = code if code > highest else highest
    return highest >= FIRST_MARKER + 8


cdef inline void seek_marker(const uint8_t* data, Py_ssize_t* position, Py_ssize_t last) noexcept nogil:
    """Advance to the next marker other than a restart, or to `last`. Reads no further than data[last]."""
    cdef Py_ssize_t at = position[0]
    while at < last:
        if has_marker(data + at, 1):
            if data[at + 1] != FILL:
                break
            at += 1
            continue
        while at + STRIDE <= last and not has_marker(data + at, STRIDE):
            at += STRIDE
        while at + 32 <= last and not has_marker(data + at, 32):
            at += 32
        while at < last and not has_marker(data + at, 1):
            at += 1
    position[0] = at


cdef baseline_void seek_baseline(const uint8_t* data, Py_ssize_t* position, Py_ssize_t last) noexcept nogil:
    seek_marker(data, position, last)


cdef simd_void seek_simd(const uint8_t* data, Py_ssize_t* position, Py_ssize_t last) noexcept nogil:
    seek_marker(data, position, last)


cdef class Splitter:
    """Takes a stream in pieces of any size, and returns each frame as soon as its last byte is in.

    Broken frames are returned as they are. One longer than `max_bytes` is cut a byte past the limit.
    """

    cdef uint8_t* data
    cdef Py_ssize_t size, capacity, max_bytes
    cdef Py_ssize_t start     # of the open frame, or NONE
    cdef Py_ssize_t position  # everything before it has been looked at
    cdef bint ended

    def __cinit__(self, Py_ssize_t max_bytes):
        self.max_bytes = max_bytes
        self.start = NONE

    def __dealloc__(self):
        PyMem_Free(self.data)

    def feed(self, bytes piece not None):
        """Return the frames that `piece` completes."""
        if piece:
            self._make_room(len(piece))
            memcpy(self.data + self.size, <const char*>piece, len(piece))
            self.size += len(piece)
        return self._split()

    def finish(self):
        """Return the frames that the end of the stream completes, and be ready for another stream."""
        self.ended = True
        frames = self._split()
        if self.start != NONE:
            frames.append(self._take_unfinished(self.size))
        self.ended = False
        self.size = self.position = 0
        return frames

    cdef int _make_room(self, Py_ssize_t count) except -1:
        cdef Py_ssize_t used = self.position if self.start == NONE else self.start
        cdef Py_ssize_t kept = self.size - used
        cdef void* grown
        if used and used >= kept:  # never move more than is freed, which keeps the total linear
            memmove(self.data, self.data + used, kept)
            self.size = kept
            self.position -= used
            if self.start != NONE:
                self.start = 0
        if self.size + count > self.capacity:
            grown = PyMem_Realloc(self.data, self.size + self.size // 2 + count)
            if grown == NULL:
                raise MemoryError
            self.data = <uint8_t*>grown
            self.capacity = self.size + self.size // 2 + count
        return 0

    cdef list _split(self):
        cdef list frames = []
        cdef Py_ssize_t at, found
        cdef uint8_t code
        while True:
            at = self.position = self._next_marker(self.position, self.size)
            if self.start != NONE and at - self.start > self.max_bytes:
                frames.append(self._take(at))
            if at + 1 >= self.size:
                return frames
            code = self.data[at + 1]
            if code == SOI:
                found = self._segment_at(at + 2, SPARE)
                if found == UNDECIDED:
                    return frames
                if found == YES:
                    if self.start != NONE:
                        frames.append(self._take_unfinished(at))
                    self.start = at
                self.position = at + 2
            elif self.start == NONE:
                self.position = at + 2
            elif code == EOI:
                frames.append(self._take(at + 2))
                self.position = at + 2
            else:
                found = self._step_over(at + 2)
                if found == UNDECIDED:
                    return frames
                self.position = found

    cdef Py_ssize_t _next_marker(self, Py_ssize_t at, Py_ssize_t end) noexcept:
        """The first marker that lies wholly before `end`; failing that, a position of at least end - 1."""
        if use_simd():
            seek_simd(self.data, &at, end - 1)
        else:
            seek_baseline(self.data, &at, end - 1)
        return at

    cdef Py_ssize_t _segment_at(self, Py_ssize_t first, Py_ssize_t spare) noexcept:
        """Whether a segment begins here, after at most `spare` stray bytes and any fill."""
        cdef Py_ssize_t at
        cdef bint in_marker = False
        for at in range(first, first + 2 * SPARE):
            if at >= self.size:
                return NO if self.ended else UNDECIDED
            if self.data[at] == FILL:
                in_marker = True
            elif in_marker:
                return self.data[at] >= FIRST_MARKER and not RST0 <= self.data[at] <= EOI
            elif at - first >= spare:
                return NO
        return YES

    cdef Py_ssize_t _step_over(self, Py_ssize_t at) noexcept:
        """Where to go on from a segment whose length field is here."""
        cdef Py_ssize_t end = at + 2, found
        if end <= self.size:
            end = at + max(2, self.data[at] << 8 | self.data[at + 1])
        if end >= self.size and not self.ended:
            return UNDECIDED
        end = min(end, self.size)
        found = self._break_in(at, end)
        return end if found == NONE else found

    cdef Py_ssize_t _break_in(self, Py_ssize_t at, Py_ssize_t end) noexcept:
        """Where a new frame begins inside a segment that broke off, or NONE if the segment is whole."""
        cdef Py_ssize_t found, limit = min(end + 1, self.size)  # an SOI may straddle the end
        cdef bint is_free_form = self.data[at - 1] >= APP1
        while True:
            at = self._next_marker(at, limit)
            if at + 1 >= limit:
                return NONE
            found = self._segment_at(at + 2, 0) if self.data[at + 1] == SOI else NO
            if found == UNDECIDED:
                return UNDECIDED
            if found == YES:
                break
            at += 2

        found = self._segment_at(end, SPARE)
        if found != YES:
            return at if found == NO else UNDECIDED
        # A header goes on after the segment, but it may be the new frame's. Not so if the segment holds a
        # whole thumbnail, or if the SOI is chance: only Exif opens a frame with a long segment, and one
        # binary comment in 65,536 ends in FF D8.
        if at + 4 < end:
            by_chance = self.data[at + 3] != APP1 and self.data[at + 4] > 1
        else:
            by_chance = is_free_form and at + 2 == end
        return NONE if by_chance or end - at > LONG_HEADER or self._closes(at + 2, end) else at

    cdef bint _closes(self, Py_ssize_t at, Py_ssize_t end) noexcept:
        """Whether an EOI comes before `end` and before any SOI."""
        while True:
            at = self._next_marker(at, end)
            if at + 1 >= end or self.data[at + 1] == SOI:
                return False
            if self.data[at + 1] == EOI:
                return True
            at += 2

    cdef bytes _take(self, Py_ssize_t end):
        cdef Py_ssize_t start = self.start
        self.start = NONE
        return PyBytes_FromStringAndSize(<char*>self.data + start, min(end - start - 1, self.max_bytes) + 1)

    cdef bytes _take_unfinished(self, Py_ssize_t end):
        """A frame with no EOI, less the next part's header, which could pass for its missing blocks."""
        cdef bytes frame = self._take(end)
        header = PART_HEADER.search(frame, max(0, len(frame) - LONG_PART_HEADER))
        return frame[:header.start()] if header else frame
