# cython: cdivision=True
# The light: a smooth gain that turns the background into what the frame would show if the scene were empty.
#
# Each frame corrects the last one's gain. Cells vote in proportion to how sure they are to be background, and
# a membrane between the nodes carries the light under foreground.

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int32_t
from libc.string cimport memset

from dctbg.detect.cues._cells cimport (
    CB, COLOUR, CR, LUMA, MAX_SIDE, NODE_SPANS, NODE_STRIDE, NODES, RECENT_TERMS, SAMPLES, TERMS, Cells,
    quantile, share_below
)
from dctbg.detect.cues._maths cimport between, contrast, least, mix, most, square

cdef enum:
    DARK = 6  # grey levels below which ratios mean little
    SWEEPS = 8  # pairs of them, over the membrane


cdef struct Light:
    Py_ssize_t node_rows, node_cols
    int32_t above[MAX_SIDE]  # each row's node above it, and how far it is towards the next
    float downwards[MAX_SIDE]
    int32_t left[MAX_SIDE]
    float rightwards[MAX_SIDE]
    float pitch  # cells between nodes
    float links[NODES]  # how many neighbours each node has; 0 in the ring
    float support[NODES]
    float pull[NODES]
    float relaxed[NODES]
    float lines[2][NODE_STRIDE][MAX_SIDE]  # rows of nodes, at the cells' resolution across
    float folded  # the gain that this frame moved from the nodes into the background


cdef inline void place_nodes(Light* light, Py_ssize_t rows, Py_ssize_t cols) noexcept nogil:
    cdef Py_ssize_t row, col
    light.pitch = most(2, <float>(max(rows, cols) - 1) / NODE_SPANS + 0.001)
    light.node_rows = place_along(rows, light.pitch, light.above, light.downwards)
    light.node_cols = place_along(cols, light.pitch, light.left, light.rightwards)
    for row in range(light.node_rows):
        for col in range(light.node_cols):
            light.links[node_at(row, col)] = (
                (row > 0) + (row < light.node_rows - 1) + (col > 0) + (col < light.node_cols - 1)
            )


cdef inline int place_along(Py_ssize_t cells, float pitch, int32_t* before, float* onwards) noexcept nogil:
    """Return the number of nodes, from 2 to NODE_SPANS + 1."""
    cdef Py_ssize_t i, spans = <Py_ssize_t>((cells - 1) / pitch) + 1
    cdef float position, margin = (spans - (cells - 1) / pitch) / 2
    for i in range(cells):
        position = margin + i / pitch
        before[i] = min(<int32_t>position, spans - 1)
        onwards[i] = position - before[i]
    return spans + 1


cdef inline Py_ssize_t node_at(Py_ssize_t row, Py_ssize_t col) noexcept nogil:
    return (row + 1) * NODE_STRIDE + col + 1


cdef inline void reset_light(Cells* c, Light* light) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(NODES):
        c.kept.nodes[i] = light.links[i] > 0
    spread(c, light)
    tilt(c)


cdef inline void settle_light(Cells* c, Light* light) noexcept nogil:
    """Move the whole gain into the background. A rough one would relax, and so drift from what is adopted."""
    cdef Py_ssize_t i, k
    for k in range(TERMS):
        for i in range(c.count):
            c.kept.background[k][i] *= c.kept.gain[i]
    for k in range(RECENT_TERMS):
        for i in range(c.count):
            c.kept.recent[k][i] *= c.kept.gain[i]
    reset_light(c, light)


cdef inline void follow_light(Cells* c, Light* light) noexcept nogil:
    """Update the nodes, and from them `gain` and the tilts."""
    cdef Py_ssize_t i
    cdef float[SAMPLES] errors
    sample_errors(c, errors)
    cdef float shift = quantile(c, errors, 0.5, -1.9, 1.9), factor = (2 + shift) / (2 - shift)
    for i in range(SAMPLES):
        errors[i] = fabsf(errors[i] - shift)
    cdef float scatter = quantile(c, errors, 0.5, 0, 1), tolerance = 3 * scatter
    c.jolted = fabsf(shift) + scatter > between(0.12, 3 * c.kept.unrest * (1 - c.dt / 2), 0.35)
    c.kept.unrest = most(scatter + fabsf(shift) / 2, c.kept.unrest * most(0, 1 - c.dt))
    light.folded = c.light_factor = 1
    if is_calm(c):
        return

    c.light_factor = factor
    for i in range(NODES):
        c.kept.nodes[i] *= factor
    for i in range(c.count):
        c.kept.gain[i] *= factor
    for _ in range(4):
        poll_cells(c, light, most(tolerance, 0.06))
        relax(c, light)
        spread(c, light)
        tolerance *= 0.6
        if tolerance < 0.06:
            break
    fold(c, light)
    tilt(c)


