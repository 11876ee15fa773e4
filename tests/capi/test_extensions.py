"""Extension modules: one of our own against both sets of headers, and binaries that others built for CPython."""

import unittest
from pathlib import Path

import support

HERE = Path(__file__).parent


class GaugeTest(unittest.TestCase):
    def check(self, include):
        folder = support.build_extension(HERE / "gauge.c", include)
        result = support.interpreter(HERE / "from_c.py", env={"PYTHONPATH": str(folder)})
        self.assertEqual((result.stdout, result.stderr), ("ok\n", ""))

    def test_with_own_headers(self):
        self.check(None)

    @support.needs_reference
    def test_with_cpython_headers(self):
        self.check(support.REFERENCE / "include/python3.14")

    def test_file_that_is_no_library(self):
        folder = support.scratch(self)
        (folder / "broken.so").write_text("not a shared object")
        self.assertRegex(support.run_source("import broken", cwd=folder).stderr, r"ImportError: .*broken\.so")


@support.krait_only
class MismatchTest(unittest.TestCase):
    def test_built_for_another_version(self):
        folder = support.scratch(self)
        (folder / "package").mkdir()
        for statement, file in [
            ("import fast", "fast.cpython-312-x86_64-linux-gnu.so"),
            ("import importlib; importlib.import_module('fast')", "fast.cpython-312-x86_64-linux-gnu.so"),
            ("from package import inner", "package/inner.cpython-314t-x86_64-linux-gnu.so"),
        ]:
            (folder / file).touch()
            with self.subTest(statement):
                result = support.run_source(statement, cwd=folder)
                self.assertIn(f"{folder / file} was built for another", result.stderr)
        self.assertEndsWith(support.run_source("import fas", cwd=folder).stderr, "No module named 'fas'\n")
        (folder / "fast.py").write_text("print('plain')")
        self.assertEqual(support.output_of("-c", "import fast", cwd=folder), "plain\n")

    def test_missing_symbol(self):
        result = support.run_source("import needy", cwd=support.build_extension(HERE / "needy.c"))
        self.assertRegex(result.stderr, r"ImportError: .*needy\.so: undefined symbol: _PyNot_There .* that Krait lacks")


@support.needs_reference
class PackageTest(unittest.TestCase):
    def check(self, source):
        packages = support.REFERENCE / "lib/python3.14/site-packages"
        result = support.run_source(source, "-B", env={"PYTHONPATH": str(packages)})
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_markupsafe(self):
        self.check("""
            import markupsafe, markupsafe._speedups as native
            assert markupsafe._escape_inner is native._escape_inner
            for letter in "a", "\\xe9", "\\u20ac", "\\U0001f40d":
                assert markupsafe.escape(f"<{letter}&'>") == f"&lt;{letter}&amp;&#39;&gt;"
        """)

    def test_msgpack(self):
        self.check("""
            import traceback, msgpack
            assert msgpack.Packer.__module__ == "msgpack._cmsgpack"
            assert msgpack.packb({"a": [1, None]}) == b"\\x81\\xa1a\\x92\\x01\\xc0"
            value = {"numbers": [0, -1, 2**63, 1.5], "text": "\\u20ac" * 300, "raw": b"\\0", "deep": [[{}]]}
            stream = msgpack.Unpacker()
            stream.feed(msgpack.packb(value) * 3)
            assert list(stream) == [value] * 3
            assert msgpack.unpackb(msgpack.packb({1, 2}, default=sorted)) == [1, 2]
            try:
                msgpack.packb(object())
            except TypeError as error:
                assert traceback.extract_tb(error.__traceback__)[-1].filename.endswith("_packer.pyx")
            else:
                raise AssertionError
        """)
