import errno
import pickle
import unittest


class ExceptionTest(unittest.TestCase):
    def test_a_built_in_base_hides_the_constructor_of_a_later_one(self):
        class Made(Exception):
            __new__ = None

        class Initialised(Exception):
            __init__ = None

        self.assertEqual(type("Error", (ValueError, Made), {})(1).args, (1,))
        self.assertEqual(type("Error", (UnicodeTranslateError, Made), {})("a", 0, 1, "no").reason, "no")
        self.assertEqual(type("Group", (ExceptionGroup, Initialised), {})("all", [KeyError()]).message, "all")
        self.assertEqual(type("Error", (ValueError, OSError), {})(2, "gone").errno, 2)

    def test_fields_change_while_the_state_is_copied(self):
        class Vandal(dict):
            def __iter__(self):
                return iter(())

            def keys(self):
                error.name, error.__dict__ = "new", {}
                return ["extra"]

        for kind in (AttributeError, ImportError):
            error = kind(name=["old"])
            error.__dict__ = Vandal(extra=1)
            state = error.__reduce__()[2]
            self.assertEqual((state["name"], state["extra"]), ("new", 1))

    def test_text(self):
        cases = {
            ValueError(): "",
            ValueError(1, "a"): "(1, 'a')",
            KeyError(""): "''",
            OSError(2, "gone", "a", None, "b"): "[Errno 2] gone: 'a' -> 'b'",
            SyntaxError("bad", ("/x/y.py", 3, 1, "")): "bad (y.py, line 3)",
            UnicodeEncodeError("c", "aé", 1, 2, "no"): "'c' codec can't encode character '\\xe9' in position 1: no",
            UnicodeDecodeError("c", b"abc", 0, 2, "no"): "'c' codec can't decode bytes in position 0-1: no",
            ExceptionGroup("two", [KeyError(), KeyError()]): "two (2 sub-exceptions)",
        }
        for error, text in cases.items():
            self.assertEqual(str(error), text)
            self.assertEqual(str(pickle.loads(pickle.dumps(error))), text)

    def test_errno_picks_the_class(self):
        self.assertIs(type(OSError(errno.ENOENT, "")), FileNotFoundError)
        self.assertIs(type(OSError(10**30, "")), OSError)
        self.assertEqual(OSError(errno.EAGAIN, "", 5).characters_written, 5)

    def test_details_by_keyword(self):
        error = pickle.loads(pickle.dumps(ImportError("message", name="n", path="p")))
        self.assertEqual((error.msg, error.name, error.path), ("message", "n", "p"))
        self.assertRaisesRegex(TypeError, "Did you mean 'name'", ImportError, nane="n")
        self.assertRaisesRegex(TypeError, "takes no keyword arguments", type("Own", (ValueError,), {}), name="n")

    def test_context_never_forms_a_cycle(self):
        first, second = ValueError(), KeyError()
        with self.assertRaises(ValueError):
            try:
                try:
                    raise first
                except ValueError:
                    raise second  # noqa: B904
            except KeyError:
                raise first  # noqa: B904
        self.assertEqual((first.__context__, second.__context__), (second, None))

    def test_existing_cycle_does_not_hang(self):
        first, second = ValueError(), KeyError()
        with self.assertRaises(IndexError) as caught:
            try:
                raise first
            except ValueError:
                first.__context__, second.__context__ = second, first
                [][0]
        self.assertIs(caught.exception.__context__, first)

    def test_generator_can_return_a_tuple_or_an_exception(self):
        def giving(value):
            return value
            yield

        for value in ((1, 2), (), StopIteration(3)):
            with self.assertRaises(StopIteration) as caught:
                next(giving(value))
            self.assertIs(caught.exception.value, value)


class GroupTest(unittest.TestCase):
    def test_class_depends_on_members(self):
        self.assertIs(type(BaseExceptionGroup("", [ValueError()])), ExceptionGroup)
        self.assertIs(type(BaseExceptionGroup("", [SystemExit()])), BaseExceptionGroup)
        self.assertRaises(TypeError, ExceptionGroup, "", [SystemExit()])
        self.assertRaises(ValueError, ExceptionGroup, "", [])

    def test_split_keeps_structure_and_notes(self):
        group = ExceptionGroup("outer", [KeyError(1), ExceptionGroup("inner", [KeyError(2), OSError(3)])])
        group.add_note("note")
        keys, rest = group.split(KeyError)
        self.assertEqual(repr(keys), "ExceptionGroup('outer', [KeyError(1), ExceptionGroup('inner', [KeyError(2)])])")
        self.assertEqual(repr(rest), "ExceptionGroup('outer', [ExceptionGroup('inner', [OSError(3)])])")
        self.assertEqual((rest.__notes__, group.subgroup(TypeError)), (["note"], None))

    def test_except_star_merges_what_is_raised_and_left(self):
        with self.assertRaises(ExceptionGroup) as caught:
            try:
                raise ExceptionGroup("all", [KeyError(1), OSError(2), TypeError(3)])
            except* KeyError:
                raise
            except* OSError:
                raise ValueError(4) from None
        expected = "ExceptionGroup('', [ValueError(4), ExceptionGroup('all', [KeyError(1), TypeError(3)])])"
        self.assertEqual(repr(caught.exception), expected)
