/* modules/sre/match_object.c: re.Match. */
#include "modules/sre/objects.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/int/int.h"
#include "types/tuple.h"

#define MATCH ((re_match *)self)

PyObject *re_match_new(const re_subject *subject, int outcome)
{
    if (outcome <= 0)
        return outcome < 0 ? NULL : Py_None;
    Py_ssize_t count = subject->pattern->groups + 1;
    re_match *self = object_alloc_gc(&re_match_type, sizeof *self + count * sizeof *self->groups);
    if (!self)
        return NULL;
    Py_SET_SIZE(self, count);
    self->string = Py_NewRef(subject->string);
    self->pattern = (re_pattern *)Py_NewRef(subject->pattern);
    self->spans = NULL;
    self->from = subject->from;
    self->to = subject->to;
    self->last_group = subject->matcher.last_group;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (!re_subject_span(subject, i, &self->groups[i].start, &self->groups[i].end))
            self->groups[i].start = self->groups[i].end = -1;
    }
    return (PyObject *)self;
}

/* The number of the group that a number or a name stands for, or -1. NULL is the whole match. */
static Py_ssize_t group_number(re_match *self, PyObject *key)
{
    Py_ssize_t number = -1;
    if (!key || int_is_exact_compact(key)) {
        number = key ? int_compact_value(key) : 0;
    } else if (!PyUnicode_CheckExact(key) && PyIndex_Check(key)) {
        number = PyNumber_AsSsize_t(key, NULL);
    } else if (self->pattern->group_numbers) {
        PyObject *found = dict_get((PyDictObject *)self->pattern->group_numbers, key);
        number = found && PyLong_Check(found) && int_is_compact(found) ? int_compact_value(found) : -1;
    }
    if (LIKELY((size_t)number < (size_t)Py_SIZE(self)))
        return number;
    return error_occurred() ? -1 : error_format(PyExc_IndexError, "no such group");
}

static PyObject *group_text(re_match *self, Py_ssize_t number, PyObject *fallback)
{
    if (number < 0 || self->groups[number].start < 0)
        return number < 0 ? NULL : Py_NewRef(fallback);
    Py_ssize_t start = self->groups[number].start, end = self->groups[number].end;
    if (LIKELY(PyUnicode_Check(self->string)))
        return str_slice(self->string, start, end);
    /* A buffer may have shrunk since. */
    TEXT_OPERAND(whole);
    if (text_operand_from_buffer(&whole, self->string) < 0)
        return NULL;
    return re_slice(self->string, whole.view, Py_MIN(start, whole.view.length), Py_MIN(end, whole.view.length));
}

static PyObject *match_subscript(PyObject *self, PyObject *key)
{
    return group_text(MATCH, group_number(MATCH, key), Py_None);
}

BUILTIN_METHOD_VARIADIC(Match, group, "*args",
                        "Give the text of a group, or a tuple for several. The default is the whole match.")
{
    if (argc <= 1)
        return match_subscript(self, argc ? argv[0] : NULL);
    OWNED PyObject *tuple = PyTuple_New(argc);
    for (Py_ssize_t i = 0; tuple && i < argc; i++) {
        if (!(_PyTuple_ITEMS(tuple)[i] = match_subscript(self, argv[i])))
            return NULL;
    }
    return ref_take(&tuple);
}

#define Match_groups_signature(PARAM, MARK) MARK(/) PARAM(object, (fallback, default), None)
BUILTIN_METHOD(Match, groups, "Give the text of each group, with default for those that did not match.")
{
    OWNED PyObject *tuple = PyTuple_New(Py_SIZE(self) - 1);
    for (Py_ssize_t i = 1; tuple && i < Py_SIZE(self); i++) {
        if (!(_PyTuple_ITEMS(tuple)[i - 1] = group_text(MATCH, i, args.fallback)))
            return NULL;
    }
    return ref_take(&tuple);
}

