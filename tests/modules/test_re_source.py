"""The native reader of patterns must agree with the re package's own parser, on what it takes and what it leaves."""

import random
import re
import unittest
import warnings
from re import _compiler, _parser

PIECES = r"""
a b c A K k s i I é É ß µ ſ ı K Ā 𐐀 0 1 _ - ] } , # . . ^ $ | | | * + ? *? +? ?? *+ {2} {1,2} {,2} {2,} {,} {}
{3,1} {x { ( ( ( ) ) ) ) (?: (?: (?= (?! (?<= (?<! (?> (?P<n> (?P<m> (?P=n) (?P<1> (?#x) (?#\)) (?(1) (?i: (?-i:
(?a: (?u: (?s: (?x: [b-a] [\s\S]
(?i) (?x) (?a) (?ms) (?L) (?-:  \1 \2 \11 \0 \07 \141 \400 \8 \d \D \s \S \w \W \b \B \A \Z \z \n \t \x61 \x6 \u0100
\U00010400 \U00110000 \N{DASH} \q \. \\ \ \é [ab] [^ab] [a-c] [^a] [A-z] [k] []a] [^]] [a-] [-a] [\w-] [\w-a]
[^\s\S] [\d_] [[a] [a&&b] [a--] [\b] [\1] [\A] [à-ÿ] [Ā-ſ] [ĀĂĄĆĈĊ] [𐐀-𐐨] [\x00-\uffff] [ [^
""".split() + [" ", "\n"]
LETTERS = "aaabbcAkKsSiIéÉßµμſıKĀāĆ𐐀𐐨01_-]}# \n"
FLAGS = [0, 0, 0, re.I, re.I, re.I | re.A, re.M, re.S, re.X, re.A, re.U, re.A | re.U]


def outcome(compile, texts):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            pattern = compile()
        except (re.error, ValueError, OverflowError) as error:
            return repr(error)
    found = [[(match.regs, match.lastgroup) for match in pattern.finditer(text)] for text in texts]
    return pattern.flags, pattern.groups, dict(pattern.groupindex), found, [str(each.message) for each in caught]


def season(pattern):
    for _ in range(60):
        pattern.search(LETTERS)
    return pattern


class Reading(unittest.TestCase):
    def agree(self, source, flags, texts):
        flags = int(flags)
        ours = outcome(lambda: _compiler.compile(source, flags), texts)
        theirs = outcome(lambda: _compiler.compile(_parser.parse(source, flags), flags), texts)
        self.assertEqual(ours, theirs, (source, flags, texts))
        return not isinstance(ours, str)

    def test_random_patterns(self):
        rng = random.Random(5)
        valid = 0
        for _ in range(6000):
            source = "".join(rng.choices(PIECES, k=rng.randint(1, 5)))
            source += ")" * (source.count("(") - source.count(")"))
            texts = ["".join(rng.choices(LETTERS, k=rng.randint(0, 9))) for _ in range(4)] + [LETTERS]
            if rng.random() < 0.2:
                source, texts = source.encode(), [text.encode() for text in texts]
            valid += self.agree(source, rng.choice(FLAGS), texts)
        self.assertGreater(valid, 1500)

    def test_a_pattern_that_has_searched_much_text_answers_the_same(self):
        rng = random.Random(6)
        for _ in range(3000):
            source = "".join(rng.choices(PIECES, k=rng.randint(2, 5)))
            source += ")" * (source.count("(") - source.count(")"))
            texts = ["".join(rng.choices(LETTERS, k=30)), "".join(rng.choices("abc", k=30))]
            fresh = outcome(lambda: _compiler.compile(source), texts)
            seasoned = outcome(lambda: season(_compiler.compile(source)), texts)
            self.assertEqual(fresh, seasoned, (source, texts))

    def test_alternatives(self):
        for source in ("ab|ac|a", "^a|^b", "(?:a|[bc]|\\d)+", "(?i)a|k|1", "(?i:a)|B", "|a", "a|", "(a|a)b", "[^a]|b"):
            self.assertTrue(self.agree(source, 0, ["abac1", "bAKB", ""]))

    def test_deep_and_long_patterns(self):
        self.assertTrue(self.agree("(?:" * 100 + "a" + ")*" * 100, 0, [""]))
        self.assertTrue(self.agree("|".join(map(str, range(3000, 0, -1))), 0, ["x2999y17"]))
        self.assertTrue(self.agree(f"(?P<{'n' * 100}>a)", 0, ["a"]))

    def test_a_warning_points_at_the_caller(self):
        with self.assertWarns(FutureWarning) as caught:
            re.purge()
            re.compile("[[a]")
        self.assertEqual(caught.filename, __file__)
