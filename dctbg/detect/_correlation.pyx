# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The detector of Ardö and Åström, "Bayesian Formulation of Image Patch Matching Using Cross-correlation".

Each luma block is correlated with its background (eq. 1), and a table turns the correlation and the block's
signal-to-noise ratio into evidence (eq. 9). The background is the recursive median (eq. 5) of the block's AC
vector scaled to length 1, and its noise is the recursive median of what that leaves unexplained (eq. 4).

Every block is examined in every frame. Learning is slow anyway, so each frame teaches only one band of MCUs.
"""

cimport cython
from libc.math cimport ceil, sqrtf
from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.detect._model cimport EVIDENCE_UNIT, Model
from dctbg.detect._regions cimport Region, Run
from dctbg.ops._kernels cimport (
    CORRELATION_BINS,
    SNR_BINS,
    dequantize,
    integer_dot,
    quantile_step,
    remove_mean,
    signed_square_correlation,
    table_cell,
)

import numpy as np

from dctbg.detect.planes import image_from_mcus
from dctbg.jpeg.limits import MAX_BYTES, MAX_PIXELS


cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) nogil  # harmless at any address

cdef enum:
    AHEAD = 96 * 64  # bytes of `coarse`: a strip's worth, which arrives while the next strip is decoded
    UNIT = 127 << 7  # a length of 1 in `direction`
    CHROMA = 32  # the leading coefficients that are kept of a chroma block; cameras send few others
    OUTLINE = 8  # the leading coefficients, in which movement shows

# The control sequence max(c0 / t, c_min), in unit lengths a second, with t in seconds.
cdef double C0 = 0.2
cdef double C_MIN = 0.01
cdef double SEED_AGE = 30  # a given background counts as watched for this many seconds
cdef double LEARNING_PERIOD = 0.5  # seconds between a block's lessons, once the model has settled
cdef double NOISE_PACE = 20  # the noise variance moves by this many times the step, as a share of itself
cdef double LEVEL_PACE = 2048  # and levels that are not normalised by this many

cdef float FIRST_VARIANCE = 36  # high, so that the model starts unsure rather than alarmed
cdef float FLOOR_SHARE = 0.29  # of a quantiser step: the deviation of a rounding error
# In noise variances, summed over the outline's seven AC coefficients. It is far above chance, because what
# makes a still area foreground, such as a switch to night mode, may also make it noisier than was learned.
cdef float CHANGE_THRESHOLD = 400
cdef float UNEVEN_LIGHT = 0.11  # how far a passing cloud moves the outline, as a share of the brightness
cdef double EVEN_ODDS = 0.75  # the sensitivity that gives the paper's equal priors
cdef double PRIOR_RANGE = 2.5  # log-odds from the least sensitivity to the most
cdef double TIE_BREAK = -0.15  # log-odds; an area that says nothing is background


@cython.final
cdef class CorrelationModel(Model):
    cdef int16_t[SNR_BINS * CORRELATION_BINS] table
    cdef float change_scale

    # The model. Blocks are in scan order; single values in raster order, with one spare for padding blocks.
    cdef int16_t* direction
    cdef int8_t* coarse  # `direction` in 8 bits: reading it in every frame is bound by memory
    cdef int16_t* chroma  # serves only `background`
    cdef int16_t* brightness
    cdef float* length
    cdef float* coarse_energy
    cdef float* variance  # of the noise in one pixel, which is that in one coefficient
    cdef int16_t* old_outline  # as of the block's last lesson
    cdef uint32_t* next_lesson  # the first MCU of the next band

    # The frame in hand.
    cdef int16_t[3][64] steps
    cdef int16_t[64] ac_steps
    cdef float floor  # the variance that quantisation alone would give
    cdef int32_t* places
    cdef int32_t* energy
    cdef int32_t* product  # with `coarse`
    cdef int32_t* to_unit  # the factor, times 256, that gives a block of the band the length UNIT
    cdef int16_t* outline
    cdef uint8_t* changed  # 1 where a block changed just now; set on foreground only
    cdef Py_ssize_t band_start, band_stop
    cdef int16_t* band  # its MCUs, as they came
    cdef double period  # seconds since that band's last lesson

    def __init__(self, table, fps=25, sensitivity=0.5, limits=(MAX_PIXELS, MAX_BYTES)):
        super().__init__(fps, sensitivity, limits)
        odds = np.clip(-table.log_odds, -32, 32)
        # The prior leaves unsure blocks unsure, so that their neighbours decide them.
        odds += TIE_BREAK + PRIOR_RANGE * (sensitivity - EVEN_ODDS) * np.tanh(np.abs(odds) / 2)
        self.table = np.rint(EVIDENCE_UNIT * odds).astype(int).ravel()
        self.change_scale = 4 ** (1 - 2 * sensitivity)

    cdef int allocate(self) except -1:
        cells = self.count + 1
        chroma_blocks = self.layout.mcu_blocks - self.mcu_luma
        self.direction = <int16_t*>self.kept("direction", (self.mcu_count, self.mcu_luma, 64), np.int16)
        self.coarse = <int8_t*>self.kept("coarse", (self.mcu_count, self.mcu_luma, 64), np.int8)
        self.chroma = <int16_t*>self.kept("chroma", (self.mcu_count, chroma_blocks, CHROMA), np.int16)
        self.brightness = <int16_t*>self.kept("brightness", cells, np.int16)
        self.length = <float*>self.kept("length", cells, np.float32)
        self.coarse_energy = <float*>self.kept("coarse_energy", cells, np.float32)
        self.variance = <float*>self.kept("variance", cells, np.float32)
        self.old_outline = <int16_t*>self.kept("outline", (cells, OUTLINE), np.int16)
        self.next_lesson = <uint32_t*>self.kept("next_lesson", 1, np.uint32)
        self.state["variance"][:] = FIRST_VARIANCE

        self.places = self.raster_places()
        self.energy = <int32_t*>self.working(cells, np.int32)
        self.product = <int32_t*>self.working(cells, np.int32)
        self.to_unit = <int32_t*>self.working(cells, np.int32)
        self.outline = <int16_t*>self.working((cells, OUTLINE), np.int16)
        self.changed = <uint8_t*>self.working(cells, np.uint8)
        self.band = <int16_t*>self.working((self.mcu_count, self.layout.mcu_blocks, 64), np.int16)
        return 0

    cdef int32_t* raster_places(self) except NULL:
        """Each luma block's raster index, in scan order. Padding blocks get one past the last index."""
        cdef int32_t* places = <int32_t*>self.working(self.mcu_count * self.mcu_luma, np.int32)
        cdef Py_ssize_t mcu, block, row, col, across = self.layout.h[0], down = self.layout.v[0]
        for mcu in range(self.mcu_count):
            for block in range(self.mcu_luma):
                row = mcu // self.layout.mcu_cols * down + block // across
                col = mcu % self.layout.mcu_cols * across + block % across
                if row >= self.block_rows or col >= self.block_cols:
                    row, col = self.block_rows, 0
                places[mcu * self.mcu_luma + block] = row * self.block_cols + col
        return places

    cdef void prepare(self) noexcept nogil:
        memcpy(self.steps, self.layout.quant, sizeof(self.steps))
        remove_mean(&self.steps[0][0], &self.ac_steps[0])
        # The lowest frequencies hold most of a block's structure, so their steps set the floor.
        cdef float step = 0
        cdef Py_ssize_t i
        for i in range(1, 15):
            step += self.layout.quant[0][i] / 14.0
        self.floor = (FLOOR_SHARE * max(step, 2)) ** 2

        cdef Py_ssize_t bands = max(1, <Py_ssize_t>(min(LEARNING_PERIOD, self.age / 8) / self.dt))
        cdef Py_ssize_t band_size = (self.mcu_count - 1) // bands + 1
        self.period = ((self.mcu_count - 1) // band_size + 1) * self.dt
        self.band_start = self.next_lesson[0] % self.mcu_count if bands > 1 else 0
        self.band_stop = min(self.band_start + band_size, self.mcu_count)

    cdef void measure(self, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count) noexcept nogil:
        if use_simd():
            measure_simd(self, blocks, first_mcu, mcu_count)
        else:
            measure_baseline(self, blocks, first_mcu, mcu_count)
        cdef Py_ssize_t size = 64 * self.layout.mcu_blocks
        cdef Py_ssize_t start = max(first_mcu, self.band_start)
        cdef Py_ssize_t stop = min(first_mcu + mcu_count, self.band_stop)
        if start < stop:
            memcpy(
                self.band + (start - self.band_start) * size,
                blocks + (start - first_mcu) * size,
                (stop - start) * size * sizeof(int16_t),
            )

    cdef void weigh(self) noexcept nogil:
        if self.frames == 0:
            memset(self.evidence, 0, self.count * sizeof(int16_t))
        elif use_simd():
            weigh_simd(self)
        else:
            weigh_baseline(self)

    cdef void judge_motion(self) noexcept nogil:
        """A region moves if one of its blocks in sixteen has changed, and more than one."""
        cdef Region* region
        cdef Py_ssize_t i, cell
        cdef float change, noise, light
        cdef Run run
        for i in range(self.regions.run_count):
            run = self.regions.runs[i]
            for cell in range(run.row * self.cols + run.start, run.row * self.cols + run.stop):
                change = outline_change(self.outline + cell * OUTLINE, self.old_outline + cell * OUTLINE)
                noise = CHANGE_THRESHOLD * max(self.variance[cell], self.floor)
                light = UNEVEN_LIGHT * (self.brightness[cell] + 1024)
                self.changed[cell] = change > self.change_scale * (noise + light * light)
        self.regions.count_changes(self.changed)
        for i in range(self.regions.count):
            region = self.regions.regions + i
            region.moving = region.changed >= 2 and 16 * region.changed >= region.area

    cdef int paint(self, uint8_t* mask) except -1:
        cdef Py_ssize_t i, y, left, right, width = self.layout.width
        cdef Run run
        for i in range(self.regions.run_count):
            run = self.regions.runs[i]
            left, right = 8 * run.start, min(8 * run.stop, width)
            for y in range(8 * run.row, min(8 * (run.row + 1), self.layout.height)):
                memset(mask + y * width + left, 255, right - left)
        return 0

    cdef void learn(self) noexcept nogil:
        if use_simd():
            learn_simd(self)
        else:
            learn_baseline(self)
        self.next_lesson[0] = self.band_stop

    def background(self):
        cdef int32_t[:, :] view = <int32_t[:self.mcu_count, :self.mcu_luma]>self.places
        places = np.asarray(view)
        luma = self.state["direction"] * (self.state["length"][places, None] / <float>UNIT)
        luma[..., 0] = self.state["brightness"][places]
        chroma = np.pad(self.state["chroma"], ((0, 0), (0, 0), (0, 64 - CHROMA)))
        return image_from_mcus(np.concatenate([luma, chroma], 1), *self.geometry)

    def noise(self):
        """The standard deviation of each block's noise."""
        return np.sqrt(np.maximum(self.state["variance"][:self.count], self.floor)).reshape(self.rows, -1)


cdef baseline_void measure_baseline(
    CorrelationModel m, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil:
    measure(m, blocks, first_mcu, mcu_count)


cdef simd_void measure_simd(
    CorrelationModel m, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil:
    measure(m, blocks, first_mcu, mcu_count)


cdef inline void measure(
    CorrelationModel m, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count
) noexcept nogil:
    cdef int16_t[64] ac, direction, ac_steps = m.ac_steps
    cdef Py_ssize_t i, mcu, block, cell, luma = m.mcu_luma, mcu_size = 64 * m.layout.mcu_blocks
    cdef const int8_t* coarse = m.coarse + 64 * first_mcu * luma
    cdef const int32_t* places = m.places + first_mcu * luma
    cdef int32_t* energy = m.energy
    cdef int32_t* product = m.product
    cdef int16_t* outline = m.outline
    for mcu in range(mcu_count):
        for block in range(luma):
            cell = places[mcu * luma + block]
            dequantize(blocks + mcu * mcu_size + 64 * block, ac_steps, ac)
            for i in range(64):
                direction[i] = coarse[i]
            energy[cell] = integer_dot(ac, ac)
            product[cell] = integer_dot(ac, direction)
            memcpy(outline + cell * OUTLINE, ac, OUTLINE * sizeof(int16_t))
            prefetch(coarse + AHEAD)
            coarse += 64


cdef baseline_void weigh_baseline(CorrelationModel m) noexcept nogil:
    weigh(m)


cdef simd_void weigh_simd(CorrelationModel m) noexcept nogil:
    weigh(m)


cdef inline void weigh(CorrelationModel m) noexcept nogil:
    """Two passes, as the arithmetic vectorises and the lookups do not."""
    cdef Py_ssize_t i, count = m.count
    cdef int16_t* evidence = m.evidence
    cdef const int32_t* energies = m.energy
    cdef const int32_t* products = m.product
    cdef const float* coarse_energies = m.coarse_energy
    cdef const float* variances = m.variance
    cdef const float* lengths = m.length
    cdef float energy, variance, square, floor = m.floor
    cdef bint has_structure
    for i in range(count):
        energy, variance = energies[i], max(variances[i], floor)
        square = signed_square_correlation(<float>products[i], energy, coarse_energies[i])
        # If neither the block nor its background rises above the noise, their correlation is chance.
        has_structure = max(energy, lengths[i] * lengths[i]) > <float>63 * variance
        evidence[i] = table_cell(square, energy / variance) * has_structure
    for i in range(count):
        evidence[i] = m.table[evidence[i]]


cdef inline float outline_change(const int16_t* now, const int16_t* before) noexcept nogil:
    """How much of the stronger of two outlines is not the other in a different light."""
    cdef int32_t sum_now = 0, sum_before = 0, product = 0
    cdef Py_ssize_t i
    for i in range(OUTLINE):
        sum_now += now[i] * now[i]
        sum_before += before[i] * before[i]
        product += now[i] * before[i]
    return max(sum_now, sum_before) * (1 - signed_square_correlation[float](product, sum_now, sum_before))


cdef baseline_void learn_baseline(CorrelationModel m) noexcept nogil:
    learn(m)


cdef simd_void learn_simd(CorrelationModel m) noexcept nogil:
    learn(m)


cdef inline void learn(CorrelationModel m) noexcept nogil:
    """Move each median of the band one step. The first frame's steps are long enough to arrive."""
    cdef double step = m.period * max(C0 / (m.age + m.seeded * SEED_AGE), C_MIN) / 2 if m.frames else 1
    cdef double noise_step = m.period * max(C0 / m.age, C_MIN) * NOISE_PACE / 2 if m.frames else 0
    cdef int16_t direction_step = <int16_t>ceil(min(step, 1) * UNIT)
    cdef int16_t level_step = <int16_t>ceil(min(step, 1) * LEVEL_PACE)
    cdef Py_ssize_t mcu, block, cell, luma = m.mcu_luma, chroma = m.layout.mcu_blocks - luma
    cdef const int16_t* blocks = m.band
    cdef int16_t[64] values
    # Roots and quotients are slow to arrive. In a loop of their own, those of many blocks overlap.
    for block in range(m.band_start * luma, m.band_stop * luma):
        learn_lengths(m, m.places[block], level_step, noise_step)
    for mcu in range(m.band_start, m.band_stop):
        for block in range(mcu * luma, (mcu + 1) * luma):
            cell = m.places[block]
            dequantize(blocks, m.ac_steps, values)
            learn_direction(m.direction + 64 * block, values, m.to_unit[cell], direction_step)
            m.coarse_energy[cell] = coarsen(m.direction + 64 * block, m.coarse + 64 * block)
            m.brightness[cell] = quantile_step[int16_t](
                m.brightness[cell], blocks[0] * m.steps[0][0], level_step, level_step
            )
            memcpy(m.old_outline + cell * OUTLINE, values, OUTLINE * sizeof(int16_t))
            blocks += 64
        for block in range(chroma):
            dequantize(blocks, m.steps[1 + (2 * block >= chroma)], values)
            step_all(m.chroma + CHROMA * (mcu * chroma + block), values, CHROMA, level_step)
            blocks += 64


cdef inline void learn_lengths(CorrelationModel m, Py_ssize_t cell, float step, float share) noexcept nogil:
    """Of the block, and of its noise: eq. 4 leaves a residual of energy 2|p|²(1 - c), in 63 dimensions."""
    cdef float length = sqrtf(max(m.energy[cell], 1)), variance = m.variance[cell]
    cdef float along = m.product[cell] / sqrtf(m.coarse_energy[cell] + <float>1)
    cdef float sample = max(length * (length - along) * <float>(2.0 / 63), m.floor)
    cdef float up = variance * share, down = variance * (share / (<float>1 + share))
    m.variance[cell] = quantile_step(variance, sample, up, down)
    m.length[cell] = quantile_step(m.length[cell], length, step, step)
    m.to_unit[cell] = <int32_t>((UNIT << 8) / length)


cdef inline void learn_direction(
    int16_t* median, const int16_t* ac, int32_t to_unit, int16_t step
) noexcept nogil:
    cdef int16_t[64] unit
    cdef Py_ssize_t i
    for i in range(64):
        unit[i] = (ac[i] * to_unit) >> 8
    step_all(median, unit, 64, step)


cdef inline int32_t coarsen(const int16_t* fine, int8_t* coarse) noexcept nogil:
    """Round to 8 bits, and return the energy of the result."""
    cdef int16_t[64] rounded
    cdef Py_ssize_t i
    for i in range(64):
        rounded[i] = <int16_t>(fine[i] + 64) >> 7
    for i in range(64):
        coarse[i] = <int8_t>rounded[i]
    return integer_dot(rounded, rounded)


cdef inline void step_all(int16_t* median, const int16_t* sample, int count, int16_t step) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        median[i] = quantile_step(median[i], sample[i], step, step)
