# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The default model. For each frame:

    _describe   take each cell's lowest frequencies and colour from the blocks
    _light      follow the light, as a smooth gain over the frame
    _compare    measure each cell against its background in that light
    _network    decide on the few cells that are not plainly background
    _motion     tell the regions that move from those that stand
    _edges      only for masks: decide on the pixels of each outline
    _review     adopt ghosts, glare and what has parked
    _learn      update the background and noise of a stretch of cells
    _picture    update a stretch of the background in full detail
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint8_t
from libc.string cimport memchr, memcpy, memset

from dctbg._cpu cimport simd_void, baseline_void, use_simd
from dctbg.detect._model cimport EVIDENCE_UNIT, Model
from dctbg.detect._regions cimport Region, Regions, Run
from dctbg.detect.cues._cells cimport (
    CB, MAX_CELLS, MAX_SIDE, PLANE, SAMPLES, Cells, Memory
)
from dctbg.detect.cues._compare cimport compare, survey
from dctbg.detect.cues._describe cimport (
    CHROMA_UNIT, LUMA_PAIRS, MERGED_PAIRS, ChromaPlace, Gatherer, Summand, describe, gather, weigh_chroma
)
from dctbg.detect.cues._edges cimport CHROMA_TERMS, QUADS, Painter, outline, write_verdicts
from dctbg.detect.cues._learn cimport guess_noise, learn_cells, rely_on_background, remember, start_afresh
from dctbg.detect.cues._light cimport (
    Light, colour_switched, follow_light, follow_tint, place_nodes, reset_light, settle_light
)
from dctbg.detect.cues._maths cimport between, probability
from dctbg.detect.cues._motion cimport Motion, add_motion, has_leapt, moves, time_changes
from dctbg.detect.cues._network cimport CUES, SUM_UNIT, Network, Visit, outputs, place_at
from dctbg.detect.cues._picture cimport (
    BLACK, PICTURE_UNIT, Picture, fold_picture, learn_picture, plan, relighting, settle_picture, stash
)
from dctbg.detect.cues._review cimport (
    LOST, Seams, absorb, blame_the_light, exorcise, find_still, forgive_glare, is_ghost, switch_colour,
    time_loss, weigh_seams
)
from dctbg.jpeg._lanes cimport HEAD

import numpy as np

from dctbg.detect.cues.tables import Tables
from dctbg.detect.planes import image_from_mcus
from dctbg.jpeg.limits import MAX_BYTES, MAX_PIXELS

cdef enum:
    PLAIN = -8 * EVIDENCE_UNIT  # the evidence of a cell that is plainly background

ctypedef enum Stage:
    WEIGH
    PAINT
    LEARN


