# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The segments around a picture's coded data (T.81, annex B)."""

from libc.string cimport memchr, memcmp, memset

from dctbg.jpeg._codes cimport (
    APP0, APP14, APP15, COM, DAC, DHT, DNL, DQT, DRI, EOI, RST0, RST7, SOF0, SOF2, SOI, SOS, TEM
)

from dctbg.errors import CorruptJpegError, TruncatedJpegError, UnsupportedJpegError
from dctbg.jpeg.annex_k import HUFFMAN_TABLES


cdef enum:
    END_OF_DATA = 0x100

UNSUPPORTED = {
    0xC3: "lossless JPEG",
    **dict.fromkeys([0xC5, 0xC6, 0xC7, 0xCD, 0xCE, 0xCF, 0xDE], "hierarchical JPEG"),
    **dict.fromkeys([0xC9, 0xCA], "arithmetic-coded JPEG"),
    0xCB: "arithmetic-coded lossless JPEG",
    **dict.fromkeys([0xF7, 0xF8], "JPEG-LS"),
}
OTHER_FORMATS = {b"\x89PNG": "PNG", b"GIF8": "GIF", b"RIFF": "WebP or AVI", b"\0\0\0\x0c": "JPEG 2000"}

cdef Definition standard_tables[2][2]
for name, table in HUFFMAN_TABLES.items():
    standard_tables[name >> 4][name & 15] = Definition(<bytes>table, len(table))


cdef inline int read_u16(const uint8_t* data) noexcept:
    return data[0] << 8 | data[1]


cdef int read_first_scan(Picture* picture, const uint8_t* data, Py_ssize_t size, list metadata) except -1:
    """Read up to the first scan's coded data. APPn and COM segments go to `metadata`, unless it is None."""
    if size < 2:
        raise TruncatedJpegError("the data ends after one byte" if size else "the data is empty")
    if data[0] != 0xFF or data[1] != SOI:
        kind = OTHER_FORMATS.get(data[:min(size, 4)])
        raise CorruptJpegError(f"not a JPEG, but a {kind} file" if kind else "not a JPEG: no start marker")
    memset(picture, 0, sizeof(Picture))
    picture.data, picture.size, picture.offset = data, size, 2
    picture.adobe_transform = -1
    if not read_next_scan(picture, metadata):
        raise TruncatedJpegError("the picture ends before its first scan")
    return 0


cdef int read_next_scan(Picture* picture, list metadata) except -1:
    """Read on, up to the next scan's coded data. Returns False if the picture ends first."""
    cdef int marker
    cdef Py_ssize_t size, start = picture.offset
    cdef const uint8_t* body
    while True:
        marker = next_marker(picture)
        if marker in (EOI, SOI, END_OF_DATA):
            picture.has_end = marker == EOI and picture.offset == start + 2
            return False
        if RST0 <= marker <= RST7 or marker == TEM:
            continue
        if picture.size - picture.offset < 2:
            return False
        size = max(read_u16(picture.data + picture.offset) - 2, 0)
        if picture.size - picture.offset - 2 < size:
            return False
        # From here on, body[:size] lies within the data.
        body = picture.data + picture.offset + 2
        picture.offset += 2 + size
        if marker == SOS:
            picture.scan_offset = body - picture.data - 4
            read_scan_header(picture, body, size)
            return True
        read_segment(picture, marker, body, size, metadata)


cdef int next_marker(Picture* picture) noexcept:
    """Pass over spare bytes and fill."""
    cdef const uint8_t* found
    while picture.offset + 1 < picture.size:
        found = <const uint8_t*>memchr(picture.data + picture.offset, 0xFF, picture.size - picture.offset - 1)
        if not found:
            break
        picture.offset = found - picture.data + 1
        if found[1] not in (0x00, 0xFF):
            picture.offset += 1
            return found[1]
    return END_OF_DATA


cdef int read_segment(
    Picture* picture, int marker, const uint8_t* body, Py_ssize_t size, list metadata
) except -1:
    if SOF0 <= marker <= SOF2:
        picture.progressive = marker == SOF2
        read_frame_header(picture, body, size)
    elif marker == DHT:
        read_huffman_tables(picture, body, size)
    elif marker == DQT:
        read_quant_tables(picture, body, size)
    elif marker == DRI:
        if size != 2:
            raise CorruptJpegError("the restart interval's segment has the wrong length")
        picture.restart_interval = read_u16(body)
    elif APP0 <= marker <= APP15 or marker == COM:
        if marker == APP0 and size >= 14 and memcmp(body, b"JFIF\0", 5) == 0:
            picture.has_jfif = True
        if marker == APP14 and size >= 12 and memcmp(body, b"Adobe", 5) == 0:
            picture.adobe_transform = body[11]
        if metadata is not None:
            metadata.append((marker, body[:size]))
    elif marker in UNSUPPORTED:
        raise UnsupportedJpegError(f"{UNSUPPORTED[marker]} is not supported")
    elif marker not in (DNL, DAC):
        raise CorruptJpegError(f"unknown marker FF {marker:02X}")
    return 0


