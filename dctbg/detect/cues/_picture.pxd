# cython: cdivision=True
# The background in full detail: every coefficient of every block, for pixel edges and `Detector.background`.
#
# Detection does not read it, so it learns slowly, a stretch of MCUs at a time. Each block is kept in the
# light in which it last learned, and so stays within the range of a picture.

from libc.math cimport floor
from libc.stdint cimport int16_t, int32_t, uint16_t
from libc.string cimport memcpy

from dctbg.detect.cues._cells cimport Cells
from dctbg.detect.cues._learn cimport Stretch, next_stretch, trust
from dctbg.detect.cues._maths cimport between, least, most, only_shorts
from dctbg.jpeg._decoder cimport Layout

cdef enum:
    PICTURE_UNIT = 8  # what stands for a dequantised coefficient of 1
    BLACK = -1024  # a luma block's DC; the picture counts from it, so that light is a plain factor


cdef struct Picture:
    Py_ssize_t mcu_count, mcu_blocks, mcu_luma, mcu_chroma
    int16_t* blocks  # in scan order, as the decoder gives them
    float* gain  # the gain of each block's cell when it last learned
    float* seen
    float* progress  # [0]: the cursor of the round; [1]: 1 if blocks wait to be replaced
    const int32_t* cells  # two a block: the cells at its top left and bottom right
    int16_t* stash  # this frame's blocks, as far as they are wanted
    bint stash_all
    Stretch due


cdef inline void plan(Picture* p, double dt, double age, bint with_mask) noexcept nogil:
    """Lessons come twice a second, or more often at first. Between them, the heads of blocks will do."""
    cdef float pause = 0.5
    while pause > dt and 2 * pause > age:
        pause /= 2
    if floor((age + dt) / pause) > floor(age / pause):
        p.due = next_stretch(p.progress[0], p.mcu_count, most(pause, dt), least(age, 2.5))
    else:
        p.due = Stretch(0, 0, 0, p.progress[0])
    p.stash_all = with_mask or p.progress[1] != 0


cdef inline void stash(Picture* p, const int16_t* blocks, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    if p.stash_all:
        stash_between(p, blocks, first, first, first + count)
        return
    cdef Py_ssize_t stop = p.due.start + p.due.count
    stash_between(p, blocks, first, max(first, p.due.start), min(first + count, stop))
    stash_between(p, blocks, first, first, min(first + count, stop - p.mcu_count))


cdef inline void stash_between(
    Picture* p, const int16_t* blocks, Py_ssize_t first, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t size = 64 * p.mcu_blocks
    if start < stop:
        memcpy(p.stash + start * size, blocks + (start - first) * size, (stop - start) * size * 2)


cdef inline Py_ssize_t component_of(const Picture* p, Py_ssize_t block_in_mcu) noexcept nogil:
    return (block_in_mcu >= p.mcu_luma) + (block_in_mcu >= p.mcu_luma + p.mcu_chroma)


cdef inline void learn_picture(
    Picture* p, const Cells* c, const Layout* layout, bint any_adopted
) noexcept nogil:
    cdef Py_ssize_t i, mcu, blocks = p.mcu_count * p.mcu_blocks
    cdef bint replacing = p.progress[1] != 0
    # Adopted blocks may not be in this frame's stash, so they are replaced from the next frame's.
    for i in range(blocks if any_adopted else 0):
        if c.adopted[p.cells[2 * i]] or c.adopted[p.cells[2 * i + 1]]:
            p.seen[i] = 0
    for mcu in range(p.mcu_count if replacing else 0):
        learn_mcu(p, c, layout, mcu, 0)
    for i in range(p.due.count):
        mcu = p.due.start + i
        learn_mcu(p, c, layout, mcu - p.mcu_count * (mcu >= p.mcu_count), p.due.seconds)
    p.progress[0], p.progress[1] = p.due.cursor, any_adopted and not replacing and p.due.count < p.mcu_count


cdef inline void learn_mcu(
    Picture* p, const Cells* c, const Layout* layout, Py_ssize_t mcu, float seconds
) noexcept nogil:
    """With no seconds, this only replaces the blocks that wait for it."""
    cdef Py_ssize_t j, i, component
    cdef int32_t cell
    cdef float weight, rate, kept, taken, dc
    cdef int16_t* block
    cdef const int16_t* shown
    for j in range(p.mcu_blocks):
        i = mcu * p.mcu_blocks + j
        cell = p.cells[2 * i]
        weight = seconds * least(trust(c, cell), trust(c, p.cells[2 * i + 1])) if p.seen[i] else c.dt
        if weight < 0.1 * seconds or weight == 0:
            continue
        p.seen[i] = least(p.seen[i], most(c.kept.seen[cell], c.dt)) + weight
        rate = weight / p.seen[i]
        kept, taken = (1 - rate) * relighting(p, c, i), rate * PICTURE_UNIT
        p.gain[i] = c.kept.gain[cell]
        block, shown, component = p.blocks + 64 * i, p.stash + 64 * i, component_of(p, j)
        dc = kept * block[0] + taken * (shown[0] * layout.quant[component][0] - (0 if component else BLACK))
        blend(block, kept, shown, layout.quant[component], taken)
        block[0] = rounded(dc)


cdef inline void blend(
    only_shorts block, float kept, const int16_t* shown, const uint16_t* steps, float taken
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(64):
        block[k] = rounded(kept * block[k] + taken * <int16_t>(shown[k] * steps[k]))


cdef inline int16_t rounded(float value) noexcept nogil:
    return <int16_t>(<int32_t>(between(-32767, value, 32767) + 32768.5) - 32768)


cdef inline void fold_picture(Picture* p, float gain) noexcept nogil:
    """Keep step with a gain that the light has moved into the cells' background."""
    cdef Py_ssize_t i
    for i in range(p.mcu_count * p.mcu_blocks):
        p.gain[i] /= gain


cdef inline void settle_picture(Picture* p, const Cells* c) noexcept nogil:
    """The same, before the light moves all of each cell's gain."""
    cdef Py_ssize_t i
    for i in range(p.mcu_count * p.mcu_blocks):
        p.gain[i] /= c.kept.gain[p.cells[2 * i]]


cdef inline float relighting(const Picture* p, const Cells* c, Py_ssize_t block) noexcept nogil:
    """The factor that brings a block into this frame's light."""
    return between(0, c.kept.gain[p.cells[2 * block]] / p.gain[block], 200)
