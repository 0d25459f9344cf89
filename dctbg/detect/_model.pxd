from libc.stdint cimport int16_t, uint8_t

from dctbg.detect._cut cimport GridCut
from dctbg.detect._regions cimport Regions
from dctbg.jpeg._decoder cimport Decoder, Layout

cdef enum:
    EVIDENCE_UNIT = 256  # log-odds of 1; detection.py has the same


cdef class Model:
    cdef tuple limits  # a Decoder's: max_pixels and max_bytes
    cdef list idle_decoders  # shared with other models
    cdef double frame_time  # seconds between frames that carry no time
    cdef double sensitivity  # 0 to 1

    # Geometry, fixed from one restart to the next. Evidence and labels lie on a grid of cells.
    cdef Layout layout  # `quant` is that of the frame in hand
    cdef Py_ssize_t block_rows, block_cols, mcu_count, mcu_luma
    cdef readonly Py_ssize_t scale  # luma blocks across a cell
    cdef Py_ssize_t rows, cols, count  # of cells
    cdef readonly tuple size
    cdef readonly tuple geometry  # (width, height, sampling), or None before the first frame

    # The frame in hand.
    cdef double dt  # seconds since the last good frame; positive, and at most MAX_GAP
    cdef bint with_mask
    cdef bint only_heads  # of its blocks are wanted; `prepare` may set this
    cdef int16_t* evidence
    cdef uint8_t* labels  # 1 on foreground
    cdef int edge_weight
    cdef GridCut cut
    cdef Regions regions

    # What is saved.
    cdef readonly long long frames  # learned since the restart, not counting the one in hand
    cdef readonly double age  # the sum of their dt
    cdef readonly bint seeded  # the first of them was a known background
    cdef double time  # of the last good frame, or NaN
    cdef readonly dict state
    cdef list scratch

    cdef Decoder borrow_decoder(self)
    cdef int read(self, Decoder decoder, object picture, double time) except -1
    cdef int restart(self, const Layout* layout) except -1
    cdef void* kept(self, str name, object shape, object dtype) except NULL
    cdef void* working(self, object shape, object dtype) except NULL

    # For subclasses, in the order of their calls.
    cdef Py_ssize_t choose_scale(self) noexcept
    cdef int allocate(self) except -1
    cdef void prepare(self) noexcept nogil
    cdef void measure(self, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count) noexcept nogil
    cdef void weigh(self) noexcept nogil
    cdef void judge_motion(self) noexcept nogil
    cdef int paint(self, uint8_t* mask) except -1
    cdef void learn(self) noexcept nogil
