"""Check that an sdist and a wheel hold all that they should, and no generated C: contents.py SDIST WHEEL"""

import subprocess
import sys
import tarfile
import zipfile
from pathlib import PurePosixPath


def tracked(*paths: str) -> set[str]:
    return set(subprocess.check_output(["git", "ls-files", *paths], text=True).splitlines())


with tarfile.open(sys.argv[1]) as archive:
    sdist = {name.partition("/")[2] for name in archive.getnames()}
with zipfile.ZipFile(sys.argv[2]) as archive:
    wheel = {name for name in archive.namelist() if not name.partition("/")[0].endswith(".dist-info")}

sources = tracked("*.pyx", "*.pxd")
binaries = {name for name in wheel if name.endswith(".so")}
compiled = {name.partition(".")[0] + ".pyx" for name in binaries}
faults = {
    "missing from the sdist": tracked("dctbg", "tests", "fixtures", "docs", "LICENSE") - sdist,
    "generated, yet in the sdist": {name for name in sdist if PurePosixPath(name).suffix in (".c", ".so")},
    "missing from the wheel": tracked("dctbg") - sources - wheel,
    "not compiled into the wheel": tracked("*.pyx") - compiled,
    "needless in the wheel": wheel - binaries - (tracked("dctbg") - sources),
}
sys.exit("\n".join(f"{fault}: {sorted(names)}" for fault, names in faults.items() if names) or None)
