"""Format strings, foreign threads and stacks, and pending calls, through probe.c."""

import ctypes
import inspect
import marshal
import struct
import sys
import threading
import unittest
from pathlib import Path

import support

probe = support.load_extension(Path(__file__).with_name("probe.c"))


class SequenceTest(unittest.TestCase):
    def test_a_class_derived_from_dict_has_positions(self):
        self.assertEqual(probe.size_and_last(type("Table", (dict,), {})({0: "a", 1: "b"})), (2, "b"))
        self.assertRaisesRegex(TypeError, "dict is not a sequence", probe.size_and_last, {0: "a"})

    def test_an_instance_is_not_repeated_in_place(self):
        count = type("Count", (), {"__index__": lambda self: 2})()
        self.assertEqual(count * "a", "aa")
        with self.assertRaisesRegex(TypeError, "unsupported operand"):
            count *= "a"


class FormatTest(unittest.TestCase):
    def test_positional(self):
        self.assertEqual(probe.positional(7, "é"), (7, b"\xc3\xa9", [-1, -1], {"list": None}))
        self.assertEqual(probe.positional(255, b"a\0", (1, 2), [3]), (255, b"a\0", [1, 2], {"list": [3]}))

    def test_keywords(self):
        self.assertEqual(probe.keywords(b"abc"), (3, 1.0, None, False))
        self.assertEqual(probe.keywords(b"", loud=[0], label="x"), (0, 1.0, "x", True))

    def test_messages(self):
        for call, message in [
            (lambda: probe.positional(1), "positional() takes at least 2 arguments (1 given)"),
            (lambda: probe.positional(256, ""), "unsigned byte integer is greater than maximum"),
            (lambda: probe.positional(1, "", (1,)), "positional() argument 3 must be tuple of length 2, not 1"),
            (lambda: probe.positional(1, "", (1, 2), None), "positional() argument 4 must be list, not None"),
            (lambda: probe.keywords(), "keywords() takes at least 1 positional argument (0 given)"),
            (lambda: probe.keywords(b"", 1, "", 1), "keywords() takes at most 3 positional arguments (4 given)"),
            (
                lambda: probe.keywords(b"", 1, scale=2),
                "argument for keywords() given by name ('scale') and position (2)",
            ),
            (lambda: probe.keywords(b"", label="\0"), "embedded null character"),
            (
                lambda: probe.keywords(b"", lable=""),
                "keywords() got an unexpected keyword argument 'lable'. Did you mean 'label'?",
            ),
        ]:
            with self.subTest(message), self.assertRaises(Exception) as caught:
                call()
            self.assertEqual(str(caught.exception), message)

    def test_only_a_unit_that_succeeds_writes_its_target(self):
        self.assertEqual(probe.scalars(1.5, []), (True, 1.5, 0))
        self.assertEqual(probe.scalars("x", []), (False, 7, 7))

    def test_failure_releases_earlier_buffer(self):
        data = bytearray(b"x")
        self.assertRaises(TypeError, probe.keywords, data, "no number")
        data += b"y"

    def test_failure_releases_stolen_references(self):
        token = object()
        before = sys.getrefcount(token)
        self.assertRaises(UnicodeDecodeError, probe.build_fails, token)
        self.assertEqual(sys.getrefcount(token), before)

    def test_run_string(self):
        self.assertEqual(probe.evaluate("len(word) * 2", {"word": "abc"}), 6)


def call(name, *arguments, result=ctypes.py_object):
    return ctypes.PYFUNCTYPE(result)((name, ctypes.pythonapi))(*arguments)


class MisuseTest(unittest.TestCase):
    def test_decoders_refuse_a_negative_size(self):
        names = ["ASCII", "Latin1", "UTF7", "UTF8", "UTF16", "UTF32", "UnicodeEscape", "RawUnicodeEscape", "Charmap"]
        for name in [f"PyUnicode_Decode{name}" for name in [*names, "LocaleAndSize"]] + ["PyBytes_DecodeEscape"]:
            with self.subTest(name), self.assertRaisesRegex(SystemError, "Negative size"):
                call(name, b"text", ctypes.c_ssize_t(-1), ctypes.py_object({}) if "map" in name else None, None)

    def test_wrong_arguments(self):
        self.assertRaisesRegex(ValueError, "invalid start argument", call, "Py_CompileString", b"1", b"name", 0)
        self.assertRaises(SystemError, call, "PyLong_FromUnicodeObject", ctypes.py_object(-3), 10)
        self.assertRaises(SystemError, call, "PyFile_GetLine", None, 0)

    def test_deprecated_codec_calls_warn(self):
        with self.assertWarnsRegex(DeprecationWarning, r"PyUnicode_AsEncodedObject\(\) is deprecated"):
            self.assertEqual(call("PyUnicode_AsEncodedObject", ctypes.py_object("é"), None, None), b"\xc3\xa9")