cdef int read_frame_header(Picture* picture, const uint8_t* body, Py_ssize_t size) except -1:
    cdef Component* component
    cdef int index, count = body[5] if size >= 6 else 0
    if picture.count:
        raise CorruptJpegError("the picture has two frame headers")
    if count == 0 or size != 6 + 3 * count:
        raise CorruptJpegError("the frame header has the wrong length")
    if body[0] != 8:
        raise UnsupportedJpegError(f"{body[0]}-bit JPEG is not supported")
    if count not in (1, 3, 4):
        raise UnsupportedJpegError(f"JPEG with {count} components is not supported")
    picture.height, picture.width = read_u16(body + 1), read_u16(body + 3)
    if picture.width == 0:
        raise CorruptJpegError("the picture's width is 0")
    if picture.height == 0:
        raise UnsupportedJpegError("JPEG with its height in a DNL marker is not supported")

    for index in range(count):
        component = &picture.components[index]
        component.identifier = body[6 + 3 * index]
        component.h, component.v = body[7 + 3 * index] >> 4, body[7 + 3 * index] & 15
        component.quant_slot = body[8 + 3 * index]
        if not (1 <= component.h <= 4 and 1 <= component.v <= 4):
            raise CorruptJpegError(f"sampling factors of {component.h}x{component.v} are out of range")
        if component.quant_slot >= SLOTS:
            raise CorruptJpegError(f"there can be no quantisation table {component.quant_slot}")
        if count == 1:  # factors are relative, so a lone component's mean nothing
            component.h = component.v = 1
        picture.h_max, picture.v_max = max(picture.h_max, component.h), max(picture.v_max, component.v)
    for index in range(count):
        component = &picture.components[index]
        component.width = divide_up(picture.width * component.h, picture.h_max)
        component.height = divide_up(picture.height * component.v, picture.v_max)
        component.cols, component.rows = divide_up(component.width, 8), divide_up(component.height, 8)
        memset(component.missing_bits, -1, 64)
    picture.count = count
    return 0


cdef int read_huffman_tables(Picture* picture, const uint8_t* body, Py_ssize_t size) except -1:
    cdef Py_ssize_t length, symbols
    cdef int name
    while size > 16:
        name, symbols = body[0], 0
        for length in range(1, 17):
            symbols += body[length]
        if name & ~0x13 or symbols > min(256, size - 17):
            raise CorruptJpegError("a Huffman table is malformed")
        picture.huffman[name >> 4][name & 3] = Definition(body + 1, 16 + symbols)
        picture.has_huffman_tables = True
        body += 17 + symbols
        size -= 17 + symbols
    if size:
        raise CorruptJpegError("a Huffman table is cut short")
    return 0


cdef int read_quant_tables(Picture* picture, const uint8_t* body, Py_ssize_t size) except -1:
    cdef Py_ssize_t length
    cdef int name
    while size:
        name = body[0]
        length = 129 if name >> 4 else 65
        if name & 15 >= SLOTS or length > size:
            raise CorruptJpegError("a quantisation table is malformed")
        picture.quant[name & 15] = Definition(body + 1, length - 1)
        body += length
        size -= length
    return 0


cdef bint take_quant(const Picture* picture, Component* component) noexcept:
    """Copy the table that is now in the component's slot, if any; a later scan may put another there."""
    if not picture.quant[component.quant_slot].size:
        return False
    cdef Definition table = picture.quant[component.quant_slot]
    cdef Py_ssize_t k
    if table.size == 64:
        for k in range(64):
            component.quant[k] = table.data[k]
    else:
        for k in range(64):
            component.quant[k] = read_u16(table.data + 2 * k)
    return True


cdef int read_scan_header(Picture* picture, const uint8_t* body, Py_ssize_t size) except -1:
    cdef Scan* scan = &picture.scan
    cdef Component* component
    cdef int member, count = body[0] if size else 0
    if not picture.count:
        raise CorruptJpegError("a scan comes before the frame header")
    if not 1 <= count <= picture.count or size != 4 + 2 * count:
        raise CorruptJpegError("a scan header has the wrong length")
    scan.count = count
    scan.first, scan.last, scan.high_bit, scan.low_bit = 0, 63, 0, 0
    if picture.progressive:  # cameras put anything in these bytes of a sequential scan
        scan.first, scan.last = body[size - 3], body[size - 2]
        scan.high_bit, scan.low_bit = body[size - 1] >> 4, body[size - 1] & 15
        check_band(scan)
    for member in range(count):
        scan.component[member] = find_component(picture, body[1 + 2 * member], member)
        if scan.first == 0 and scan.high_bit == 0:
            scan.dc[member] = find_huffman_table(picture, 0, body[2 + 2 * member] >> 4)
        if scan.last > 0:
            scan.ac[member] = find_huffman_table(picture, 1, body[2 + 2 * member] & 15)
    lay_out_scan(picture, scan)
    for member in range(count):
        check_order(picture, &picture.components[scan.component[member]])
    for member in range(count):
        component = &picture.components[scan.component[member]]
        component.scanned = True
        memset(&component.missing_bits[scan.first], scan.low_bit, scan.last + 1 - scan.first)
    picture.scans += 1
    return 0


