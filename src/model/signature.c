/* model/signature.c: binds and converts the arguments of builtins, with the messages for calls that do not fit. */
#include "model/signature.h"

#include "types/exception/exception.h"

#include <string.h>

enum { MOST_PARAMETERS = 32 };

/* A signature with its marks resolved into counts. */
typedef struct {
    const signature_row *parameters[MOST_PARAMETERS];
    int count, positional_only, positional, required_positional;
    int required_end; /* all from here on are optional */
} signature_layout;

static void layout_of(const signature *self, signature_layout *layout)
{
    layout->count = layout->positional_only = layout->required_positional = layout->required_end = 0;
    layout->positional = -1;
    for (const signature_row *row = self->rows; row->name; row++) {
        if (row->length) {
            assert(layout->count < MOST_PARAMETERS);
            layout->parameters[layout->count++] = row;
            layout->required_end = row->optional ? layout->required_end : layout->count;
            if (!row->optional && layout->positional < 0)
                layout->required_positional = layout->count;
        } else if (row->name[0] == '/') {
            layout->positional_only = layout->count;
        } else {
            layout->positional = layout->count;
        }
    }
    if (layout->positional < 0)
        layout->positional = layout->count;
}

/* The result holds until the next call. */
static const signature_layout *cached_layout(const signature *self)
{
    static struct {
        const signature *owner;
        signature_layout layout;
    } cache[31];
    __auto_type entry = &cache[(uint32_t)(uintptr_t)self % COUNT_OF(cache)];
    if (UNLIKELY(entry->owner != self))
        layout_of(entry->owner = self, &entry->layout);
    return &entry->layout;
}

static const char *plural(Py_ssize_t count) { return count == 1 ? "" : "s"; }

COLD static int refuse_for_positional_only(const signature *self, const signature_layout *layout, Py_ssize_t argc,
                                           bool has_keywords)
{
    bool qualified = self->owner && strcmp(self->owner, "builtins") != 0;
    const char *owner = qualified ? self->owner : "", *dot = qualified ? "." : "";
    if (has_keywords)
        return error_format(PyExc_TypeError, "%s%s%s() takes no keyword arguments", owner, dot, self->name);
    int least = layout->required_positional, most = layout->count;
    if (self->owner && least == 1 && most == 1)
        return error_format(PyExc_TypeError, "%s%s%s() takes exactly one argument (%zd given)", owner, dot, self->name,
                            argc);
    int expected = argc < least ? least : most;
    const char *bound = least == most ? "" : argc < least ? "at least " : "at most ";
    PyErr_Format(PyExc_TypeError, "%s expected %s%d argument%s, got %zd", self->name, bound, expected, plural(expected),
                 argc);
    return -1;
}

COLD static int refuse_count(const signature *self, const char *bound, int expected, const char *sort, Py_ssize_t given)
{
    PyErr_Format(PyExc_TypeError, "%s() takes %s %d %sargument%s (%zd given)", self->name, bound, expected, sort,
                 plural(expected), given);
    return -1;
}

COLD static int refuse_keyword(const signature *self, const signature_layout *layout, PyObject *keyword)
{
    OWNED PyObject *names = PyList_New(0);
    for (int i = layout->positional_only; names && i < layout->count; i++) {
        OWNED PyObject *name = PyUnicode_FromString(layout->parameters[i]->name);
        if (!name || PyList_Append(names, name) < 0)
            return -1;
    }
    return names ? error_unexpected_keyword(self->name, keyword, names) : -1;
}

ALWAYS_INLINE int find_keyword(const signature_layout *layout, PyObject *keyword)
{
    if (!PyUnicode_Check(keyword) || !PyUnicode_IS_ASCII(keyword))
        return -1;
    Py_ssize_t length = PyUnicode_GET_LENGTH(keyword);
    for (int i = layout->positional_only; i < layout->count; i++) {
        const signature_row *row = layout->parameters[i];
        if (row->length == length && row->name[0] == *(const char *)PyUnicode_DATA(keyword) &&
            memcmp(row->name, PyUnicode_DATA(keyword), length) == 0)
            return i;
    }
    return -1;
}

