# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""What every background model shares: the way from a frame's bytes to a Detection.

A subclass fills in `allocate` to `learn`, and `background`. Damage may show as late as a frame's last byte,
so `prepare` and `measure` write to working arrays only. From `weigh` on, the frame is known to be whole.
Kept arrays may come from a file: any values in them must be safe.
"""

from libc.math cimport NAN
from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memset

from dctbg.jpeg._scans cimport discard

import numpy as np

from dctbg.detect.detection import Detection

cdef double MAX_GAP = 1  # seconds; a longer silence teaches no more than this
cdef double MIN_GAP = 0.001
cdef double MAX_CLOCK = 1e12  # frames or seconds; far beyond this, MIN_GAP would not advance the age

# By their limits. Many cameras take turns on a few decoders, whose tables and buffers so stay in cache.
cdef dict IDLE_DECODERS = {}


cdef class Model:
    def __init__(self, double fps, double sensitivity, tuple limits not None):
        self.limits = limits
        self.idle_decoders = IDLE_DECODERS.setdefault(limits, [])
        self.frame_time = 1 / fps
        self.sensitivity = sensitivity
        self.edge_weight = EVIDENCE_UNIT

    def step(self, picture, double time, bint with_mask):
        """Detect in one picture and learn from it. `time` is NaN if it has none."""
        cdef Decoder decoder = self.borrow_decoder()
        self.with_mask = with_mask
        try:
            self.read(decoder, picture, time)
        finally:
            self.idle_decoders.append(decoder)

        with nogil:
            self.weigh()
            self.cut.solve(self.evidence, self.edge_weight, self.labels)
            self.regions.find(self.labels)
            self.judge_motion()
        mask = None
        cdef uint8_t[:, ::1] pixels
        if with_mask:
            pixels = mask = np.zeros((self.layout.height, self.layout.width), np.uint8)
            self.paint(&pixels[0, 0])
        with nogil:
            self.learn()
        self.frames += 1
        self.age += self.dt
        self.time = time

        evidence = (<char*>self.evidence)[:self.count * sizeof(int16_t)]
        return Detection(
            self.size, self.scale, evidence, self.regions.packed_runs(), self.regions.packed_regions(), mask
        )

    cdef Decoder borrow_decoder(self):
        return self.idle_decoders.pop() if self.idle_decoders else Decoder(*self.limits)

    cdef int read(self, Decoder decoder, object picture, double time) except -1:
        decoder.open(picture)
        if self.geometry is None or not same_geometry(&self.layout, &decoder.layout):
            decoder.stream(discard, NULL, True)  # a damaged header must not cost the model
            self.restart(&decoder.layout)
        self.layout = decoder.layout
        cdef double gap = time - self.time
        self.dt = min(max(gap if gap > 0 else self.frame_time, MIN_GAP), MAX_GAP)
        self.prepare()
        decoder.stream(measure_blocks, <void*>self, self.only_heads)
        return 0

    def geometry_of(self, picture):
        """The geometry that a picture would give the model. A damaged one raises."""
        cdef Decoder decoder = self.borrow_decoder()
        try:
            decoder.check(picture)
            return describe(&decoder.layout)
        finally:
            self.idle_decoders.append(decoder)

    def seed(self, picture):
        """Start afresh from a picture of the empty scene."""
        self.geometry = None
        self.step(picture, NAN, False)
        self.seeded = True

    def snapshot(self):
        """A copy of all that `restore` needs, as arrays by name."""
        width, height, sampling = self.geometry
        clock = [self.frames, self.age, self.seeded, self.time]
        arrays = {"size": np.array([width, height]), "sampling": np.array(sampling), "clock": np.array(clock)}
        return arrays | {f"model_{name}": array.copy() for name, array in self.state.items()}

    def restore(self, arrays):
        """Continue from a snapshot. Its values are copied into arrays made here, so no shape is trusted."""
        size, sampling = arrays["size"].tolist(), arrays["sampling"].tolist()
        cdef Layout layout = checked_layout(size, sampling, self.limits[0])
        frames, age, seeded, time = arrays["clock"].tolist()
        if not (0 <= frames < MAX_CLOCK and 0 <= age < MAX_CLOCK):
            raise ValueError("its clock is out of range")
        self.restart(&layout)
        for name, array in self.state.items():
            saved = arrays[f"model_{name}"]
            if saved.shape != array.shape:
                raise ValueError(f"{name} has the shape {saved.shape}, not {array.shape}")
            np.copyto(array, saved, casting="equiv")
        self.frames, self.age, self.seeded, self.time = int(frames), age, seeded, time

    cdef int restart(self, const Layout* layout) except -1:
        self.geometry = None  # stays so if memory runs out, so that the next frame tries again
        self.layout = layout[0]
        self.size = (layout.width, layout.height)
        self.block_rows, self.block_cols = (layout.height + 7) // 8, (layout.width + 7) // 8
        self.mcu_count = layout.mcu_rows * layout.mcu_cols
        self.mcu_luma = layout.h[0] * layout.v[0]
        self.scale = self.choose_scale()
        self.regions = Regions(layout.width, layout.height, 8 * self.scale)
        self.rows, self.cols = self.regions.rows, self.regions.cols
        self.count = self.rows * self.cols
        self.cut = GridCut(self.rows, self.cols)

        self.frames, self.age, self.seeded, self.time = 0, 0, False, NAN
        self.state, self.scratch = {}, []
        self.evidence = <int16_t*>self.working(self.count, np.int16)
        self.labels = <uint8_t*>self.working(self.count, np.uint8)
        self.allocate()
        self.geometry = describe(layout)
        return 0

    cdef void* kept(self, str name, object shape, object dtype) except NULL:
        """Zeros, aligned to a cache line, that are part of the saved state."""
        cdef void* start = self.working(shape, dtype)
        self.state[name] = self.scratch.pop()
        return start

    cdef void* working(self, object shape, object dtype) except NULL:
        """Zeros, aligned to a cache line, that last until the next restart and are not saved."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        memory = np.zeros(size + 64, np.uint8)
        cdef uint8_t[::1] view = memory
        cdef Py_ssize_t skip = -<size_t>&view[0] & 63
        self.scratch.append(memory[skip:skip + size].view(dtype).reshape(shape))
        return &view[skip]

    cdef Py_ssize_t choose_scale(self) noexcept:
        return 1

    cdef int allocate(self) except -1:
        """Make the model's arrays with `kept` and `working`."""
        raise NotImplementedError

    cdef void prepare(self) noexcept nogil:
        """Get ready for a frame whose `layout.quant` and `dt` are known."""

    cdef void measure(self, const int16_t* blocks, Py_ssize_t first_mcu, Py_ssize_t mcu_count) noexcept nogil:
        """Take what is needed from a strip of blocks while it is in cache."""

    cdef void weigh(self) noexcept nogil:
        """Fill `evidence`."""

    cdef void judge_motion(self) noexcept nogil:
        """Set each region's `moving`."""

    cdef int paint(self, uint8_t* mask) except -1:
        """Set the foreground to 255 in a mask of zeros."""
        raise NotImplementedError

    cdef void learn(self) noexcept nogil:
        """Update the kept arrays."""

    def background(self):
        """The learned background, as a DCTImage."""
        raise NotImplementedError