#define Match_groupdict_signature Match_groups_signature
BUILTIN_METHOD(Match, groupdict, "Give the text of each named group, with default for those that did not match.")
{
    OWNED PyObject *dict = PyDict_New();
    PyObject *numbers = MATCH->pattern->group_numbers, *key, *number;
    for (Py_ssize_t position = 0; dict && numbers && PyDict_Next(numbers, &position, &key, &number);) {
        OWNED PyObject *name = Py_NewRef(key);
        PyObject *text =
            group_text(MATCH, group_number(MATCH, PyLong_CheckExact(number) ? number : name), args.fallback);
        if (!text || dict_set_steal((PyDictObject *)dict, name, text) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

static PyObject *span_of(re_match *self, Py_ssize_t number)
{
    return number < 0
               ? NULL
               : tuple_pair_steal(int_from_int64(self->groups[number].start), int_from_int64(self->groups[number].end));
}

#define Match_span_signature(PARAM, MARK) PARAM(object, group, 0, NULL) MARK(/)
#define Match_start_signature Match_span_signature
#define Match_end_signature Match_span_signature
BUILTIN_METHOD(Match, span, "Give the start and the end of a group.")
{
    return span_of(MATCH, group_number(MATCH, args.group));
}

BUILTIN_METHOD(Match, start, "Give where a group starts, or -1.")
{
    Py_ssize_t number = group_number(MATCH, args.group);
    return number < 0 ? NULL : int_from_int64(MATCH->groups[number].start);
}

BUILTIN_METHOD(Match, end, "Give where a group ends, or -1.")
{
    Py_ssize_t number = group_number(MATCH, args.group);
    return number < 0 ? NULL : int_from_int64(MATCH->groups[number].end);
}

#define Match_expand_signature(PARAM, MARK) MARK(/) PARAM(object, template)
BUILTIN_METHOD(Match, expand, "Fill a template from the groups, as sub() does.")
{
    return re_expand(MATCH, args.template);
}

static PyObject *get_last_index(PyObject *self, void *closure)
{
    return MATCH->last_group < 0 ? Py_None : int_from_int64(MATCH->last_group);
}

static PyObject *get_last_group(PyObject *self, void *closure)
{
    PyObject *names = MATCH->pattern->group_names;
    return names && (size_t)MATCH->last_group < (size_t)Py_SIZE(names)
               ? Py_NewRef(PyTuple_GET_ITEM(names, MATCH->last_group))
               : Py_None;
}

static PyObject *get_spans(PyObject *self, void *closure)
{
    if (!MATCH->spans) {
        OWNED PyObject *tuple = PyTuple_New(Py_SIZE(self));
        for (Py_ssize_t i = 0; tuple && i < Py_SIZE(self); i++) {
            if (!(_PyTuple_ITEMS(tuple)[i] = span_of(MATCH, i)))
                return NULL;
        }
        MATCH->spans = ref_take(&tuple);
    }
    return Py_XNewRef(MATCH->spans);
}

static PyObject *match_repr(PyObject *self)
{
    OWNED PyObject *text = group_text(MATCH, 0, Py_None);
    return text ? PyUnicode_FromFormat("<re.Match object; span=(%zd, %zd), match=%.50R>", MATCH->groups[0].start,
                                       MATCH->groups[0].end, text)
                : NULL;
}

HOLDER_SLOTS(match, re_match, string, spans)

#define ROW(name) BUILTIN_ROW(Match, name)
PyTypeObject re_match_type = {
    TYPE_HEAD("re.Match", re_match),
    .tp_itemsize = 2 * sizeof(Py_ssize_t),
    .tp_dealloc = match_dealloc,
    ._tp_traits = TYPE_DIES_QUIETLY,
    .tp_repr = match_repr,
    .tp_as_mapping = &(PyMappingMethods){.mp_subscript = match_subscript},
    .tp_flags = RE_TYPE_FLAGS,
    .tp_doc = "The outcome of a successful match.",
    .tp_traverse = match_traverse,
    .tp_free = PyObject_GC_Del,
    .tp_methods =
        (PyMethodDef[]){
            ROW(group), ROW(start), ROW(end), ROW(span), ROW(groups), ROW(groupdict), ROW(expand), RE_COMMON_ROWS, {0}},
    .tp_members = (PyMemberDef[]){{"string", Py_T_OBJECT_EX, offsetof(re_match, string), Py_READONLY},
                                  {"re", Py_T_OBJECT_EX, offsetof(re_match, pattern), Py_READONLY},
                                  {"pos", Py_T_PYSSIZET, offsetof(re_match, from), Py_READONLY},
                                  {"endpos", Py_T_PYSSIZET, offsetof(re_match, to), Py_READONLY},
                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){{"lastindex", get_last_index}, {"lastgroup", get_last_group}, {"regs", get_spans}, {0}},
};