cdef int check_band(const Scan* scan) except -1:
    """T.81, G.1.1.1: DC alone, or a band of one component's AC; refined by one bit at a time."""
    cdef bint is_ac = 0 < scan.first <= scan.last < 64 and scan.count == 1
    cdef bint is_dc = scan.first == scan.last == 0
    if not (is_ac or is_dc) or scan.low_bit > 13 or scan.high_bit not in (0, scan.low_bit + 1):
        raise CorruptJpegError("a progressive scan has impossible parameters")
    return 0


cdef int find_component(const Picture* picture, int identifier, int member) except -1:
    """The first with this identifier that the scan does not yet hold: some encoders give all the same one."""
    cdef int index, earlier, taken = 0
    for earlier in range(member):
        taken |= 1 << picture.scan.component[earlier]
    for index in range(picture.count):
        if picture.components[index].identifier == identifier and not taken >> index & 1:
            return index
    raise CorruptJpegError(f"a scan names component {identifier}, which the frame header does not")


cdef Definition find_huffman_table(const Picture* picture, int kind, int slot) except *:
    if slot >= SLOTS:
        raise CorruptJpegError(f"Huffman table {slot} is missing")
    if picture.huffman[kind][slot].size:
        return picture.huffman[kind][slot]
    return standard_tables[kind][slot > 0]


cdef int lay_out_scan(const Picture* picture, Scan* scan) except -1:
    cdef const Component* component = &picture.components[scan.component[0]]
    cdef int member
    if scan.count == 1:
        scan.h[0] = scan.v[0] = scan.mcu_blocks = 1
        scan.mcu_cols, scan.mcu_rows = component.cols, component.rows
    else:
        scan.mcu_blocks = 0
        for member in range(scan.count):
            component = &picture.components[scan.component[member]]
            scan.h[member], scan.v[member] = component.h, component.v
            scan.mcu_blocks += component.h * component.v
        if scan.mcu_blocks > MAX_MCU_BLOCKS:
            raise CorruptJpegError(f"an MCU has {scan.mcu_blocks} blocks, and JPEG allows 10")
        scan.mcu_cols = divide_up(picture.width, 8 * picture.h_max)
        scan.mcu_rows = divide_up(picture.height, 8 * picture.v_max)
    scan.mcu_count = scan.mcu_cols * scan.mcu_rows
    scan.interval = min(picture.restart_interval or scan.mcu_count, scan.mcu_count)
    return 0


cdef int check_order(Picture* picture, Component* component) except -1:
    cdef const Scan* scan = &picture.scan
    cdef Py_ssize_t k
    cdef bint in_order = scan.first == 0 or component.missing_bits[0] >= 0
    if picture.progressive:
        for k in range(scan.first, scan.last + 1):
            in_order &= max(component.missing_bits[k], 0) == scan.high_bit
    else:
        in_order = not component.scanned
    if not in_order:
        raise CorruptJpegError("a scan is missing, repeated or out of order")
    if not component.scanned and not take_quant(picture, component):
        raise CorruptJpegError(f"quantisation table {component.quant_slot} is missing")
    return 0


cdef bint is_complete(const Component* component) noexcept nogil:
    """Whether the scans so far hold every bit of every coefficient."""
    cdef Py_ssize_t k
    cdef int8_t missing = 0
    for k in range(64):
        missing |= component.missing_bits[k]
    return missing == 0


cdef str color_space(const Picture* picture):
    """JPEG itself does not say; these are the conventions that libjpeg follows."""
    cdef const Component* parts = &picture.components[0]
    if picture.count == 1:
        return "gray"
    if picture.count == 4:
        return "YCCK" if picture.adobe_transform > 0 else "CMYK"
    if picture.has_jfif or picture.adobe_transform > 0:
        return "YCbCr"
    cdef bint named_rgb = (
        parts[0].identifier == c'R' and parts[1].identifier == c'G' and parts[2].identifier == c'B'
    )
    return "RGB" if picture.adobe_transform == 0 or named_rgb else "YCbCr"
