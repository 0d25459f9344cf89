# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Connected regions of foreground cells. Cells that touch at a corner are connected.

The work is on runs of cells, so an empty frame costs one `memchr`.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memchr, memset

import numpy as np

cdef object new_tuple = tuple.__new__  # skips a named tuple's constructor, which is in Python


@cython.final
cdef class Regions:
    """The regions of one frame after another, for pictures of one size."""

    def __cinit__(self, Py_ssize_t width, Py_ssize_t height, Py_ssize_t cell_size):
        self.width, self.height, self.cell_size = width, height, cell_size
        self.rows, self.cols = (height - 1) // cell_size + 1, (width - 1) // cell_size + 1
        cdef Py_ssize_t most_runs = self.rows * ((self.cols + 1) // 2)
        cdef uint8_t[::1] storage = np.empty(most_runs * (sizeof(Run) + sizeof(Region)), np.uint8)
        self.storage = storage
        self.runs = <Run*>&storage[0]
        self.regions = <Region*>(self.runs + most_runs)

    cdef void find(self, const uint8_t* labels) noexcept nogil:
        """Fill `runs` and `regions` from rows x cols labels, each 0 or 1."""
        self.run_count = find_runs(labels, self.rows, self.cols, self.runs)
        join_runs(self.runs, self.run_count)
        self.count = gather_regions(
            self.runs, self.run_count, self.width, self.height, self.cell_size, self.regions
        )

    cdef void count_changes(self, const uint8_t* changed) noexcept nogil:
        """Sum a rows x cols map of 0 and 1 over each region. Only foreground cells are read."""
        cdef Py_ssize_t i, col
        cdef Run run
        cdef int32_t total
        for i in range(self.run_count):
            run = self.runs[i]
            total = 0
            for col in range(run.start, run.stop):
                total += changed[run.row * self.cols + col]
            self.regions[run.region].changed += total

    cdef bytes packed_runs(self):
        return (<char*>self.runs)[:self.run_count * sizeof(Run)]

    cdef bytes packed_regions(self):
        return (<char*>self.regions)[:self.count * sizeof(Region)]


cdef Py_ssize_t find_runs(const uint8_t* labels, Py_ssize_t rows, Py_ssize_t cols, Run* runs) noexcept nogil:
    """List the runs, each as its own region, and return their number."""
    cdef Py_ssize_t at = 0, count = 0, row = 0, start, stop
    cdef const uint8_t* found
    while True:
        found = <const uint8_t*>memchr(labels + at, 1, rows * cols - at)
        if found == NULL:
            return count
        while found >= labels + (row + 1) * cols:
            row += 1
        start = found - labels - row * cols
        stop = start + 1
        while stop < cols and labels[row * cols + stop]:
            stop += 1
        runs[count] = Run(row, start, stop, count)
        count += 1
        at = row * cols + stop


cdef void join_runs(Run* runs, Py_ssize_t count) noexcept nogil:
    """Union-find: leave each run's `region` pointing to an earlier run of its region, or to itself."""
    cdef Py_ssize_t i, above, first_above = 0
    cdef int32_t ours, theirs
    for i in range(count):
        while runs[first_above].row < runs[i].row - 1 or (
            runs[first_above].row < runs[i].row and runs[first_above].stop < runs[i].start
        ):
            first_above += 1
        above = first_above
        while runs[above].row < runs[i].row and runs[above].start <= runs[i].stop:
            ours, theirs = root(runs, i), root(runs, above)
            runs[max(ours, theirs)].region = min(ours, theirs)
            above += 1


cdef inline int32_t root(Run* runs, int32_t i) noexcept nogil:
    while runs[i].region != i:
        runs[i].region = runs[runs[i].region].region
        i = runs[i].region
    return i


cdef Py_ssize_t gather_regions(
    Run* runs, Py_ssize_t run_count, int32_t width, int32_t height, int32_t cell_size, Region* regions
) noexcept nogil:
    """Turn the links of `join_runs` into region numbers, measure the regions and return their number."""
    cdef Py_ssize_t i, count = 0
    cdef Run* run
    cdef Region* region
    cdef int32_t right
    for i in range(run_count):
        run = runs + i
        if run.region == i:
            regions[count] = Region(cell_size * run.start, cell_size * run.row, 0, 0, 0, 0, 0)
            run.region = count
            count += 1
        else:
            run.region = runs[run.region].region
        region = regions + run.region
        right = max(region.x + region.width, min(cell_size * run.stop, width))
        region.x = min(region.x, cell_size * run.start)
        region.width = right - region.x
        region.height = min(cell_size * (run.row + 1), height) - region.y
        region.area += run.stop - run.start
    return count


def boxes(bytes packed_regions not None, bint moving_only, box_type):
    """The regions' boxes, as instances of a named tuple."""
    cdef const Region* regions = <const Region*><const char*>packed_regions
    cdef size_t i
    return [
        new_tuple(box_type, (regions[i].x, regions[i].y, regions[i].width, regions[i].height))
        for i in range(len(packed_regions) // sizeof(Region))
        if regions[i].moving or not moving_only
    ]


def fill(bytes packed_runs not None, bytes packed_regions not None, bint moving_only, rows, cols):
    """A boolean grid that is true on the regions' cells."""
    cdef const Run* runs = <const Run*><const char*>packed_runs
    cdef const Region* regions = <const Region*><const char*>packed_regions
    cdef size_t i
    cdef Py_ssize_t height = rows, width = cols, count = len(packed_regions) // sizeof(Region)
    cdef Run run
    cdef bytearray cells = bytearray(rows * cols)
    for i in range(len(packed_runs) // sizeof(Run)):
        run = runs[i]
        if not (0 <= run.row < height and 0 <= run.start < run.stop <= width and 0 <= run.region < count):
            raise ValueError("a run lies outside the grid")
        if regions[run.region].moving or not moving_only:
            memset(<char*>cells + run.row * width + run.start, 1, run.stop - run.start)
    return np.ndarray((rows, cols), bool, cells)


def connected_regions(labels, changed):
    """The runs and the regions of a boolean grid, as rows of integers in the order of their structs."""
    cdef const uint8_t[:, ::1] label_grid = np.not_equal(labels, 0, order="C").view(np.uint8)
    cdef const uint8_t[:, ::1] changes = np.logical_and(labels, changed, order="C").view(np.uint8)
    cdef Regions found = Regions(8 * label_grid.shape[1], 8 * label_grid.shape[0], 8)
    found.find(&label_grid[0, 0])
    found.count_changes(&changes[0, 0])
    runs = np.frombuffer(found.packed_runs(), np.int32)
    regions = np.frombuffer(found.packed_regions(), np.int32)
    return runs.reshape(-1, 4), regions.reshape(-1, 7)
