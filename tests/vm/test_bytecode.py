"""Damaged bytecode is refused before it runs."""

import contextlib
import dis
import io
import random
import sys
import types
import unittest

import support


def assemble(*instructions):
    def template(a):
        b = a
        return b

    code = bytes(byte for name, arg in instructions for byte in (dis.opmap[name], arg))
    return types.FunctionType(template.__code__.replace(co_code=code), {})


@support.krait_only
class Verification(unittest.TestCase):
    def test_faults(self):
        faults = {
            "out of range": [("LOAD_CONST", 9), ("RETURN_VALUE", 0)],
            "underflows": [("RETURN_VALUE", 0)],
            "runs off the end": [("NOP", 0)],
            "no instruction": [("JUMP_FORWARD", 50)],
            "may be missing": [("PUSH_NULL", 0), ("RETURN_VALUE", 0)],
            "two depths": [("LOAD_FAST", 0), ("JUMP_BACKWARD_NO_INTERRUPT", 2)],
        }
        for message, instructions in faults.items():
            with self.subTest(message), self.assertRaisesRegex(SystemError, message):
                assemble(*instructions)(1)

    def test_an_unchecked_load_of_an_unbound_variable(self):
        self.assertRaises(UnboundLocalError, assemble(("LOAD_FAST_BORROW", 1), ("RETURN_VALUE", 0)), 1)

    def test_values_left_on_the_stack_are_released(self):
        value = object()
        before = sys.getrefcount(value)
        self.assertIs(assemble(("LOAD_FAST", 0), ("LOAD_FAST", 0), ("RETURN_VALUE", 0))(value), value)
        self.assertEqual(sys.getrefcount(value), before)

    def test_random_damage_gives_a_result_or_an_exception(self):
        def sample(items, scale=2):
            try:
                first, *rest = sorted(items, key=None)
                return {first: f"{rest!r:9}"}, [scale * first, -len(rest)], items[1:2]
            except (TypeError, ValueError) as error:
                return error

        self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        chance, original, refused = random.Random(1), sample.__code__, 0
        harmless = [code for name, code in dis.opmap.items() if "BACKWARD" not in name and code < 129]
        for _ in range(2000):
            damaged = bytearray(original.co_code)
            at = chance.randrange(len(damaged))
            damaged[at] = chance.randrange(6) if at % 2 else chance.choice(harmless)
            try:
                types.FunctionType(original.replace(co_code=bytes(damaged)), {}, None, (2,))([3, 1, 2])
            except Exception as error:
                refused += isinstance(error, SystemError)
        self.assertGreater(refused, 500)