class InternalsTest(unittest.TestCase):
    """What numba and PyTorch take from CPython's internals."""

    def test_stepping_through_a_set(self):
        items, position, key, code = {10**20, "a", 2.5}, ctypes.c_ssize_t(), ctypes.py_object(), ctypes.c_ssize_t()
        places, seen = [ctypes.byref(place) for place in (position, key, code)], {}
        while call("_PySet_NextEntry", ctypes.py_object(items), *places, result=ctypes.c_int):
            seen[key.value] = code.value
        self.assertEqual(seen, {item: hash(item) for item in items})

    def test_the_key_of_the_hash(self):
        source = "import ctypes; print(bytes((ctypes.c_char * 16).in_dll(ctypes.pythonapi, '_Py_HashSecret')).hex())"
        key = support.output_of("-c", source, env={"PYTHONHASHSEED": "1"})
        self.assertEqual(key, "2923be84e16cd6ae529049f1f1bbe9eb\n")

    def test_the_current_thread_state(self):
        names = "_PyThreadState_GetCurrent", "PyThreadState_Get"
        self.assertEqual(*(call(name, result=ctypes.c_void_p) for name in names))

    @support.krait_only
    def test_a_hook_for_frames_is_refused_once(self):
        source = """
            from ctypes import pythonapi as api
            for hook in api._PyEval_EvalFrameDefault, None, api.Py_IncRef, api.Py_IncRef:
                api._PyInterpreterState_SetEvalFrameFunc(None, hook)
        """
        message = "Krait does not support a hook for evaluating frames; the request is ignored\n"
        self.assertEqual(support.run_source(source).stderr, message)

    @support.krait_only
    def test_pack_names_no_parameter(self):
        kinds = [parameter.kind for parameter in inspect.signature(struct.pack).parameters.values()]
        self.assertEqual(kinds, [inspect.Parameter.VAR_POSITIONAL])


class SettingsTest(unittest.TestCase):
    def test_a_change_shows_in_the_flags(self):
        source = """if True:
            import ctypes, sys
            changes = {b"optimization_level": 2, b"write_bytecode": False, b"quiet": 5, b"int_max_str_digits": 900}
            for name, value in changes.items():
                ctypes.pythonapi.PyConfig_Set(name, ctypes.py_object(value))
            print(sys.flags.optimize, sys.flags.dont_write_bytecode, sys.flags.quiet, sys.flags.int_max_str_digits)
        """
        self.assertEqual(support.output_of("-E", "-c", source), "2 1 1 900\n")


class ThreadTest(unittest.TestCase):
    def test_foreign_stack(self):
        def fibonacci(n):
            return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

        def work():
            return repr(marshal.loads(marshal.dumps(eval("[[1 + 1]]")))), fibonacci(24)

        for _ in range(2):
            self.assertEqual(probe.from_foreign_stack(work), ("[[2]]", 46368))
            self.assertEqual(work(), ("[[2]]", 46368))

    def test_foreign_thread(self):
        seen = []
        probe.from_foreign_thread(lambda: seen.append(threading.get_ident()))
        self.assertNotIn(seen.pop(), [threading.get_ident()])

    def test_pending_call_runs_in_main_thread(self):
        seen = []

        def note():
            seen.append(threading.get_ident())

        probe.from_foreign_thread(lambda: probe.later(note))
        while not seen:
            pass
        self.assertEqual(seen, [threading.get_ident()])

    def test_asynchronous_exception(self):
        events = []

        def spin():
            try:
                events.append("started")
                while True:
                    pass
            except InterruptedError:
                events.append("stopped")

        thread = threading.Thread(target=spin)
        thread.start()
        while not events:
            pass
        self.assertEqual(probe.interrupt(thread.ident), 1)
        thread.join()
        self.assertEqual(events, ["started", "stopped"])
