"""The matcher behind re: its shortcuts must never change an answer."""

import _sre
import re
import signal
import unittest

import support


class Matching(unittest.TestCase):
    def test_backtracking(self):
        for pattern, text, expected in (
            (r"(a|ab)(c|bcd)(d*)", "abcd", ("abcd", "a", "bcd", "")),
            (r"(\w+)(\d)", "ab12 ", ("ab12", "ab1", "2")),
            (r"(a*)*b", "aab", ("aab", "")),
            (r"(?:(a)|b)*", "ab", ("ab", "a")),
            (r"(a|b){2,3}?b", "aabb", ("aab", "a")),
            (r"<(.+?)>", "<a><b>", ("<a>", "a")),
            (r"(?>a|ab)c|(abc)", "abc", ("abc", "abc")),
            (r"(?:ab)*+(a)", "ababa", ("ababa", "a")),
            (r"(?!(a)c)(?=(a))\2", "ab", ("a", None, "a")),
            (r"(<)?x(?(1)>|!)", "<x!", ("x!", None)),
            (r"(?<=a)b(?<!cb)", "cbab", ("b",)),
            (r"(?i)(\u212a)\1", "kK", ("kK", "k")),
            (r"\w+\u0101", "a\u0101\u0101 ", ("a\u0101\u0101",)),
            (r"(\w+)-\1", "xab-ab", ("ab-ab", "ab")),
        ):
            with self.subTest(pattern):
                found = re.search(pattern, text)
                self.assertEqual((found[0], *found.groups()), expected)

    def test_empty_matches(self):
        self.assertEqual(re.findall(r"|a", "a"), ["", "a", ""])
        self.assertEqual(re.split(r"(,)|\b", "a,b"), ["", None, "a", ",", "", None, "b", None, ""])
        self.assertEqual(re.sub(r"x*", "-", "axb"), "-a--b-")

    def test_positions(self):
        self.assertIsNone(re.compile("^b").search("ab", 1))
        self.assertEqual(re.compile(r"\w+$").search("abc def", 1, 3).span(), (1, 3))

    def test_substitution(self):
        self.assertEqual(re.subn(r"(?P<n>\d)(x)?", r"[\g<n>\2]", "1x\u01012"), ("[1x]\u0101[2]", 2))
        self.assertEqual(re.sub(rb"a", lambda found: found[0].upper(), bytearray(b"aba")), b"AbA")

    def test_long_texts_need_no_recursion(self):
        self.assertEqual(re.fullmatch(r"(?:a|bc)*(a)", "abc" * 100_000 + "a").start(1), 300_000)

    def test_a_signal_stops_a_hopeless_match(self):
        def stop(number, frame):
            raise TimeoutError

        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, stop))
        pattern = re.compile(r"(?:a|aa)+a[bc]")
        with self.assertRaises(TimeoutError):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            pattern.match("a" * 200)

    @support.krait_only
    def test_damaged_code_is_refused_or_harmless(self):
        parsed = re._parser.parse(r"(a|[b-d]x)+?(?=e{2})(?(1)\1|f)")
        code, refused = re._compiler._code(parsed, 0), 0
        for place in range(len(code)):
            for word in (0, 1, 7, 23, 99, 5000):
                try:
                    pattern = _sre.compile("", 0, [*code[:place], word, *code[place + 1 :]], 1, {}, ())
                except RuntimeError:
                    refused += 1
                else:
                    self.assertLessEqual(len(pattern.findall("zz")), 5)
        self.assertGreater(refused, len(code))