cdef inline bint is_calm(const Cells* c) noexcept nogil:
    """Whether following the light can wait for the next chores."""
    return c.kept.unrest < 0.007 and not c.chores


cdef inline float error_at(const Cells* c, Py_ssize_t i) noexcept nogil:
    cdef float known = between(0, c.kept.gain[i] * c.kept.background[LUMA][i], 255)
    return contrast(most(c.frame[LUMA][i], 0), known, DARK)


cdef inline void sample_errors(const Cells* c, float* errors) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(SAMPLES):
        errors[i] = error_at(c, c.samples[i])


cdef inline void poll_cells(Cells* c, Light* light, float tolerance) noexcept nogil:
    """Sum each node's `support`, and the `pull` of the errors around it."""
    cdef Py_ssize_t i, row, col, k, node, cols = c.cols
    cdef float error, weight, luma, share, strictness = 1 / square(tolerance)
    for i in range(c.count):
        error, luma = error_at(c, i), c.frame[LUMA][i]
        weight = square(square(1 - c.nearby[i]) / (1 + strictness * square(error)))
        weight *= between(0.02, luma * 0.02, 1) * between(0.02, (253 - luma) * 0.1, 1)
        c.scratch[0][i], c.scratch[1][i] = weight, weight * error

    cdef float* sums
    for k in range(2):
        for row in range(light.node_rows):
            memset(light.lines[k][row], 0, cols * sizeof(float))
        for row in range(c.rows):
            node, share = light.above[row], light.downwards[row]
            for col in range(cols):
                weight = c.scratch[k][row * cols + col]
                light.lines[k][node][col] += weight - share * weight
                light.lines[k][node + 1][col] += share * weight
        sums = &light.pull[0] if k else &light.support[0]
        memset(sums, 0, sizeof(light.pull))
        for col in range(cols):
            node, share = node_at(0, light.left[col]), light.rightwards[col]
            for row in range(light.node_rows):
                weight = light.lines[k][row][col]
                sums[node + row * NODE_STRIDE] += weight - share * weight
                sums[node + row * NODE_STRIDE + 1] += share * weight


cdef inline void relax(Cells* c, Light* light) noexcept nogil:
    """Jacobi sweeps towards the gain that best suits both the votes and the membrane."""
    cdef Py_ssize_t i, stop = (light.node_rows + 1) * NODE_STRIDE
    cdef float stiffness = 0.02 * square(light.pitch), support, share
    for i in range(NODE_STRIDE, stop):
        support = light.support[i] + 0.3 * stiffness
        # A cell's error is shared among four nodes, so a plain correction would fall short.
        share = least(light.links[i], 1) / (support + stiffness * light.links[i])
        light.pull[i] = share * c.kept.nodes[i] * (support + 1.3 * light.pull[i])
        light.support[i] = share * stiffness
    for _ in range(SWEEPS):
        sweep(light, c.kept.nodes, light.relaxed, stop)
        sweep(light, light.relaxed, c.kept.nodes, stop)


cdef inline void sweep(const Light* light, const float* nodes, float* out, Py_ssize_t stop) noexcept nogil:
    cdef Py_ssize_t i
    cdef float around
    for i in range(NODE_STRIDE, stop):
        around = (nodes[i - 1] + nodes[i + 1]) + (nodes[i - NODE_STRIDE] + nodes[i + NODE_STRIDE])
        out[i] = light.pull[i] + light.support[i] * around


cdef inline void spread(Cells* c, Light* light) noexcept nogil:
    """Interpolate `gain` between the nodes."""
    cdef Py_ssize_t row, col, node, cols = c.cols
    cdef float share
    for col in range(cols):
        node, share = node_at(0, light.left[col]), light.rightwards[col]
        for row in range(light.node_rows):
            light.lines[0][row][col] = mix(
                c.kept.nodes[node + row * NODE_STRIDE], c.kept.nodes[node + row * NODE_STRIDE + 1], share
            )
    for row in range(c.rows):
        node, share = light.above[row], light.downwards[row]
        for col in range(cols):
            c.kept.gain[row * cols + col] = between(
                0.005, mix(light.lines[0][node][col], light.lines[0][node + 1][col], share), 200
            )


