# cython: cdivision=True
from libc.stdint cimport int8_t, uint8_t, uint16_t

from dctbg._huffman cimport Definition


cdef enum:
    MAX_COMPONENTS = 4
    MAX_MCU_BLOCKS = 10
    MAX_SCANS = 256
    SLOTS = 4  # for tables of each kind

cdef struct Component:
    int identifier, h, v, quant_slot
    int width, height       # in samples
    int rows, cols          # in blocks, without MCU padding
    bint scanned
    uint16_t quant[64]      # in zigzag order, as it stood at the component's first scan
    int8_t missing_bits[64]  # of each coefficient, after the scans so far; -1 before any

cdef struct Scan:
    int count                       # of components
    int component[MAX_COMPONENTS]
    int h[MAX_COMPONENTS]           # blocks across in an MCU
    int v[MAX_COMPONENTS]
    Definition dc[MAX_COMPONENTS]
    Definition ac[MAX_COMPONENTS]
    int first, last, high_bit, low_bit  # of a progressive scan: Ss, Se, Ah and Al
    int mcu_cols, mcu_rows, mcu_blocks
    Py_ssize_t mcu_count
    Py_ssize_t interval             # MCUs from one restart to the next; all of them if there is none

# All that the segments read so far have said. It points into the caller's bytes.
cdef struct Picture:
    const uint8_t* data
    Py_ssize_t size, offset
    int width, height, count, h_max, v_max
    bint progressive, has_jfif, has_huffman_tables
    bint has_end                    # EOI came straight after the last scan
    int adobe_transform             # -1 if not given
    int restart_interval, scans
    Py_ssize_t scan_offset          # of the latest SOS marker
    Definition quant[SLOTS]         # 64 values of one or two bytes
    Definition huffman[2][SLOTS]
    Component components[MAX_COMPONENTS]
    Scan scan

cdef int read_first_scan(Picture* picture, const uint8_t* data, Py_ssize_t size, list metadata) except -1
cdef int read_next_scan(Picture* picture, list metadata) except -1
cdef bint is_complete(const Component* component) noexcept nogil
cdef bint take_quant(const Picture* picture, Component* component) noexcept
cdef str color_space(const Picture* picture)


cdef inline Py_ssize_t divide_up(Py_ssize_t amount, Py_ssize_t unit) noexcept nogil:
    return (<size_t>amount + unit - 1) // <size_t>unit
