/* modules/csv/module.c: the _csv module, with its dialects. */
#include "modules/csv/csv.h"
#include "modules/define.h"
#include "types/int/int.h"
#include "types/tuple.h"

PyObject *csv_error;
Py_ssize_t csv_field_limit = 128 * 1024;
static PyObject *dialects;
static PyTypeObject dialect_type;

static PyObject *dialect_named(PyObject *name)
{
    PyObject *dialect;
    return PyDict_GetItemRef(dialects, name, &dialect) ? dialect : PyErr_Format(csv_error, "unknown dialect");
}

/* In the order of the parameters, after `dialect`. */
enum {
    DELIMITER,
    DOUBLEQUOTE,
    ESCAPECHAR,
    LINETERMINATOR,
    QUOTECHAR,
    QUOTING,
    SKIPINITIALSPACE,
    STRICT,
    SETTING_COUNT
};
static const char *const setting_names[] = {"delimiter", "doublequote", "escapechar",       "lineterminator",
                                            "quotechar", "quoting",     "skipinitialspace", "strict"};

static int read_character(PyObject *const *settings, int which, Py_UCS4 *out)
{
    PyObject *value = settings[which];
    const char *or_none = which == DELIMITER ? "" : " or None";
    if (!value || (value == Py_None && which != DELIMITER))
        *out = value ? CSV_NONE : *out;
    else if (!PyUnicode_Check(value))
        return error_format(PyExc_TypeError, "\"%s\" must be a unicode character%s, not %T", setting_names[which],
                            or_none, value);
    else if (PyUnicode_GET_LENGTH(value) != 1)
        return error_format(PyExc_TypeError, "\"%s\" must be a unicode character%s, not a string of length %zd",
                            setting_names[which], or_none, PyUnicode_GET_LENGTH(value));
    else
        *out = PyUnicode_READ_CHAR(value, 0);
    return 0;
}

static int read_flag(PyObject *value, bool *out) { return value ? arg_convert_truth(value, out, (arg_place){0}) : 0; }

static int check_characters(const csv_dialect *self)
{
    const Py_UCS4 characters[] = {self->delimiter, self->escape, self->quote};
    const char *const names[] = {"delimiter", "escapechar", "quotechar"};
    for (int i = 0; i < 3; i++) {
        Py_UCS4 c = characters[i];
        if (c == '\r' || c == '\n' || (c == ' ' && i && self->skips_spaces))
            return error_format(PyExc_ValueError, "bad %s value", names[i]);
        if (c != CSV_NONE && text_find_character(str_view(self->line_end), c) >= 0)
            return error_format(PyExc_ValueError, "bad %s or lineterminator value", names[i]);
    }
    for (int i = 0; i < 3; i++) {
        for (int other = i + 1; other < 3; other++) {
            if (characters[i] == characters[other] && characters[i] != CSV_NONE)
                return error_format(PyExc_ValueError, "bad %s or %s value", names[i], names[other]);
        }
    }
    return 0;
}

