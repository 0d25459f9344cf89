# cython: cdivision=True
# Masks to the pixel. Only the blocks on an outline are inverse-transformed, from frame and background.
#
# A second network then visits their quads of 2x2 pixels, and gives a verdict on each pixel of each quad.

from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memcpy, memset

from dctbg.detect.cues cimport _inputs as inputs
from dctbg.detect.cues._cells cimport CB, COLOUR, CR, LUMA, TEXTURE, Cells, average_around
from dctbg.detect.cues._compare cimport total_distance
from dctbg.detect.cues._maths cimport (
    between, contrast, cue, level_cue, log_cue, most, only_floats, residual, shadow_gain, square
)
from dctbg.detect.cues._network cimport CHANNELS, CUES, MARGIN, Visit, outputs, place_at
from dctbg.detect.cues._picture cimport PICTURE_UNIT, Picture, relighting
from dctbg.jpeg._decoder cimport Layout

cdef enum:
    QUADS = 16  # in a block
    QUAD_CUES = 16  # the rest are the same for every quad of a cell
    LUMA_TERMS = 48  # the coefficients from which pixels are rebuilt; the rest are little but noise
    CHROMA_TERMS = 16


cdef struct Painter:
    Visit* visit
    int16_t* cues  # [block][cue][quad]
    Py_ssize_t scale, block_rows, block_cols
    int16_t threshold
    const uint8_t* labels
    uint8_t* mask
    const int32_t* sources  # three a luma block: see Tables.sources
    const float* luma_basis  # [coefficient][pixel of a quad][quad]
    const float* chroma_basis  # [place in the MCU][coefficient][quad]


cdef struct Surroundings:
    float cover_odds[3][3]
    float colour[3]  # the mean of the foreground nearby
    int16_t cues[CUES - QUAD_CUES]


cdef struct Pixels:
    float luma[4][QUADS]
    float chroma[2][QUADS]


cdef inline void outline(
    Painter* painter, Cells* c, const Picture* picture, const Layout* layout
) noexcept nogil:
    """Paint the cells that are wholly foreground, and choose the quads of those that are partly."""
    cdef Py_ssize_t i, row, col
    cdef float* near_foreground = c.scratch[1]
    cdef Surroundings around
    for i in range(c.count):
        c.scratch[2][i] = painter.labels[i]
    average_around(c.scratch[2], c.rows, c.cols, c.scratch[0], near_foreground)

    painter.visit.count = 0
    for i in range(c.count):
        if near_foreground[i] == 0 or c.kept.belief[i] < 0.15:
            continue
        row, col = i // c.cols, i % c.cols
        if c.kept.cover[i] > (0.9 if near_foreground[i] > 0.95 else 0.98):
            fill_cell(painter, layout, row, col)
        else:
            look_around(c, row, col, &around)
            choose_cell(painter, c, picture, layout, row, col, &around)


cdef inline void fill_cell(
    Painter* painter, const Layout* layout, Py_ssize_t row, Py_ssize_t col
) noexcept nogil:
    cdef Py_ssize_t y, side = 8 * painter.scale, left = side * col
    for y in range(side * row, min(side * (row + 1), layout.height)):
        memset(painter.mask + y * layout.width + left, 255, min(side, layout.width - left))


cdef inline void look_around(
    const Cells* c, Py_ssize_t row, Py_ssize_t col, Surroundings* around
) noexcept nogil:
    cdef Py_ssize_t y, x, other, i = row * c.cols + col
    cdef float weight, total = 0, distance = 0, luma = 0, cb = 0, cr = 0
    for y in range(3):
        for x in range(3):
            other = min(max(row + y - 1, 0), c.rows - 1) * c.cols + min(max(col + x - 1, 0), c.cols - 1)
            around.cover_odds[y][x] = between(-5, c.cover_odds[other], 5)
            weight = square(c.kept.cover[other]) + 1e-6
            total += weight
            distance += weight * total_distance(c, other)
            luma += weight * c.frame[LUMA][other]
            cb += weight * c.frame[CB][other]
            cr += weight * c.frame[CR][other]
    around.colour[0], around.colour[1], around.colour[2] = luma / total, cb / total, cr / total
    around.cues[0] = cue(c.kept.belief[i] + c.kept.cover[i])
    around.cues[1] = log_cue(distance / total)
    around.cues[2] = level_cue(c.kept.peak[i])
    around.cues[3] = level_cue(c.kept.usual[TEXTURE][i])
    around.cues[4] = level_cue(c.kept.usual[COLOUR][i])
    around.cues[5] = c.cues[inputs.CORRELATION][i]
    around.cues[6], around.cues[7] = c.cues[inputs.MISFIT][i], c.cues[inputs.COARSENESS][i]


