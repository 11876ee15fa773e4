"""Names as reports show them: of types, of C functions, and in tables."""

import functools
import struct
from collections.abc import Iterable, Sequence
from typing import Any, TypeGuard


def printable(text: str) -> str:
    """Return `text` with escapes for whatever would not show as itself."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def is_type(value: object) -> TypeGuard[type]:
    """Unlike isinstance(), this does not believe __class__."""
    return issubclass(type(value), type)


def true_attribute(cls: type, name: str) -> Any:
    """Read what the type object holds, whatever its metaclass would say."""
    return type.__dict__[name].__get__(cls)


def type_name(cls: type) -> str:
    return printable(true_attribute(cls, "__qualname__"))


@functools.cache
def _own_functions() -> dict[int, str]:
    """Read the executable's symbol table, which unlike dladdr() has the static functions."""
    section, symbol = struct.Struct("<4xI16xQQI20x"), struct.Struct("<IB3xQ8x")
    symbol_table, function = 2, 2
    with open("/proc/self/exe", "rb") as file:

        def read(offset: int, size: int) -> bytes:
            file.seek(offset)
            return file.read(size)

        start, count = struct.unpack("<40xQ12xH", read(0, 62))
        sections = list(section.iter_unpack(read(start, count * section.size)))
        for kind, offset, size, link in sections:
            if kind == symbol_table:
                names = read(*sections[link][1:3])
                return {
                    address: names[name : names.index(0, name)].decode(errors="replace").partition(".")[0]
                    for name, info, address in symbol.iter_unpack(read(offset, size))
                    if info & 15 == function
                }
    return {}


def function_name(address: int) -> str:
    return _own_functions().get(address) or hex(address)


def table(rows: Iterable[Sequence[object]], right: int = 0) -> str:
    """Lay rows out in columns, the first `right` of them flush right."""
    cells = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join(
        "  ".join(cell.rjust(widths[i]) if i < right else cell.ljust(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in cells
    )
