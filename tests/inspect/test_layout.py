import gc
import subprocess
from pathlib import Path

from commands import CommandCase, command, rows
from support import build_extension, krait_only, output_of


@krait_only
class Types(CommandCase):
    def test_native_type(self):
        self.assertInOrder(
            [
                "type bool",
                "metatype type",
                "mro bool, int, object",
                "tp_getattro PyObject_GenericGetAttr inherited from object",
            ],
            rows(command("type", "bool")),
        )

    def test_each_origin_of_a_slot(self):
        import krait

        class Base(dict):
            def __radd__(self, other): ...

        class Child(Base):
            def __add__(self, other): ...
            def __getattr__(self, name): ...

        report = krait.describe_type(Child)
        self.assertEqual(
            report.slots["nb_add"][1:], ("dispatches", f"{Child.__qualname__}.__add__, {Base.__qualname__}.__radd__")
        )
        self.assertIn("Child.__getattr__", report.slots["tp_getattro"].source)
        self.assertEqual(report.slots["mp_subscript"][1:], ("inherited", "dict"))
        self.assertEqual(krait.describe_type(dict).slots["mp_subscript"].origin, "own")
        self.assertNotIn("nb_multiply", report.slots)
        self.assertEqual((report.basicsize, report.preheader), (Child.__basicsize__, 16))
        self.assertLessEqual({"HEAPTYPE", "DICT_SUBCLASS", "HAVE_GC"}, set(report.flags))

    def test_version_tag_follows_changes(self):
        import krait

        class Plain: ...

        hasattr(Plain, "x")
        before = krait.describe_type(Plain).version_tag
        Plain.x = 1
        hasattr(Plain, "x")
        self.assertNotIn(krait.describe_type(Plain).version_tag, (0, before))

    def test_dotted_names_and_setup(self):
        self.assertIn("mro OrderedDict, dict, object", rows(command("type", "collections.OrderedDict")))
        self.assertIn("mro A.B, object", rows(command("type", "-s", "class A:\n class B: pass", "A.B")))

    def test_a_class_that_is_being_made(self):
        import krait

        class Meta(type):
            def mro(cls):
                self.assertEqual(krait.describe_type(cls).mro, [])
                return super().mro()

        self.assertEqual(krait.describe_type(Meta("Made", (), {})).mro, ["Made", "object"])

    def test_an_expression(self):
        self.assertIn("type NoneType", rows(command("type", "type(None)")))

    def test_a_base_of_the_same_name(self):
        lines = rows(command("type", "-s", "import queue\nclass Queue(queue.Queue): pass", "Queue"))
        self.assertIn("mro __main__.Queue, queue.Queue, object", lines)

    def test_functions_of_an_extension_have_names(self):
        folder = build_extension(Path(__file__).with_name("knob.c"))
        self.assertIn("nb_negative knob_negative own", rows(command("type", "knob.Knob", cwd=folder)))
        subprocess.run(["strip", folder / "knob.so"], check=True)
        self.assertRegex(command("type", "knob.Knob", cwd=folder), r"nb_negative +knob\+0x\w+ +own")

    def test_bad_input(self):
        self.assertRefused("name 'nothing' is not defined", "type", "nothing.here")
        self.assertRefused("cannot evaluate ''", "type", "")
        self.assertRefused("'len' is not a type", "type", "len")
        self.assertRefused("setup code raised ZeroDivisionError", "type", "-s", "1/0", "int")
        self.assertRefused("invalid choice", "types")


@krait_only
class Objects(CommandCase):
    def test_instance(self):
        setup = "class P:\n __slots__ = 'a', '__dict__'\n def __init__(self): self.a = None; self.x = 7"
        self.assertInOrder(
            [
                "references 1",
                "type P",
                "-16 8 weak_list NULL",
                "0 8 ob_refcnt 1",
                "8 8 ob_type P",
                "16 8 a None",
                "24 8 x 7",
            ],
            rows(command("object", "-s", setup, "P()")),
        )

    def test_built_in_values(self):
        import krait

        for value, *expected in [
            (2**30 + 5, "24 4 ob_digit[0] 5", "28 4 ob_digit[1] 1"),
            (1.5, "16 8 ob_fval 1.5"),
            (("a", int), "16 8 ob_size 2", "32 8 ob_item[0] 'a'", "40 8 ob_item[1] int"),
            ("€", "16 8 length 1", "56 2 data[0] 0x20ac"),
            (b"x" * 1000, "32 1 ob_sval[0] 0x78", "48 984 ... 984 more"),
            ({1: 2}, "16 8 ma_used 1"),
            (("é\0\ud800", 2**40), r"32 8 ob_item[0] 'é\x00\ud800'", "40 8 ob_item[1] 1099511627776"),
            (("€" * 50,), "32 8 ob_item[0] '€€€€€€€€'..."),
            (KeyError(1), "24 8 args <tuple>", "56 8 cause NULL"),
            (frozenset("ab"), "24 8 used 2", "32 8 mask 0x7"),
            (None, "references immortal"),
        ]:
            self.assertInOrder(expected, rows(str(krait.describe_object(value))))

    def test_address_and_count(self):
        import krait

        value = []
        alone = krait.describe_object(value)
        more = [value] * 3
        self.assertEqual(
            (alone.address, krait.describe_object(value).references), (id(value), alone.references + len(more))
        )

    def test_runs_none_of_the_object_s_code(self):
        import krait

        class Meta(type):
            def __getattribute__(cls, name):
                raise AssertionError(name)

        class Shy(metaclass=Meta):
            def __getattribute__(self, name):
                raise AssertionError(name)

        self.assertIn("Shy", str(krait.describe_object(Shy())))
        self.assertIn("Shy", str(krait.describe_type(Shy)))
        self.assertIn("Shy", krait.graph(Shy()))

    def test_one_of_every_kind(self):
        import krait

        for value in {
            type(each): each for holder in gc.get_objects() for each in [holder, *gc.get_referents(holder)]
        }.values():
            self.assertEqual(krait.describe_object(value).address, id(value))
            self.assertTrue(krait.describe_type(type(value)).slots)

    def test_imports_what_it_names(self):
        self.assertIn("type deque", rows(command("object", "collections.deque()")))
        self.assertIn("type Document", rows(command("object", "xml.dom.minidom.Document()")))

    def test_bad_input(self):
        self.assertRefused("SyntaxError", "object", "1 +")
        self.assertRefused("NameError", "object", "nothing.here")

    def test_nothing_is_loaded_unless_asked_for(self):
        self.assertEqual(output_of("-c", "import sys; print([m for m in sys.modules if 'krait' in m])"), "[]\n")
