# cython: cdivision=True
# Each cell against its background in today's light: the cues from which the network decides.

from libc.stdint cimport int16_t

from dctbg.detect.cues cimport _inputs as inputs
from dctbg.detect.cues._cells cimport (
    BRIGHTNESS, CB, CLIPPED, COLOUR, CR, DISTANCES, LUMA, MAX_SIDE, RECENT_TERMS, SAMPLES, SLOPE_X, SLOPE_Y,
    TEXTURE, Cells, average_around, quantile
)
from dctbg.detect.cues._maths cimport (
    between, contrast, cue, least, level, level_cue, log_cue, most, residual, shadow_gain, square, unlevel
)
from dctbg.ops._kernels cimport signed_square_correlation


cdef inline void survey(Cells* c) noexcept nogil:
    """Work out, from the last frame's beliefs, which cells speak for the scene; and the least noise."""
    cdef Py_ssize_t i, k
    average_around(c.kept.cover, c.rows, c.cols, c.scratch[0], c.nearby)
    cdef int total = 0
    for i in range(SAMPLES):
        c.votes[i] = 1 + 31 * ((c.nearby[c.samples[i]] < 0.1) & (c.frame[LUMA][c.samples[i]] < CLIPPED))
        total += c.votes[i]
    c.vote_share = 1 / <float>total
    # The background holds the errors of coarser frames for as long as it remembers them.
    for k in range(DISTANCES):
        c.kept.coarseness[k] = most(c.quantisation[k], c.kept.coarseness[k] * (1 - c.dt / 10))
        c.floor[k] = (c.quantisation[k] + c.kept.coarseness[k]) / 2 + 0.15
    cdef float[SAMPLES] levels
    for i in range(SAMPLES):
        levels[i] = c.kept.usual[TEXTURE][c.samples[i]]
    c.sensor_noise = most(unlevel(quantile(c, levels, 0.3, -8, 16)), 1.5 * c.floor[TEXTURE])


cdef inline void compare(Cells* c, float suspicion) noexcept nogil:
    """Fill `distance`, `change`, `changed`, `suspect` and the cues."""
    measure_texture(c)
    measure_shade(c)
    measure_strangeness(c)
    measure_change(c)
    measure_surprise(c, suspicion)


cdef inline float expected(const Cells* c, Py_ssize_t k, Py_ssize_t i, float gain) noexcept nogil:
    cdef float value = gain * c.kept.background[k][i]
    if k == SLOPE_X:
        value += c.kept.tilt_x[i] * c.kept.background[LUMA][i]
    elif k == SLOPE_Y:
        value += c.kept.tilt_y[i] * c.kept.background[LUMA][i]
    return value


cdef inline void measure_texture(Cells* c) noexcept nogil:
    cdef Py_ssize_t i, k
    cdef float gain, shade, shaded, known, shown_energy, known_energy, product, floor = c.floor[TEXTURE]
    for i in range(c.count):
        gain = least(c.kept.gain[i], 255 / most(c.kept.background[LUMA][i], 1))
        shown_energy = known_energy = product = 0
        for k in range(SLOPE_X, CB):
            known = expected(c, k, i, gain)
            shown_energy += square(c.frame[k][i])
            known_energy += square(known)
            product += c.frame[k][i] * known
        c.distance[TEXTURE][i] = residual(shown_energy, product, known_energy, 1) + floor
        shade = shadow_gain(c.frame[LUMA][i], most(expected(c, LUMA, i, gain), 0))
        shaded = residual(shown_energy, product, known_energy, shade)
        c.cues[inputs.SHADED_TEXTURE][i] = log_cue(shaded + floor)
        c.cues[inputs.SHOWN_ENERGY][i] = log_cue(shown_energy + floor)
        c.cues[inputs.KNOWN_ENERGY][i] = log_cue(known_energy + floor)
        c.cues[inputs.CORRELATION][i] = cue(
            signed_square_correlation(product, shown_energy + floor, known_energy + floor)
        )
        c.energy[i], c.shown_gain[i], c.shade[i] = shown_energy, gain, shade


cdef inline void measure_shade(Cells* c) noexcept nogil:
    cdef Py_ssize_t i
    cdef float gain, shade, luma, known, cb, cr, tone
    cdef float luma_floor = c.floor[BRIGHTNESS], colour_floor = c.floor[COLOUR]
    for i in range(c.count):
        gain, shade = c.shown_gain[i], c.shade[i]
        luma, known = most(c.frame[LUMA][i], 0), most(expected(c, LUMA, i, gain), 0)
        cb, cr = expected(c, CB, i, gain), expected(c, CR, i, gain)
        c.distance[BRIGHTNESS][i] = square(luma - known) + square(0.005 * known) + luma_floor
        c.distance[COLOUR][i] = square(c.frame[CB][i] - cb) + square(c.frame[CR][i] - cr) + colour_floor
        tone = square(c.frame[CB][i] - shade * cb) + square(c.frame[CR][i] - shade * cr)
        c.cues[inputs.SHADED_COLOUR][i] = log_cue(tone + colour_floor)
        c.cues[inputs.CONTRAST][i] = cue(2 * contrast(luma, known, 4))
        c.cues[inputs.EXPOSURE][i] = 2 * log_cue((known + 4) * (1.0 / 96))