static PyObject *make_dialect(PyTypeObject *type, PyObject *const *settings)
{
    OWNED csv_dialect *self = (csv_dialect *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    *self =
        (csv_dialect){self->ob_base,         Py_NewRef(settings[LINETERMINATOR] ?: STRING("\r\n")), ',', '"', CSV_NONE,
                      .doubles_quotes = true};
    if (read_character(settings, DELIMITER, &self->delimiter) < 0 ||
        read_flag(settings[DOUBLEQUOTE], &self->doubles_quotes) < 0 ||
        read_character(settings, ESCAPECHAR, &self->escape) < 0 ||
        read_character(settings, QUOTECHAR, &self->quote) < 0 ||
        read_flag(settings[SKIPINITIALSPACE], &self->skips_spaces) < 0 ||
        read_flag(settings[STRICT], &self->strict) < 0)
        return NULL;
    if (!PyUnicode_Check(self->line_end))
        return PyErr_Format(PyExc_TypeError, "\"lineterminator\" must be a string, not %T", self->line_end);
    if (settings[QUOTING] && !PyLong_CheckExact(settings[QUOTING]))
        return PyErr_Format(PyExc_TypeError, "\"quoting\" must be an integer, not %T", settings[QUOTING]);
    self->quoting = settings[QUOTING]         ? PyLong_AsInt(settings[QUOTING])
                    : self->quote == CSV_NONE ? QUOTE_NONE
                                              : QUOTE_MINIMAL;
    if (self->quoting < 0 || self->quoting > QUOTE_NOTNULL)
        return error_occurred() ? NULL : PyErr_Format(PyExc_TypeError, "bad \"quoting\" value");
    if (self->quote == CSV_NONE && self->quoting != QUOTE_NONE)
        return PyErr_Format(PyExc_TypeError, "quotechar must be set if quoting enabled");
    return check_characters(self) < 0 ? NULL : ref_take(&self);
}

#define Dialect_new_signature(PARAM, MARK) \
    PARAM(object, dialect, ABSENT)         \
    PARAM(object, delimiter, ABSENT)       \
    PARAM(object, doublequote, ABSENT)     \
    PARAM(object, escapechar, ABSENT)      \
    PARAM(object, lineterminator, ABSENT)  \
    PARAM(object, quotechar, ABSENT)       \
    PARAM(object, quoting, ABSENT) PARAM(object, skipinitialspace, ABSENT) PARAM(object, strict, ABSENT)
BUILTIN_NEW(Dialect, "The conventions of a CSV file: those of another dialect, with any changes.")
{
    PyObject *settings[] = {args.delimiter, args.doublequote, args.escapechar,       args.lineterminator,
                            args.quotechar, args.quoting,     args.skipinitialspace, args.strict};
    OWNED PyObject *base =
        args.dialect && PyUnicode_Check(args.dialect) ? dialect_named(args.dialect) : Py_XNewRef(args.dialect);
    if (args.dialect && !base)
        return NULL;
    if (base && PyObject_TypeCheck(base, &dialect_type) &&
        memcmp(settings, (PyObject *[SETTING_COUNT]){0}, sizeof settings) == 0)
        return ref_take(&base);
    PyObject *inherited[SETTING_COUNT] = {0};
    for (int i = 0; base && i < SETTING_COUNT && !error_occurred(); i++) {
        if (!settings[i] && PyObject_GetOptionalAttrString(base, setting_names[i], &inherited[i]) > 0)
            settings[i] = inherited[i];
    }
    PyObject *self = error_occurred() ? NULL : make_dialect(type, settings);
    refs_release(inherited, SETTING_COUNT);
    return self;
}

static PyObject *get_character(PyObject *self, void *offset)
{
    Py_UCS4 c = *(Py_UCS4 *)((char *)self + (size_t)offset);
    return c == CSV_NONE ? Py_None : str_from_character(c);
}

static PyObject *refuse_pickle(PyObject *self, PyObject *args)
{
    OWNED PyObject *name = PyType_GetName(Py_TYPE(self));
    return name ? PyErr_Format(PyExc_TypeError, "cannot pickle '%U' instances", name) : NULL;
}

HOLDER_SLOTS(dialect, csv_dialect, line_end, line_end)

#define MEMBER(name, type, field)                             \
    {                                                         \
        name, type, offsetof(csv_dialect, field), Py_READONLY \
    }
#define CHARACTER(name, field)                                               \
    {                                                                        \
        name, get_character, .closure = (void *)offsetof(csv_dialect, field) \
    }
static PyTypeObject dialect_type = {
    TYPE_HEAD("_csv.Dialect", csv_dialect),
    .tp_dealloc = dialect_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = Dialect_doc,
    .tp_traverse = dialect_traverse,
    .tp_methods = (PyMethodDef[]){{"__reduce__", refuse_pickle, METH_VARARGS},
                                  {"__reduce_ex__", refuse_pickle, METH_VARARGS},
                                  {0}},
    .tp_members = (PyMemberDef[]){MEMBER("skipinitialspace", Py_T_BOOL, skips_spaces),
                                  MEMBER("doublequote", Py_T_BOOL, doubles_quotes),
                                  MEMBER("strict", Py_T_BOOL, strict),
                                  MEMBER("quoting", Py_T_INT, quoting),
                                  MEMBER("lineterminator", Py_T_OBJECT_EX, line_end),
                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){
            CHARACTER("delimiter", delimiter), CHARACTER("escapechar", escape), CHARACTER("quotechar", quote), {0}},
    .tp_new = Dialect_new,
    .tp_free = PyObject_GC_Del,
};

/* The dialect that the arguments after the first describe. */
static PyObject *dialect_from(const char *function, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    if (argc < 1 || argc > 2)
        return PyErr_Format(PyExc_TypeError, "%s expected at %s, got %zd", function,
                            argc ? "most 2 arguments" : "least 1 argument", argc);
    return Dialect_new_vector((PyObject *)&dialect_type, argv + 1, argc - 1, kwnames);
}

BUILTIN_FUNCTION_RAW(_csv, reader, "iterable, /, dialect='excel', **fmtparams",
                     "Iterate over the rows in lines of text.")
{
    PyObject *dialect = dialect_from("reader", argv, argc, kwnames);
    return dialect ? csv_reader_new(argv[0], dialect) : NULL;
}

BUILTIN_FUNCTION_RAW(_csv, writer, "fileobj, /, dialect='excel', **fmtparams", "Make a writer of rows to a text file.")
{
    PyObject *dialect = dialect_from("writer", argv, argc, kwnames);
    return dialect ? csv_writer_new(argv[0], dialect) : NULL;
}

BUILTIN_FUNCTION_RAW(_csv, register_dialect, "name, /, dialect='excel', **fmtparams", "Give a dialect a name.")
{
    if (argc && !PyUnicode_Check(argv[0]))
        return PyErr_Format(PyExc_TypeError, "dialect name must be a string");
    OWNED PyObject *dialect = dialect_from("register_dialect", argv, argc, kwnames);
    return !dialect || PyDict_SetItem(dialects, argv[0], dialect) < 0 ? NULL : Py_None;
}

#define _csv_unregister_dialect_signature(PARAM, MARK) MARK(/) PARAM(object, name)
BUILTIN_FUNCTION(_csv, unregister_dialect, "Forget a named dialect.")
{
    int found = PyDict_Pop(dialects, args.name, NULL);
    return found < 0 ? NULL : found ? Py_None : PyErr_Format(csv_error, "unknown dialect");
}

#define _csv_get_dialect_signature _csv_unregister_dialect_signature
BUILTIN_FUNCTION(_csv, get_dialect, "Find a dialect by name.") { return dialect_named(args.name); }

BUILTIN_FUNCTION_NOARGS(_csv, list_dialects, "List the names of dialects.") { return PyDict_Keys(dialects); }

#define _csv_field_size_limit_signature(PARAM, MARK) MARK(/) PARAM(object, new_limit, ABSENT)
BUILTIN_FUNCTION(_csv, field_size_limit, "Give the longest field that a reader accepts, and perhaps set it.")
{
    if (args.new_limit && !PyLong_CheckExact(args.new_limit))
        return PyErr_Format(PyExc_TypeError, "limit must be an integer");
    Py_ssize_t old = csv_field_limit, limit = args.new_limit ? PyLong_AsSsize_t(args.new_limit) : old;
    if (error_occurred())
        return NULL;
    csv_field_limit = limit;
    return int_from_int64(old);
}

#define ROW(name) BUILTIN_ROW(_csv, name)
static PyMethodDef functions[] = {
    ROW(reader),
    ROW(writer),
    ROW(register_dialect),
    ROW(list_dialects),
    ROW(unregister_dialect),
    ROW(get_dialect),
    ROW(field_size_limit),
    {0},
};

static int populate(PyObject *module)
{
    static const char *const styles[] = {"QUOTE_MINIMAL", "QUOTE_ALL",     "QUOTE_NONNUMERIC",
                                         "QUOTE_NONE",    "QUOTE_STRINGS", "QUOTE_NOTNULL"};
    for (int style = 0; style <= QUOTE_NOTNULL; style++) {
        if (PyModule_AddIntConstant(module, styles[style], style) < 0)
            return -1;
    }
    bool failed = PyModule_AddType(module, &dialect_type) < 0 || PyType_Ready(&csv_reader_type) < 0 ||
                  PyType_Ready(&csv_writer_type) < 0 ||
                  PyModule_AddObjectRef(module, "Reader", (PyObject *)&csv_reader_type) < 0 ||
                  PyModule_AddObjectRef(module, "Writer", (PyObject *)&csv_writer_type) < 0 ||
                  PyModule_AddObjectRef(module, "_dialects", dialects = dialects ?: PyDict_New()) < 0 ||
                  PyModule_AddObjectRef(module, "Error",
                                        csv_error = csv_error ?: PyErr_NewException("_csv.Error", NULL, NULL)) < 0;
    return failed ? -1 : 0;
}

DEFINE_MODULE(_csv, "Reading and writing CSV files.", functions, populate);
