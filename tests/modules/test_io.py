"""Streams: files, buffers, text layers and their positions."""

import codecs
import io
import os
import unittest

import support


class Trickle(io.RawIOBase):
    """A raw stream that moves three bytes at a time, and keeps every view that it is lent."""

    def __init__(self, data=b""):
        self.source, self.written, self.views = io.BytesIO(data), bytearray(), []

    def readable(self):
        return True

    def writable(self):
        return True

    def readinto(self, view):
        self.views.append(view)
        return self.source.readinto(memoryview(view)[:3])

    def write(self, view):
        self.written += view[:3]
        return len(view[:3])


class Files(unittest.TestCase):
    def setUp(self):
        self.path = support.scratch(self) / "file"

    def test_modes(self):
        with open(self.path, "x", encoding="utf-16") as file:
            file.write("one\n")
        with open(self.path, "a", encoding="utf-16") as file:
            file.write("two")
        self.assertEqual(self.path.read_bytes(), "one\ntwo".encode("utf-16"))
        self.assertRaises(FileExistsError, open, self.path, "x")
        self.assertRaises(IsADirectoryError, open, self.path.parent)

    def test_reading_and_writing_in_turn(self):
        self.path.write_bytes(b"abcdefghij")
        with open(self.path, "r+b", buffering=4) as file:
            self.assertEqual((file.read(2), file.write(b"XY"), file.tell(), file.read(3)), (b"ab", 2, 4, b"efg"))
            file.truncate()
        self.assertEqual(self.path.read_bytes(), b"abXYefg")

    def test_a_forgotten_file_is_flushed_with_a_warning(self):
        with self.assertWarns(ResourceWarning):
            open(self.path, "w", encoding="ascii").write("kept")  # noqa: SIM115
        self.assertEqual(self.path.read_bytes(), b"kept")

    def test_a_pipe_that_would_block(self):
        source, sink = os.pipe2(os.O_NONBLOCK)
        with open(source, "rb") as reader, open(sink, "wb", buffering=0) as writer:
            self.assertIsNone(reader.read(5))
            writer.write(b"ab")
            self.assertEqual(reader.read(5), b"ab")


class Buffers(unittest.TestCase):
    def test_short_transfers(self):
        reader = io.BufferedReader(Trickle(b"first line\nsecond line"), 8)
        self.assertEqual([reader.readline(), reader.read(10), reader.read()], [b"first line\n", b"second lin", b"e"])
        with io.BufferedWriter(raw := Trickle(), 4) as writer:
            writer.writelines([b"ab", b"cdefghijkl", b"m"])
        self.assertEqual(raw.written, b"abcdefghijklm")

    @support.krait_only
    def test_a_kept_view_outlives_the_buffer(self):
        with io.BufferedReader(raw := Trickle(b"abc"), 5000) as reader:
            reader.peek()
        self.assertEqual(raw.views[0][:3], b"abc")

    @support.krait_only
    def test_the_size_passes_on_an_error_of_the_raw_stream(self):
        class Undecided(Trickle):
            pass

        with io.BufferedReader(Undecided()) as reader:
            Undecided.closed = property(lambda self: 1 / 0)
            self.assertRaises(ZeroDivisionError, reader.__sizeof__)
            del Undecided.closed

    @support.krait_only
    def test_telling_during_a_raw_read_does_not_mislead_a_seek(self):
        class Reporting(io.BytesIO):
            def readinto(self, view):
                count = super().readinto(view)
                stream.tell()
                return count

        stream = io.BufferedReader(Reporting(bytes(range(64))), 8)
        self.assertEqual((stream.read(1), stream.seek(9), stream.read(1)), (b"\0", 9, b"\x09"))

    def test_bytes_are_copied_before_a_write(self):
        initial = b"abc" * 2
        stream = io.BytesIO(initial)
        stream.write(b"X")
        first = stream.getvalue()
        with stream.getbuffer() as view:
            view[1] = ord("Y")
            self.assertRaises(BufferError, stream.truncate, 0)
        self.assertEqual([initial, first, stream.getvalue()], [b"abcabc", b"Xbcabc", b"XYcabc"])


