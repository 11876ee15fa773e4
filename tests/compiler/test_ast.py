"""The syntax tree as Python objects, and the scopes found in it."""

import ast
import copy
import pickle
import symtable
import unittest
from pathlib import Path

SAMPLE = Path(__file__).with_name("test_language.py").read_text()


def expression(node):
    return ast.fix_missing_locations(ast.Expression(node))


class Trees(unittest.TestCase):
    def test_a_tree_compiles_like_its_source(self):
        self.assertEqual(compile(ast.parse(SAMPLE), "f", "exec"), compile(SAMPLE, "f", "exec"))

    def test_unparse_and_pickle_give_the_same_tree(self):
        tree = ast.parse(SAMPLE)
        self.assertTrue(ast.compare(ast.parse(ast.unparse(tree)), tree))
        self.assertTrue(ast.compare(pickle.loads(pickle.dumps(tree)), tree, compare_attributes=True))

    def test_positions_are_in_bytes_and_include_inner_parentheses(self):
        node = ast.parse("('é') + (b)").body[0].value
        self.assertEqual(
            [(n.col_offset, n.end_col_offset) for n in (node, node.left, node.right)], [(0, 12), (1, 5), (10, 11)]
        )

    def test_parentheses_after_with(self):
        for source, count in (("(a, b)", 2), ("((a, b))", 1), ("(a, b) as c", 1), ("(a as c, b,)", 2), ("(*a, b)", 1)):
            self.assertEqual(len(ast.parse(f"with {source}: pass").body[0].items), count, source)

    def test_soft_keywords_are_names_elsewhere(self):
        tree = ast.parse("match(x)\nmatch[x]: int\ntype = case\ntype X = int\nmatch (x):\n case _: pass")
        self.assertEqual([type(s).__name__ for s in tree.body], ["Expr", "AnnAssign", "Assign", "TypeAlias", "Match"])

    def test_options(self):
        tree = ast.parse("x = 1 # type: int\ny # type: ignore[z]", type_comments=True)
        self.assertEqual((tree.body[0].type_comment, tree.type_ignores[0].tag), ("int", "[z]"))
        self.assertEqual(ast.unparse(ast.parse("(a, *b) -> c", mode="func_type")), "(a, b) -> c")
        self.assertRaises(SyntaxError, ast.parse, "(x := 1)", feature_version=(3, 7))
        self.assertEqual(ast.unparse(ast.parse("'%s' % (__debug__,)", optimize=1)), "f'{False!s}'")

    def test_joined_string_with_any_parts(self):
        tree = ast.Expression(ast.JoinedStr([ast.Constant("a"), ast.Name("x")]))
        code = compile(ast.fix_missing_locations(tree), "", "eval")
        self.assertEqual(eval(code, {"x": "b"}), "ab")
        self.assertRaisesRegex(TypeError, "item 1: expected str instance, int found", eval, code, {"x": 1})


class Nodes(unittest.TestCase):
    def test_defaults(self):
        self.assertEqual(repr(ast.Call(ast.Name("f"))), "Call(func=Name(id='f', ctx=Load()), args=[], keywords=[])")
        self.assertWarns(DeprecationWarning, ast.Name)
        self.assertRaises(TypeError, ast.Name, "a", id="b")

    def test_replace(self):
        changed = copy.replace(ast.Name("a", lineno=3), id="b")
        self.assertEqual((changed.id, changed.lineno), ("b", 3))
        self.assertRaises(TypeError, copy.replace, changed, other=1)

    def test_a_malformed_tree_is_refused(self):
        name = ast.Name("x")
        for node, error in (
            (ast.Name("x", ast.Store()), ValueError),
            (ast.Name("None"), ValueError),
            (ast.Name(1), TypeError),
            (ast.Constant([]), TypeError),
            (ast.BoolOp(ast.And(), [name]), ValueError),
            (ast.Compare(name, [ast.Eq()], []), ValueError),
            (ast.Tuple([None]), ValueError),
            (ast.ListComp(name, []), ValueError),
            (ast.UnaryOp(ast.Add(), name), TypeError),
        ):
            with self.subTest(node=node), self.assertRaises(error):
                compile(expression(node), "f", "eval")

    def test_a_cycle_is_a_recursion_error(self):
        tree = expression(ast.UnaryOp(ast.Not(), ast.Name("x")))
        tree.body.operand = tree.body
        self.assertRaises(RecursionError, compile, tree, "f", "eval")


class Symbols(unittest.TestCase):
    def test_storage(self):
        module = symtable.symtable("def f(a):\n  global g\n  b = g\n  return lambda: a", "f", "exec")
        function = module.lookup("f").get_namespace()
        self.assertEqual(
            (function.get_parameters(), function.get_locals(), function.get_globals()), (("a",), ("a", "b"), ("g",))
        )
        self.assertEqual(function.get_children()[0].get_frees(), ("a",))
