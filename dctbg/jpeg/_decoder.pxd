from libc.stdint cimport int16_t, int64_t, uint16_t


cdef struct Layout:
    int width, height
    int components            # 1 (grey) or 3 (YCbCr)
    int h[3]                  # blocks across in an MCU, by component; grey is always 1x1
    int v[3]
    int mcu_cols, mcu_rows, mcu_blocks
    uint16_t quant[3][64]     # by component, in zigzag order; never 0

# Receives `mcu_count` whole MCUs of `mcu_blocks` blocks each: luma row by row, then Cb, then Cr. A block is
# 64 quantised values in zigzag order, with an absolute DC, aligned to 32 bytes. Every MCU comes once, in
# order, padding blocks included. With `only_heads`, a block is HEAD values, of which the last means nothing.
ctypedef void (*Sink)(
    void* context, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil

cdef class Decoder:
    cdef Layout layout
    cdef int64_t max_pixels, max_bytes
    cdef object scans   # a ScanReader
    cdef list planes    # if the picture is held as whole planes
    cdef bint is_open

    cdef int open(self, object picture) except -1
    cdef int stream(self, Sink sink, void* context, bint only_heads) except -1
