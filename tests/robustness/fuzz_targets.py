"""The fuzz targets: each gives any bytes to one of the parsers that are Krait's own.

A target may raise any ordinary exception. A SystemError, unless the target expects it, or an AssertionError is a fault.
"""

import _csv
import _pickle
import _sre
import ast
import codecs
import collections
import datetime
import encodings
import importlib._bootstrap_external as importlib_files
import io
import json
import marshal
import pkgutil
import re
import struct
import types

VALUES = [0, -5, 10**25, 1.5, float("nan"), 1e-300, 1 - 2j, "", "a\xe9\u20ac", b"x", True, None, (1, [2]), {"a": 1}]


def text_of(data):
    return data.decode("utf-8", "surrogateescape")


def codes_in(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from codes_in(constant)


def verify(code):
    """Have the bytecode verified and translated, but not run: the call lacks an argument, which is noticed later."""
    closure = tuple(types.CellType() for _ in code.co_freevars)
    try:
        types.FunctionType(code, {"__builtins__": {}}, closure=closure)(*[0] * (code.co_argcount + 1), **{"": 0})
    except TypeError:
        pass


def may_run(code):
    """Only a function that takes any arguments would get past the call in verify()."""
    return code.co_flags & 12 == 12


def source(data):
    tree = ast.parse(data)
    code = compile(data, "<fuzz>", "exec", dont_inherit=True)
    compile(tree, "<fuzz>", "exec", dont_inherit=True)
    for inner in codes_in(code):
        if not may_run(inner):
            verify(inner)


def inspect_code(code):
    for inner in codes_in(code):
        hash(inner), inner == inner.replace(), inner.co_varnames, list(inner.co_positions()), list(inner.co_lines())
        try:
            may_run(inner) or verify(inner)
        except SystemError:
            pass


def marshal_data(data):
    try:
        value = marshal.loads(data)
        marshal.dumps(value)
        if isinstance(value, types.CodeType):
            inspect_code(value)
    except SystemError as error:  # which is how CPython too refuses a code object with the wrong parts
        assert "bad argument" in str(error) or "code" in str(error), error


def cache_file(data):
    importlib_files._classify_pyc(data, "fuzz", {"name": "fuzz", "path": "fuzz.krait-314.pyc"})
    marshal_data(data[16:])


MODEL = compile("def f(a, b):\n c = d = 0\n return lambda: a.x + g(b)", "<fuzz>", "exec").co_consts[0]


def bytecode(data):
    """The first byte is the length of the exception table, which the instructions follow."""
    table, instructions = data[1 : 1 + data[0]], data[1 + data[0] :]
    names, constants = tuple("abcdefghijklmnop"), (*VALUES, ("a", "b"), *MODEL.co_consts)
    code = MODEL.replace(
        co_code=instructions,
        co_exceptiontable=table,
        co_stacksize=20,
        co_names=names,
        co_consts=constants,
        co_varnames=names,
        co_nlocals=len(names),
    )
    try:
        verify(code)
    except SystemError:
        pass
    list(code.co_positions()), list(code.co_branches())


def regex(data):
    """A pattern, a subject and a template, with NUL between them."""
    pattern, _, rest = data.partition(b"\0")
    subject, _, template = rest.partition(b"\0")
    for convert in (bytes, text_of):
        compiled = re._compiler.compile(convert(pattern))
        for text in (convert(subject[:24]), convert(b"ab 12\nAb_")):
            match = compiled.search(text)
            assert not match or 0 <= match.start() <= match.end() <= len(text)
            (
                compiled.fullmatch(text, 1),
                compiled.findall(text),
                compiled.split(text),
                compiled.sub(convert(template), text),
            )


def regex_code(data):
    """The program of a pattern, one word for each byte, where 255 stands for no limit."""
    compiled = _sre.compile("", 0, [_sre.MAXREPEAT if byte == 255 else byte for byte in data], 3, {}, (None,) * 4)
    match = compiled.search("ab\1\2 12")
    match and match.groups(), compiled.findall("aab")


def format_string(data):
    text = text_of(data)
    for value in VALUES:
        for use in (format, lambda v, t: t.format(v, 5, a=v), lambda v, t: t % v, lambda v, t: data % (v,)):
            try:
                use(value, text)
            except ValueError, TypeError, LookupError, AttributeError, OverflowError:
                pass


def number_text(data):
    text = text_of(data)
    readers = [float, complex, float.fromhex, bytes.fromhex, lambda t: int(t, 0), lambda t: int(t, 36)]
    for read in readers + [kind.fromisoformat for kind in (datetime.datetime, datetime.date, datetime.time)]:
        try:
            read(text)
        except ValueError, OverflowError:
            pass


def struct_format(data):
    layout = struct.Struct(data.partition(b"\0")[0])
    if layout.size < 1000:
        values = layout.unpack((data * 1000)[-layout.size or 1000 * len(data) :])
        assert len(layout.pack(*values)) == layout.size


def json_text(data):
    value = json.loads(text_of(data), strict=len(data) % 2)
    text = json.dumps(value)
    assert json.dumps(json.loads(text)) == text
    json.dumps(value, ensure_ascii=False, indent=1, sort_keys=True)


class Harmless:
    def __init__(self, *arguments, **keywords):
        pass


class ClosedUnpickler(_pickle.Unpickler):
    """Finds no class that could act on the world."""

    def find_class(self, module, name):
        return [Harmless, set, complex, collections.OrderedDict, collections.deque, datetime.datetime, slice][
            len(name) % 7
        ]

    def persistent_load(self, key):
        return key


def pickle_data(data):
    for file in (io.BytesIO(data), io.BufferedReader(io.BytesIO(data), 16)):
        value = ClosedUnpickler(file, buffers=[b"a", bytearray(2)], encoding="latin-1").load()
    _pickle.dumps(value, len(data) % 6)


def csv_text(data):
    options = {
        "quoting": data[0] % 6,
        "doublequote": data[0] & 8,
        "skipinitialspace": data[0] & 16,
        "strict": data[0] & 32,
    }
    options |= {"escapechar": "\\" if data[0] & 64 else None, "delimiter": " " if data[0] & 128 else ","}
    rows = list(_csv.reader(text_of(data[1:]).splitlines(True), **options))
    _csv.writer(io.StringIO(), **options).writerows(rows)


CODECS = [
    *"utf_8 utf_8_sig utf_7 utf_16 utf_16_be utf_32 unicode_escape raw_unicode_escape ascii latin_1 cp1252".split(),
    *sorted(
        name
        for _, name, _ in pkgutil.iter_modules(encodings.__path__)
        if re.match("euc|iso2022|shift|gb|big5|hz|johab|cp9", name)
    ),
]
HANDLERS = "strict ignore replace backslashreplace surrogateescape surrogatepass xmlcharrefreplace namereplace".split()


def codec_text(data):
    """Two bytes choose the codec and the handler of errors."""
    name, errors, body = CODECS[data[0] % len(CODECS)], HANDLERS[data[1] % len(HANDLERS)], data[2:]
    decoder, encoder = codecs.getincrementaldecoder(name)(errors), codecs.getincrementalencoder(name)(errors)
    for use in (
        lambda: body.decode(name, errors).encode(name, errors),
        lambda: text_of(body).encode(name, errors),
        lambda: [decoder.decode(body[at : at + 3], at + 3 >= len(body)) for at in range(0, len(body), 3)],
        lambda: [encoder.encode(character) for character in text_of(body)],
        lambda: codecs.escape_decode(body, errors),
    ):
        try:
            use()
        except ValueError, TypeError:
            pass


TARGETS = {
    "source": source,
    "marshal": marshal_data,
    "cache": cache_file,
    "bytecode": bytecode,
    "regex": regex,
    "regex-code": regex_code,
    "format": format_string,
    "number": number_text,
    "struct": struct_format,
    "json": json_text,
    "pickle": pickle_data,
    "csv": csv_text,
    "codecs": codec_text,
}
