"""Syntax errors and warnings, and the limits of the compiler."""

import codeop
import unittest
import warnings

# Each source has « and » around what the error points at.
MARKED = {
    "f(«a b»)": "invalid syntax. Perhaps you forgot a comma?",
    "é = [1, «'é' é»]": "invalid syntax. Perhaps you forgot a comma?",
    "x = 1 «2»": "invalid syntax",
    "«print 'a'»": "Missing parentheses in call to 'print'. Did you mean print(...)?",
    "if «x = 1»: pass": "invalid syntax. Maybe you meant '==' or ':=' instead of '='?",
    "«f()» = 1": "cannot assign to function call here. Maybe you meant '==' instead of '='?",
    "a, («1», b) = c = d": "cannot assign to literal",
    "del a, «f()»": "cannot delete function call",
    "for «f()» in x: pass": "cannot assign to function call",
    "«[a]» += 1": "'list' is an illegal expression for augmented assignment",
    "x = «a if b»": "expected 'else' after 'if' expression",
    "f(«a.b=»1)": 'expression cannot contain assignment, perhaps you meant "=="?',
    "f(«x for x in y», 1)": "Generator expression must be parenthesized",
    "f(a=1, «a=2»)": "keyword argument repeated: a",
    "def f(a=1, «b»): pass": "parameter without a default follows parameter with a default",
    "def f(a, «a»): pass": "duplicate argument 'a' in function definition",
    "def f(«*»): pass": "named arguments must follow bare *",
    "while x«\n»  pass": "expected ':'",
    "f'{a«$»}'": "f-string: expecting '=', or '!', or ':', or '}'",
    "f'{a!«x»}'": "f-string: invalid conversion character 'x': expected 's', 'r', or 'a'",
    "x = «0»12": "leading zeros in decimal integer literals are not permitted; use an 0o prefix for octal integers",
    "«ub»'a'": "'u' and 'b' prefixes are incompatible",
    "def f():\n  «nonlocal x»": "no binding for nonlocal 'x' found",
    "def f():\n  x = 1\n  «global x»": "name 'x' is assigned to before global declaration",
    "def f():\n  «await x»": "'await' outside async function",
    "class C:\n  «return»": "'return' outside function",
    "[(«i» := 0) for i in x]": "assignment expression cannot rebind comprehension iteration variable 'i'",
    "match x:\n  case «y»: pass\n  case 1: pass": "name capture 'y' makes remaining patterns unreachable",
    "match x:\n  case «[a] | [b]»: pass": "alternative patterns bind different names",
    "x = 1\n«from __future__ import annotations»": "from __future__ imports must occur at the beginning of the file",
}


def error_of(source, mode="exec"):
    try:
        compile(source, "<test>", mode)
    except SyntaxError as error:
        return error
    raise AssertionError(f"{source!r} compiled")


class Errors(unittest.TestCase):
    def test_messages_and_places(self):
        for marked, message in MARKED.items():
            with self.subTest(marked):
                before, rest = marked.split("«")
                error = error_of(before + rest.replace("»", ""))
                offset = len(before.rpartition("\n")[2]) + 1
                self.assertEqual(
                    (error.msg, error.filename, error.lineno, error.offset, error.end_offset),
                    (message, "<test>", before.count("\n") + 1, offset, offset + rest.index("»")),
                )

    def test_the_cause_is_preferred_to_the_symptom(self):
        for source, message, line in (
            ("x = f(1,\ny = 2\nz = 3", "'(' was never closed", 1),
            ("a b\nc = 'd", "unterminated string literal (detected at line 2)", 2),
            ("x = [1,\n2)", "closing parenthesis ')' does not match opening parenthesis '[' on line 1", 2),
        ):
            error = error_of(source)
            self.assertEqual((error.msg, error.lineno), (message, line))

    def test_indentation(self):
        for source, kind, message in (
            ("if x:\npass", IndentationError, "expected an indented block after 'if' statement on line 1"),
            ("x\n y", IndentationError, "unexpected indent"),
            ("if x:\n  a\n b", IndentationError, "unindent does not match any outer indentation level"),
            ("if x:\n\ta\n        b", TabError, "inconsistent use of tabs and spaces in indentation"),
        ):
            error = error_of(source)
            self.assertEqual((type(error), error.msg), (kind, message))

    def test_each_warning_is_given_once(self):
        for source, start in (
            ("x is 1", '"is" with'),
            ("assert (x, y)", "assertion is always true"),
            ("[(1, 2) (3, 4)]", "'tuple' object is not callable"),
            ("try: pass\nfinally: x is ''", '"is" with'),
            ("any(x is 1 for x in y)", '"is" with'),
            ("def f():\n  try: pass\n  finally: return", "'return' in a 'finally' block"),
        ):
            with self.subTest(source), warnings.catch_warnings(record=True, action="always") as caught:
                compile(source, "<test>", "exec")
                self.assertEqual({str(warning.message)[: len(start)] for warning in caught}, {start})
            with warnings.catch_warnings(action="error"):
                self.assertStartsWith(error_of(source).msg, start)


class Prompt(unittest.TestCase):
    def test_more_input_is_wanted_only_where_it_could_help(self):
        for source in ("if x:", "if x:\n  y", "f(1,", "'''a", "x = \\", "try: x\n", "@d"):
            self.assertIsNone(codeop.compile_command(source), source)
        for source in ("x", "if x:\n  y\n", "", "# nothing"):
            self.assertIsNotNone(codeop.compile_command(source), source)
        for source in ("x y", "x +", "'a", "try: x\nexcept A: y\nexcept* B: z\n"):
            self.assertRaises(SyntaxError, codeop.compile_command, source)

    def test_one_statement_at_a_time(self):
        self.assertStartsWith(error_of("a\nb", "single").msg, "multiple statements found")


class Limits(unittest.TestCase):
    def test_long_flat_code_compiles(self):
        branches = "".join(f"elif x == {i}: y = {i}\n" for i in range(1, 2000))
        namespace = {"x": 1999}
        exec("if x == 0: y = 0\n" + branches + "z = " + "+".join(["x"] * 2000), namespace)
        self.assertEqual((namespace["y"], namespace["z"]), (1999, 1999 * 2000))

    def test_deep_code_is_refused(self):
        self.assertEqual(error_of("(" * 300 + ")" * 300).msg, "too many nested parentheses")
        loops = "".join(" " * depth + "while x:\n" for depth in range(30)) + " " * 30 + "pass"
        self.assertEqual(error_of(loops).msg, "too many statically nested blocks")
        self.assertRaises(MemoryError, compile, "-" * 100_000 + "x", "<test>", "eval")
        self.assertRaises(RecursionError, compile, "x" + ".a" * 500_000, "<test>", "eval")

    def test_huge_constants_are_left_for_run_time(self):
        code = compile("if x: 'a' * 10**9, 1 << 10**9, 7 ** 10**9, (1,) * 10**9, 1 / 0", "<test>", "exec")
        self.assertLess(len(repr(code.co_consts)), 200)
