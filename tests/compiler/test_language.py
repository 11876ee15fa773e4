"""What compiled code does, in the places where the compiler has a choice to get wrong."""

import asyncio
import ast
import contextlib
import dis
import sys
import sysconfig
import textwrap
import unittest
import warnings
from pathlib import Path

from support import krait_only


def run(source, **options):
    namespace = {"__name__": "sample"}
    exec(compile(textwrap.dedent(source), "<test>", "exec", **options), namespace)
    return namespace


class Scopes(unittest.TestCase):
    def test_a_comprehension_leaves_outer_variables_alone_even_when_it_fails(self):
        x = "outer"
        with self.assertRaises(ZeroDivisionError):
            [1 / x for x in (1, 0)]
        self.assertEqual(x, "outer")
        self.assertNotIn("i", run("[i for i in (1, 2)]"))

    def test_closures_in_a_comprehension_share_its_variable(self):
        x = "outer"
        functions = [lambda: x for x in (1, 2)]  # noqa: B023
        self.assertEqual(([f() for f in functions], (lambda: x)()), ([2, 2], "outer"))

    @krait_only
    def test_a_comprehension_does_not_hide_an_enclosing_variable_from_its_neighbours(self):
        x = "outer"

        def inner():
            captured = [lambda: x for x in (1,)]  # noqa: B023
            return captured[0](), (lambda: x)(), [x for _ in (1,)]

        self.assertEqual(inner(), (1, "outer", ["outer"]))

    @krait_only
    def test_the_same_goes_for_neighbours_inside_a_comprehension(self):
        def read(x):
            return [([x for x in (1,)], [x for _ in (1,)]) for _ in (1,)]

        def capture(x):
            return [([x for x in (1,)], (lambda: x)()) for _ in (1,)]

        self.assertEqual((read(5), capture(5)), ([([1], [5])], [([1], 5)]))

    def test_an_annotation_may_capture_a_variable_named_format(self):
        function = run("def f(x: [lambda: format for format in (7,)]): pass")["f"]
        self.assertEqual(function.__annotations__["x"][0](), 7)

    def test_class_variables_are_seen_by_annotations_but_not_by_comprehensions(self):
        namespace = run("""
            x = "global"
            class C:
                x = "class"
                seen = [x for _ in (1,)]
                def method[T](self, a: x = 1, *, b: T = 2): pass
        """)
        self.assertEqual(namespace["C"].seen, ["global"])
        self.assertEqual(namespace["C"].method.__annotations__["a"], "class")
        self.assertEqual((namespace["C"].method.__defaults__, namespace["C"].method.__kwdefaults__), ((1,), {"b": 2}))

    def test_private_names_and_class_facts(self):
        made = run("""
            @(lambda c: c)
            class _C:
                def f(self, __a=1):
                    self.__b = self.z = __a
                    return __class__, vars(self)
        """)["_C"]
        self.assertEqual(made().f(_C__a=5), (made, {"_C__b": 5, "z": 5}))
        self.assertEqual((made.__firstlineno__, made.__static_attributes__), (2, ("__b", "z")))

    def test_a_local_that_may_be_unbound_is_checked_however_many_there_are(self):
        for count in (1, 70, 1100):
            names = " = ".join(f"v{i}" for i in range(count))
            function = run(f"def f(c):\n  {names} = 0\n  if c: last = 1\n  return last")["f"]
            self.assertEqual(function(True), 1)
            self.assertRaises(UnboundLocalError, function, False)

    def test_a_value_on_the_stack_outlives_its_variable(self):
        x = [1]
        self.assertEqual((x, (x := [2]), x), ([1], [2], [2]))


