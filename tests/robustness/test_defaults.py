"""What SECURITY.md promises of a default build and a default start."""

import struct
import sys
import unittest
from pathlib import Path

import support


class Defaults(unittest.TestCase):
    def test_hashes_of_text_differ_from_run_to_run(self):
        runs = [support.run_source("print(hash('a key'), hash(b'a key'), hash('key' * 99))") for _ in range(2)]
        first, second = (set(run.stdout.split()) for run in runs)
        self.assertEqual((len(first), first & second), (2, set()))

    def test_long_ints_are_not_converted(self):
        self.assertEqual(len(str(int("9" * 4300))), 4300)
        self.assertRaisesRegex(ValueError, "4300 digits", int, "9" * 4301)
        self.assertRaisesRegex(ValueError, "4300 digits", str, 10**4300)
        self.assertRaisesRegex(SyntaxError, "4300 digits", compile, "9" * 4301, "", "eval")

    @support.krait_only
    def test_no_page_is_writable_and_executable(self):
        result = support.run_source("""
            def total():
                return sum([n * n for n in range(100_000)])
            total()
            print(open("/proc/self/maps").read())
        """)
        rights = {line.split()[1] for line in result.stdout.strip().splitlines()}
        self.assertIn("r-xp", rights)
        self.assertEqual([text for text in rights if "wx" in text], [])

    @support.krait_only
    def test_relocations_are_read_only(self):
        image = Path(sys.executable).read_bytes()
        start, size, count = struct.unpack_from("<Q14xHH", image, 32)
        segments = {
            kind: place
            for kind, *place in (struct.unpack_from("<I4xQ16xQ", image, start + i * size) for i in range(count))
        }
        dynamic, relro, flags, bind_now = 2, 0x6474E552, 30, 8
        self.assertIn(relro, segments)
        offset, length = segments[dynamic]
        self.assertTrue(dict(struct.iter_unpack("<QQ", image[offset : offset + length])).get(flags, 0) & bind_now)