ALWAYS_INLINE int check_counts(const signature *self, const signature_layout *layout, Py_ssize_t argc,
                               Py_ssize_t keywords)
{
    if (layout->positional_only == layout->count) {
        bool fits = !keywords && argc >= layout->required_positional && argc <= layout->count;
        return fits ? 0 : refuse_for_positional_only(self, layout, argc, keywords);
    }
    if (argc + keywords > layout->count)
        return refuse_count(self, "at most", layout->count, argc ? "" : "keyword ", argc + keywords);
    if (argc > layout->positional) {
        if (layout->positional == 0) {
            PyErr_Format(PyExc_TypeError, "%s() takes no positional arguments", self->name);
            return -1;
        }
        const char *bound = layout->required_positional < layout->positional ? "at most" : "exactly";
        return refuse_count(self, bound, layout->positional, "positional ", argc);
    }
    int least = Py_MIN(layout->positional_only, layout->required_positional);
    if (argc < least)
        return refuse_count(self, least < layout->positional ? "at least" : "exactly", least, "positional ", argc);
    return 0;
}

ALWAYS_INLINE int bind(const signature *self, const signature_layout *layout, PyObject *const *argv, Py_ssize_t argc,
                       PyObject *kwnames, PyObject **bound)
{
    Py_ssize_t keywords = kwnames ? PyTuple_GET_SIZE(kwnames) : 0;
    if (check_counts(self, layout, argc, keywords) < 0)
        return -1;
    memset(bound, 0, layout->count * sizeof *bound);
    for (Py_ssize_t i = 0; i < argc; i++)
        bound[i] = argv[i];

    PyObject *unknown = NULL;
    int repeated = -1;
    for (Py_ssize_t k = keywords - 1; k >= 0; k--) {
        int index = find_keyword(layout, PyTuple_GET_ITEM(kwnames, k));
        if (index < 0)
            unknown = PyTuple_GET_ITEM(kwnames, k);
        else if (index < argc)
            repeated = index;
        else
            bound[index] = argv[argc + k];
    }
    for (int i = (int)argc; i < layout->required_end; i++) {
        if (!bound[i] && !layout->parameters[i]->optional) {
            PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s' (pos %d)", self->name,
                         layout->parameters[i]->name, i + 1);
            return -1;
        }
    }
    if (repeated >= 0) {
        PyErr_Format(PyExc_TypeError, "argument for %s() given by name ('%s') and position (%d)", self->name,
                     layout->parameters[repeated]->name, repeated + 1);
        return -1;
    }
    return unknown ? refuse_keyword(self, layout, unknown) : 0;
}

int signature_bind(const signature *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames, PyObject **bound)
{
    return bind(self, cached_layout(self), argv, argc, kwnames, bound);
}

int signature_bind_temporary(const signature *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames,
                             PyObject **bound)
{
    signature_layout layout;
    layout_of(self, &layout);
    return bind(self, &layout, argv, argc, kwnames, bound);
}

PyObject *signature_call_unpacked(signature_entry entry, PyObject *self, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t argc = args ? PyTuple_GET_SIZE(args) : 0, keywords = kwargs ? PyDict_GET_SIZE(kwargs) : 0;
    if (!keywords)
        return entry(self, argc ? &PyTuple_GET_ITEM(args, 0) : NULL, argc, NULL);
    OWNED PyObject *values = PyTuple_New(argc + keywords);
    OWNED PyObject *names = PyTuple_New(keywords);
    if (!values || !names)
        return NULL;
    for (Py_ssize_t i = 0; i < argc; i++)
        PyTuple_SET_ITEM(values, i, Py_NewRef(PyTuple_GET_ITEM(args, i)));
    PyObject *name, *value;
    for (Py_ssize_t position = 0, k = 0; PyDict_Next(kwargs, &position, &name, &value); k++) {
        if (!PyUnicode_Check(name))
            return PyErr_Format(PyExc_TypeError, "keywords must be strings");
        PyTuple_SET_ITEM(names, k, Py_NewRef(name));
        PyTuple_SET_ITEM(values, argc + k, Py_NewRef(value));
    }
    return entry(self, &PyTuple_GET_ITEM(values, 0), argc, names);
}

PyObject *signature_keywords_for_new(const signature *self, PyTypeObject *type, PyObject *kwargs)
{
    signature_layout layout;
    layout_of(self, &layout);
    return layout.positional_only == layout.count && type->tp_init != PyBaseObject_Type.tp_init ? NULL : kwargs;
}

/* Writes "f() argument 'x'", "f() argument 2" or "f() argument". */
static void describe_place(arg_place place, char *text, size_t size)
{
    signature_layout layout;
    layout_of(place.signature, &layout);
    const char *function = place.signature->name;
    if (place.index >= layout.positional_only)
        snprintf(text, size, "%s() argument '%s'", function, layout.parameters[place.index]->name);
    else if (layout.count == 1 && layout.required_positional == 1 && place.signature->owner)
        snprintf(text, size, "%s() argument", function);
    else
        snprintf(text, size, "%s() argument %d", function, place.index + 1);
}