class ControlFlow(unittest.TestCase):
    def test_every_way_out_runs_the_cleanups_in_order(self):
        log = []

        @contextlib.contextmanager
        def managed():
            yield
            log.append("exit")

        def leave():
            for way in ("continue", "return"):
                try:
                    with managed():
                        try:
                            raise KeyError
                        except KeyError:
                            if way == "continue":
                                continue
                            return log.append(way) or way
                finally:
                    log.append(sys.exception())

        self.assertEqual((leave(), log), ("return", ["exit", None, "return", "exit", None]))

    def test_except_star(self):
        handled = []
        with self.assertRaises(ExceptionGroup) as caught:
            try:
                raise ExceptionGroup("", [KeyError(), OSError(), TypeError()])
            except* KeyError as group:
                handled += group.exceptions
            except* OSError:
                raise
        self.assertEqual([type(e) for e in handled], [KeyError])
        self.assertEqual([type(e) for e in caught.exception.exceptions], [OSError, TypeError])

    def test_match(self):
        def describe(subject):
            match subject:
                case [a, 0, b] | [b, 1, a] | {"b": b, "a": a}:
                    return a, b
                case [first, *_, last] if first != last:
                    return first, last
                case {"k": int(n), **rest}:
                    return n, rest
                case complex(real=-1) | None as whole:
                    return whole
            return "other"

        subjects = [[5, 0, 6], [5, 1, 6], {"a": 5, "b": 6}, (1, 2, 3, 4), [7, 7], {"k": 1, "z": 2}, -1 + 1j, "ab"]
        expected = [(5, 6), (6, 5), (5, 6), (1, 4), "other", (1, {"z": 2}), -1 + 1j, "other"]
        self.assertEqual([describe(subject) for subject in subjects], expected)

    def test_a_builtin_that_is_done_inline_can_still_be_replaced(self):
        source = "r = any(x for x in (0, 2)), all(x for x in (0, 2)), tuple(x for x in (0, 2))"
        self.assertEqual(run(source)["r"], (True, False, (0, 2)))
        self.assertEqual(run("any = all = tuple = list\n" + source)["r"], ([0, 2],) * 3)

    def test_top_level_await(self):
        source = "async def one(): yield 1\nr = [x async for x in one()]"
        code, namespace = compile(source, "<test>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {}
        asyncio.run(eval(code, namespace))
        self.assertEqual(namespace["r"], [1])

    def test_lines_that_do_nothing_are_still_in_the_line_table(self):
        code = run("def f():\n  while True:\n    pass\n    break\n  1\n  return")["f"].__code__
        self.assertEqual([line for _, line in dis.findlinestarts(code)], [1, 2, 3, 4, 5, 6])


class Constants(unittest.TestCase):
    def test_equal_constants_that_differ_stay_apart(self):
        source = "[0, 0.0, -0.0, False, 0j, (0,), (0.0,), (-0.0,), (False,), '', b'', x]"
        self.assertEqual(repr(eval(source, {"x": 1})), source.replace("x", "1"))

    def test_long_displays(self):
        items = list(range(100))
        self.assertEqual(eval(repr(items)), items)
        self.assertEqual(eval(repr(set(items))), set(items))
        self.assertEqual(eval(repr(tuple(-i for i in items))), tuple(-i for i in items))
        self.assertEqual(list(eval("{**{0: 0}, " + repr({i: i for i in items})[1:])), items)

    def test_percent_formatting(self):
        self.assertEqual(eval("'%5s|%-4r|%.1s|%%|%a' % (x, x, 'yz', 'é')", {"x": "a"}), "    a|'a' |y|%|'\\xe9'")
        self.assertRaises(TypeError, eval, "'%s' % (1, 2)")

    def test_optimisation_levels(self):
        source = "def f():\n  '''Doc.\n\n    More.\n  '''\n  assert False\n  return __debug__"
        self.assertRaises(AssertionError, run(source, optimize=0)["f"])
        self.assertEqual([run(source, optimize=n)["f"].__doc__ for n in (1, 2)], ["Doc.\n\nMore.\n", None])
        self.assertIs(run(source, optimize=1)["f"](), False)


class Annotations(unittest.TestCase):
    def test_only_those_that_ran_count_and_only_when_asked_for(self):
        namespace = run("class C:\n  a: later\n  if False:\n    b: int\nlater = 1")
        self.assertEqual(namespace["C"].__annotations__, {"a": 1})

    def test_kept_as_text(self):
        for text in ("a.b[c, d:e]", "(a + b) * -c ** d", "lambda x, /, *y, z=1: x", "f'{a!r:>{b}}'", "'%s' % (a,)"):
            self.assertEqual(run(f"from __future__ import annotations\nx: {text}")["__annotations__"], {"x": text})


class Library(unittest.TestCase):
    def test_every_file_compiles(self):
        library = Path(sysconfig.get_path("stdlib"))
        files = [
            path
            for path in library.rglob("*.py")
            if not {"site-packages", "test"} & set(path.relative_to(library).parts)
        ]
        self.assertGreater(len(files), 500)
        with warnings.catch_warnings(action="error"):
            for path in files:
                self.assertEqual(compile(path.read_bytes(), path, "exec").co_filename, str(path))
