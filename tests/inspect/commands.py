"""Runs `krait -m krait`."""

import platform
import unittest

from support import IS_KRAIT, interpreter, output_of

needs_x86 = unittest.skipUnless(IS_KRAIT and platform.machine() == "x86_64", "particular to Krait on x86-64")


def command(*arguments, **settings):
    return output_of("-m", "krait", *arguments, **settings)


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


class CommandCase(unittest.TestCase):
    def assertRefused(self, message, *arguments, **settings):
        result = interpreter("-m", "krait", *arguments, **settings)
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertIn(message, result.stderr)
        self.assertNotIn("Traceback", result.stderr)

    def assertInOrder(self, expected, lines):
        rest = iter(lines)
        for line in expected:
            self.assertTrue(line in rest, f"{line!r} is missing from:\n" + "\n".join(lines))
