/* modules/sre/template.c: replacement templates, and substitution. */
#include "model/call.h"
#include "modules/sre/objects.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/int/int.h"
#include "types/list/list.h"

typedef struct {
    PyObject_HEAD
    PyObject *parts; /* a tuple in which texts and group numbers alternate, with a text at each end */
} re_template;

HOLDER_SLOTS(template, re_template, parts, parts)

PyTypeObject re_template_type = {
    TYPE_HEAD("_sre.SRE_Template", re_template),
    .tp_dealloc = template_dealloc,
    .tp_flags = RE_TYPE_FLAGS,
    .tp_traverse = template_traverse,
    .tp_free = PyObject_GC_Del,
};

PyObject *re_template_new(PyObject *list)
{
    OWNED PyObject *parts = PyList_AsTuple(list);
    for (Py_ssize_t i = 1; parts && i < Py_SIZE(parts); i += 2) {
        if (PyLong_AsSsize_t(PyTuple_GET_ITEM(parts, i)) < 0 &&
            (!error_occurred() || error_discard(PyExc_OverflowError)))
            return PyErr_Format(PyExc_TypeError, "invalid template");
        if (error_occurred())
            return NULL;
    }
    if (parts && Py_SIZE(parts) % 2 == 0)
        return PyErr_Format(PyExc_TypeError, "invalid template");
    re_template *self = parts ? object_alloc_gc(&re_template_type, sizeof *self) : NULL;
    if (self)
        self->parts = ref_take(&parts);
    return (PyObject *)self;
}

/* The re package parses a replacement, and caches by value; so it gets a str or a bytes that can be hashed. */
static PyObject *template_for(re_pattern *pattern, PyObject *replacement)
{
    if (replacement == pattern->last_replacement)
        return Py_NewRef(pattern->last_template);
    OWNED PyObject *key = PyUnicode_Check(replacement)        ? str_exact(replacement)
                          : PyObject_CheckBuffer(replacement) ? PyBytes_FromObject(replacement)
                                                              : Py_NewRef(replacement);
    OWNED PyObject *compile = key ? PyImport_ImportModuleAttr(NAME(re), NAME(_compile_template)) : NULL;
    OWNED PyObject *template = compile ? PyObject_CallFunctionObjArgs(compile, pattern, key, NULL) : NULL;
    if (template && !Py_IS_TYPE(template, &re_template_type))
        return PyErr_Format(PyExc_RuntimeError, "the result of compiling a replacement string is %.200s",
                            Py_TYPE(template)->tp_name);
    if (template && (PyUnicode_CheckExact(key) || PyBytes_CheckExact(key))) {
        Py_XSETREF(pattern->last_template, Py_NewRef(template));
        Py_XSETREF(pattern->last_replacement, Py_NewRef(key));
    }
    return ref_take(&template);
}

/* Adds a piece of text, which must be of the builder's sort. */
static int add_piece(text_builder *out, PyObject *piece, Py_ssize_t index)
{
    if (LIKELY(out->kind != TEXT_BYTES && PyUnicode_Check(piece))) {
        builder_add_str(out, piece);
        return 0;
    }
    TEXT_OPERAND(bytes);
    if (out->kind != TEXT_BYTES || text_operand_from_buffer(&bytes, piece) < 0)
        return error_format(PyExc_TypeError, "sequence item %zd: expected %s, %.80s found", index,
                            out->kind == TEXT_BYTES ? "a bytes-like object" : "str instance", Py_TYPE(piece)->tp_name);
    builder_add_text(out, bytes.view);
    return 0;
}

/* The groups are those of `match`, or else of the subject's latest match. */
static int add_expansion(text_builder *out, PyObject *template, text_view whole, const re_subject *subject,
                         const re_match *match, Py_ssize_t index)
{
    PyObject *parts = ((re_template *)template)->parts;
    for (Py_ssize_t i = 0;; i += 2) {
        if (add_piece(out, PyTuple_GET_ITEM(parts, i), index) < 0)
            return -1;
        if (i + 1 == Py_SIZE(parts))
            return 0;
        Py_ssize_t group = PyLong_AsSsize_t(PyTuple_GET_ITEM(parts, i + 1)), start, end;
        if (group > (match ? match->pattern : subject->pattern)->groups)
            return error_format(PyExc_IndexError, "no such group");
        if (match ? (end = match->groups[group].end, start = match->groups[group].start) >= 0
                  : re_subject_span(subject, group, &start, &end))
            builder_add_text(out, text_slice(whole, Py_MIN(start, whole.length), Py_MIN(end, whole.length)));
    }
}

PyObject *re_expand(re_match *match, PyObject *replacement)
{
    OWNED PyObject *template = template_for(match->pattern, replacement);
    TEXT_OPERAND(whole);
    if (!template || text_operand_get(&whole, match->string, match->string, "") < 0)
        return NULL;
    PyObject *parts = ((re_template *)template)->parts;
    if (Py_SIZE(parts) == 1)
        return Py_NewRef(PyTuple_GET_ITEM(parts, 0));
    TEXT_BUILDER(out, whole.view.kind == TEXT_BYTES);
    return add_expansion(&out, template, whole.view, NULL, match, 0) < 0 ? NULL : builder_finish(&out);
}

static bool is_plain_text(PyObject *replacement)
{
    TEXT_OPERAND(text);
    if (text_operand_get(&text, replacement, replacement, "") == 0)
        return text_find_character(text.view, '\\') < 0;
    PyErr_Clear();
    return false;
}

static int add_result_of(text_builder *out, PyObject *function, const re_subject *subject, Py_ssize_t index)
{
    OWNED PyObject *match = re_match_new(subject, 1);
    OWNED PyObject *piece = match ? call_vector(function, &match, 1, NULL) : NULL;
    return !piece ? -1 : piece == Py_None ? 0 : add_piece(out, piece, index);
}

PyObject *re_substitute(re_pattern *pattern, PyObject *replacement, PyObject *string, Py_ssize_t limit,
                        Py_ssize_t *count)
{
    bool is_function = PyCallable_Check(replacement);
    OWNED PyObject *template = NULL;
    if (!is_function && !is_plain_text(replacement) && !(template = template_for(pattern, replacement)))
        return NULL;
    RE_SUBJECT(subject);
    if (re_subject_open(&subject, pattern, string, 0, PY_SSIZE_T_MAX) < 0)
        return NULL;
    text_view whole = subject.whole.view;
    TEXT_BUILDER(out, whole.kind == TEXT_BYTES);
    Py_ssize_t done = 0, pieces = 0;
    for (*count = 0; !limit || *count < limit; ++*count, pieces++) {
        int outcome = re_run(&subject.matcher, &pattern->program, RE_SEARCH);
        if (outcome < 0)
            return NULL;
        if (!outcome)
            break;
        if (subject.matcher.start > done) {
            builder_add_text(&out, text_slice(whole, done, subject.matcher.start));
            pieces++;
        }
        if ((is_function ? add_result_of(&out, replacement, &subject, pieces)
             : template  ? add_expansion(&out, template, whole, &subject, NULL, pieces)
                         : add_piece(&out, replacement, pieces)) < 0)
            return NULL;
        done = subject.matcher.end;
        re_subject_advance(&subject);
    }
    if (!*count)
        return re_slice(string, whole, 0, whole.length);
    builder_add_text(&out, text_slice(whole, done, whole.length));
    return builder_finish(&out);
}