cdef inline void choose_cell(
    Painter* painter,
    const Cells* c,
    const Picture* picture,
    const Layout* layout,
    Py_ssize_t row,
    Py_ssize_t col,
    const Surroundings* around,
) noexcept nogil:
    cdef Py_ssize_t y, x, k, quad, origin, scale = painter.scale
    cdef Visit* visit = painter.visit
    cdef const int32_t* source
    cdef Pixels shown, known
    cdef int16_t cues[CUES][QUADS]
    for k in range(QUAD_CUES, CUES):
        for quad in range(QUADS):
            cues[k][quad] = around.cues[k - QUAD_CUES]
    for y in range(scale * row, min(scale * (row + 1), painter.block_rows)):
        for x in range(scale * col, min(scale * (col + 1), painter.block_cols)):
            source = painter.sources + 3 * (y * painter.block_cols + x)
            rebuild(painter, c, picture, layout, source, &shown, &known)
            weigh_quads(&shown, &known, around, cues)
            interpolate(around, scale, y - scale * row, x - scale * col, cues[QUAD_CUES - 1])
            origin = visit.count * CUES
            memcpy(painter.cues + origin, cues, sizeof(cues))
            for quad in range(QUADS):
                visit.places[visit.count + quad] = place_at(visit, 4 * y + (quad >> 2), 4 * x + (quad & 3))
                visit.origins[visit.count + quad] = origin + quad
            visit.count += QUADS


cdef inline void rebuild(
    const Painter* painter,
    const Cells* c,
    const Picture* picture,
    const Layout* layout,
    const int32_t* source,
    Pixels* shown,
    Pixels* known,
) noexcept nogil:
    """The pixels of one block in the frame, and in the background under the frame's light."""
    cdef Py_ssize_t k, component, block
    cdef float[64] frame_terms
    cdef float[64] picture_terms
    cdef float gain
    cdef const float* chroma_basis = painter.chroma_basis + source[2] * CHROMA_TERMS * QUADS
    for component in range(3):
        if component >= layout.components:
            for k in range(QUADS):
                shown.chroma[component - 1][k] = known.chroma[component - 1][k] = 0
            continue
        block = source[1] + (component - 1) * picture.mcu_chroma if component else source[0]
        gain = relighting(picture, c, block) / PICTURE_UNIT
        for k in range(CHROMA_TERMS if component else LUMA_TERMS):
            frame_terms[k] = picture.stash[64 * block + k] * layout.quant[component][k]
            picture_terms[k] = gain * picture.blocks[64 * block + k]
        if component:
            synthesise(frame_terms, CHROMA_TERMS, chroma_basis, QUADS, shown.chroma[component - 1])
            synthesise(picture_terms, CHROMA_TERMS, chroma_basis, QUADS, known.chroma[component - 1])
        else:
            frame_terms[0] += 1024
            synthesise(frame_terms, LUMA_TERMS, painter.luma_basis, 64, shown.luma[0])
            synthesise(picture_terms, LUMA_TERMS, painter.luma_basis, 64, known.luma[0])


cdef inline void synthesise(
    const float* terms, Py_ssize_t count, const float* basis, Py_ssize_t size, only_floats out
) noexcept nogil:
    """An inverse DCT as a product with one table, which also undoes the zigzag and sorts the quads."""
    cdef Py_ssize_t first, k, i
    cdef float[8] weights
    for i in range(size):
        out[i] = 0
    for first in range(0, count, 8):
        for k in range(8):
            weights[k] = terms[first + k]
        for i in range(size):
            out[i] += (
                weighted_four(weights, basis + first * size + i, size)
                + weighted_four(weights + 4, basis + (first + 4) * size + i, size)
            )


cdef inline float weighted_four(const float* weights, const float* values, Py_ssize_t step) noexcept nogil:
    return (weights[0] * values[0] + weights[1] * values[step]) + (
        weights[2] * values[2 * step] + weights[3] * values[3 * step]
    )


