from libc.stdint cimport int16_t, int32_t, uint8_t

cdef enum:
    MAX_EDGE_WEIGHT = 2000  # keeps every sum within 16 bits

# Nodes lie row by row, with one spare node after each row and a spare row above and below.
cdef struct Graph:
    Py_ssize_t rows, cols, stride, size
    int16_t weight
    int16_t* alone  # what a node gains as foreground if no neighbour is; later, its excess before any flow
    uint8_t* needed  # how many foreground neighbours turn that into a gain
    uint8_t* state
    uint8_t* scratch
    int16_t* excess  # positive: flow to pass on; negative: room for flow
    int16_t* capacity  # the weight on open nodes, and 0 on settled ones
    int16_t* flow[2]  # to the right, and down
    int32_t* height
    int32_t* active
    int32_t* reached
    int32_t* queue


cdef class GridCut:
    cdef Graph graph
    cdef list storage

    cdef void* _array(self, Py_ssize_t itemsize) except NULL
    cdef void solve(self, const int16_t* evidence, int weight, uint8_t* labels) noexcept nogil
