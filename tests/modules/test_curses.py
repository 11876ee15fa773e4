"""curses and its panels: what they draw on a real terminal, and what they read from it."""

import textwrap
import unittest

import support
from terminal import Terminal, needs_terminal

PRELUDE = "import curses, curses.panel, curses.textpad, io, unittest\ncase = unittest.TestCase()\n"


def program(body):
    return f"{PRELUDE}@curses.wrapper\ndef main(screen):\n{textwrap.indent(textwrap.dedent(body), '    ')}"


class WithoutScreenTest(unittest.TestCase):
    def check(self, source, term="xterm"):
        support.output_of("-c", PRELUDE + textwrap.dedent(source), env={"TERM": term})

    def test_terminfo(self):
        self.check(r"""
            case.assertRaisesRegex(curses.error, "must call setupterm", curses.tigetnum, "colors")
            curses.setupterm()
            case.assertEqual(curses.tparm(curses.tigetstr("cup"), 5, 3), b"\x1b[6;4H")
            case.assertEqual((curses.tigetnum("colors"), curses.tigetflag("am"), curses.tigetstr("cols")), (8, 1, None))
            case.assertRaisesRegex(curses.error, "must call initscr", curses.newwin, 1, 1)
            case.assertEqual((curses.KEY_UP, curses.KEY_F1, curses.KEY_F63, curses.KEY_RESIZE), (259, 265, 327, 410))
        """)

    @support.krait_only
    def test_a_number_is_not_followed_as_a_string(self):
        self.check("""
            curses.setupterm()
            for format in b"%p1%s", b"%p1%:-5s", b"%p1%l%d":
                case.assertRaises(curses.error, curses.tparm, format, 1)
            case.assertEqual(curses.tparm(b"%%s%p1%d", 1), b"%s1")
        """)

    def test_an_unknown_terminal_raises(self):
        self.check("case.assertRaisesRegex(curses.error, 'could not find', curses.initscr)", term="no-such-terminal")


@needs_terminal
class ScreenTest(unittest.TestCase):
    def start(self, body):
        return Terminal(self, support.scratch(self, program=program(body)) / "program.py")

    def check(self, body):
        self.start(body).expect("exit status 0")

    def test_text_colour_and_borders(self):
        terminal = self.start("""
            curses.init_pair(1, curses.COLOR_RED, curses.COLOR_BLACK)
            window = curses.newwin(3, 12, 1, 2)
            window.border(*"||--++++")
            window.addstr(1, 1, "5 €", curses.color_pair(1))
            window.addch("é")
            window.addnstr(b" and more", 4)
            window.insch(1, 1, "4")
            window.getch()
        """)
        terminal.expect(r"\A\n  \+-{10}\+\n  \|45 €é and\n  \+-{10}\+")
        terminal.expect(r"\x1b\[31m5 €", colours=True)

    def test_keys_and_a_new_size(self):
        terminal = self.start("""
            screen.addstr("ready ")
            screen.addstr(repr([screen.getkey(), screen.get_wch(), screen.getch(), screen.getstr(3)]))
            case.assertEqual(screen.getch(), curses.KEY_RESIZE)
            curses.update_lines_cols()
            screen.addstr(1, 0, f"{screen.getmaxyx()} {curses.COLS}")
            screen.getch()
        """)
        terminal.expect("ready")
        terminal.press("Up")
        terminal.type("€aword\n")
        terminal.expect(r"\['KEY_UP', '€', 97, b'wor'\]")
        terminal.tmux("resize-window", "-x60", "-y20")
        terminal.expect(r"\(20, 60\) 60")

    def test_an_interrupt_ends_a_wait(self):
        terminal = self.start("screen.addstr('ready'); screen.getch()")
        terminal.expect("ready")
        terminal.press("C-c")
        terminal.expect("^KeyboardInterrupt")

    def test_text_box(self):
        terminal = self.start("""
            screen.addstr(2, 0, "ready"); screen.refresh()
            screen.addstr(3, 0, repr(curses.textpad.Textbox(curses.newwin(1, 20)).edit())); screen.getch()
        """)
        terminal.expect("ready")
        terminal.type("xkrait\x01\x04\n")
        terminal.expect("^'krait '")

    def test_panels_overlap(self):
        terminal = self.start("""
            panels = [curses.panel.new_panel(curses.newwin(1, 4, 0, 2 * index)) for index in range(4)]
            for panel, letter in zip(panels, "abcd"):
                panel.window().bkgd(letter)
                panel.set_userptr(letter)
            panels[1].top()
            panels[2].hide()
            del panel, panels[3]
            case.assertEqual((curses.panel.top_panel().userptr(), panels[1].below()), ("b", panels[0]))
            screen.refresh(); curses.panel.update_panels(); curses.doupdate(); screen.getch()
        """)
        terminal.expect(r"\Aaabbbb\Z")

    def test_subwindows_pads_and_saved_windows(self):
        self.check("""
            pad = curses.newpad(100, 100)
            pad.subpad(2, 5, 90, 90).addstr("deep", curses.A_BOLD)
            pad.refresh(90, 90, 0, 0, 5, 5)
            pad.putwin(file := io.BytesIO())
            copy = curses.getwin(io.BytesIO(file.getvalue()))
            case.assertEqual((copy.instr(90, 90, 4), copy.inch(90, 90)), (b"deep", ord("d") | curses.A_BOLD))
            copy.overwrite(screen, 90, 91, 3, 0, 3, 2)
            case.assertEqual(screen.instr(3, 0, 4), b"eep ")
            orphan = curses.newwin(5, 5).derwin(1, 1).derwin(1, 1)
            orphan.addstr("ok")
            case.assertEqual((orphan.getbegyx(), orphan.getyx()), ((2, 2), (0, 2)))
        """)

    def test_mistakes(self):
        self.check(r"""
            for error, function, *arguments in [
                (curses.error, screen.addstr, 99, 0, "off the screen"),
                (curses.error, screen.subwin, 99, 99),
                (curses.error, curses.getwin, io.BytesIO(b"junk")),
                (curses.error, curses.newpad(5, 5).refresh),
                (TypeError, screen.addch, "ab"),
                (TypeError, screen.inch, 1),
                (TypeError, screen.overlay, None),
                (ValueError, screen.addstr, "a\0"),
                (ValueError, curses.init_pair, 1, curses.COLORS, 0),
                (OverflowError, screen.insch, "€"),
            ]:
                case.assertRaises(error, function, *arguments)
        """)