cdef inline void weigh_quads(
    const Pixels* shown, const Pixels* known, const Surroundings* around, int16_t cues[CUES][QUADS]
) noexcept nogil:
    """Each pixel's difference and contrast; then each quad's colour, texture and likeness to the object."""
    cdef Py_ssize_t quad, pixel
    cdef float a, b, shade, shown_sum, known_sum, shown_energy, known_energy, product, cb, cr
    for quad in range(QUADS):
        shown_sum = known_sum = shown_energy = known_energy = product = 0
        for pixel in range(4):
            a = between(0, shown.luma[pixel][quad], 255)
            b = between(0, known.luma[pixel][quad], 255)
            cues[pixel][quad] = log_cue(square(a - b) * 0.125 + 1)
            cues[4 + pixel][quad] = cue(2 * contrast(a, b, 6))
            shown_sum += a
            known_sum += b
            shown_energy += a * a
            known_energy += b * b
            product += a * b
        a = shown_sum / 4
        b = known_sum / 4
        shown_energy, known_energy = shown_energy - a * shown_sum, known_energy - b * known_sum
        product -= a * known_sum
        shade, cb, cr = shadow_gain(a, b), shown.chroma[0][quad], shown.chroma[1][quad]
        cues[8][quad] = log_cue(square(cb - known.chroma[0][quad]) + square(cr - known.chroma[1][quad]) + 1)
        cues[9][quad] = log_cue(
            square(cb - shade * known.chroma[0][quad]) + square(cr - shade * known.chroma[1][quad]) + 1
        )
        cues[10][quad] = log_cue(shown_energy * 0.125 + 1)
        cues[11][quad] = log_cue(known_energy * 0.125 + 1)
        cues[12][quad] = log_cue(residual(shown_energy, product, known_energy, shade) * 0.125 + 1)
        cues[13][quad] = 2 * log_cue((b + 4) * (1.0 / 96))
        cues[14][quad] = log_cue(
            square(a - around.colour[0]) * 0.02
            + (square(cb - around.colour[1]) + square(cr - around.colour[2])) * 0.1
            + 1
        )


cdef inline void interpolate(
    const Surroundings* around, Py_ssize_t scale, Py_ssize_t down, Py_ssize_t across, int16_t* out
) noexcept nogil:
    """The cells' cover at each quad of the block that lies so far down and across its cell."""
    cdef int quad, y
    cdef float u, v, step = 0.25 / scale
    cdef float first_u = (4 * across + 0.5) * step - 0.5
    cdef float first_v = (4 * down + 0.5) * step - 0.5
    cdef float[3] column
    for quad in range(QUADS):
        u, v = first_u + step * (quad & 3), first_v + step * (quad >> 2)
        for y in range(3):
            column[y] = tent(around.cover_odds[y], u)
        out[quad] = cue(0.5 * tent(column, v))


cdef inline float tent(const float* three, float offset) noexcept nogil:
    return three[1] + most(-offset, 0) * (three[0] - three[1]) + most(offset, 0) * (three[2] - three[1])


cdef inline void write_verdicts(Painter* painter, const Layout* layout) noexcept nogil:
    cdef Py_ssize_t block, first, top, left, rows, cols, width = layout.width, height = layout.height
    cdef const Visit* visit = painter.visit
    cdef uint8_t* mask = painter.mask
    cdef int16_t threshold = painter.threshold
    for block in range(visit.count // QUADS):
        first = block * QUADS
        top = 2 * (visit.places[first] // <int32_t>visit.stride - MARGIN)
        left = 2 * (visit.places[first] % <int32_t>visit.stride - MARGIN)
        if top + 8 <= height and left + 8 <= width:
            write_block(outputs(visit, first), threshold, 8, 8, width, mask + top * width + left)
        else:
            rows, cols = min(height - top, 8), min(width - left, 8)
            write_block(outputs(visit, first), threshold, rows, cols, width, mask + top * width + left)


cdef inline void write_block(
    const int16_t* log_odds, int16_t threshold, int rows, int cols, Py_ssize_t width, uint8_t* mask
) noexcept nogil:
    cdef Py_ssize_t y, x, quad, pixel
    for y in range(rows):
        for x in range(cols):
            quad, pixel = 4 * (y >> 1) + (x >> 1), 2 * (y & 1) + (x & 1)
            mask[y * width + x] = -(log_odds[quad * CHANNELS + pixel] > threshold)