@cython.final
cdef class CueModel(Model):
    cdef Cells* cells
    cdef Light* light
    cdef Gatherer gatherer
    cdef readonly Network cell_network, edge_network
    cdef Picture picture
    cdef Painter painter
    cdef Regions still_regions
    cdef uint8_t* still
    cdef Seams* seams
    cdef Motion* motions
    cdef object tables
    cdef float suspicion
    cdef int16_t bias

    def __init__(self, networks, fps=25, sensitivity=0.5, limits=(MAX_PIXELS, MAX_BYTES)):
        super().__init__(fps, sensitivity, limits)
        self.cell_network, self.edge_network = Network(networks.cells), Network(networks.edges)
        cdef double lean = 2 * sensitivity - 1
        self.suspicion = 1 - lean
        self.bias = <int16_t>(EVIDENCE_UNIT * 3 * lean)
        self.painter.threshold = <int16_t>(-SUM_UNIT * 1.5 * lean)
        self.edge_weight = EVIDENCE_UNIT // 4

    cdef Py_ssize_t choose_scale(self) noexcept:
        cdef Py_ssize_t scale = 1, rows = self.block_rows, cols = self.block_cols
        while rows * cols > MAX_CELLS or max(rows, cols) > MAX_SIDE:
            scale += 1
            rows, cols = (self.block_rows - 1) // scale + 1, (self.block_cols - 1) // scale + 1
        return scale

    cdef int allocate(self) except -1:
        sampling = tuple([(self.layout.h[i], self.layout.v[i]) for i in range(self.layout.components)])
        self.tables = Tables(self.layout.width, self.layout.height, sampling, self.scale)
        self.allocate_cells()
        self.allocate_gatherer()
        self.allocate_picture()
        self.cell_network.resize(self.rows, self.cols, self.cells.cues[0], PLANE)
        self.painter.sources = NULL
        self.light = <Light*>self.working(sizeof(Light), np.uint8)
        place_nodes(self.light, self.rows, self.cols)
        self.still_regions = Regions(self.layout.width, self.layout.height, 8 * self.scale)
        self.still = <uint8_t*>self.working(self.count, np.uint8)
        self.seams = <Seams*>self.working(self.count * sizeof(Seams), np.uint8)
        self.motions = <Motion*>self.working(self.count * sizeof(Motion), np.uint8)
        return 0

    cdef int allocate_cells(self) except -1:
        cdef Cells* c = <Cells*>self.kept("cells", sizeof(Cells), np.uint8)
        self.cells = c
        c.rows, c.cols, c.count = self.rows, self.cols, self.count
        memcpy(c.samples, self.constant(self.tables.samples(SAMPLES)), sizeof(c.samples))
        cdef Py_ssize_t planes = (<char*>c.kept.nodes - <char*>c) // sizeof(c.kept.gain)
        memory = self.state["cells"][:sizeof(Memory)].view(np.float32)
        # Of that struct, only the Memory of the cells in use is saved. The views keep all of it alive.
        self.state["cells"] = memory[:planes * PLANE].reshape(planes, PLANE)[:, :self.count]
        self.state["scene"] = memory[planes * PLANE:]
        return 0

    cdef int allocate_gatherer(self) except -1:
        cdef Gatherer* g = &self.gatherer
        cdef Py_ssize_t pairs = LUMA_PAIRS if self.scale == 1 else MERGED_PAIRS
        cdef Py_ssize_t place_size = (pairs + 1) * PLANE
        fillers, summands = self.tables.fillers(place_size), self.tables.summands(CB, pairs, CHROMA_UNIT)
        g.scale, g.mcu_luma, g.mcu_blocks = self.scale, self.mcu_luma, self.layout.mcu_blocks
        g.mcu_chroma = (g.mcu_blocks - g.mcu_luma) // 2
        g.planes = <int32_t*>self.working(self.scale * self.scale * place_size, np.int32)
        g.places = <int32_t*>self.constant(self.tables.places(place_size, MAX_CELLS))
        g.fillers, g.filler_count = <int32_t*>self.constant(fillers), len(fillers)
        g.summands, g.summand_count = <Summand*>self.constant(summands), len(summands)
        g.chroma = <ChromaPlace*>self.constant(self.tables.chroma_places())
        return 0

    cdef int allocate_picture(self) except -1:
        cdef Picture* p = &self.picture
        shape = self.mcu_count, self.layout.mcu_blocks
        p.mcu_count, p.mcu_blocks = shape
        p.mcu_luma, p.mcu_chroma = self.gatherer.mcu_luma, self.gatherer.mcu_chroma
        p.blocks = <int16_t*>self.kept("picture", (*shape, 64), np.int16)
        p.gain = <float*>self.kept("picture_gain", shape, np.float32)
        p.seen = <float*>self.kept("picture_seen", shape, np.float32)
        p.progress = <float*>self.kept("picture_progress", 2, np.float32)
        p.cells = <int32_t*>self.constant(self.tables.block_cells())
        p.stash = <int16_t*>self.working((*shape, 64), np.int16)
        return 0

    cdef int allocate_painter(self) except -1:
        cdef Painter* p = &self.painter
        p.cues = <int16_t*>self.working((self.block_rows, self.block_cols, CUES, QUADS), np.int16)
        self.edge_network.resize(4 * self.block_rows, 4 * self.block_cols, p.cues, QUADS)
        p.visit = &self.edge_network.visit
        p.scale, p.block_rows, p.block_cols = self.scale, self.block_rows, self.block_cols
        p.labels = self.labels
        p.luma_basis = <float*>self.constant(self.tables.luma_basis())
        p.chroma_basis = <float*>self.constant(self.tables.chroma_basis(CHROMA_TERMS))
        p.sources = <int32_t*>self.constant(self.tables.sources())
        return 0

    cdef void* constant(self, array) except NULL:
        """A copy that lasts until the next restart."""
        cdef void* start = self.working(array.shape, array.dtype)
        self.scratch[len(self.scratch) - 1][...] = array
        return start

    cdef void prepare(self) noexcept nogil:
        weigh_chroma(&self.gatherer, &self.layout)
        plan(&self.picture, self.dt, self.age, self.with_mask)
        self.only_heads = not (self.picture.stash_all or self.picture.due.count)

    cdef void measure(self, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count) noexcept nogil:
        gather_strip(&self.gatherer, blocks, self.only_heads, first_mcu, mcu_count)
        if not self.only_heads:
            stash(&self.picture, blocks, first_mcu, mcu_count)

    cdef void weigh(self) noexcept nogil:
        dispatch(self, WEIGH)

    cdef void judge_motion(self) noexcept nogil:
        cdef Py_ssize_t i, text_height = 8 * self.scale * max(4, self.rows // 8)
        cdef Run run
        cdef Region* region
        cdef Motion* motion
        memset(self.motions, 0, self.regions.count * sizeof(Motion))
        for i in range(self.regions.run_count):
            run = self.regions.runs[i]
            add_motion(self.cells, self.evidence, run, self.motions + run.region)
        for i in range(self.regions.count):
            region, motion = self.regions.regions + i, self.motions + i
            if motion.changed and not motion.stirred and region.height <= text_height:
                motion.stirred = has_leapt(self.cells, self.labels, region, 8 * self.scale)
            region.moving = moves(region, motion, text_height)

    cdef int paint(self, uint8_t* mask) except -1:
        if self.painter.sources == NULL:
            self.allocate_painter()
        self.painter.mask = mask
        with nogil:
            dispatch(self, PAINT)
        return 0

    cdef void learn(self) noexcept nogil:
        dispatch(self, LEARN)

    def background(self):
        gains = np.empty(self.mcu_count * self.layout.mcu_blocks, np.float32)
        cdef float[::1] factors = gains
        cdef Py_ssize_t i
        for i in range(len(gains)):
            factors[i] = relighting(&self.picture, self.cells, i) / PICTURE_UNIT
        mcus = self.state["picture"] * gains.reshape(self.mcu_count, -1, 1)
        mcus[:, :self.mcu_luma, 0] += BLACK
        return image_from_mcus(mcus, *self.geometry)


cdef baseline_void gather_strip(
    const Gatherer* gatherer, const int16_t* blocks, bint only_heads, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    if only_heads:
        gather(gatherer, blocks, HEAD, first, count)
    else:
        gather(gatherer, blocks, 64, first, count)


cdef inline void dispatch(CueModel model, Stage stage) noexcept nogil:
    if use_simd():
        run_simd(model, stage)
    else:
        run_baseline(model, stage)


cdef baseline_void run_baseline(CueModel model, Stage stage) noexcept nogil:
    run_stage(model, stage)


cdef simd_void run_simd(CueModel model, Stage stage) noexcept nogil:
    run_stage(model, stage)


cdef inline void run_stage(CueModel model, Stage stage) noexcept nogil:
    if stage == WEIGH:
        weigh_frame(model)
    elif stage == PAINT:
        outline(&model.painter, model.cells, &model.picture, &model.layout)
        model.edge_network.run()
        write_verdicts(&model.painter, &model.layout)
    else:
        learn_frame(model)


cdef inline void weigh_frame(CueModel model) noexcept nogil:
    cdef Cells* c = model.cells
    cdef Py_ssize_t second_look
    c.dt, c.age, c.seeded = model.dt, model.age, model.seeded
    c.kept.since_chores = between(0, c.kept.since_chores, 1) + c.dt
    c.chores = c.kept.since_chores if c.kept.since_chores > 0.09 else 0
    c.kept.since_chores -= c.chores
    memset(c.adopted, 0, c.count)
    describe(c, &model.gatherer, &model.layout)
    survey(c)
    if model.frames == 0 or c.kept.lost > LOST:
        reset_light(c, model.light)
        start_afresh(c)
    follow_light(c, model.light)
    if model.light.folded != 1:
        fold_picture(&model.picture, model.light.folded)
    if colour_switched(c):
        settle_picture(&model.picture, c)
        settle_light(c, model.light)
        switch_colour(c)
    follow_tint(c)
    if model.frames == 1 and model.seeded:
        rely_on_background(c)
    for second_look in range(1 + (model.frames == 1)):
        if second_look:
            guess_noise(c)
            survey(c)
        compare(c, model.suspicion)
    if not 0.995 < c.light_factor < 1.005:
        forgive_glare(c)
    time_changes(c)
    classify(model)
    if c.jolted:
        blame_the_light(c)


cdef inline void classify(CueModel model) noexcept nogil:
    """Fill `evidence`, `belief` and `cover`."""
    cdef Cells* c = model.cells
    cdef Visit* visit = &model.cell_network.visit
    cdef Py_ssize_t i, row, col, count = 0, cols = c.cols
    cdef int16_t* evidence = model.evidence
    cdef int32_t* places = visit.places
    cdef int32_t* origins = visit.origins
    cdef int32_t place
    cdef int16_t log_odds
    for i in range(c.count):
        evidence[i], c.cover_odds[i] = PLAIN, -8
        c.kept.belief[i] = c.kept.cover[i] = 0
    for row in range(c.rows):
        if memchr(c.suspect + row * cols, 1, cols) != NULL:
            place = place_at(visit, row, 0)
            for col in range(cols):
                places[count], origins[count] = place + col, row * cols + col
                count += c.suspect[row * cols + col]
    visit.count = count
    model.cell_network.run()
    for i in range(count):
        log_odds = min(max(outputs(visit, i)[0], -8 * SUM_UNIT), 8 * SUM_UNIT)
        evidence[origins[i]] = log_odds * (EVIDENCE_UNIT // SUM_UNIT) + model.bias
        c.kept.belief[origins[i]] = probability(log_odds * (1 / <float>SUM_UNIT))
        c.cover_odds[origins[i]] = outputs(visit, i)[1] * (1 / <float>SUM_UNIT)
        c.kept.cover[origins[i]] = probability(c.cover_odds[origins[i]])


cdef inline void learn_frame(CueModel model) noexcept nogil:
    cdef Cells* c = model.cells
    if c.chores:
        banish_ghosts(model)
        time_loss(c)
        absorb(c)
    learn_cells(c)
    remember(c)
    learn_picture(&model.picture, c, &model.layout, memchr(c.adopted, 1, c.count) != NULL)


cdef inline void banish_ghosts(CueModel model) noexcept nogil:
    cdef Cells* c = model.cells
    cdef Py_ssize_t i
    cdef Run run
    find_still(c, model.labels, model.still)
    model.still_regions.find(model.still)
    memset(model.seams, 0, model.still_regions.count * sizeof(Seams))
    for i in range(model.still_regions.run_count):
        run = model.still_regions.runs[i]
        weigh_seams(c, model.still, run, model.seams + run.region)
    for i in range(model.still_regions.run_count):
        run = model.still_regions.runs[i]
        if is_ghost(c, model.seams + run.region):
            exorcise(c, run)
