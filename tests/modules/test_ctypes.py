"""ctypes: layouts, calls into the C library, and calls back."""

import ctypes
import errno
import os
import unittest
import weakref
from ctypes import CFUNCTYPE, POINTER, Structure, byref, c_char_p, c_double, c_int, c_long, c_uint8, c_uint16, sizeof

from support import krait_only

libc = ctypes.CDLL(None, use_errno=True)


class Point(Structure):
    _fields_ = [("tag", c_uint8), ("x", c_double), ("near", c_int * 2)]


class Quotient(Structure):
    _fields_ = [("quot", c_long), ("rem", c_long)]


class Flags(Structure):
    _fields_ = [("low", c_int, 3), ("high", c_int, 5)]


class Header(ctypes.BigEndianStructure):
    _fields_ = [("length", c_uint16)]


class DataTest(unittest.TestCase):
    def test_layout(self):
        self.assertEqual((sizeof(Point), ctypes.alignment(Point), Point.x.offset, Point.near.offset), (24, 8, 8, 16))
        self.assertEqual(bytes(Header(0x102)), b"\1\2")

    def test_numbers_wrap(self):
        flags = Flags(7, 9)
        self.assertEqual((flags.low, flags.high, bytes(flags)[0], c_uint8(257).value), (-1, 9, 79, 1))

    def test_parts_share_memory_and_keep_it(self):
        point = Point(1, 2.5, (3, 4))
        near, pointer = point.near, ctypes.pointer(point)
        del point
        near[-1] = 9
        self.assertEqual(pointer[0].near[:], [3, 9])
        self.assertRaises(IndexError, near.__getitem__, 2)

    def test_buffers(self):
        memory = bytearray(8)
        numbers = (c_int * 2).from_buffer(memory)
        numbers[1] = 65
        self.assertEqual((memory[4:5], memoryview(numbers).format), (b"A", "<i"))
        self.assertRaises(BufferError, memory.clear)
        self.assertRaises(ValueError, (c_int * 3).from_buffer, memory)

    def test_wide_text_in_a_packed_structure(self):
        class Packed(Structure):
            _pack_, _layout_ = 1, "ms"
            _fields_ = [("tag", c_uint8), ("name", ctypes.c_wchar * 100)]

        packed = Packed()
        for name in ("Ā" * 100, "Ā" * 70, "a", ""):
            packed.name = name
            self.assertEqual(packed.name, name)

    @krait_only
    def test_resizing_leaves_views_on_live_memory(self):
        text = ctypes.create_string_buffer(b"a" * 99)
        view = memoryview(text)
        for size in (5000, 200, 6000):
            ctypes.resize(text, size)
            self.assertEqual(text.raw, b"a" * 99 + bytes(size - 99))
        self.assertEqual(bytes(view), b"a" * 99 + b"\0")

    @krait_only
    def test_one_store_does_not_release_what_another_points_to(self):
        class Inner(Structure):
            _fields_ = [("first", ctypes.py_object), ("second", ctypes.py_object)]

        class Outer(Structure):
            _anonymous_ = ["inner"]
            _fields_ = [("inner", Inner), ("last", ctypes.py_object)]

        outer, value, memory = Outer(), set(), (c_long * 1)()
        borrower = c_char_p.from_buffer(memory)
        outer.second = value
        needed = [weakref.ref(each) for each in (value, memory)]
        del value, memory
        outer.last = borrower.value = b"new"
        self.assertEqual([each() is not None for each in needed], [True, True])

    def test_null_pointer(self):
        with self.assertRaisesRegex(ValueError, "NULL pointer access"):
            POINTER(c_int)()[0]

    def test_larger_class_on_a_bare_address(self):
        class Coloured(Point):
            _fields_ = [("colour", c_int)]

        whole = Coloured(colour=7)
        part = ctypes.cast(ctypes.pointer(whole), POINTER(Point)).contents
        part.__class__ = Coloured
        self.assertEqual(part.colour, 7)

    @krait_only
    def test_class_never_outgrows_the_memory(self):
        owner = (c_int * 2)(1, 2)
        owner.__class__ = c_int * 1000
        self.assertEqual(owner[:], [1, 2] + [0] * 998)
        for window in (c_int * 2).from_buffer(bytearray(8)), (c_int * 2 * 2)()[1]:
            self.assertRaisesRegex(TypeError, "larger", setattr, window, "__class__", c_int * 1000)
            object.__dict__["__class__"].__set__(window, c_int * 1000)
            self.assertRaises(IndexError, window.__getitem__, 999)
            self.assertRaises(BufferError, bytes, window)

    @krait_only
    def test_storing_through_a_pointer_keeps_its_target(self):
        target = c_char_p()
        ctypes.resize(target, 64)
        pointer, alive = ctypes.pointer(target), weakref.ref(target)
        del target
        pointer[1] = b"second"
        self.assertIsNotNone(alive())
        self.assertEqual(pointer[1], b"second")


class CallTest(unittest.TestCase):
    def test_variadic(self):
        text = ctypes.create_string_buffer(20)
        libc.snprintf(text, len(text), b"%d %s %.1f", 1, b"two", c_double(3))
        self.assertEqual(text.value, b"1 two 3.0")

    def test_structure_returned(self):
        result = CFUNCTYPE(Quotient, c_long, c_long)(("ldiv", libc))(17, 5)
        self.assertEqual((result.quot, result.rem), (3, 2))

    def test_output_argument(self):
        exponent = c_int()
        frexp = CFUNCTYPE(c_double, c_double, POINTER(c_int))(("frexp", libc))
        self.assertEqual((frexp(8, byref(exponent)), exponent.value), (0.5, 4))

    def test_callback(self):
        numbers = (c_int * 4)(3, 1, 4, 2)
        compare = CFUNCTYPE(c_int, POINTER(c_int), POINTER(c_int))(lambda a, b: a[0] - b[0])
        libc.qsort(numbers, len(numbers), sizeof(c_int), compare)
        self.assertEqual(list(numbers), [1, 2, 3, 4])

    def test_errno(self):
        self.assertEqual((libc.close(-1), ctypes.get_errno()), (-1, errno.EBADF))

    def test_mistakes(self):
        self.assertRaises(ctypes.ArgumentError, CFUNCTYPE(c_long, c_char_p)(("strlen", libc)), 1.5)
        self.assertRaises(AttributeError, getattr, libc, "no_such_function")
        self.assertRaises(OSError, ctypes.CDLL, os.devnull)

    def test_interpreter_api(self):
        to_long = ctypes.PYFUNCTYPE(c_long, ctypes.py_object)(("PyLong_AsLong", ctypes.pythonapi))
        self.assertEqual(to_long(42), 42)
        self.assertRaises(TypeError, to_long, "42")
