# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The four kinds of progressive scan (T.81, annex G), decoded straight into planes.

The position is checked after each block. A block takes at most 63 * 28 bits, which the padding covers.
"""

from libc.stdint cimport int16_t, uint8_t, uint64_t
from libc.string cimport memset

from dctbg._huffman cimport LARGEST_SIZE, SIXTEEN_ZEROS, next_symbol
from dctbg.jpeg._bits cimport peek, signed_value, top_bits, trailing_zeros
from dctbg.jpeg._markers cimport MAX_COMPONENTS, Scan
from dctbg.jpeg._planes cimport Plane
from dctbg.jpeg._unstuff cimport CLEAN, CUT_SHORT, DAMAGED

from dctbg.jpeg.zigzag import ZIGZAG


cdef uint8_t zigzag[64]
zigzag[:] = ZIGZAG.tolist()

cdef struct Band:
    const uint8_t* data
    Py_ssize_t position, end
    Py_ssize_t first, last
    int low_bit
    Py_ssize_t empty_blocks  # still to come in a run that brings no new coefficient
    bint trial


cdef Outcome decode_band(
    const Planes* planes, const Code* codes, const Coded* coded, Py_ssize_t piece,
    Py_ssize_t* mcu, Py_ssize_t stop, bint trial,
) noexcept nogil:
    """Decode one piece as the MCUs from `mcu` to `stop`; leave `mcu` at the first that is not whole.

    A trial leaves the planes as they are.
    """
    cdef const Scan* scan = planes.scan
    cdef Band band = Band(
        coded.data, coded.starts[piece], coded.starts[piece + 1],
        scan.first, scan.last, scan.low_bit, 0, trial,
    )
    if scan.first == 0:
        return decode_dc(band, planes, codes, mcu, stop)
    return decode_ac(band, &planes.plane[scan.component[0]], codes, scan.high_bit > 0, mcu, stop)


cdef inline Outcome verdict(const Band* band, bint made_sense) noexcept nogil:
    return CUT_SHORT if band.position > band.end else CLEAN if made_sense else DAMAGED


cdef Outcome decode_dc(
    Band band, const Planes* planes, const Code* codes, Py_ssize_t* mcu, Py_ssize_t stop
) noexcept nogil:
    cdef const Scan* scan = planes.scan
    cdef const Plane* plane
    cdef int predictions[MAX_COMPONENTS]
    cdef int16_t dropped = 0
    cdef int16_t* dc
    cdef bint made_sense = True
    cdef Py_ssize_t member, row, col, mcu_row = mcu[0] // scan.mcu_cols, mcu_col = mcu[0] % scan.mcu_cols
    predictions[:] = [0, 0, 0, 0]
    while mcu[0] < stop:
        for member in range(scan.count):  # at most 10 blocks of 28 bits
            plane = &planes.plane[scan.component[member]]
            for row in range(mcu_row * scan.v[member], (mcu_row + 1) * scan.v[member]):
                for col in range(mcu_col * scan.h[member], (mcu_col + 1) * scan.h[member]):
                    dc = &dropped
                    if plane.blocks and not band.trial and row < plane.rows and col < plane.cols:
                        dc = plane.blocks + 64 * (row * plane.cols + col)
                    if scan.high_bit:
                        dc[0] |= take(&band, 1) << band.low_bit
                    else:
                        made_sense &= add_difference(&band, &codes[member], &predictions[member])
                        dc[0] = <int16_t>(predictions[member] * (1 << band.low_bit))
        if verdict(&band, made_sense) != CLEAN:
            break
        mcu[0] += 1
        mcu_col += 1
        if mcu_col == scan.mcu_cols:
            mcu_row, mcu_col = mcu_row + 1, 0
    return verdict(&band, made_sense)


cdef inline uint64_t take(Band* band, int count) noexcept nogil:
    """The next 0 to 57 bits."""
    cdef uint64_t bits = top_bits(peek(band.data, band.position), count)
    band.position += count
    return bits


cdef inline bint add_difference(Band* band, const Code* code, int* prediction) noexcept nogil:
    cdef uint64_t window = peek(band.data, band.position)
    cdef unsigned int found = next_symbol(code, window)
    cdef int length = found >> 8, size = found & 255
    if not found or size > LARGEST_SIZE:
        return reject(band)
    prediction[0] += signed_value(window << length, size)
    band.position += length + size
    return True


cdef inline bint reject(Band* band) noexcept nogil:
    """Pass over a code that makes no sense: if that leaves the data, it was only cut short."""
    band.position += 16
    return False


cdef Outcome decode_ac(
    Band band, const Plane* plane, const Code* code, bint refining, Py_ssize_t* next_block, Py_ssize_t stop
) noexcept nogil:
    """The scan has one component, so its MCUs are the plane's blocks, and stop <= rows * cols."""
    cdef Py_ssize_t index = next_block[0]
    cdef bint made_sense = True
    cdef int16_t dropped[64]
    cdef int16_t* block
    cdef uint64_t nonzero
    memset(dropped, 0, sizeof(dropped))
    while index < stop:
        block = plane.blocks + 64 * index if plane.blocks and not band.trial else &dropped[0]
        nonzero = plane.nonzero[index]
        if refining:
            made_sense = refine_block(&band, code, block, &nonzero)
        else:
            made_sense = begin_block(&band, code, block, &nonzero)
        if not band.trial:
            plane.nonzero[index] = nonzero
        if verdict(&band, made_sense) != CLEAN:
            break
        index += 1
        if not refining:
            index += band.empty_blocks
            band.empty_blocks = 0
    next_block[0] = min(index, stop)
    return verdict(&band, made_sense)


