# cython: cdivision=True
# What the model knows about each cell.
#
# A cell is one luma block, or in large frames a square of them, so that no frame has more than MAX_CELLS.
# That bound lets every plane be a fixed array in one struct: loops over cells then need no alias checks
# and a single pointer. Values are in grey levels: LUMA is the cell's mean, from 0 for black.

from libc.stdint cimport int16_t, int32_t, uint8_t

from dctbg.detect.cues._network cimport CUES

cdef enum:
    MAX_CELLS = 3600
    MAX_SIDE = 128  # cells along either side
    PLANE = 3856  # with room for a spare row at either end; planes so long do not share cache sets

# A cell's description: its ten lowest luma frequencies in zigzag order, and its mean colour.
cdef enum:
    LUMA = 0
    SLOPE_X = 1
    SLOPE_Y = 2
    CB = 10
    CR = 11
    TERMS = 12
    RECENT_TERMS = 6

# The three ways in which a cell can differ from its background.
cdef enum:
    TEXTURE = 0
    BRIGHTNESS = 1
    COLOUR = 2
    DISTANCES = 3

# The light is a gain, interpolated between nodes. A ring of unused nodes surrounds them.
cdef enum:
    NODE_SPANS = 20  # along the longer side, at most
    NODE_STRIDE = 24
    NODES = 576

cdef enum:
    SAMPLES = 128  # cells that stand for the frame in its medians
    CLIPPED = 245  # the grey level from which a picture no longer follows the light


# Kept from frame to frame, and saved. Floats only.
cdef struct Memory:
    float background[TERMS][PLANE]  # under a gain of 1
    float recent[RECENT_TERMS][PLANE]  # the last moments, under a gain of 1
    float usual[DISTANCES][PLANE]  # each distance's mean level while the cell is background
    float peak[PLANE]  # a high quantile of the level of their sum
    float restlessness[PLANE]  # the mean level of change, foreground or not
    float fidget[PLANE]  # the share of the last seconds for which it was foreground that changed
    float belief[PLANE]  # the probability that the cell holds some foreground
    float cover[PLANE]  # the share of it that is expected to be
    float seen[PLANE]  # seconds of evidence behind the background
    float still[PLANE]  # seconds since the cell last changed
    float covered[PLANE]  # seconds towards being absorbed
    float gain[PLANE]
    float tilt_x[PLANE]  # what the gain's gradient adds to SLOPE_X, for each grey level of LUMA
    float tilt_y[PLANE]
    float nodes[NODES]
    float unrest  # how far the light has lately been from its forecast
    float coarseness[DISTANCES]  # the quantisation noise of recent frames
    float lost  # seconds for which the frames have not shown the known scene
    float cursor  # the share of the cells that the round of learning has passed
    float since_chores


cdef struct Cells:
    Memory kept
    Py_ssize_t rows, cols, count
    float dt, age
    bint seeded
    float chores  # some are done only ten times a second: the seconds since then if they are due, or 0
    bint jolted  # the whole scene's light jumped in this frame
    float light_factor  # by which the whole scene's light changed in this frame
    float quantisation[DISTANCES]  # the noise that this frame's tables add to each distance
    float floor[DISTANCES]
    float sensor_noise  # the texture distance of the quieter cells

    float frame[TERMS][PLANE]
    float nearby[PLANE]  # cover, averaged over 3x3 cells
    float energy[PLANE]  # of the frame's texture
    float shown_gain[PLANE]  # the gain, as far as a picture can show it before it clips
    float shade[PLANE]  # the further gain that would explain the brightness, as a cast shadow does
    float distance[DISTANCES][PLANE]
    float cover_odds[PLANE]  # `cover` as log-odds
    float change[PLANE]  # the distance from `recent`
    float scratch[3][PLANE]
    int16_t cues[CUES][PLANE]
    uint8_t suspect[PLANE]  # worth the network's time
    uint8_t changed[PLANE]
    uint8_t stirred[PLANE]  # changed now, and a moment ago too
    uint8_t adopted[PLANE]  # its background was replaced by this frame
    int32_t samples[SAMPLES]
    int32_t votes[SAMPLES]  # each sample's weight: low near foreground, and where clipped
    float vote_share  # 1 over their sum


cdef inline void average_around(
    const float* plane, Py_ssize_t rows, Py_ssize_t cols, float* scratch, float* out
) noexcept nogil:
    """The mean over 3x3 cells, with the border repeated."""
    cdef Py_ssize_t i, row, last, count = rows * cols, down = cols if rows > 1 else 0, right = cols > 1
    for i in range(cols):
        scratch[i] = 2 * plane[i] + plane[i + down]
        scratch[count - 1 - i] = 2 * plane[count - 1 - i] + plane[count - 1 - i - down]
    for i in range(cols, count - cols):
        scratch[i] = plane[i - cols] + plane[i] + plane[i + cols]
    for i in range(1, count - 1):
        out[i] = (scratch[i - 1] + scratch[i] + scratch[i + 1]) * (1.0 / 9)
    for row in range(rows):
        i, last = row * cols, row * cols + cols - 1
        out[i] = (2 * scratch[i] + scratch[i + right]) * (1.0 / 9)
        out[last] = (2 * scratch[last] + scratch[last - right]) * (1.0 / 9)


cdef inline float share_below(const Cells* c, const float* values, float limit) noexcept nogil:
    """The share of the samples' votes whose values lie below a limit."""
    cdef Py_ssize_t i
    cdef int32_t below = 0
    for i in range(SAMPLES):
        below += c.votes[i] & -(values[i] < limit)
    return below * c.vote_share


cdef inline float quantile(
    const Cells* c, const float* values, float share, float low, float high
) noexcept nogil:
    """The value below which that share of the samples' votes lies, by bisection between two bounds."""
    cdef float middle
    for _ in range(12):
        middle = (low + high) / 2
        low, high = (middle, high) if share_below(c, values, middle) < share else (low, middle)
    return (low + high) / 2