class Text(unittest.TestCase):
    TEXT = "\xe9a\r\n\u20acb\r\U0001f600\nc"

    def wrap(self, encoding, newline, chunk):
        stream = io.TextIOWrapper(io.BytesIO(self.TEXT.encode(encoding)), encoding, newline=newline)
        stream._CHUNK_SIZE = chunk
        return stream

    def test_line_ends_whatever_the_chunks(self):
        for newline, expected in (
            (None, ["\xe9a\n", "\u20acb\n", "\U0001f600\n", "c"]),
            ("", ["\xe9a\r\n", "\u20acb\r", "\U0001f600\n", "c"]),
            ("\r\n", ["\xe9a\r\n", "\u20acb\r\U0001f600\nc"]),
        ):
            for chunk in range(1, 9):
                self.assertEqual(list(self.wrap("utf-8", newline, chunk)), expected)
                self.assertEqual(list(self.wrap("utf-8-sig", newline, chunk)), expected)

    def test_every_position_can_be_returned_to(self):
        for encoding in ("utf-8", "utf-16", "utf-7", "gb18030"):
            stream = self.wrap(encoding, "", 5)
            places = [(stream.tell(), stream.read(1))[0] for _ in self.TEXT]
            for index, place in reversed(list(enumerate(places))):
                stream.seek(place)
                self.assertEqual(stream.read(), self.TEXT[index:])

    def test_an_error_handler_may_reconfigure_the_stream(self):
        def handler(error):
            stream.reconfigure(errors="ignore")
            return "?", error.end

        codecs.register_error("test-reconfiguring", handler)
        stream = io.TextIOWrapper(io.BytesIO(b"\xffa\xff"), "utf-8", "test-reconfiguring")
        self.assertEqual(stream.read(), "?a?")

    @support.krait_only
    def test_the_buffer_may_initialise_the_stream_that_questions_it(self):
        class Meddling(io.BytesIO):
            def writable(self):
                stream.__init__(io.BufferedReader(io.BytesIO()), "utf-16")
                return True

            def seekable(self):
                stream.write("a")

        stream = io.TextIOWrapper(io.BytesIO(), "utf-8")
        self.assertRaises(io.UnsupportedOperation, stream.__init__, Meddling(), "utf-8")

    def with_decoder(self, decoder, data):
        def search(name):
            if name == "custom":
                return codecs.CodecInfo(
                    None, None, incrementalencoder=codecs.IncrementalEncoder, incrementaldecoder=decoder
                )

        codecs.register(search)
        self.addCleanup(codecs.unregister, search)
        return io.TextIOWrapper(io.BytesIO(data), "custom", newline="\n")

    @support.krait_only
    def test_the_finalizer_of_a_chunk_may_read_on(self):
        class Chunk(str):
            def __del__(self):
                taken.append(stream.read(1))

        class Decoder(codecs.IncrementalDecoder):
            def decode(self, data, final=False):
                return (Chunk if data == b"ab" else str)(data, "ascii")

        taken, stream = [], self.with_decoder(Decoder, b"abcdef")
        stream._CHUNK_SIZE = 2
        self.assertEqual((stream.read(2), stream.read(1), taken, stream.read()), ("ab", "d", ["c"], "ef"))

    @support.krait_only
    def test_a_decoder_may_replace_itself_during_tell(self):
        class Held(bytes):
            __add__ = None

        class Decoder(codecs.IncrementalDecoder):
            def decode(self, data, final=False):
                if held:
                    stream.__init__(io.BytesIO(b"new"), "utf-8")
                return str(data, "ascii")

            def getstate(self):
                return Held(held), 0

        held, stream = b"", self.with_decoder(Decoder, b"abcdef")
        self.assertEqual(stream.read(2), "ab")
        held = b"x" * 250
        stream.tell()
        self.assertEqual(stream.read(), "new")

    def test_string_io_widens_and_pads(self):
        stream = io.StringIO("abc")
        stream.seek(1)
        stream.write("\U0001f600")
        stream.seek(5)
        stream.write("z")
        self.assertEqual(stream.getvalue(), "a\U0001f600c\0\0z")
