"""Importing, and the bytecode cache."""

import importlib
import marshal
import sys
import traceback
import unittest

import support


class ImportTest(unittest.TestCase):
    def setUp(self):
        self.folder = support.scratch(self)
        (self.folder / "parcel/inner").mkdir(parents=True)
        sys.path.insert(0, str(self.folder))
        self.addCleanup(self.forget)

    def forget(self):
        sys.path.remove(str(self.folder))
        for name in [name for name in sys.modules if name.startswith("parcel")]:
            del sys.modules[name]
        for path in [path for path in sys.path_importer_cache if path.startswith(str(self.folder))]:
            del sys.path_importer_cache[path]

    def write(self, path, source):
        (self.folder / "parcel" / path).write_text(source)

    def test_dotted_and_relative(self):
        self.write("top.py", "value = 1")
        self.write("inner/leaf.py", "from ..top import value\nfrom .. import top")
        self.assertEqual(__import__("parcel.inner.leaf").__name__, "parcel")
        leaf = __import__("parcel.inner", fromlist=("leaf",)).leaf
        self.assertEqual((leaf.value, leaf.top.__name__), (1, "parcel.top"))
        with self.assertRaisesRegex(ImportError, "beyond top-level package"):
            __import__("", vars(leaf), None, ["x"], 3)

    def test_traceback_hides_importlib(self):
        self.write("bad.py", "1 / 0")
        try:
            import parcel.bad  # noqa: F401
        except ZeroDivisionError as error:
            self.assertEqual([frame.name for frame in traceback.extract_tb(error.__traceback__)][1:], ["<module>"])
        self.assertNotIn("parcel.bad", sys.modules)

    def test_none_in_modules(self):
        sys.modules["parcel"] = None
        self.assertRaisesRegex(ModuleNotFoundError, "halted", __import__, "parcel")

    def test_native_module_imported_afresh(self):
        first = importlib.import_module("errno")
        self.addCleanup(sys.modules.__setitem__, "errno", sys.modules.pop("errno"))
        self.assertEqual(importlib.import_module("errno").errorcode, first.errorcode)


class CacheTest(unittest.TestCase):
    def setUp(self):
        self.folder = support.scratch(self, cached="def word(): return 'original'")
        self.assertEqual(self.word(), "original")
        self.cache = self.folder / f"__pycache__/cached.{sys.implementation.cache_tag}.pyc"

    def word(self):
        result = support.run_source("import cached; print(cached.word(), end='')", cwd=self.folder)
        return result.stdout + result.stderr

    def test_is_reused_and_readable(self):
        written = self.cache.stat().st_ino
        self.assertEqual(self.word(), "original")
        self.assertEqual(self.cache.stat().st_ino, written)
        self.assertEqual(marshal.loads(self.cache.read_bytes()[16:]).co_names, ("word",))

    def test_functions_in_a_cache_that_has_moved(self):
        source = "def word(a=0):\n 'doc'\n return (lambda: a).__code__.co_filename\ndef unused(b, *c): return b.d + 1.5"
        (self.folder / "cached.py").write_text(source)
        self.word()
        moved = self.folder.rename(support.scratch(self) / "moved")
        self.folder.mkdir()
        check = f"""
            import cached
            fresh = compile({source!r}, "", "exec").co_consts
            print(cached.word.__doc__, cached.word(), cached.unused.__code__.co_names, cached.word.__code__ in fresh)
        """
        self.assertEqual(support.run_source(check, cwd=moved).stdout, f"doc {moved}/cached.py ('d',) True\n")

    def test_changed_source(self):
        (self.folder / "cached.py").write_text("def word(): return 'new'")
        self.assertEqual(self.word(), "new")

    @support.krait_only
    def test_damage_is_repaired(self):
        sound = self.cache.read_bytes()
        for damaged in b"", sound[:16], sound[:60], sound.replace(b"original", b"0riginal"), sound[:16] + bytes(200):
            self.cache.write_bytes(damaged)
            self.assertEqual(self.word(), "original")
            self.assertEqual(self.cache.read_bytes(), sound)