cdef inline void fold(Cells* c, Light* light) noexcept nogil:
    """Move a large overall gain into the background, so that gains stay near 1."""
    cdef Py_ssize_t i, k
    cdef float mean = 0
    for i in range(0, SAMPLES, 4):
        mean += c.kept.gain[c.samples[i]] * (4 / <float>SAMPLES)
    if 0.8 < mean < 1.25:
        return
    light.folded = mean
    for i in range(NODES):
        c.kept.nodes[i] = between(0, c.kept.nodes[i] / mean, 200)
    for k in range(TERMS):
        for i in range(c.count):
            c.kept.background[k][i] = between(-4096, c.kept.background[k][i] * mean, 4096)
    for k in range(RECENT_TERMS):
        for i in range(c.count):
            c.kept.recent[k][i] = between(-4096, c.kept.recent[k][i] * mean, 4096)
    # What was learned in brighter light is worth more than the frames to come, and the other way round.
    for i in range(c.count):
        c.kept.seen[i] = least(c.kept.seen[i] / square(mean), 300)
    spread(c, light)


cdef inline void tilt(Cells* c) noexcept nogil:
    """A ramp of 1 across a cell has a first DCT coefficient of -0.285, in grey levels."""
    cdef Py_ssize_t i, row, last, cols = c.cols, count = c.count
    cdef Py_ssize_t right = cols > 1, down = cols if c.rows > 1 else 0
    cdef float ramp = -0.285
    for i in range(1, count - 1):
        c.kept.tilt_x[i] = ramp / 2 * (c.kept.gain[i + 1] - c.kept.gain[i - 1])
    for row in range(c.rows):
        i, last = row * cols, row * cols + cols - 1
        c.kept.tilt_x[i] = ramp * (c.kept.gain[i + right] - c.kept.gain[i])
        c.kept.tilt_x[last] = ramp * (c.kept.gain[last] - c.kept.gain[last - right])
    for i in range(cols, count - cols):
        c.kept.tilt_y[i] = ramp / 2 * (c.kept.gain[i + cols] - c.kept.gain[i - cols])
    for i in range(cols):
        c.kept.tilt_y[i] = ramp * (c.kept.gain[i + down] - c.kept.gain[i])
        c.kept.tilt_y[count - 1 - i] = ramp * (c.kept.gain[count - 1 - i] - c.kept.gain[count - 1 - i - down])


cdef inline void follow_tint(Cells* c) noexcept nogil:
    """Give the background the frame's white balance."""
    cdef Py_ssize_t i, k, cell
    cdef float[SAMPLES] errors
    cdef float tint
    for k in range(CB, CR + 1):
        for i in range(SAMPLES):
            cell = c.samples[i]
            errors[i] = (c.frame[k][cell] - c.kept.gain[cell] * c.kept.background[k][cell]) / (
                fabsf(c.frame[LUMA][cell]) + DARK
            )
        if share_below(c, errors, -0.004) < 0.5 <= share_below(c, errors, 0.004):
            continue
        tint = quantile(c, errors, 0.5, -0.25, 0.25)
        for i in range(c.count):
            c.kept.background[k][i] += tint * c.kept.background[LUMA][i]


cdef inline bint colour_switched(const Cells* c) noexcept nogil:
    """Whether the scene lost all of its colour, or a grey one gained much, as with infrared at night."""
    cdef Py_ssize_t i, cell
    cdef float shown, known, clear = 1.5 + 2 * sqrtf(c.quantisation[COLOUR])
    cdef int32_t total = 0, gained = 0, lost = 0, retained = 0
    for i in range(0, SAMPLES, 2):
        cell = c.samples[i]
        shown = fabsf(c.frame[CB][cell]) + fabsf(c.frame[CR][cell])
        known = c.kept.gain[cell] * (fabsf(c.kept.background[CB][cell]) + fabsf(c.kept.background[CR][cell]))
        total += c.votes[i]
        gained += c.votes[i] * (shown > clear + 6 * known)
        lost += c.votes[i] * (known > clear + 6 * shown)
        retained += c.votes[i] * (least(shown, known) > 1)
    # One coloured thing on grey ground gains colour too, so that takes more of the frame.
    return 16 * retained < total and (8 * lost > total or 3 * gained > total)
