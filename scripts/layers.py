"""Check that each folder of src/ includes and links to only those above it in the table of docs/architecture.md.

Usage: layers.py BUILD_FOLDER
"""

import ctypes
import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

LAYERS = re.findall(r"^\| `src/(\w+)/`", Path("docs/architecture.md").read_text(), re.MULTILINE)
EXCEPTIONS = {("model", "types"): True, ("vm", "compiler"): False}


def may_use(user: Path, used: Path) -> bool:
    pair = user.parts[1], used.parts[1]
    return EXCEPTIONS.get(pair, LAYERS.index(pair[0]) >= LAYERS.index(pair[1]))


def upcalls() -> list[str]:
    """Return the names, some with a wildcard, that src/state/upcalls.h lists or declares."""
    text = Path("src/state/upcalls.h").read_text()
    listed = " ".join(re.findall(r"^ \*   \w.*  (.*)", text, re.MULTILINE))
    return re.findall(r"[\w*]+", listed) + re.findall(r"^\w.*?(\w+)\(", text, re.MULTILINE)


def wrong_includes() -> Iterator[str]:
    for source in Path("src").rglob("*.[ch]"):
        for name in re.findall(r'^#include "(\w+/.*)"', source.read_text(), re.MULTILINE):
            if (header := Path("src", name)).exists() and not may_use(source, header):
                yield f"{source} includes {header}"


def wrong_symbols(build: Path) -> Iterator[str]:
    """Python.h declares functions of every layer, so only the object files show who calls whom."""
    sources = {f"{build}/CMakeFiles/core.dir/{source}.o:": source for source in Path("src").rglob("*.c")}
    objects = [name[:-1] for name in sources if Path(name[:-1]).exists()]
    if not objects:
        sys.exit(f"nothing has been built in {build}")
    listing = subprocess.check_output(["nm", "--extern-only", "--print-file-name", "-P", *objects], text=True)
    symbols = [(sources[file], name, kind in "Uw") for file, name, kind, *_ in map(str.split, listing.splitlines())]
    homes = {name: source for source, name, is_use in symbols if not is_use}
    allowed = upcalls()
    c_library = ctypes.CDLL("libm.so.6")  # whose search takes in libc
    for name, source in homes.items():
        if hasattr(c_library, name):
            yield f"{source} defines {name}, which hides the C library's"
    for source, name, is_use in symbols:
        if is_use and not may_use(source, homes.get(name, source)):
            if not any(fnmatchcase(name, pattern) for pattern in allowed):
                yield f"{source} uses {name} of {homes[name]}"


if __name__ == "__main__":
    problems = sorted([*wrong_includes(), *wrong_symbols(Path(sys.argv[1]))])
    if problems:
        sys.exit("\n".join(["Against the layers of docs/architecture.md:", *problems]))
