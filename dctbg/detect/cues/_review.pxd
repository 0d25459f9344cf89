# cython: cdivision=True
# Foreground that has outstayed its reason: ghosts, parked things, glare, and a camera that was turned.

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint8_t

from dctbg.detect._regions cimport Run
from dctbg.detect.cues cimport _inputs as inputs
from dctbg.detect.cues._cells cimport CB, CLIPPED, CR, LUMA, PLANE, SAMPLES, TERMS, TEXTURE, Cells
from dctbg.detect.cues._learn cimport GIVEN, adopt
from dctbg.detect.cues._maths cimport between, cue, least, level_cue, log_cue, most, square

cdef enum:
    PATIENCE = 180  # seconds after which still foreground becomes background
    LOST = 2  # seconds without the known scene, after which the camera counts as turned
    OPENING = 30  # seconds in which the background is little more than the first frame


cdef struct Seams:
    float lean  # positive where the frame has the edge, negative where the background has it
    float weight
    float seen  # the sum of the cells' seconds of evidence
    float area
    float still
    int32_t moving_sides  # borders on foreground that moves


cdef inline void absorb(Cells* c) noexcept nogil:
    """Adopt what has been foreground for too long. Time in which it changes counts for less.

    A lone speck, such as the last trace of a ghost, gets only seconds.
    """
    cdef Py_ssize_t i
    cdef float dt = c.chores, fading = most(1 - 2 * dt, 0), covered, rising, haste
    cdef int32_t overdue = 0
    for i in range(c.count):
        covered = c.kept.covered[i]
        haste = 60 if (c.nearby[i] < 0.07) & (c.kept.still[i] > 1) else 1
        rising = covered + haste * dt * between(0.3, 4 * c.kept.still[i], 1)
        covered = covered * fading - dt
        if c.kept.belief[i] > 0.25:
            covered = rising
        c.kept.covered[i] = most(covered, 0)
        overdue += covered > PATIENCE
    if 2 * overdue > c.count:
        c.kept.lost = 2 * LOST  # the light that was fitted to so wrong a background is wrong too
    for i in range(c.count if overdue else 0):
        if c.kept.covered[i] > PATIENCE:
            adopt(c, i)


cdef inline void blame_the_light(Cells* c) noexcept nogil:
    """Foreground that appears just as the light jumps is most likely its doing, and gets little patience."""
    cdef Py_ssize_t i
    for i in range(c.count):
        if c.nearby[i] < 0.1 and c.kept.belief[i] > 0.1:
            c.kept.covered[i] = most(c.kept.covered[i], PATIENCE - 2)


cdef inline void forgive_glare(Cells* c) noexcept nogil:
    """Clipped cells do not follow a changing light. Adopt them, unless their brightness shows an arrival.

    A background that is well known must clip too: a white van on pale concrete is no glare.
    """
    cdef Py_ssize_t i
    cdef float expected, fall = least(c.light_factor, 1)
    for i in range(c.count):
        if not c.suspect[i] or c.nearby[i] >= 0.1 or brightest(c.frame[0], i) < CLIPPED * fall:
            continue
        if c.kept.seen[i] >= GIVEN and c.kept.gain[i] * brightest(c.kept.background[0], i) < CLIPPED * fall:
            continue
        expected = c.kept.gain[i] * c.kept.recent[LUMA][i]
        if 0.7 * least(expected, 255) < c.frame[LUMA][i] < 1.2 * expected / fall:
            adopt(c, i)
            c.suspect[i] = c.changed[i] = False
            c.adopted[i] = False  # glare goes on for many frames, so the picture may wait for its lesson


cdef inline float brightest(const float* planes, Py_ssize_t i) noexcept nogil:
    """About the highest value of red, green or blue among the cell's pixels."""
    cdef float cb = planes[CB * PLANE + i], cr = planes[CR * PLANE + i]
    cdef float tint = most(most(1.4 * cr, 1.77 * cb), -0.34 * cb - 0.71 * cr)
    return planes[LUMA * PLANE + i] + tint + 2 * roughness(planes, i)


cdef inline float roughness(const float* planes, Py_ssize_t i) noexcept nogil:
    """The amplitude of a cell's texture."""
    cdef Py_ssize_t k
    cdef float energy = 0
    for k in range(LUMA + 1, CB):
        energy += square(planes[k * PLANE + i])
    return sqrtf(energy)


cdef inline void switch_colour(Cells* c) noexcept nogil:
    """Infrared shows each surface anew, so adopt the frame, except around what was foreground before."""
    cdef Py_ssize_t i
    for i in range(c.count):
        if c.nearby[i] < 0.05:
            adopt(c, i)
        else:
            c.kept.background[CB][i] = c.frame[CB][i] / c.kept.gain[i]
            c.kept.background[CR][i] = c.frame[CR][i] / c.kept.gain[i]
    c.jolted = True