cdef inline void measure_strangeness(Cells* c) noexcept nogil:
    """How far the brightness is from any that a shake or a sway could bring in from the cells around."""
    cdef Py_ssize_t i, cols = c.cols
    cdef float* known = &c.scratch[1][MAX_SIDE]
    cdef float darkest, lightest, luma, floor = c.floor[BRIGHTNESS]
    for i in range(c.count):
        known[i] = c.kept.gain[i] * c.kept.background[LUMA][i]
    for i in range(cols):
        known[i - cols], known[c.count + i] = known[i], known[c.count - cols + i]
    for i in range(c.count):
        darkest = least(least(known[i - 1], known[i + 1]), least(known[i - cols], known[i + cols]))
        lightest = most(most(known[i - 1], known[i + 1]), most(known[i - cols], known[i + cols]))
        darkest, lightest, luma = least(darkest, known[i]), most(lightest, known[i]), c.frame[LUMA][i]
        c.cues[inputs.STRANGENESS][i] = log_cue(square(luma - between(darkest, luma, lightest)) + floor)


cdef inline void measure_change(Cells* c) noexcept nogil:
    """Against the last moments. Noise, a sliver of the cell's texture and errors of light do not count."""
    cdef Py_ssize_t i, k
    cdef float change, noise, allowed, floor = c.floor[TEXTURE] + c.floor[BRIGHTNESS]
    cdef float light_error = square(0.015 + least(c.kept.unrest, 0.05))
    for i in range(c.count):
        change = floor
        for k in range(RECENT_TERMS):
            change += square(c.frame[k][i] - c.kept.gain[i] * c.kept.recent[k][i])
        noise = unlevel(c.kept.usual[TEXTURE][i]) + unlevel(c.kept.usual[BRIGHTNESS][i])
        allowed = 6 * least(most(noise, 1.5 * floor), 4 * c.sensor_noise)
        allowed += 0.03 * c.energy[i] + light_error * square(c.frame[LUMA][i])
        c.change[i] = change
        c.changed[i] = change > allowed
        c.cues[inputs.CHANGE][i] = log_cue(change)
        c.cues[inputs.FIDGET][i] = cue(3 * c.kept.fidget[i])
        c.cues[inputs.RESTLESSNESS][i] = level_cue(c.kept.restlessness[i])


cdef inline float total_distance(const Cells* c, Py_ssize_t i) noexcept nogil:
    return c.distance[TEXTURE][i] + c.distance[BRIGHTNESS][i] + c.distance[COLOUR][i]


cdef inline void measure_surprise(Cells* c, float suspicion) noexcept nogil:
    """Each distance against its own noise. Most cells are plainly background, and go no further."""
    cdef Py_ssize_t i, k
    cdef float surprise, excess, total
    cdef float[DISTANCES] quietest
    for k in range(DISTANCES):
        quietest[k] = level(1.5 * c.floor[k])
    for i in range(c.count):
        surprise = -8
        for k in range(DISTANCES):
            excess = level(c.distance[k][i]) - most(c.kept.usual[k][i], quietest[k])
            surprise = most(surprise, excess)
            c.cues[inputs.EXCESS + k][i] = level_cue(excess)
            c.cues[inputs.DISTANCE + k][i] = log_cue(c.distance[k][i])
        total = level(total_distance(c, i))
        c.cues[inputs.OVER_PEAK][i] = level_cue(total - c.kept.peak[i])
        c.cues[inputs.BELIEF][i] = cue(c.kept.belief[i] + c.kept.cover[i])
        c.cues[inputs.NEARBY][i] = cue(2 * c.nearby[i])
        c.cues[inputs.SEEN][i] = log_cue(least(c.kept.seen[i], 8) + 0.05)
        c.scratch[0][i] = least(least(surprise - 2, total - c.kept.peak[i] + 1), total - 2)
    for i in range(c.count):
        c.suspect[i] = c.scratch[0][i] + 16 * c.nearby[i] + 2 * c.kept.belief[i] > suspicion

    # A shake or a coarser frame raises the texture distance everywhere.
    cdef float[SAMPLES] excesses
    for i in range(SAMPLES):
        excesses[i] = c.cues[inputs.EXCESS + TEXTURE][c.samples[i]]
    cdef int16_t misfit = <int16_t>(2 * quantile(c, excesses, 0.7, -2048, 2048))
    cdef int16_t unrest = 2 * log_cue(64 * c.kept.unrest + 0.2), coarseness = log_cue(c.floor[TEXTURE])
    for i in range(c.count):
        c.cues[inputs.MISFIT][i], c.cues[inputs.UNREST][i] = misfit, unrest
        c.cues[inputs.COARSENESS][i] = coarseness
