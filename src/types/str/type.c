/* types/str/type.c: the type str, and the methods that bytes lacks. */
#include "types/exception/exception.h"
#include "types/format/spec.h"
#include "types/format/template.h"
#include "types/int/int.h"
#include "types/iterator/iterator.h"
#include "types/str/internal.h"
#include "types/text/methods.h"

#define str_GUARD(self) (void)0
#define str_pad_signature(PARAM, MARK) PARAM(ssize, width) PARAM(object, fillchar, ' ', NULL) MARK(/)
#define str_replace_signature(PARAM, MARK) PARAM(object, old) PARAM(object, new) MARK(/) PARAM(ssize, count, -1)
TEXT_DEFINE_METHODS(str, str_pad_signature, str_replace_signature)

BUILTIN_METHOD_NOARGS(str, casefold, "Convert to the form used for comparing without regard to case.")
{
    return text_change_case(self, TEXT_FOLD);
}

BUILTIN_METHOD_NOARGS(str, isdecimal, "Tell whether the text is one or more decimal digits.")
{
    return text_is_all(self, UNICODE_DECIMAL);
}

BUILTIN_METHOD_NOARGS(str, isnumeric, "Tell whether the text is one or more numerals.")
{
    return text_is_all(self, UNICODE_NUMERIC);
}

BUILTIN_METHOD_NOARGS(str, isprintable, "Tell whether repr() would show every character as itself.")
{
    return text_length(self) ? text_is_all(self, UNICODE_PRINTABLE) : Py_True;
}

BUILTIN_METHOD_NOARGS(str, isidentifier, "Tell whether the text has the form of a Python name.")
{
    return bool_from(PyUnicode_IsIdentifier(self));
}

#define str_encode_signature(PARAM, MARK) \
    MARK(/) PARAM(utf8, encoding, "utf-8", NULL) PARAM(utf8, errors, "strict", NULL)
BUILTIN_METHOD(str, encode, "Convert to bytes with a codec.")
{
    return PyUnicode_AsEncodedString(self, args.encoding, args.errors);
}

BUILTIN_METHOD_RAW(str, format, "/, *args, **kwargs", "Fill the fields in braces from the arguments.")
{
    return format_template(self, &(format_arguments){.values = argv, .count = argc, .names = kwnames});
}

BUILTIN_METHOD_O(str, format_map, mapping, "Fill the fields in braces from a mapping.")
{
    return format_template(self, &(format_arguments){.mapping = mapping});
}

BUILTIN_METHOD_O(str, __format__, format_spec, "Pad or cut the text as the specification says.")
{
    return format_str(self, format_spec);
}

BUILTIN_METHOD_O(str, translate, table, "Replace each character by what the table holds for its code point.")
{
    return PyUnicode_Translate(self, table, "ignore");
}

static PyObject *translation_from_dict(PyObject *source)
{
    if (!PyDict_CheckExact(source))
        return PyErr_Format(PyExc_TypeError, "if you give only one argument to maketrans it must be a dict");
    OWNED PyObject *table = PyDict_New();
    PyObject *key, *value;
    for (Py_ssize_t position = 0; table && PyDict_Next(source, &position, &key, &value);) {
        if (PyUnicode_Check(key) && text_length(key) != 1)
            return PyErr_Format(PyExc_ValueError, "string keys in translate table must be of length 1");
        if (!PyUnicode_Check(key) && !PyLong_Check(key))
            return PyErr_Format(PyExc_TypeError, "keys in translate table must be strings or integers");
        OWNED PyObject *code = PyLong_Check(key) ? Py_NewRef(key) : int_from_int64(PyUnicode_READ_CHAR(key, 0));
        OWNED PyObject *held = Py_NewRef(value);
        if (!code || PyDict_SetItem(table, code, held) < 0)
            return NULL;
    }
    return ref_take(&table);
}

/* Maps each character of `from` to the one at its place in `to`, or to None if `to` is NULL. */
static int add_translations(PyObject *table, PyObject *from, PyObject *to)
{
    for (Py_ssize_t at = 0; at < text_length(from); at++) {
        OWNED PyObject *key = int_from_int64(PyUnicode_READ_CHAR(from, at));
        OWNED PyObject *value = to ? int_from_int64(PyUnicode_READ_CHAR(to, at)) : Py_None;
        if (!key || !value || PyDict_SetItem(table, key, value) < 0)
            return -1;
    }
    return 0;
}

#define str_maketrans_signature(PARAM, MARK) PARAM(object, x) PARAM(str, y, ABSENT) PARAM(str, z, ABSENT) MARK(/)
BUILTIN_STATICMETHOD(str, maketrans, "Make a table for translate(), from a dict or from x to y, deleting z.")
{
    if (!args.y)
        return translation_from_dict(args.x);
    if (!PyUnicode_Check(args.x))
        return PyErr_Format(PyExc_TypeError, "first maketrans argument must be a string if there is a second argument");
    if (text_length(args.x) != text_length(args.y))
        return PyErr_Format(PyExc_ValueError, "the first two maketrans arguments must have equal length");
    OWNED PyObject *table = PyDict_New();
    if (!table || add_translations(table, args.x, args.y) < 0 || (args.z && add_translations(table, args.z, NULL) < 0))
        return NULL;
    return ref_take(&table);
}