int arg_type_error(arg_place place, const char *expected, PyObject *value)
{
    char subject[200];
    describe_place(place, subject, sizeof subject);
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %.50s", subject, expected,
                 value == Py_None ? "None" : Py_TYPE(value)->tp_name);
    return -1;
}

static int outcome(bool is_minus_one) { return is_minus_one && error_occurred() ? -1 : 0; }

int arg_convert_int_slow(PyObject *value, int *out, arg_place place)
{
    *out = PyLong_AsInt(value);
    return outcome(*out == -1);
}

int arg_convert_long_slow(PyObject *value, long *out, arg_place place)
{
    *out = PyLong_AsLong(value);
    return outcome(*out == -1);
}

int arg_convert_ssize_slow(PyObject *value, Py_ssize_t *out, arg_place place)
{
    OWNED PyObject *index = PyNumber_Index(value);
    *out = index ? PyLong_AsSsize_t(index) : -1;
    return outcome(*out == -1);
}

int arg_convert_ssize_or_none_slow(PyObject *value, Py_ssize_t *out, arg_place place)
{
    if (value == Py_None)
        return 0;
    if (!PyIndex_Check(value)) {
        PyErr_Format(PyExc_TypeError, "argument should be integer or None, not '%.200s'", Py_TYPE(value)->tp_name);
        return -1;
    }
    *out = PyNumber_AsSsize_t(value, PyExc_OverflowError);
    return outcome(*out == -1);
}

int arg_convert_slice_index_slow(PyObject *value, Py_ssize_t *out, arg_place place)
{
    return _PyEval_SliceIndex(value, out) ? 0 : -1;
}

int arg_convert_truth(PyObject *value, bool *out, arg_place place)
{
    int truth = PyObject_IsTrue(value);
    *out = truth > 0;
    return truth < 0 ? -1 : 0;
}

int arg_convert_double(PyObject *value, double *out, arg_place place)
{
    *out = PyFloat_CheckExact(value) ? PyFloat_AS_DOUBLE(value) : PyFloat_AsDouble(value);
    return outcome(*out == -1.0);
}

int arg_convert_character(PyObject *value, Py_UCS4 *out, arg_place place)
{
    if (!PyUnicode_Check(value))
        return arg_type_error(place, "a unicode character", value);
    if (PyUnicode_GET_LENGTH(value) != 1) {
        char subject[200];
        describe_place(place, subject, sizeof subject);
        int name_length = (int)(strchr(subject, ' ') - subject);
        PyErr_Format(PyExc_TypeError, "%.*s:%s must be a unicode character, not a string of length %zd", name_length,
                     subject, subject + name_length, PyUnicode_GET_LENGTH(value));
        return -1;
    }
    *out = PyUnicode_READ_CHAR(value, 0);
    return 0;
}

int arg_convert_utf8(PyObject *value, const char **out, arg_place place)
{
    if (!PyUnicode_Check(value))
        return arg_type_error(place, "str", value);
    Py_ssize_t size;
    *out = PyUnicode_AsUTF8AndSize(value, &size);
    if (!*out)
        return -1;
    if (strlen(*out) != (size_t)size) {
        PyErr_SetString(PyExc_ValueError, "embedded null character");
        return -1;
    }
    return 0;
}

int arg_convert_utf8_or_none(PyObject *value, const char **out, arg_place place)
{
    *out = NULL;
    if (value == Py_None)
        return 0;
    return PyUnicode_Check(value) ? arg_convert_utf8(value, out, place) : arg_type_error(place, "str or None", value);
}

int arg_convert_buffer(PyObject *value, Py_buffer *out, arg_place place)
{
    return PyObject_GetBuffer(value, out, PyBUF_SIMPLE);
}

int arg_convert_writable_buffer(PyObject *value, Py_buffer *out, arg_place place)
{
    if (PyObject_GetBuffer(value, out, PyBUF_WRITABLE) == 0)
        return 0;
    PyErr_Clear();
    return arg_type_error(place, "read-write bytes-like object", value);
}

int arg_convert_str_or_buffer(PyObject *value, Py_buffer *out, arg_place place)
{
    if (!PyUnicode_Check(value))
        return arg_convert_buffer(value, out, place);
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(value, &size);
    return text ? PyBuffer_FillInfo(out, value, (void *)text, size, 1, PyBUF_SIMPLE) : -1;
}
