"""Printers for Krait's objects, and the commands py-print and py-bt. This runs in GDB's own Python, 3.9 or later.

It only reads memory, so it serves for core files too. The offsets come from src/modules/inspect/debugger.c.
"""

from __future__ import annotations

import itertools
import struct
from collections.abc import Iterator
from typing import Any

import gdb

MOST_ITEMS, MOST_CHARACTERS, DEEPEST = 20, 200, 3
MANAGED_DICT, BASE_EXC_SUBCLASS, TYPE_SUBCLASS = 1 << 4, 1 << 30, 1 << 31
CALL_RECORD_MARK, RETURN_OPCODE = b"\x0f\x1f\x05", b"\xc3"


def read(address: int, size: int) -> bytes:
    return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""


def number(address: int, size: int = 8, signed: bool = False) -> int:
    return int.from_bytes(read(address, size), "little", signed=signed)


def c_string(address: int) -> str:
    return str(gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string("utf-8", "replace"))


class Process:
    """Krait's structures, in a process that stands still."""

    def __init__(self) -> None:
        self.layout = {}
        row = int(gdb.parse_and_eval("(unsigned long)&krait_debug_layout"))
        while number(row):
            self.layout[c_string(number(row))] = number(row + 8)
            row += 16

    def field(self, address: int, name: str, size: int = 8) -> int:
        return number(address + self.layout[name], size)

    def variable(self, name: str) -> int:
        return number(self.layout[name]) if self.layout[name] else 0

    # Objects.

    def text(self, address: int) -> str:
        state = self.field(address, "PyASCIIObject.state", 1)
        width, is_compact, is_ascii = state >> 2 & 7, state & 32, state & 64
        data = address + self.layout["PyASCIIObject" if is_compact and is_ascii else "PyCompactUnicodeObject"]
        length = self.field(address, "PyASCIIObject.length")
        data, shown = data if is_compact else number(data), min(length, MOST_CHARACTERS)
        return "".join(chr(number(data + i * width, width)) for i in range(shown)) + "..." * (length > shown)

    def integer(self, address: int) -> str:
        tag = self.field(address, "PyLongObject.long_value.lv_tag")
        if tag >> 3 > MOST_CHARACTERS:
            return f"<int of {tag >> 3} digits>"
        digits = address + self.layout["PyLongObject.long_value.ob_digit"]
        return str((1 - (tag & 3)) * sum(number(digits + 4 * i, 4) << 30 * i for i in range(tag >> 3)))

    def entries(self, address: int) -> Iterator[tuple[int, int]]:
        if self.field(address, "PyDictObject.ma_used"):
            table = self.field(address, "PyDictObject.ma_table")
            for i in range(self.field(table, "dict_table.first", 4), self.field(table, "dict_table.end", 4)):
                key, value = struct.unpack("QQ", read(table + self.layout["dict_table.entries"] + 16 * i, 16))
                if key:
                    yield key, value

    def attributes(self, address: int, cls: int) -> Iterator[tuple[int, int]]:
        word = number(address - 8) if self.field(cls, "PyTypeObject.tp_flags") & MANAGED_DICT else 0
        if word & 1:
            names, values = self.field(word - 1, "shape.names"), address + self.field(cls, "PyTypeObject.tp_basicsize")
            for i in range(self.field(word - 1, "shape.count", 2)):
                yield number(names + 8 * i), number(values + 8 * i)
        elif word:
            yield from self.entries(word)

    def show(self, address: int, depth: int = 0) -> str:
        try:
            return self.show_sound(address, depth) if address else "NULL"
        except (gdb.MemoryError, ValueError, OverflowError):
            return f"<no object at {address:#x}>"

    def show_sound(self, address: int, depth: int) -> str:
        def inner(item: int) -> str:
            return self.show(item, depth + 1)

        def join(items: Iterator[str]) -> str:
            most = MOST_ITEMS if depth < DEEPEST else 0
            shown = list(itertools.islice(items, most + 1)) if most else ["..."]
            return ", ".join(shown[:most] + ["..."] * (len(shown) > most))

        def items(start: int) -> str:
            return join(inner(number(start + 8 * i)) for i in range(self.field(address, "PyVarObject.ob_size")))

        cls = self.field(address, "PyObject.ob_type")
        name = c_string(self.field(cls, "PyTypeObject.tp_name"))
        if self.field(cls, "PyTypeObject.tp_flags") & TYPE_SUBCLASS:
            return f"<class {c_string(self.field(address, 'PyTypeObject.tp_name'))!r}>"
        if self.field(cls, "PyTypeObject.tp_flags") & BASE_EXC_SUBCLASS:
            arguments = self.field(address, "PyBaseExceptionObject.args")
            return f"{name}({self.show(arguments, depth)[1:-1].removesuffix(',') if arguments else ''})"
        if name == "NoneType":
            return "None"
        if name == "bool":
            return str(address == self.layout["_Py_TrueStruct"])
        if name == "int":
            return self.integer(address)
        if name == "float":
            return repr(struct.unpack("d", read(address + self.layout["PyFloatObject.ob_fval"], 8))[0])
        if name == "str":
            return repr(self.text(address))
        if name == "bytes":
            size = self.field(address, "PyVarObject.ob_size")
            data = read(address + self.layout["PyBytesObject.ob_sval"], min(size, MOST_CHARACTERS))
            return repr(data) + "..." * (size > len(data))
        if name == "tuple":
            comma = "," * (self.field(address, "PyVarObject.ob_size") == 1)
            return f"({items(address + self.layout['PyTupleObject.ob_item'])}{comma})"
        if name == "list":
            return f"[{items(self.field(address, 'PyListObject.ob_item'))}]"
        if name == "dict":
            return "{" + join(f"{inner(key)}: {inner(value)}" for key, value in self.entries(address)) + "}"
        if name == "function":
            return f"<function {self.text(self.field(address, 'PyFunctionObject.func_qualname'))}>"
        known = join(f"{self.text(key)}={inner(value)}" for key, value in self.attributes(address, cls))
        return f"<{name} at {address:#x}{': ' * bool(known)}{known}>"

    # Frames. A call is a unit of register code, and its instruction or 0 if that is not known.

    def line(self, code: int, offset: int) -> int:
        table = self.field(code, "PyCodeObject.co_linetable")
        data = iter(read(table + self.layout["PyBytesObject.ob_sval"], self.field(table, "PyVarObject.ob_size")))
        line = self.field(code, "PyCodeObject.co_firstlineno", 4)
        for head in data:
            if head < 128:  # only the first byte of an entry has the top bit
                continue
            form = head >> 3 & 15
            if form in (13, 14):
                change = 0
                for shift, byte in zip(itertools.count(0, 6), data):
                    change |= (byte & 63) << shift
                    if not byte & 64:
                        break
                line += -(change >> 1) if change & 1 else change >> 1
            elif form in (11, 12):
                line += form - 10
            offset -= (head & 7) + 1
            if offset < 0:
                break
        return line

    def place(self, unit: int, instruction: int) -> str:
        code = self.field(unit, "vm_unit.code")
        where = f'File "{self.text(self.field(code, "PyCodeObject.co_filename"))}"'
        if instruction:
            index = (instruction - unit - self.layout["vm_unit.instructions"]) // self.layout["vm_instruction"]
            place = self.field(unit, "vm_unit.places") + index * self.layout["vm_place"]
            where += f", line {self.line(code, self.field(place, 'vm_place.offset', 4))}"
        return f"{where}, in {self.text(self.field(code, 'PyCodeObject.co_qualname'))}"

    def region_at(self, pc: int) -> int:
        head = self.variable("report_regions")
        region = head and number(head)
        while region and not 0 <= pc - self.field(region, "jit_region.code") < self.field(
            region, "jit_region.code_size"
        ):
            region = self.field(region, "jit_region.next")
        return region

    def innermost_compiled(self) -> tuple[int, int] | None:
        """The program counter and the stack pointer of the region that is running or has called C."""
        frame, stack = gdb.newest_frame(), self.variable("compiled_caller")
        if stack > 1 and not self.region_at(frame.pc()):
            return number(stack - 8), stack
        while frame and frame.name():
            frame = frame.older()
        return (frame.pc(), int(frame.read_register("sp"))) if frame else None

    def compiled_calls(self) -> Iterator[tuple[int, int]]:
        """The walk of src/jit/x64/stack.c. Its last call is that of the current frame."""
        pc, stack = self.innermost_compiled() or (0, 0)
        while region := self.region_at(pc):
            index = instruction = 0
            if read(pc, 3) == CALL_RECORD_MARK:
                record = pc + 7 + number(pc + 3, 4, signed=True)
                way_out = (
                    self.field(region, "jit_region.exits.items") + number(record + 8, 4) * self.layout["region_exit"]
                )
                index, instruction = (
                    self.field(way_out, "region_exit.frame", 1),
                    self.field(way_out, "region_exit.blamed"),
                )
            while True:
                frame = self.field(region, "jit_region.frames") + index * self.layout["ir_frame"]
                yield self.field(self.field(frame, "ir_frame.profile"), "jit_profile.unit"), instruction
                if not index:
                    break
                index, instruction = self.field(frame, "ir_frame.parent", 2), self.field(frame, "ir_frame.call")
            if not self.field(region, "jit_region.subroutine"):
                return
            if pc != self.field(region, "jit_region.code") and read(pc, 1) != RETURN_OPCODE:
                stack += self.field(region, "jit_region.stack_bytes", 4)
            pc, stack = number(stack), stack + 8

    def selected_thread(self) -> int:
        thread = self.variable("thread_current")
        while thread and self.field(thread, "PyThreadState.prev"):
            thread = self.field(thread, "PyThreadState.prev")
        while thread and self.field(thread, "PyThreadState.native_thread_id") != gdb.selected_thread().ptid[1]:
            thread = self.field(thread, "PyThreadState.next")
        return thread

    def backtrace(self) -> Iterator[str]:
        thread = self.selected_thread()
        frame = thread and self.field(thread, "PyThreadState.current_frame")
        if not frame:
            raise gdb.GdbError("This thread is running no Python code.")
        compiled = list(self.compiled_calls()) if self.field(thread, "PyThreadState.holds_gil", 4) else []
        for call in compiled:
            yield f"{self.place(*call)} [compiled]"
        if compiled and compiled[-1][0] == self.field(frame, "vm_frame.unit"):
            frame = self.field(frame, "vm_frame.previous")
        while frame:
            if self.field(frame, "vm_frame.unit"):
                yield self.place(self.field(frame, "vm_frame.unit"), self.field(frame, "vm_frame.ip"))
            frame = self.field(frame, "vm_frame.previous")


