"""pdb, driven through a pipe."""

import unittest

import support

PROGRAM = """\
def total(prices):
    result = 0
    for price in prices:
        result += price
    result += 1000
    return result

print("total", total(range(50_000)))
"""


class PdbTest(unittest.TestCase):
    def debug(self, source, *commands, arguments=("-m", "pdb")):
        folder = support.scratch(self, program=source)
        stdin = "\n".join(commands) + "\n"
        return support.output_of(*arguments, "program.py", stdin=stdin, cwd=folder, env={"HOME": str(folder)})

    def test_break_inspect_assign_and_jump(self):
        commands = "break 4, price == 49_999", "continue", "p result", "where", "result = 1", "until", "jump 6"
        output = self.debug(PROGRAM, *commands, "continue", "quit")
        self.assertIn(f"(Pdb) {sum(range(49_999))}\n", output)
        self.assertRegex(output, r"program\.py\(8\)<module>\(\)\n-> print.*\n> .*program\.py\(4\)total\(\)")
        self.assertIn("total 50000\n", output)

    def test_breakpoint_in_a_hot_loop(self):
        source = PROGRAM.replace("result += price", "result += price if price != 40_000 else breakpoint() or 0")
        output = self.debug(source, "p price", "return", "retval", "continue", arguments=())
        self.assertIn("(Pdb) 40000\n", output)
        self.assertIn(f"(Pdb) {sum(range(50_000)) - 40_000 + 1000}\n", output)

    def test_post_mortem(self):
        output = self.debug(PROGRAM.replace("range(50_000)", "[1, 'two']"), "continue", "p result, price", "quit")
        self.assertIn("Entering post mortem debugging", output)
        self.assertIn("(1, 'two')", output)