BUILTIN_METHOD_NOARGS(str, __sizeof__, "Give the bytes of memory that the string takes.")
{
    text_view text = str_view(self);
    PyCompactUnicodeObject *head = (PyCompactUnicodeObject *)self;
    size_t size = !PyUnicode_IS_COMPACT(self) ? sizeof(PyUnicodeObject)
                  : text.ascii                ? sizeof(PyASCIIObject)
                                              : sizeof *head;
    size += text_size(text.kind, text.length + 1);
    return PyLong_FromSize_t(size + (!text.ascii && head->utf8 ? head->utf8_length + 1 : 0));
}

static PyMethodDef str_methods[] = {
    TEXT_METHOD_ROWS(str) BUILTIN_ROW(str, casefold),
    BUILTIN_ROW(str, isdecimal),
    BUILTIN_ROW(str, isnumeric),
    BUILTIN_ROW(str, isprintable),
    BUILTIN_ROW(str, isidentifier),
    BUILTIN_ROW(str, encode),
    BUILTIN_ROW(str, format),
    BUILTIN_ROW(str, format_map),
    BUILTIN_ROW(str, translate),
    BUILTIN_ROW(str, maketrans),
    BUILTIN_ROW(str, __format__),
    BUILTIN_ROW(str, __sizeof__),
    {"__getnewargs__", text_getnewargs, METH_NOARGS},
    {0},
};

#define str_new_signature(PARAM, MARK) \
    PARAM(object, object, "", NULL) PARAM(object, encoding, ABSENT) PARAM(object, errors, ABSENT)
BUILTIN_NEW(str, "")
{
    const char *encoding = NULL, *errors = NULL;
    if ((args.encoding && arg_convert_utf8(args.encoding, &encoding, (arg_place){&str_new_description, 1}) < 0) ||
        (args.errors && arg_convert_utf8(args.errors, &errors, (arg_place){&str_new_description, 2}) < 0))
        return NULL;
    OWNED PyObject *value = !args.object         ? str_empty()
                            : encoding || errors ? PyUnicode_FromEncodedObject(args.object, encoding, errors)
                                                 : PyObject_Str(args.object);
    return !value || type == &PyUnicode_Type ? ref_take(&value) : str_new_of_subclass(type, value);
}

static PyObject *str_call(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    Py_ssize_t argc = PyVectorcall_NARGS(nargsf);
    if (argc == 1 && !kwnames)
        return PyObject_Str(argv[0]);
    if (argc > 3 && !kwnames)
        return PyErr_Format(PyExc_TypeError, "str expected at most 3 arguments, got %zd", argc);
    return str_vectorcall(type, argv, nargsf, kwnames);
}

PyObject *PyUnicode_RichCompare(PyObject *left, PyObject *right, int op)
{
    if (!PyUnicode_Check(left) || !PyUnicode_Check(right))
        Py_RETURN_NOTIMPLEMENTED;
    if (op == Py_EQ || op == Py_NE)
        return bool_from(str_equal(left, right) == (op == Py_EQ));
    Py_RETURN_RICHCOMPARE(str_compare(left, right), 0, op);
}

static Py_hash_t str_hash_slot(PyObject *self) { return str_hash(self); }

static PyObject *str_remainder(PyObject *left, PyObject *right)
{
    return PyUnicode_Check(left) ? format_percent(left, right) : Py_NotImplemented;
}

static PyObject *str_iterate(PyObject *self)
{
    return sequence_iterator_new(PyUnicode_IS_COMPACT_ASCII(self) ? &str_ascii_iterator_type : &PyUnicodeIter_Type,
                                 self, 0);
}

PyTypeObject PyUnicode_Type = {
    TYPE_HEAD("str", PyUnicodeObject),
    .tp_dealloc = str_dealloc,
    .tp_repr = str_repr,
    .tp_as_number = &(PyNumberMethods){.nb_remainder = str_remainder},
    .tp_as_sequence = &(PySequenceMethods){.sq_length = text_length,
                                           .sq_concat = PyUnicode_Concat,
                                           .sq_repeat = text_repeat,
                                           .sq_item = text_item,
                                           .sq_contains = PyUnicode_Contains},
    .tp_as_mapping = &(PyMappingMethods){.mp_length = text_length, .mp_subscript = text_subscript},
    .tp_hash = str_hash_slot,
    .tp_str = str_exact,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_UNICODE_SUBCLASS | _Py_TPFLAGS_MATCH_SELF,
    .tp_doc = "str(object='') -> str\nstr(bytes_or_buffer[, encoding[, errors]]) -> str\n\n"
              "Immutable Unicode text, made from an object's __str__ or by decoding bytes.",
    .tp_richcompare = PyUnicode_RichCompare,
    .tp_iter = str_iterate,
    .tp_methods = str_methods,
    .tp_new = str_new,
    .tp_free = PyObject_Free,
    .tp_vectorcall = str_call,
};
CORE_TYPE(PyUnicode_Type);