cdef void measure_blocks(void* model, const int16_t* blocks, Py_ssize_t first, Py_ssize_t n) noexcept nogil:
    (<Model>model).measure(blocks, first, n)


cdef bint same_geometry(const Layout* a, const Layout* b) noexcept:
    cdef int i
    if a.width != b.width or a.height != b.height or a.components != b.components:
        return False
    for i in range(a.components):
        if a.h[i] != b.h[i] or a.v[i] != b.v[i]:
            return False
    return True


cdef tuple describe(const Layout* layout):
    return layout.width, layout.height, tuple([(layout.h[i], layout.v[i]) for i in range(layout.components)])


cdef Layout checked_layout(size, sampling, max_pixels):
    """The layout for a stored geometry, if it is one that the decoder could have given."""
    cdef Layout layout
    memset(&layout, 0, sizeof(layout))
    width, height = size
    if not (1 <= width <= 65535 and 1 <= height <= 65535 and width * height <= max_pixels):
        raise ValueError(f"its size of {width}x{height} is out of range")
    if len(sampling) not in (1, 3) or sampling[1:2] != sampling[2:]:
        raise ValueError(f"its sampling of {sampling} is impossible")
    layout.width, layout.height, layout.components = width, height, len(sampling)
    for i, (h, v) in enumerate(sampling):
        layout.h[i], layout.v[i] = h, v
        if not (1 <= h <= 4 and 1 <= v <= 4) or layout.h[0] % layout.h[i] or layout.v[0] % layout.v[i]:
            raise ValueError(f"its sampling of {sampling} is impossible")
        layout.mcu_blocks += layout.h[i] * layout.v[i]
    layout.mcu_cols = (layout.width - 1) // (8 * layout.h[0]) + 1
    layout.mcu_rows = (layout.height - 1) // (8 * layout.v[0]) + 1
    return layout
