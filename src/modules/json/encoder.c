/* modules/json/encoder.c: writes values as JSON into one text builder. */
#include "modules/json/json.h"

typedef struct {
    PyObject_HEAD
    PyObject *markers, *fallback, *quote, *indent, *key_separator, *item_separator;
    bool sorts_keys, skips_keys, allows_nan;
    bool quotes_natively, ascii_only; /* `quote` is one of our two functions, and which */
} json_encoder;

/* The containers being written are known by `outer` while there are few, and by the dict of markers past that. */
enum { SHALLOW = 16 };

typedef struct {
    const json_encoder *settings;
    text_builder *out;
    Py_ssize_t level, depth;
    PyObject *outer[SHALLOW];
} writer;

ALWAYS_INLINE char *write_code_unit(char *out, Py_UCS4 unit)
{
    memcpy(out, "\\u", 2);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        out[2 + i] = "0123456789abcdef"[unit >> (12 - 4 * i) & 15];
    return out + 6;
}

enum { LONGEST_ESCAPE = 12 };

ALWAYS_INLINE char *write_escape(char *out, Py_UCS4 c)
{
    static const char letters[0x80] = {
        ['"'] = '"', ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (c > 0xffff)
        return write_code_unit(write_code_unit(out, Py_UNICODE_HIGH_SURROGATE(c)), Py_UNICODE_LOW_SURROGATE(c));
    if (c >= 0x80 || !letters[c])
        return write_code_unit(out, c);
    out[0] = '\\';
    out[1] = letters[c];
    return out + 2;
}

TEXT_GENERIC void add_quoted(text_kind kind, text_view text, text_builder *out, bool ascii_only)
{
    builder_add_character(out, '"');
    for (Py_ssize_t at = 0; at < text.length;) {
        Py_ssize_t stop = json_find_special(kind, text, at, ascii_only);
        text_view plain = text_slice(text, at, stop);
        plain.ascii |= ascii_only;
        if (plain.length)
            builder_add_text(out, plain);
        /* In most scripts escapes come in runs. Wide text has to be narrowed anyway, so its ASCII goes along. */
        char escapes[256], *end = escapes;
        for (at = stop; at < text.length && end + LONGEST_ESCAPE <= escapes + sizeof escapes; at++) {
            Py_UCS4 c = text_read(kind, text.data, at);
            if (json_is_special(c, ascii_only))
                end = write_escape(end, c);
            else if (kind != TEXT_UCS1 && c < 0x80)
                *end++ = (char)c;
            else
                break;
        }
        builder_add_bytes(out, escapes, end - escapes);
    }
    builder_add_character(out, '"');
}

NOINLINE static void add_with_escapes(text_builder *out, PyObject *str, bool ascii_only)
{
    text_view text = str_view(str);
    TEXT_DISPATCH_WIDTH(add_quoted, text, out, ascii_only);
}

static void add_json_string(text_builder *out, PyObject *str, bool ascii_only)
{
    text_view text = str_view(str);
    if (text.ascii && out->kind == TEXT_UCS1 && json_find_special(TEXT_UCS1, text, 0, true) == text.length &&
        builder_reserve(out, text.length + 2, 0)) {
        char *place = builder_end(out);
        place[0] = place[text.length + 1] = '"';
        text_copy_bytes(place + 1, text.data, text.length);
        out->length += text.length + 2;
    } else {
        add_with_escapes(out, str, ascii_only);
    }
}

static PyObject *quote(PyObject *text, bool ascii_only)
{
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "first argument must be a string, not %.80s", Py_TYPE(text)->tp_name);
    STR_BUILDER(out);
    add_json_string(&out, text, ascii_only);
    return builder_finish(&out);
}

PyObject *json_quote(PyObject *module, PyObject *text) { return quote(text, false); }
PyObject *json_quote_ascii(PyObject *module, PyObject *text) { return quote(text, true); }

static int add_string(writer *self, PyObject *text)
{
    if (LIKELY(self->settings->quotes_natively)) {
        add_json_string(self->out, text, self->settings->ascii_only);
        return 0;
    }
    OWNED PyObject *quoted = call_vector(self->settings->quote, &text, 1, NULL);
    if (!quoted || !PyUnicode_Check(quoted))
        return quoted ? error_format(PyExc_TypeError, "encoder() must return a string, not %.80s",
                                     Py_TYPE(quoted)->tp_name)
                      : -1;
    builder_add_str(self->out, quoted);
    return 0;
}

/* Adds None, a bool, an int or a float, whatever a subclass's repr says. Returns 1 if it did, 0 for another type, or
 * -1. */
