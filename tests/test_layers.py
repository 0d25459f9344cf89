"""Imports point one way, in Python and in Cython."""

import re
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "dctbg"
LAYERS = [  # each may import only from those after it
    ["__main__"],
    ["cli"],
    ["scan", "watch", "bench"],
    ["drawing"],
    ["events"],
    ["detect", "background"],
    ["ops", "sources"],
    ["jpeg"],
    ["_huffman", "storage"],
    ["_cpu", "address", "errors", "files", "frame", "__version__"],
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names}
IMPORT = re.compile(r"^\s*(?:from|c?import) dctbg(?:\.(\w+)| c?import (.+))", re.MULTILINE)
FILES = [path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.*") if path.suffix in (".py", ".pyx", ".pxd")]


def test_each_part_imports_only_from_below():
    upward = []
    for path in FILES:
        part = path.parts[0].partition(".")[0]
        for module, names in IMPORT.findall((PACKAGE / path).read_text()):
            for other in [module] if module else names.split(", "):
                if part not in ("__init__", other) and DEPTHS[other] <= DEPTHS[part]:
                    upward.append(f"{path} imports {other}")
    assert len(FILES) > 100
    assert upward == []