cdef inline void time_loss(Cells* c) noexcept nogil:
    """Count the time for which most of the scene is hidden, or a blank one shows texture."""
    cdef Py_ssize_t i, cell
    cdef int excess
    cdef float textured = 0, hidden = 0, revealed = 0, blocked = 0
    for i in range(SAMPLES):
        cell = c.samples[i]
        blocked += (c.kept.belief[cell] > 0.5) & (c.kept.still[cell] > 0.4)
        revealed += c.energy[cell] > 16 * c.floor[TEXTURE]
        if c.cues[inputs.KNOWN_ENERGY][cell] > log_cue(16 * c.floor[TEXTURE]):
            textured += 1
            excess = c.cues[inputs.EXCESS + TEXTURE][cell]
            if c.cues[inputs.CORRELATION][cell] < cue(0.6) and excess > level_cue(2):
                hidden += 1 if c.kept.still[cell] > 0.4 else 0.8
    cdef bint unknown = hidden > 0.7 * textured if textured >= 8 else revealed > SAMPLES // 3
    c.kept.lost = c.kept.lost + c.chores if unknown or blocked > 0.6 * SAMPLES else 0


cdef inline void find_still(const Cells* c, const uint8_t* labels, uint8_t* still) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(c.count):
        still[i] = labels[i] & (c.kept.still[i] > 0.25) & (c.kept.cover[i] > 0.3)


cdef inline void weigh_seams(const Cells* c, const uint8_t* still, Run run, Seams* seams) noexcept nogil:
    """Add a run's votes. An object's outline is an edge in the frame; a ghost's is one in the background."""
    cdef Py_ssize_t col, way, i, far, across, down, beyond_row, beyond_col
    for col in range(run.start, run.stop):
        i = run.row * c.cols + col
        seams.seen += c.kept.seen[i]
        seams.area += 1
        seams.still = most(seams.still, c.kept.still[i])
        for way in range(4):
            across, down = (way == 0) - (way == 1), (way == 2) - (way == 3)
            beyond_row, beyond_col = run.row + down, col + across
            if not (0 <= beyond_row < c.rows and 0 <= beyond_col < c.cols):
                continue
            far = beyond_row * c.cols + beyond_col
            if c.kept.cover[far] > 0.3:
                seams.moving_sides += not still[far]
            else:
                vote(c, i, far, seams)


cdef inline void vote(const Cells* c, Py_ssize_t inside, Py_ssize_t outside, Seams* seams) noexcept nogil:
    cdef float shown = step_between(c.frame[0], inside, 1, outside, 1)
    cdef float known = step_between(
        c.kept.background[0], inside, c.kept.gain[inside], outside, c.kept.gain[outside]
    )
    seams.lean += (shown - known) / (shown + known + 50)
    seams.weight += 1


cdef inline float step_between(
    const float* planes, Py_ssize_t one, float one_gain, Py_ssize_t other, float other_gain
) noexcept nogil:
    """How much two cells differ in brightness, colour and amount of texture."""
    cdef Py_ssize_t k
    cdef float step = 0
    for k in range(TERMS):
        if not LUMA < k < CB:
            step += square(one_gain * planes[k * PLANE + one] - other_gain * planes[k * PLANE + other])
    return step + 2 * square(one_gain * roughness(planes, one) - other_gain * roughness(planes, other))


cdef inline bint is_ghost(const Cells* c, const Seams* seams) noexcept nogil:
    """The longer a background has stood, the more it takes to overturn it.

    One that was only glimpsed gives way to what has stood for longer, unless that clearly is an object.
    """
    cdef float seen = seams.seen / seams.area
    if seen < 1 and seams.still > 0.5 + 2 * seen:
        return seams.lean < 0.2 * seams.weight - 0.25 * seams.moving_sides
    cdef float margin = 0.1 if c.age < OPENING and not c.seeded else 0.25
    cdef float needed = margin * seams.weight + 0.25 * seams.moving_sides + 2
    return -seams.lean > needed and (seams.still > 2 or c.age < OPENING or seen < 4)


cdef inline void exorcise(Cells* c, Run run) noexcept nogil:
    """Adopt a ghost's run, and the still cells around it, which hold the rest of its outline."""
    cdef Py_ssize_t row, col
    for row in range(max(run.row - 1, 0), min(run.row + 2, c.rows)):
        for col in range(max(run.start - 1, 0), min(run.stop + 1, c.cols)):
            if c.kept.still[row * c.cols + col] > 0.15:
                adopt(c, row * c.cols + col)
