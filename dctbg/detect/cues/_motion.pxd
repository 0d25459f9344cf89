# cython: cdivision=True
# Which regions of foreground move. Events come from those alone, so this is stricter than foreground is.

from libc.stdint cimport int16_t, int32_t, uint8_t

from dctbg.detect._model cimport EVIDENCE_UNIT
from dctbg.detect._regions cimport Region, Run
from dctbg.detect.cues._cells cimport Cells
from dctbg.detect.cues._maths cimport most


cdef struct Motion:
    int32_t evidence, changed, stirred  # sums over a region


cdef inline void time_changes(Cells* c) noexcept nogil:
    """Update `still` and `stirred`. A jump in the light is no change."""
    cdef Py_ssize_t i
    cdef float dt = c.dt, moment = most(0.35, dt / 2)
    cdef uint8_t steady = not c.jolted, changed
    for i in range(c.count):
        changed = c.changed[i] & steady
        c.stirred[i] = changed & (c.kept.still[i] < moment)
        c.kept.still[i] = (c.kept.still[i] + dt) * (1 - changed)


cdef inline void add_motion(const Cells* c, const int16_t* evidence, Run run, Motion* motion) noexcept nogil:
    cdef Py_ssize_t i, row = run.row * c.cols
    cdef Motion sums = motion[0]
    for i in range(row + run.start, row + run.stop):
        sums.evidence += evidence[i]
        sums.changed += c.kept.still[i] == 0
        sums.stirred += c.stirred[i]
    motion[0] = sums


cdef inline bint moves(const Region* region, const Motion* motion, Py_ssize_t text_height) noexcept nogil:
    """A region as low as a line of text must change twice in a row, which a clock's digits do not."""
    return (
        motion.evidence >= 4 * EVIDENCE_UNIT
        and motion.changed >= min(2, region.area)
        and 32 * motion.changed >= region.area
        and (motion.stirred > 0 or region.height > text_height)
    )
