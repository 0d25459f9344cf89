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
    """Update `still` and `stirred`. When the light jumps, only what was foreground before can change."""
    cdef Py_ssize_t i
    cdef float dt = c.dt, moment = most(0.35, dt / 2)
    cdef uint8_t steady = not c.jolted, changed
    for i in range(c.count):
        changed = c.changed[i] & (steady | (c.nearby[i] > 0.1))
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


cdef inline bint has_leapt(
    const Cells* c, const uint8_t* labels, const Region* region, Py_ssize_t side
) noexcept nogil:
    """Whether foreground came and went nearby, as it does behind what moves by its own width in a frame."""
    cdef Py_ssize_t row, col, i, reach = max(c.rows, c.cols) // 4
    cdef Py_ssize_t top = region.y // side, left = region.x // side
    for row in range(max(top - reach, 0), min(top + reach, c.rows)):
        for col in range(max(left - reach, 0), min(left + reach, c.cols)):
            i = row * c.cols + col
            if c.stirred[i] and c.nearby[i] > 0.1 and not labels[i]:
                return True
    return False


cdef inline bint moves(const Region* region, const Motion* motion, Py_ssize_t text_height) noexcept nogil:
    """A region as low as a line of text must change twice in a row, which a clock's digits do not."""
    return (
        motion.evidence >= 4 * EVIDENCE_UNIT
        and motion.changed >= min(2, region.area)
        and 32 * motion.changed >= region.area
        and (motion.stirred > 0 or region.height > text_height)
    )
