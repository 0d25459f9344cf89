# cython: cdivision=True
# How cells learn their background and noise. Each frame takes the next stretch of a round over all cells.

from dctbg.detect.cues._cells cimport (
    CLIPPED, DISTANCES, LUMA, RECENT_TERMS, SAMPLES, SLOPE_X, SLOPE_Y, TERMS, Cells, quantile
)
from dctbg.detect.cues._compare cimport total_distance
from dctbg.detect.cues._maths cimport NEARLY_ZERO, between, least, level, mix, most, square, unlevel
from dctbg.ops._kernels cimport quantile_step

cdef enum:
    MEMORY = 12  # seconds over which the background is averaged
    NOISE_MEMORY = 10
    GIVEN = 3  # seconds that a given background counts for


cdef struct Stretch:
    Py_ssize_t start, count  # it may run past the last item, and then goes on from the first
    float seconds  # since these items last had their turn
    float cursor  # where the next stretch starts


cdef inline Stretch next_stretch(float cursor, Py_ssize_t items, float dt, float period) noexcept nogil:
    """The items whose turn it is, if a round over all of them is to take `period` seconds."""
    cursor = between(0, cursor, 1)
    cdef float end = cursor + dt / most(period, dt)
    cdef Py_ssize_t start = <Py_ssize_t>(cursor * items), count = <Py_ssize_t>(end * items) - start
    if period <= dt:
        return Stretch(0, items, dt, 0)
    return Stretch(start % items, min(count, items), period, end - <int>end)


cdef inline float trust(const Cells* c, Py_ssize_t i) noexcept nogil:
    """1 for a cell that is surely background, as are its neighbours; 0 where there is doubt.

    Foreground that never stops changing, and never leaves, is water or leaves after all.
    """
    cdef float fidget = c.kept.fidget[i] * least(c.age / 4, 1)
    return most(1 - most(2 * c.kept.belief[i], 4 * c.nearby[i]), square(square(fidget)))


cdef inline void adopt(Cells* c, Py_ssize_t i) noexcept nogil:
    """Take what the cell shows now for its background."""
    cdef Py_ssize_t k
    for k in range(TERMS):
        c.kept.background[k][i] = unlit(c, k, i, 1 / c.kept.gain[i])
    c.kept.belief[i] = c.kept.cover[i] = c.kept.covered[i] = 0
    c.kept.seen[i] = c.dt
    c.adopted[i] = True


cdef inline void start_afresh(Cells* c) noexcept nogil:
    cdef Py_ssize_t i, k
    for i in range(c.count):
        adopt(c, i)
        for k in range(RECENT_TERMS):
            c.kept.recent[k][i] = c.frame[k][i] / c.kept.gain[i]
        for k in range(DISTANCES):
            c.kept.usual[k][i] = level(c.floor[k]) + 1
        c.kept.peak[i] = c.kept.restlessness[i] = level(c.floor[0]) + 2
        c.kept.still[i] = c.kept.fidget[i] = c.nearby[i] = 0
        c.changed[i] = c.stirred[i] = False
    c.kept.lost = 0


cdef inline void guess_noise(Cells* c) noexcept nogil:
    """Start every cell's noise at the scene's own, from the first frame that can differ from a background."""
    cdef Py_ssize_t i, k
    cdef float[SAMPLES] levels
    cdef float typical, total = 0
    for k in range(DISTANCES):
        for i in range(SAMPLES):
            levels[i] = level(c.distance[k][c.samples[i]])
        typical = quantile(c, levels, 0.3, -8, 16) + 0.5
        total += unlevel(typical)
        for i in range(c.count):
            c.kept.usual[k][i] = most(c.kept.usual[k][i], typical)
    for i in range(c.count):
        c.kept.peak[i] = most(c.kept.peak[i], level(total) + 1)


cdef inline void rely_on_background(Cells* c) noexcept nogil:
    """A given background is worth more than a first frame, and is no earlier frame to have changed from."""
    cdef Py_ssize_t i, k
    for i in range(c.count):
        c.kept.seen[i] = GIVEN
        for k in range(RECENT_TERMS):
            c.kept.recent[k][i] = c.frame[k][i] / c.kept.gain[i]


cdef inline float unlit(const Cells* c, Py_ssize_t k, Py_ssize_t i, float inverse_gain) noexcept nogil:
    """A term of the frame, as it would be under a gain of 1."""
    cdef float value = c.frame[k][i]
    if k == SLOPE_X:
        value -= c.kept.tilt_x[i] * c.frame[LUMA][i] * inverse_gain
    elif k == SLOPE_Y:
        value -= c.kept.tilt_y[i] * c.frame[LUMA][i] * inverse_gain
    return value * inverse_gain


cdef inline void learn_cells(Cells* c) noexcept nogil:
    cdef Stretch due = next_stretch(c.kept.cursor, c.count, c.dt, least(c.age / 8, 0.2))
    c.kept.cursor = due.cursor
    learn_between(c, due.start, min(due.start + due.count, c.count), due.seconds)
    learn_between(c, 0, due.start + due.count - c.count, due.seconds)


cdef inline void learn_between(Cells* c, Py_ssize_t start, Py_ssize_t stop, float seconds) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef float weight, seen, rate, inverse_gain, ceiling, noise
    cdef int dazzled
    cdef float any_rate = least(seconds / (least(c.age, NOISE_MEMORY) + seconds / 2), 1)
    for i in range(start, stop):
        dazzled = least(c.frame[LUMA][i], c.kept.gain[i] * c.kept.background[LUMA][i] - 15) > CLIPPED
        weight = seconds * trust(c, i) * (1 - dazzled)
        seen = c.kept.seen[i] + weight
        rate = weight / most(seen, 0.001)
        c.kept.seen[i] = seen - weight * least(seen * (1 / <float>MEMORY), 4)
        inverse_gain = 1 / c.kept.gain[i]
        for k in range(TERMS):
            c.kept.background[k][i] = mix(c.kept.background[k][i], unlit(c, k, i, inverse_gain), rate)
    for i in range(start, stop):
        # Under foreground, noise is learned only as far as it shows in change: a still object has none.
        weight = most(trust(c, i), c.kept.fidget[i] * c.changed[i])
        ceiling = level(c.change[i]) + 2 + 16 * trust(c, i)
        rate = any_rate * weight
        for k in range(DISTANCES):
            noise = least(level(c.distance[k][i]), ceiling)
            c.kept.usual[k][i] = between(-8, mix(c.kept.usual[k][i], noise, rate), 16)
        noise = least(level(total_distance(c, i)), ceiling)
        c.kept.peak[i] = quantile_step(c.kept.peak[i], noise, 7 * rate, rate)
        c.kept.restlessness[i] = mix(c.kept.restlessness[i], level(c.change[i]), any_rate)
        c.kept.fidget[i] = mix(c.kept.fidget[i], c.kept.belief[i] * c.changed[i] + NEARLY_ZERO, any_rate)


cdef inline void remember(Cells* c) noexcept nogil:
    """Update `recent`. A cell that changed is taken as it is, so that it counts as changed only once."""
    cdef Py_ssize_t i, k
    cdef float rate, inverse_gain, creep = 1 if c.jolted else c.dt / (c.dt + 0.3)
    for i in range(c.count):
        rate, inverse_gain = most(c.changed[i], creep), 1 / c.kept.gain[i]
        for k in range(RECENT_TERMS):
            c.kept.recent[k][i] = mix(c.kept.recent[k][i], c.frame[k][i] * inverse_gain, rate)