static int add_scalar(text_builder *out, PyObject *value, bool allows_nan)
{
    if (value == Py_None || PyBool_Check(value)) {
        builder_add_ascii(out, value == Py_None ? "null" : value == Py_True ? "true" : "false");
    } else if (PyLong_Check(value) && int_is_compact(value)) {
        builder_add_decimal(out, int_compact_value(value));
    } else if (PyLong_Check(value)) {
        OWNED PyObject *digits = int_format(value, 10, false);
        if (!digits)
            return -1;
        builder_add_str(out, digits);
    } else if (!PyFloat_Check(value)) {
        return 0;
    } else if (isfinite(PyFloat_AS_DOUBLE(value))) {
        char text[DOUBLE_REPR_SIZE];
        builder_add_bytes(out, text, double_write_repr(text, PyFloat_AS_DOUBLE(value)));
    } else if (allows_nan) {
        builder_add_ascii(out, isnan(PyFloat_AS_DOUBLE(value)) ? "NaN"
                               : PyFloat_AS_DOUBLE(value) > 0  ? "Infinity"
                                                               : "-Infinity");
    } else {
        return error_format(PyExc_ValueError, "Out of range float values are not JSON compliant: %R", value);
    }
    return 1;
}

static void add_line_break(writer *self)
{
    if (self->settings->indent == Py_None)
        return;
    builder_add_character(self->out, '\n');
    for (Py_ssize_t i = 0; i < self->level && !self->out->failed; i++)
        builder_add_str(self->out, self->settings->indent);
}

static void start_item(writer *self, bool is_first)
{
    if (is_first)
        self->level++;
    else
        builder_add_str(self->out, self->settings->item_separator);
    add_line_break(self);
}

static void end_container(writer *self, bool has_items, char closer)
{
    if (has_items) {
        self->level--;
        add_line_break(self);
    }
    builder_add_character(self->out, closer);
}

static int add_value(writer *self, PyObject *value);

static int add_array(writer *self, PyObject *array)
{
    OWNED PyObject *items = PySequence_Fast(array, "_iterencode_list needs a sequence");
    if (!items)
        return -1;
    builder_add_character(self->out, '[');
    Py_ssize_t i = 0;
    for (; i < Py_SIZE(items); i++) {
        OWNED PyObject *item = Py_NewRef(PySequence_Fast_ITEMS(items)[i]);
        start_item(self, !i);
        if (add_value(self, item) < 0) {
            error_add_note("when serializing %T item %zd", array, i);
            return -1;
        }
    }
    end_container(self, i, ']');
    return 0;
}

/* The text of a key that is not a str. NULL with no exception if the member is to be left out. */
NOINLINE static PyObject *key_text(const json_encoder *settings, PyObject *key)
{
    STR_BUILDER(text);
    int added = add_scalar(&text, key, settings->allows_nan);
    if (!added && !settings->skips_keys)
        PyErr_Format(PyExc_TypeError, "keys must be str, int, float, bool or None, not %.100s", Py_TYPE(key)->tp_name);
    return added > 0 ? builder_finish(&text) : NULL;
}

static int add_member(writer *self, PyObject *dict, PyObject *borrowed_key, PyObject *borrowed_value, bool *has_items)
{
    OWNED PyObject *key = Py_NewRef(borrowed_key);
    OWNED PyObject *value = Py_NewRef(borrowed_value);
    OWNED PyObject *text = PyUnicode_Check(key) ? Py_NewRef(key) : key_text(self->settings, key);
    if (!text)
        return error_occurred() ? -1 : 0;
    start_item(self, !*has_items);
    *has_items = true;
    if (add_string(self, text) < 0)
        return -1;
    builder_add_str(self->out, self->settings->key_separator);
    if (add_value(self, value) == 0)
        return 0;
    error_add_note("when serializing %T item %R", dict, key);
    return -1;
}

static int add_object(writer *self, PyObject *dict)
{
    builder_add_character(self->out, '{');
    bool has_items = false;
    if (PyDict_CheckExact(dict) && !self->settings->sorts_keys) {
        PyObject *key, *value;
        for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);) {
            if (add_member(self, dict, key, value, &has_items) < 0)
                return -1;
        }
    } else if (PyDict_GET_SIZE(dict)) {
        OWNED PyObject *items = PyMapping_Items(dict);
        if (!items || (self->settings->sorts_keys && PyList_Sort(items) < 0))
            return -1;
        for (Py_ssize_t i = 0; i < Py_SIZE(items); i++) {
            PyObject *item = PyList_GET_ITEM(items, i);
            if (!PyTuple_Check(item) || Py_SIZE(item) != 2)
                return error_format(PyExc_ValueError, "items must return 2-tuples");
            if (add_member(self, dict, PyTuple_GET_ITEM(item, 0), PyTuple_GET_ITEM(item, 1), &has_items) < 0)
                return -1;
        }
    }
    end_container(self, has_items, '}');
    return 0;
}

static int add_substitute(writer *self, PyObject *value)
{
    OWNED PyObject *substitute = call_vector(self->settings->fallback, &value, 1, NULL);
    if (!substitute || add_value(self, substitute) == 0)
        return substitute ? 0 : -1;
    error_add_note("when serializing %T object", value);
    return -1;
}

