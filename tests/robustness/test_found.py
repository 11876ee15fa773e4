"""Programs that once crashed or hung, most of them found by the tools of this folder, each with its right outcome."""

import _sre
import ast
import collections
import os
import pickle
import unicodedata
import unittest

import leaks
import support
from children import failure_of


@support.krait_only
class ChangedByCallback(unittest.TestCase):
    def test_ordered_dict_cleared_by_a_comparison(self):
        class Key:
            def __hash__(self):
                return 1

            def __eq__(self, other):
                if armed:
                    ordered.clear()
                return armed

            def __repr__(self):
                ordered.clear()
                return "key"

        def fill():
            nonlocal armed
            armed = False
            ordered.update({Key(): 1, Key(): 2})
            armed = True

        ordered, armed = collections.OrderedDict(), False
        for use in (ordered.pop, ordered.move_to_end, ordered.__delitem__):
            fill()
            self.assertRaises(KeyError, use, Key())
            self.assertEqual(list(ordered), [])
        ordered[Key()] = 1
        self.assertEqual(repr(ordered), "OrderedDict({key: 1})")

    def test_class_renamed_while_a_message_about_it_is_made(self):
        def fresh(*bases, **members):
            nonlocal victim
            victim = type("".join(["Old", "Name"]), bases, members)
            victim.__qualname__ = "other"
            return victim

        def rename(self):
            victim.__name__ = "New"
            filler.extend(str(n).rjust(7, "?") for n in range(100))
            return "shown"

        def refuse(self, owner, name):
            nonlocal victim
            victim, owner.__qualname__ = owner, "other"
            raise KeyError

        victim, filler = None, []
        Key = type("Key", (str,), {"__repr__": rename})
        self.assertEqual(repr(fresh(set)([Key()])), "New({shown})")
        with self.assertWarnsRegex(DeprecationWarning, "Field shown is missing from New"):
            fresh(ast.AST, _fields=(Key("a"),), _field_types={})()
        Odd = type("Meta", (type,), {"__repr__": rename})("Odd", (Exception,), {"__new__": lambda cls: fresh()()})
        with self.assertRaisesRegex(TypeError, "calling shown .* not New"):
            (n for n in "").throw(Odd)
        with self.assertRaises(KeyError) as caught:
            fresh(**{Key("a"): type("Field", (), {"__set_name__": refuse})()})
        self.assertEndsWith(caught.exception.__notes__[0], "instance shown in 'OldName'")

    def test_pickle_buffer_released_by_its_exporter(self):
        class Exporter:
            def __buffer__(self, flags):
                for holder in holders:
                    holder.release()
                return memoryview(b"abc")

        holders = []
        holders.append(pickle.PickleBuffer(Exporter()))
        self.assertEqual(bytes(holders[0].raw()), b"abc")


@support.krait_only
class Growth(unittest.TestCase):
    def test_ordered_dict_drained_through_its_reverse_iterator(self):
        def drain():
            ordered = collections.OrderedDict.fromkeys(range(400_000))
            for expected in reversed(range(400_000)):
                assert next(reversed(ordered)) == expected
                del ordered[expected]

        self.assertEqual(failure_of(drain, seconds=10), "")


class LeakHunter(unittest.TestCase):
    def test_each_kind_is_told(self):
        kept, shared = [], []
        self.assertEqual(leaks.leaks_of(lambda: [object()]), "")
        self.assertIn("1 blocks", leaks.leaks_of(lambda: kept.append(object())))
        self.assertEqual(leaks.leaks_of(lambda: kept.append(shared)), "leaks 1 references on every run")
        descriptors = []
        self.assertIn("1 descriptors", leaks.leaks_of(lambda: descriptors.append(os.dup(0))))
        for descriptor in descriptors:
            os.close(descriptor)


@support.krait_only
class MachineCode(unittest.TestCase):
    def test_code_that_is_kept_pins_no_dead_code(self):
        program = """
            import gc
            kept = []
            for n in range(3000):
                names = {}
                exec("def f():\\n t = 0\\n for i in range(50): t += i * i\\n return t", names)
                assert names["f"]() == 40425
                if n % 100 == 0:
                    kept.append(names)
                    gc.collect()
            spans = [line.split()[0].split("-") for line in open("/proc/self/maps") if "r-xp 00000000 00:00 0" in line]
            print(sum(int(end, 16) - int(start, 16) for start, end in spans))
        """
        self.assertLess(int(support.run_source(program, "-Xjit=eager").stdout), 400_000)


@support.krait_only
class BadInput(unittest.TestCase):
    def test_pattern_whose_last_word_is_an_operand(self):
        self.assertRaisesRegex(RuntimeError, "invalid SRE", _sre.compile, "", 0, [14, 4, 0, 0, 1], 0, {}, ())

    def test_names_at_the_end_of_the_unicode_table(self):
        self.assertEqual(unicodedata.lookup("ZWSP"), "\u200b")
        for name in ("ZWSQ", "ZZ", "~"):
            self.assertRaises(KeyError, unicodedata.lookup, name)

    def test_diagnosis_that_looks_behind_the_first_token(self):
        for source in ("not x = 1", "not ms+++coding="):
            self.assertRaisesRegex(SyntaxError, "cannot assign to expression", compile, source, "", "exec")

    def test_too_many_clauses(self):
        self.assertEqual(eval("[x " + "for x in 'a' " * 1000 + "]"), ["a"])
        self.assertRaisesRegex(SyntaxError, "too many 'for'", eval, "[x " + "for x in 'a' " * 1001 + "]")
