from libc.stdint cimport int16_t, int32_t

cdef enum:
    CUES = 24
    CHANNELS = 16
    MAX_ROUNDS = 3
    MARGIN = 2  # the widest reach of a round
    SUM_UNIT = 128  # what stands for 1 in a sum, and so in an output


cdef struct Round:
    int16_t spatial[9][CHANNELS]
    int16_t spatial_bias[CHANNELS]
    int16_t mixing[CHANNELS][CHANNELS]
    int16_t mixing_bias[CHANNELS]

cdef struct Weights:
    int16_t entry[CUES][CHANNELS]
    int16_t entry_bias[CHANNELS]
    Round rounds[MAX_ROUNDS]


cdef struct Visit:
    Weights* weights  # aligned, as are the activations, so that no vector straddles cache lines
    Py_ssize_t rounds
    Py_ssize_t stride  # of the grid, which has MARGIN spare places on every side
    Py_ssize_t count  # of the places to visit
    const int16_t* cues
    Py_ssize_t cue_step  # from one cue of a place to its next
    int32_t* origins  # for each place to visit: where its first cue is
    int32_t* places  # and where it lies in the grid
    int32_t* slots  # over the grid: where a visited place's activations are, or 0
    int16_t* activations  # CHANNELS zeros, and then those of each place
    int16_t* gathered  # for each place, twice in a row: its mixture with its neighbours


cdef class Network:
    cdef Visit visit
    cdef list storage

    cdef int resize(self, Py_ssize_t rows, Py_ssize_t cols, const int16_t* cues, int cue_step) except -1
    cdef void* zeros(self, Py_ssize_t size) except NULL
    cdef void run(self) noexcept nogil


cdef inline int32_t place_at(const Visit* visit, Py_ssize_t row, Py_ssize_t col) noexcept nogil:
    return (row + MARGIN) * visit.stride + col + MARGIN


cdef inline const int16_t* outputs(const Visit* visit, Py_ssize_t number) noexcept nogil:
    """The log-odds, in SUM_UNIT, for the place that was listed as that number."""
    return visit.activations + (number + 1) * CHANNELS
