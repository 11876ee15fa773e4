import re
from xml.etree import ElementTree

from commands import CommandCase, command
from support import krait_only, scratch


@krait_only
class Graphs(CommandCase):
    def test_two_kinds_of_arrow(self):
        text = command("graph", "True")
        labels = dict(re.findall(r'(n\d+) \[label="(.*?)"', text))
        edges = {
            (labels[a], labels[b], "dashed" in style) for a, b, style in re.findall(r"(n\d+) -> (n\d+) (.*)", text)
        }
        inherits = {("bool", "int"), ("int", "object"), ("type", "object")}
        instance = {("bool instance", "bool"), ("bool", "type"), ("int", "type"), ("object", "type"), ("type", "type")}
        self.assertEqual(edges, {(*each, False) for each in inherits} | {(*each, True) for each in instance})

    def test_names_stay_text(self):
        import krait

        names = [
            'a"]; x -> y [label="',
            "<b>x</b>",
            "</text><script>",
            "\\N\\G\\l",
            "end\\",
            "&lt;&#65;&",
            "{a|b}",
            "蛇",
            "node",
        ]
        shown = {name: name for name in names} | {"two\nlines\x01": "two\\nlines\\x01", "x" * 20000: "x" * 200 + "..."}
        picture = ElementTree.fromstring(krait.svg(*[type(name, (), {}) for name in shown]))
        texts = [node.findtext("{*}text") for node in picture.iterfind(".//{*}g[@class='node']")]
        self.assertCountEqual(texts, [*shown.values(), "object", "type"])

    def test_namesakes_stay_apart(self):
        import krait

        self.assertEqual(krait.graph(type("A", (), {}), type("A", (), {})).count('.A"'), 2)
        text = command("graph", "queue.Queue", "asyncio.Queue")
        self.assertIn('"queue.Queue"', text)
        self.assertIn('"asyncio.queues.Queue"', text)

    def test_svg_file(self):
        target = scratch(self) / "out.svg"
        command("graph", "--svg", target, "enum.IntEnum")
        self.assertIn(">EnumType<", target.read_text())

    def test_bad_input(self):
        target = scratch(self) / "out.svg"
        self.assertRefused("cannot evaluate 'nothing'", "graph", "int", "nothing")
        self.assertRefused("install Graphviz", "graph", "--svg", target, "int", env={"PATH": str(target.parent)})
        self.assertFalse(target.exists())
        self.assertRefused("No such file", "graph", "--svg", target / "below", "int")
