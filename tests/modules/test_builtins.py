import io
import unittest

from support import run_source


class Builtins(unittest.TestCase):
    def test_the_first_of_equal_extremes_wins(self):
        self.assertEqual([repr(f(1, 1.0, True)) for f in (min, max)], ["1", "1"])
        self.assertEqual((max(["bb", "aa", "c"], key=len), min([], default=None)), ("bb", None))

    def test_class_statement(self):
        class Stand:
            def __mro_entries__(self, bases):
                return (int,)

        class Meta(type):
            @classmethod
            def __prepare__(cls, name, bases, *, extra):
                return {"extra": extra}

            def __new__(cls, name, bases, namespace, *, extra):
                return super().__new__(cls, name, bases, namespace)

        stand = Stand()

        class Made(stand, metaclass=Meta, extra=7):
            pass

        self.assertEqual((Made.__bases__, Made.__orig_bases__, Made.extra), ((int,), (stand,), 7))

    def test_eval_and_exec(self):
        space, local = {}, 3
        exec("x = 4", space)
        self.assertEqual((eval(" x + y", space, {"y": 1}), eval("local"), "__builtins__" in space), (5, local, True))

    def test_print(self):
        out = io.StringIO()
        print(1, 2.5, None, sep="|", end="!", file=out)
        self.assertEqual(out.getvalue(), "1|2.5|None!")

    def test_input(self):
        done = run_source("print(repr(input('? '))); input()", stdin="line\n")
        self.assertEqual(done.stdout, "? 'line'\n")
        self.assertIn("EOFError", done.stderr)
