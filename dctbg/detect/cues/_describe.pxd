# cython: cdivision=True
# From a frame's blocks to the description of each cell.
#
# While a strip is in cache, a few coefficients of each block are copied into planes, one for each pair of
# coefficients and each place in a cell. A cell's own low frequencies are then weighted sums of those planes.

from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from dctbg.detect.cues._cells cimport BRIGHTNESS, COLOUR, DISTANCES, LUMA, PLANE, TEXTURE, Cells
from dctbg.detect.cues._maths cimport NEARLY_ZERO, square
from dctbg.jpeg._decoder cimport Layout

cdef enum:
    LUMA_PAIRS = 5  # taken from a block that is a cell
    MERGED_PAIRS = 2  # taken from each block where a cell has several
    MAX_MCU_LUMA = 16
    CHROMA_UNIT = 16

# tables.py builds arrays of these two.
cdef struct Summand:
    int32_t term, plane
    int32_t shift  # brings the wanted half of a pair to the top
    int32_t step  # the luma quantiser that the plane is still to be multiplied by, or -1
    float weight

cdef struct ChromaPlace:
    int32_t block  # the Cb block that covers a luma block, counted from the MCU's first Cb block
    float across, down  # the mean of that block's two slopes over the luma block


cdef struct Gatherer:
    Py_ssize_t scale, mcu_luma, mcu_chroma, mcu_blocks
    int32_t* planes
    const int32_t* places  # for each luma block in scan order, its offset in the first of its planes
    const int32_t* fillers  # (to, from) offsets: cells that overhang the picture repeat its last blocks
    Py_ssize_t filler_count
    const Summand* summands
    Py_ssize_t summand_count
    const ChromaPlace* chroma
    int32_t chroma_weights[MAX_MCU_LUMA][2][3]


cdef inline void weigh_chroma(Gatherer* g, const Layout* layout) noexcept nogil:
    cdef Py_ssize_t block, component
    cdef int32_t* weights
    for block in range(g.mcu_luma if g.mcu_chroma else 0):
        for component in range(2):
            weights = g.chroma_weights[block][component]
            weights[0] = CHROMA_UNIT * layout.quant[1 + component][0]
            weights[1] = <int32_t>(CHROMA_UNIT * layout.quant[1 + component][1] * g.chroma[block].across)
            weights[2] = <int32_t>(CHROMA_UNIT * layout.quant[1 + component][2] * g.chroma[block].down)


cdef inline void gather(
    const Gatherer* g, const int16_t* blocks, Py_ssize_t block_size, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    if g.scale == 1:
        gather_terms(g, blocks, block_size, first, count, LUMA_PAIRS, 3)
    else:
        gather_terms(g, blocks, block_size, first, count, MERGED_PAIRS, 1)


cdef inline void gather_terms(
    const Gatherer* g,
    const int16_t* blocks,
    Py_ssize_t block_size,
    Py_ssize_t first,
    Py_ssize_t count,
    Py_ssize_t luma_pairs,
    Py_ssize_t chroma_terms,
) noexcept nogil:
    cdef Py_ssize_t mcu, block, k, component, mcu_luma = g.mcu_luma, mcu_chroma = g.mcu_chroma
    cdef Py_ssize_t mcu_size = block_size * g.mcu_blocks
    cdef const int32_t* places
    cdef const int16_t* luma
    cdef const int16_t* chroma
    cdef const int16_t* source
    cdef int32_t* planes = g.planes
    cdef int32_t* out
    cdef int32_t[2] colour
    cdef int32_t weights[2][3]
    for block in range(mcu_luma):
        places, luma = g.places + first * mcu_luma + block, blocks + block_size * block
        chroma = blocks + block_size * (mcu_luma + g.chroma[block].block)
        for component in range(2):
            for k in range(chroma_terms):
                weights[component][k] = g.chroma_weights[block][component][k]
        for mcu in range(count):
            out = planes + places[mcu * mcu_luma]
            for k in range(luma_pairs):
                memcpy(out + k * PLANE, luma + mcu * mcu_size + 2 * k, 4)
            if mcu_chroma:
                for component in range(2):
                    source = chroma + mcu * mcu_size + block_size * mcu_chroma * component
                    colour[component] = 0
                    for k in range(chroma_terms):
                        colour[component] += weights[component][k] * source[k]
                out[luma_pairs * PLANE] = <uint32_t>colour[0] << 16 | <uint16_t>colour[1]


cdef inline void describe(Cells* c, const Gatherer* g, const Layout* layout) noexcept nogil:
    """Fill `frame` and `quantisation`."""
    cdef Py_ssize_t i, k, count = c.count
    cdef Summand summand
    cdef const int32_t* plane
    cdef float* term
    cdef float weight, start
    for i in range(g.filler_count):
        for k in range(MERGED_PAIRS + 1):
            g.planes[g.fillers[2 * i] + k * PLANE] = g.planes[g.fillers[2 * i + 1] + k * PLANE]

    memset(c.quantisation, 0, sizeof(c.quantisation))
    for k in range(g.summand_count):
        summand = g.summands[k]
        term, plane, weight = c.frame[summand.term], g.planes + summand.plane * PLANE, summand.weight
        if summand.step >= 0:
            weight *= layout.quant[0][summand.step]
            c.quantisation[BRIGHTNESS if summand.term == LUMA else TEXTURE] += rounding_noise(weight)
        if k and summand.term == g.summands[k - 1].term:
            for i in range(count):
                term[i] += weight * half(plane[i], summand.shift)
        else:
            start = 128 if summand.term == LUMA else NEARLY_ZERO
            for i in range(count):
                term[i] = start + weight * half(plane[i], summand.shift)
    for k in range(1, layout.components):
        c.quantisation[COLOUR] += 2 * rounding_noise(<float>layout.quant[k][0] / (8 * g.scale))
    # Rounding errors of neighbouring blocks agree in smooth areas, so merging them removes only a part.
    for k in range(DISTANCES):
        c.quantisation[k] *= g.scale


cdef inline int32_t half(int32_t pair, int32_t shift) noexcept nogil:
    return <int32_t>(<uint32_t>pair << shift) >> 16


cdef inline float rounding_noise(float step) noexcept nogil:
    return square(step) / 12
