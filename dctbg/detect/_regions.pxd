from libc.stdint cimport int32_t, uint8_t

cdef struct Run:
    int32_t row, start, stop  # in cells; `stop` is one past the last
    int32_t region

cdef struct Region:
    int32_t x, y, width, height  # in pixels, cropped to the picture
    int32_t area  # in cells
    int32_t changed  # how many of them changed just now
    int32_t moving  # the model's verdict; `find` leaves it 0


cdef class Regions:
    cdef Py_ssize_t width, height, cell_size  # in pixels
    cdef Py_ssize_t rows, cols
    cdef Run* runs  # in raster order
    cdef Region* regions  # in the order of their first runs
    cdef Py_ssize_t run_count, count
    cdef object storage

    cdef void find(self, const uint8_t* labels) noexcept nogil
    cdef void count_changes(self, const uint8_t* changed) noexcept nogil
    cdef bytes packed_runs(self)
    cdef bytes packed_regions(self)
