"""readline: the history, and editing a line on a terminal."""

import os
import readline
import subprocess
import sys
import unittest

from support import scratch


class ReadlineTest(unittest.TestCase):
    def test_a_hook_outlives_its_own_removal(self):
        source = """if True:
            import readline, sys, weakref
            class Once:
                def __call__(self):
                    del self
                    readline.set_startup_hook()
                    print(alive() is not None, file=sys.stderr)
            alive = weakref.ref(hook := Once())
            readline.set_startup_hook(hook)
            del hook
            input()
        """
        outer, inner = os.openpty()
        self.addCleanup(os.close, outer)
        self.addCleanup(os.close, inner)
        os.write(outer, b"\n")
        command, env = [sys.executable, "-c", source], {"TERM": "dumb", "INPUTRC": os.devnull}
        result = subprocess.run(command, stdin=inner, stdout=inner, stderr=subprocess.PIPE, env=env, check=True)
        self.assertEqual(result.stderr, b"True\n")

    def test_history_file(self):
        path = scratch(self) / "history"
        readline.clear_history()
        for line in "one", "two", "three":
            readline.add_history(line)
        readline.remove_history_item(1)
        readline.write_history_file(path)
        readline.clear_history()
        readline.read_history_file(path)
        self.assertEqual([readline.get_history_item(i) for i in (1, 2, 3)], ["one", "three", None])

    def test_editing_and_completion(self):
        source = """if True:
            import readline, sys
            readline.parse_and_bind("tab: complete")
            readline.set_completer(lambda text, index: [text + "ait", None][index])
            print(input("?"), file=sys.stderr)
        """
        outer, inner = os.openpty()
        self.addCleanup(os.close, outer)
        self.addCleanup(os.close, inner)
        command, env = [sys.executable, "-c", source], {"TERM": "dumb", "INPUTRC": os.devnull}
        with subprocess.Popen(command, stdin=inner, stdout=inner, stderr=subprocess.PIPE, env=env) as child:
            while os.read(outer, 1) != b"?":
                continue
            os.write(outer, b"kr\t\x01a \r")
            self.assertEqual(child.communicate()[1], b"a krait\n")
