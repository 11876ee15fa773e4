"""The headers and the executable against the cp314 binary interface."""

import dis
import fnmatch
import re
import shutil
import subprocess
import sys
import sysconfig
import unittest
from pathlib import Path

import support

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
INCLUDE = Path(sysconfig.get_path("include"))
HEADERS = "".join(f"#include <{name}.h>\n" for name in ["Python", "structmember", "marshal", "frameobject", "stddef"])


def lines_of(name):
    return [line for line in (HERE / name).read_text().splitlines() if not line.startswith("#")]


def exports_of(binary):
    return set(subprocess.check_output(["nm", "-D", "--defined-only", "-j", binary], text=True).split())


def documented_names(heading):
    """The C names in the table of docs/c-api.md whose first column has this heading."""
    table = (ROOT / "docs/c-api.md").read_text().partition(f"| {heading} |")[2].partition("\n\n")[0]
    return set(re.findall(r"`(Py[\w*]+)`", table))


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
        self.assertEqual(sorted(set(names) - exports_of(sys.executable)), [])

    def test_what_packages_import(self):
        self.assert_exported(lines_of("cp314_symbols.txt"))

    def test_stable_abi(self):
        self.assert_exported(lines_of("stable_abi_symbols.txt"))

    def test_the_docs_list_what_only_refuses(self):
        source = (ROOT / "src/capi/unsupported.c").read_text()
        refusing = set(re.findall(r"^\w+ \*?(Py\w+)\(", source, re.MULTILINE))
        self.assertEqual(refusing, documented_names("Functions"))
        self.assertEqual(refusing & {*lines_of("cp314_symbols.txt"), *lines_of("stable_abi_symbols.txt")}, set())

    @support.needs_reference
    def test_the_docs_list_what_is_missing(self):
        include = support.REFERENCE / "include/python3.14"
        headers = "".join(path.read_text() for path in [*include.glob("*.h"), *include.glob("cpython/*.h")])
        theirs = exports_of(support.REFERENCE / "bin/python3.14")
        public = theirs & set(re.findall(r"\bPy\w+", headers))
        self.assertGreater(len(public), 1000)
        missing = theirs - exports_of(sys.executable)
        listed = [fnmatch.filter(missing, pattern) for pattern in documented_names("Area")]
        self.assertTrue(all(listed))
        self.assertEqual((missing & public).difference(*listed), set())

    def test_what_the_headers_declare(self):
        text = "".join(path.read_text() for path in INCLUDE.rglob("*.h") if path.name != "base.h")
        declared = re.findall(r"^PyAPI_(?:FUNC|DATA)\([^)]*\)\s*(?:\(\*)?(\w+)", text, re.MULTILINE)
        self.assertGreater(len(declared), 1000)
        self.assert_exported(declared)
