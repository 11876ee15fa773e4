"""The names of C functions, from the symbol tables of ELF files, which unlike dladdr() have the static ones."""

import functools
import os
import struct

import _krait

HEADER, SECTION, SYMBOL = struct.Struct("<40xQ12xH"), struct.Struct("<4xI16xQQI20x"), struct.Struct("<IB3xQ8x")
SYMBOL_TABLES, FUNCTION = (2, 11), 2  # the full table, and the exported names that stripping leaves


@functools.cache
def _functions(path: str) -> dict[int, str]:
    found = {}
    with open(path, "rb") as file:

        def read(offset: int, size: int) -> bytes:
            file.seek(offset)
            return file.read(size)

        start, count = HEADER.unpack(read(0, HEADER.size))
        sections = list(SECTION.iter_unpack(read(start, count * SECTION.size)))
        for kind, offset, size, link in sections:
            if kind in SYMBOL_TABLES:
                names = read(*sections[link][1:3])
                for name, info, address in SYMBOL.iter_unpack(read(offset, size)):
                    if info & 15 == FUNCTION:
                        found[address] = names[name : names.index(0, name)].decode(errors="replace").partition(".")[0]
    return found


@functools.cache
def function_name(address: int) -> str:
    """Return the function's name or, failing that, its file and its place in that."""
    home = _krait.home(address)
    if home is None:
        return hex(address)
    path, place = home
    try:
        name = _functions(path or "/proc/self/exe").get(place)
    except OSError, struct.error:  # the file has gone, or is being written again
        name = None
    return name or f"{os.path.basename(path).partition('.')[0] or 'krait'}+{place:#x}"
