"""The headers and the executable against the cp314 binary interface."""

import dis
import re
import shutil
import subprocess
import sys
import sysconfig
import unittest
from pathlib import Path

import support

HERE = Path(__file__).parent
INCLUDE = Path(sysconfig.get_path("include"))
HEADERS = "".join(f"#include <{name}.h>\n" for name in ["Python", "structmember", "marshal", "frameobject", "stddef"])


def lines_of(name):
    return [line for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


def layout_assertions():
    facts = (line.rsplit(" ", 1) for line in lines_of("cp314_layout.txt"))
    return "".join(
        f'static_assert((long)({what}) == (long){int(value) % 2**64}UL, "{what}");\n' for what, value in facts
    )


class HeaderTest(unittest.TestCase):
    def assert_compiles(self, source, *command, include=INCLUDE):
        result = subprocess.run(
            [*command, "-fsyntax-only", f"-I{include}", "-"], input=HEADERS + source, capture_output=True, text=True
        )
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_layout(self):
        self.assert_compiles(layout_assertions(), "cc", "-xc", "-w")

    @support.needs_reference
    def test_recorded_layout_is_that_of_cpython(self):
        self.assert_compiles(layout_assertions(), "cc", "-xc", "-w", include=support.REFERENCE / "include/python3.14")

    @support.krait_only
    def test_partly_private_structs(self):
        sizes = "static_assert(sizeof(PyCodeObject) == 208 && sizeof(PyThreadState) == 304, \"\");"
        self.assert_compiles(sizes, "cc", "-xc")

    def test_opcodes(self):
        names = [name for name, number in dis.opmap.items() if number < dis.opmap["INSTRUMENTED_END_FOR"]]
        checks = "".join(f'static_assert({name} == {dis.opmap[name]}, "");\n' for name in names)
        self.assert_compiles("#include <opcode.h>\n" + checks, "cc", "-xc")

    @unittest.skipUnless(shutil.which("c++"), "needs a C++ compiler")
    def test_usable_from_cpp(self):
        source = "PyObject *f(PyListObject *a) { Py_CLEAR(a); Py_RETURN_NONE; }"
        self.assert_compiles(source, "c++", "-xc++", "-Wall", "-Wextra")


@support.krait_only
class SymbolTest(unittest.TestCase):
    def assert_exported(self, names):
        listing = subprocess.check_output(["nm", "-D", "--defined-only", "-j", sys.executable], text=True)
        self.assertEqual(sorted(set(names) - set(listing.split())), [])

    def test_what_packages_import(self):
        self.assert_exported(lines_of("cp314_symbols.txt"))

    def test_stable_abi(self):
        self.assert_exported(lines_of("stable_abi_symbols.txt"))

    def test_what_the_headers_declare(self):
        text = "".join(path.read_text() for path in INCLUDE.rglob("*.h") if path.name != "base.h")
        declared = re.findall(r"^PyAPI_(?:FUNC|DATA)\([^)]*\)\s*(?:\(\*)?(\w+)", text, re.MULTILINE)
        self.assertGreater(len(declared), 1000)
        self.assert_exported(declared)