def process() -> Process:
    if not gdb.selected_thread():
        raise gdb.GdbError("Krait is not running.")
    return Process()


def write(line: str) -> None:
    gdb.write("".join(each if each.isprintable() else ascii(each)[1:-1] for each in line) + "\n")


class Backtrace(gdb.Command):
    """Print the Python calls of the selected thread, compiled or not."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        lines = list(process().backtrace())
        write("Traceback (most recent call first):")
        for line in lines:
            write(f"  {line}")


class Print(gdb.Command):
    """Print the Python object at an address: py-print EXPRESSION."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not argument:
            raise gdb.GdbError("Usage: py-print EXPRESSION")
        try:
            address = int(gdb.parse_and_eval(f"(unsigned long)({argument})"))
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None
        write(process().show(address))


class ObjectPrinter:
    def __init__(self, value: Any) -> None:
        self.address = int(value)

    def to_string(self) -> str:
        return Process().show(self.address)


def find_printer(value: Any) -> ObjectPrinter | None:
    if value.type.code != gdb.TYPE_CODE_PTR or value.is_optimized_out:
        return None
    name = value.type.target().unqualified().name or ""
    return ObjectPrinter(value) if name.startswith("Py") and name.endswith("Object") else None


Backtrace("py-bt", gdb.COMMAND_STACK)
Print("py-print", gdb.COMMAND_DATA, gdb.COMPLETE_EXPRESSION)
gdb.pretty_printers.append(find_printer)
