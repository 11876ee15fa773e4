"""posix, and the smaller modules that wrap the system."""

import errno
import fcntl
import grp
import inspect
import locale
import os
import pwd
import resource
import stat
import subprocess
import syslog
import termios
import time
import unittest

from support import krait_only, run_source, scratch


class FileTest(unittest.TestCase):
    def setUp(self):
        self.folder = scratch(self, one="12345")
        self.file = self.folder / "one.py"

    @krait_only
    def test_a_default_from_a_header_is_shown_as_python(self):
        self.assertEqual(inspect.signature(os.memfd_create).parameters["flags"].default, os.MFD_CLOEXEC)

    def test_status(self):
        os.utime(self.file, ns=(1, 1_500_000_001))
        os.chmod(self.file, 0o4750)
        status = os.stat(self.file)
        self.assertEqual((status.st_size, status[8], status.st_mtime_ns), (5, 1, 1_500_000_001))
        self.assertAlmostEqual(status.st_mtime, 1.5)
        self.assertEqual(stat.filemode(status.st_mode), "-rwsr-x---")
        self.assertEqual(os.stat_result(range(10)).st_mtime, 8)

    def test_errors_name_the_paths(self):
        with self.assertRaises(FileNotFoundError) as caught:
            os.rename(self.folder / "absent", b"other")
        error = caught.exception
        self.assertEqual(
            (errno.errorcode[error.errno], error.filename, error.filename2),
            ("ENOENT", f"{self.folder}/absent", b"other"),
        )
        self.assertRaisesRegex(ValueError, "stat: embedded null character in path", os.stat, "a\0")
        self.assertRaisesRegex(
            TypeError, "rename: dst should be string, bytes or os.PathLike, not int", os.rename, "a", 1
        )

    def test_listing(self):
        os.symlink(".", os.fsencode(self.folder) + b"/\xff")
        self.assertEqual(sorted(os.listdir(self.folder)), ["one.py", "\udcff"])
        with os.scandir(os.fsencode(self.folder)) as entries:
            kinds = {
                entry.name: (entry.is_file(), entry.is_dir(), entry.is_dir(follow_symlinks=False)) for entry in entries
            }
        self.assertEqual(kinds, {b"one.py": (True, False, False), b"\xff": (False, True, False)})

    def test_descriptors(self):
        fd = os.open(self.file, os.O_RDWR)
        self.addCleanup(os.close, fd)
        self.assertEqual(fcntl.fcntl(fd, fcntl.F_GETFD), fcntl.FD_CLOEXEC)
        self.assertEqual(os.writev(fd, [b"a", bytearray(b"b")]), 2)
        self.assertEqual((os.read(fd, 9), os.pread(fd, 3, 1)), (b"345", b"b34"))
        fcntl.flock(fd, fcntl.LOCK_EX)
        with open(self.file) as other:
            self.assertRaises(BlockingIOError, fcntl.flock, other, fcntl.LOCK_SH | fcntl.LOCK_NB)

    def test_normpath(self):
        cases = {
            "": ".",
            "//a/./b/": "//a/b",
            "///a/../..": "/",
            "../a/../../€": "../../€",
            "a/b/../..": ".",
            "a/...": "a/...",
        }
        for path, expected in cases.items():
            self.assertEqual((os.path.normpath(path), os.path.normpath(path.encode())), (expected, expected.encode()))

    def test_terminal(self):
        ends = os.openpty()
        for fd in ends:
            self.addCleanup(os.close, fd)
        termios.tcsetwinsize(ends[1], (24, 99))
        mode = termios.tcgetattr(ends[1])
        mode[3] &= ~termios.ECHO
        termios.tcsetattr(ends[1], termios.TCSANOW, mode)
        self.assertEqual((termios.tcgetattr(ends[1]), os.get_terminal_size(ends[1]).columns), (mode, 99))


class ProcessTest(unittest.TestCase):
    def test_accounts_are_found_by_either_key(self):
        user, group = pwd.getpwall()[0], grp.getgrall()[0]
        self.assertEqual((pwd.getpwuid(user.pw_uid), pwd.getpwnam(user.pw_name)), (user, user))
        self.assertEqual((grp.getgrgid(group.gr_gid), grp.getgrnam(group.gr_name)), (group, group))
        self.assertRaises(KeyError, grp.getgrnam, "no such group")

    def test_log_masks_keep_high_priorities_apart(self):
        self.assertEqual((syslog.LOG_MASK(9), syslog.LOG_UPTO(9)), (512, 1023))

    def test_subprocess(self):
        script = 'read line; echo "$line $WORD $PWD"; exit 3'
        result = subprocess.run(
            ["/bin/sh", "-c", script], input=b"in\n", env={"WORD": "w"}, cwd="/", capture_output=True
        )
        self.assertEqual((result.returncode, result.stdout), (3, b"in w /\n"))

    def test_failure_in_the_child(self):
        for arguments, missing in (
            ({"args": ["/absent"]}, "/absent"),
            ({"args": ["true"], "cwd": "/nowhere"}, "/nowhere"),
        ):
            with self.assertRaises(FileNotFoundError) as caught:
                subprocess.run(**arguments)
            self.assertEqual(caught.exception.filename, missing)

    def test_spawn(self):
        output = scratch(self) / "output"
        redirect = (os.POSIX_SPAWN_OPEN, 1, output, os.O_WRONLY | os.O_CREAT, 0o600)
        child = os.posix_spawnp("sh", ["sh", "-c", "echo spawned; kill $$"], os.environ, file_actions=[redirect])
        self.assertEqual((os.waitstatus_to_exitcode(os.wait4(child, 0)[1]), output.read_text()), (-15, "spawned\n"))

    def test_accounts_and_limits(self):
        self.assertEqual(pwd.getpwnam(pwd.getpwuid(0).pw_name).pw_uid, 0)
        self.assertIn(grp.getgrgid(0), grp.getgrall())
        self.assertEqual(resource.getrlimit(resource.RLIMIT_NOFILE)[0], os.sysconf("SC_OPEN_MAX"))

    def test_locale(self):
        self.assertEqual((locale.localeconv()["decimal_point"], locale.nl_langinfo(locale.MON_2)), (".", "February"))
        self.assertRaises(locale.Error, locale.setlocale, locale.LC_ALL, "no such locale")


class TimeTest(unittest.TestCase):
    def test_fields_and_text(self):
        fields = time.gmtime(951782400.9)
        self.assertEqual(fields, (2000, 2, 29, 0, 0, 0, 1, 60, 0))
        self.assertEqual(time.asctime(fields), "Tue Feb 29 00:00:00 2000")
        self.assertEqual(time.strftime("%Y€%j\0%%", fields), "2000€060\0%")
        self.assertEqual(time.gmtime(-0.5).tm_sec, 59)

    def test_zone(self):
        source = (
            "import time; print(time.tzname, time.timezone, time.altzone, time.mktime((1970, 1, 2, 0, 0, 0, 0, 0, -1)))"
        )
        result = run_source(source, env={"TZ": "AAA-10BBB,M10.1.0,M4.1.0"})
        self.assertEqual(result.stdout, "('AAA', 'BBB') -36000 -39600 46800.0\n")

    def test_bad_times(self):
        self.assertRaises(ValueError, time.sleep, -1)
        self.assertRaises(ValueError, time.sleep, float("nan"))
        self.assertRaises(OverflowError, time.gmtime, 1e200)
        self.assertRaisesRegex(ValueError, "month out of range", time.asctime, (2000, 13, 1, 0, 0, 0, 0, 1, 0))