cdef inline bint begin_block(Band* band, const Code* code, int16_t* block, uint64_t* nonzero) noexcept nogil:
    """The first bits of a block's band (G.1.2.2)."""
    cdef Py_ssize_t k = band.first
    cdef uint64_t window, added = 0
    cdef unsigned int found
    cdef int length, run, size
    while k <= band.last:
        window = peek(band.data, band.position)
        found = next_symbol(code, window)
        length, run, size = found >> 8, found >> 4 & 15, found & 15
        band.position += length + size
        if size:
            k += run
            if k > band.last or size > LARGEST_SIZE:
                return False
            block[zigzag[k]] = <int16_t>(signed_value(window << length, size) * (1 << band.low_bit))
            added |= <uint64_t>1 << k
            k += 1
        elif run == 15:
            k += 16
        elif found:
            band.empty_blocks = (1 << run) + top_bits(window << length, run) - 1
            band.position += run
            break
        else:
            return reject(band)
    nonzero[0] |= added
    return True


cdef inline bint refine_block(Band* band, const Code* code, int16_t* block, uint64_t* nonzero) noexcept nogil:
    """One more bit of a block's band (G.1.2.3).

    Runs count only coefficients that are still zero; each other one that a run passes has a correction bit.
    Those bits are put aside and applied at the end, which spares a branch for each coefficient.
    """
    cdef uint64_t in_band = (~<uint64_t>0 << band.first) & (~<uint64_t>0 >> (63 - band.last))
    cdef uint64_t known = nonzero[0] & in_band, zeros = ~nonzero[0] & in_band
    cdef uint64_t window, corrections = 0
    cdef Py_ssize_t target, passed, count = 0, k = band.first  # count < 64: one for each bit of `known`
    cdef unsigned int found
    cdef int length, run, size
    if band.empty_blocks:
        band.empty_blocks -= 1
        k = 64
    while k <= band.last:
        window = peek(band.data, band.position)
        found = next_symbol(code, window)
        length, run, size = found >> 8, found >> 4 & 15, found & 15
        if not found or size > 1:
            return reject(band)
        band.position += length + size
        if size == 0 and found & 255 != SIXTEEN_ZEROS:
            band.empty_blocks = (1 << run) + take(band, run) - 1
            break
        for _ in range(run):
            zeros &= zeros - 1
        if not zeros:
            if size:
                return False
            break
        target = trailing_zeros(zeros)
        zeros &= zeros - 1
        block[zigzag[target]] = size * (<int>(window << length >> 63) * 2 - 1) * (1 << band.low_bit)
        nonzero[0] |= <uint64_t>size << target
        passed = target - k - run
        count += passed
        if passed > 32:
            corrections = corrections << 32 | take(band, 32)
            passed -= 32
        corrections = corrections << passed | take(band, passed)
        k = target + 1

    corrections = corrections << 1 << (63 - count)
    for _ in range(count):
        correct(&block[zigzag[trailing_zeros(known)]], corrections >> 63, band.low_bit)
        corrections <<= 1
        known &= known - 1
    while known:
        correct(&block[zigzag[trailing_zeros(known)]], take(band, 1), band.low_bit)
        known &= known - 1
    return True


cdef inline void correct(int16_t* coefficient, int bit, int low_bit) noexcept nogil:
    """Add the bit to the magnitude."""
    coefficient[0] += ((coefficient[0] >> 15) | 1) * (bit << low_bit)