/* Records that the value is being written, and stores its marker if it needs one. */
static int enter(writer *self, PyObject *value, PyObject **marker)
{
    PyObject *markers = self->settings->markers;
    if (markers == Py_None)
        return 0;
    int is_open = false;
    for (Py_ssize_t i = 0; i < Py_MIN(self->depth, SHALLOW); i++)
        is_open |= self->outer[i] == value;
    if (self->depth < SHALLOW)
        self->outer[self->depth] = value;
    else if (!is_open)
        is_open = (*marker = PyLong_FromVoidPtr(value)) ? PyDict_SetDefaultRef(markers, *marker, value, NULL) : -1;
    return is_open > 0 ? error_format(PyExc_ValueError, "Circular reference detected") : is_open;
}

static int add_value(writer *self, PyObject *value)
{
    if (PyUnicode_Check(value))
        return add_string(self, value);
    bool is_dict = PyDict_Check(value), is_array = PyList_Check(value) || PyTuple_Check(value);
    int status = is_dict || is_array ? 0 : add_scalar(self->out, value, self->settings->allows_nan);
    if (status)
        return Py_MIN(status, 0);
    OWNED PyObject *marker = NULL;
    if (stack_check(" while encoding a JSON object") < 0 || poll_signals() < 0 || enter(self, value, &marker) < 0)
        return -1;
    self->depth++;
    status = is_dict ? add_object(self, value) : is_array ? add_array(self, value) : add_substitute(self, value);
    self->depth--;
    return status == 0 && marker ? PyDict_DelItem(self->settings->markers, marker) : status;
}

#define Encoder__iterencode_signature(PARAM, MARK) PARAM(object, obj) PARAM(ssize, _current_indent_level)
BUILTIN_PARSER(Encoder, _iterencode)

static PyObject *encode(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    Encoder__iterencode_args args;
    if (Encoder__iterencode_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    json_encoder *settings = (json_encoder *)self;
    if (settings->indent != Py_None && !PyUnicode_Check(settings->indent))
        return PyErr_Format(PyExc_TypeError, "indent must be str or None, not %T", settings->indent);
    STR_BUILDER(out);
    PyObject *text = add_value(&(writer){settings, &out, Py_MAX(args._current_indent_level, 0)}, args.obj) < 0
                         ? NULL
                         : builder_finish(&out);
    return text ? tuple_from_array_steal(&text, 1) : NULL;
}

static PyObject *encoder_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(encode, self, args, kwargs);
}

#define make_encoder_new_signature(PARAM, MARK) \
    PARAM(object, markers)                      \
    PARAM(object, (fallback, default))          \
    PARAM(object, encoder)                      \
    PARAM(object, indent)                       \
    PARAM(str, key_separator)                   \
    PARAM(str, item_separator) PARAM(truth, sort_keys) PARAM(truth, skipkeys) PARAM(truth, allow_nan)
BUILTIN_NEW(make_encoder, "Writes one value as JSON, and gives the text in a tuple.")
{
    if (args.markers != Py_None && !PyDict_Check(args.markers))
        return PyErr_Format(PyExc_TypeError, "make_encoder() argument 1 must be dict or None, not %.200s",
                            Py_TYPE(args.markers)->tp_name);
    PyCFunction quoter = PyCFunction_Check(args.encoder) ? PyCFunction_GET_FUNCTION(args.encoder) : NULL;
    json_encoder *self = object_alloc_gc(type, sizeof *self);
    if (self)
        *self = (json_encoder){self->ob_base,
                               Py_NewRef(args.markers),
                               Py_NewRef(args.fallback),
                               Py_NewRef(args.encoder),
                               Py_NewRef(args.indent),
                               Py_NewRef(args.key_separator),
                               Py_NewRef(args.item_separator),
                               args.sort_keys,
                               args.skipkeys,
                               args.allow_nan,
                               quoter == json_quote || quoter == json_quote_ascii,
                               quoter == json_quote_ascii};
    return (PyObject *)self;
}

HOLDER_SLOTS(encoder, json_encoder, markers, item_separator)

#define MEMBER(name, type, field)                              \
    {                                                          \
        name, type, offsetof(json_encoder, field), Py_READONLY \
    }
PyTypeObject json_encoder_type = {
    TYPE_HEAD("_json.Encoder", json_encoder),
    .tp_dealloc = encoder_dealloc,
    .tp_call = encoder_call,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_doc = make_encoder_doc,
    .tp_traverse = encoder_traverse,
    .tp_members = (PyMemberDef[]){MEMBER("markers", Py_T_OBJECT_EX, markers),
                                  MEMBER("default", Py_T_OBJECT_EX, fallback),
                                  MEMBER("encoder", Py_T_OBJECT_EX, quote),
                                  MEMBER("indent", Py_T_OBJECT_EX, indent),
                                  MEMBER("key_separator", Py_T_OBJECT_EX, key_separator),
                                  MEMBER("item_separator", Py_T_OBJECT_EX, item_separator),
                                  MEMBER("sort_keys", Py_T_BOOL, sorts_keys),
                                  MEMBER("skipkeys", Py_T_BOOL, skips_keys),
                                  {0}},
    .tp_new = make_encoder_new,
    .tp_free = PyObject_GC_Del,
    .tp_vectorcall = make_encoder_vectorcall,
};
