# cython: boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Cuts boxes down to where moving blocks lie in an area."""


def parts_within(const unsigned char[:, ::1] area, const unsigned char[:, ::1] moving, boxes, double least):
    """For each box, the rectangle around its blocks that are set in both grids, if it has `least` pixels."""
    cdef Py_ssize_t rows = min(area.shape[0], moving.shape[0]), cols = min(area.shape[1], moving.shape[1])
    cdef Py_ssize_t x, y, width, height, row, col, left, top, right, bottom
    parts = []
    for box in boxes:
        x, y, width, height = box[0], box[1], box[2], box[3]
        left, top, right, bottom = cols, rows, 0, 0
        for row in range(max(y // 8, 0), min((y + height + 7) // 8, rows)):
            for col in range(max(x // 8, 0), min((x + width + 7) // 8, cols)):
                if area[row, col] & moving[row, col]:
                    left, right = min(left, col), max(right, col + 1)
                    top, bottom = min(top, row), row + 1
        if right:
            # The frame's last blocks may be partial, and the box ends with the frame.
            width, height = min(8 * right, x + width) - 8 * left, min(8 * bottom, y + height) - 8 * top
            if width * height >= least:
                parts.append((8 * left, 8 * top, width, height))
    return parts
