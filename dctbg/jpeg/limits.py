"""The default limits on one picture."""

MAX_PIXELS = 128_000_000
MAX_BYTES = 128_000_000
