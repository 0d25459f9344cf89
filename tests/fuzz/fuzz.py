"""Usage: fuzz.py decoders|splitter [libFuzzer's arguments]. Run it through .ci/sanitize."""

import sys

import atheris
import invariants

if __name__ == "__main__":
    target = getattr(invariants, f"check_{sys.argv.pop(1)}")
    atheris.Setup(sys.argv, atheris.instrument_func(target))
    atheris.Fuzz()
