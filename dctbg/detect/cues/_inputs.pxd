# The inputs of the cell network, in the order of its weights. Most are levels.

cdef enum:
    SHADED_TEXTURE  # the texture distance, if the change in brightness were a shadow
    SHOWN_ENERGY
    KNOWN_ENERGY
    CORRELATION
    SHADED_COLOUR
    FIDGET
    CONTRAST  # of the brightness, signed
    EXPOSURE  # the background's brightness
    CHANGE
    RESTLESSNESS
    EXCESS = 10  # three: each distance over the cell's own noise
    DISTANCE = 13  # three
    OVER_PEAK = 16
    BELIEF
    NEARBY
    SEEN
    STRANGENESS
    MISFIT  # this and the rest are the same for the whole frame
    UNREST
    COARSENESS
