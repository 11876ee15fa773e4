/* modules/sre/pattern.c: re.Pattern and its scanner. */
#include "base/hash.h"
#include "modules/sre/objects.h"
#include "modules/sre/source.h"
#include "types/exception/exception.h"
#include "types/holder.h"
#include "types/int/int.h"
#include "types/list/list.h"

#define PATTERN ((re_pattern *)self)

PyObject *re_return_self(PyObject *self, PyObject *ignored) { return Py_NewRef(self); }

int re_subject_open(re_subject *self, re_pattern *pattern, PyObject *string, Py_ssize_t from, Py_ssize_t to)
{
    self->whole.buffer.obj = NULL;
    if (re_matcher_init(&self->matcher, &pattern->program) < 0)
        return -1;
    if (text_operand_get(&self->whole, string, string, "") < 0)
        return error_format(PyExc_TypeError, "expected string or bytes-like object, got '%.200s'",
                            Py_TYPE(string)->tp_name);
    text_view text = self->whole.view;
    if (UNLIKELY(PyUnicode_Check(pattern->source) != (text.kind != TEXT_BYTES)) && pattern->source != Py_None)
        return error_format(PyExc_TypeError, text.kind == TEXT_BYTES
                                                 ? "cannot use a string pattern on a bytes-like object"
                                                 : "cannot use a bytes pattern on a string-like object");
    self->string = string;
    self->pattern = pattern;
    self->matcher.start = self->from = Py_MIN(Py_MAX(from, 0), text.length);
    self->to = Py_MIN(Py_MAX(to, 0), text.length);
    self->matcher.text = text_slice(text, 0, self->to);
    return 0;
}

void re_subject_release(re_subject *self)
{
    re_matcher_release(&self->matcher);
    text_operand_release(&self->whole);
}

PyObject *re_slice(PyObject *string, text_view whole, Py_ssize_t start, Py_ssize_t end)
{
    if (LIKELY(whole.kind != TEXT_BYTES))
        return str_slice(string, start, end);
    if (end - start == whole.length && PyBytes_CheckExact(string))
        return Py_NewRef(string);
    return PyBytes_FromStringAndSize((const char *)whole.data + start, end - start);
}

static PyObject *run_once(PyObject *self, PyObject *string, Py_ssize_t from, Py_ssize_t to, re_mode mode)
{
    RE_SUBJECT(subject);
    if (re_subject_open(&subject, PATTERN, string, from, to) < 0)
        return NULL;
    int outcome = re_run(&subject.matcher, &PATTERN->program, mode);
    return outcome ? re_match_new(&subject, outcome) : Py_None;
}

#define range_signature(PARAM, MARK) \
    MARK(/) PARAM(object, string) PARAM(ssize, pos, 0) PARAM(ssize, endpos, sys.maxsize, PY_SSIZE_T_MAX)
#define RANGE_METHOD(name, doc) \
    SIGNATURE_FULL(builtin_Pattern_##name, range_signature, "Pattern", #name, "$self", 0, doc)
#define RANGE args.string, args.pos, args.endpos

RANGE_METHOD(match, "Match at the start, or give None.") { return run_once(self, RANGE, RE_MATCH); }
RANGE_METHOD(fullmatch, "Match the whole text, or give None.") { return run_once(self, RANGE, RE_FULL_MATCH); }
RANGE_METHOD(search, "Find the first match, or give None.") { return run_once(self, RANGE, RE_SEARCH); }
RANGE_METHOD(scanner, "Make an object that finds one match after another.") { return re_scanner_new(PATTERN, RANGE); }

RANGE_METHOD(finditer, "Iterate over the matches that do not overlap.")
{
    OWNED PyObject *scanner = re_scanner_new(PATTERN, RANGE);
    OWNED PyObject *search = scanner ? PyObject_GetAttr(scanner, NAME(search)) : NULL;
    return search ? PyCallIter_New(search, Py_None) : NULL;
}

/* The text of a group in the latest match. One that did not match is None or empty. */
static PyObject *group_text(const re_subject *subject, Py_ssize_t group, bool or_none)
{
    Py_ssize_t start, end;
    bool matched = re_subject_span(subject, group, &start, &end);
    return !matched && or_none ? Py_None
                               : re_slice(subject->string, subject->whole.view, matched ? start : 0, matched ? end : 0);
}

static PyObject *found_item(const re_subject *subject)
{
    Py_ssize_t count = subject->pattern->groups;
    if (count <= 1)
        return group_text(subject, count, false);
    OWNED PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; tuple && i < count; i++) {
        if (!(_PyTuple_ITEMS(tuple)[i] = group_text(subject, i + 1, false)))
            return NULL;
    }
    return ref_take(&tuple);
}

/* Consumes `item`, which is NULL if making it failed. */
static int append(PyObject *list, PyObject *item) { return item ? list_append_steal(list, item) : -1; }

RANGE_METHOD(findall, "List the text, or the groups, of the matches that do not overlap.")
{
    RE_SUBJECT(subject);
    OWNED PyObject *list = re_subject_open(&subject, PATTERN, RANGE) < 0 ? NULL : PyList_New(0);
    for (int outcome; list && (outcome = re_run(&subject.matcher, &PATTERN->program, RE_SEARCH));
         re_subject_advance(&subject)) {
        if (outcome < 0 || append(list, found_item(&subject)) < 0)
            return NULL;
    }
    return ref_take(&list);
}

#define Pattern_split_signature(PARAM, MARK) MARK(/) PARAM(object, string) PARAM(ssize, maxsplit, 0)
BUILTIN_METHOD(Pattern, split, "Cut the text at each match, and keep the groups between the pieces.")
{
    RE_SUBJECT(subject);
    OWNED PyObject *list =
        re_subject_open(&subject, PATTERN, args.string, 0, PY_SSIZE_T_MAX) < 0 ? NULL : PyList_New(0);
    if (!list)
        return NULL;
    Py_ssize_t done = 0;
    for (Py_ssize_t count = 0; !args.maxsplit || count < args.maxsplit; count++) {
        int outcome = re_run(&subject.matcher, &PATTERN->program, RE_SEARCH);
        if (!outcome)
            break;
        if (outcome < 0 || append(list, re_slice(args.string, subject.whole.view, done, subject.matcher.start)) < 0)
            return NULL;
        for (Py_ssize_t group = 1; group <= PATTERN->groups; group++) {
            if (append(list, group_text(&subject, group, true)) < 0)
                return NULL;
        }
        done = subject.matcher.end;
        re_subject_advance(&subject);
    }
    return append(list, re_slice(args.string, subject.whole.view, done, subject.to)) < 0 ? NULL : ref_take(&list);
}

#define Pattern_sub_signature(PARAM, MARK) MARK(/) PARAM(object, repl) PARAM(object, string) PARAM(ssize, count, 0)
BUILTIN_METHOD(Pattern, sub, "Replace each match by a template, or by what a function makes of it.")
{
    return re_substitute(PATTERN, args.repl, args.string, args.count, &args.count);
}

#define Pattern_subn_signature Pattern_sub_signature
BUILTIN_METHOD(Pattern, subn, "As sub(), but give the count of replacements too.")
{
    PyObject *text = re_substitute(PATTERN, args.repl, args.string, args.count, &args.count);
    return text ? tuple_pair_steal(text, int_from_int64(args.count)) : NULL;
}

static PyObject *pattern_repr(PyObject *self)
{
    static const char *const names[] = {NULL,      "IGNORECASE", "LOCALE", "MULTILINE", "DOTALL",
                                        "UNICODE", "VERBOSE",    "DEBUG",  "ASCII"};
    int flags = PATTERN->flags;
    if (PyUnicode_Check(PATTERN->source) && (flags & (RE_LOCALE | RE_UNICODE | RE_ASCII)) == RE_UNICODE)
        flags &= ~RE_UNICODE;
    STR_BUILDER(out);
    if (builder_add_format(&out, "re.compile(%.200R", PATTERN->source) < 0)
        return NULL;
    const char *separator = ", ";
    for (size_t bit = 1; bit < COUNT_OF(names); bit++) {
        if (flags & 1 << bit) {
            builder_add_format(&out, "%sre.%s", separator, names[bit]);
            flags &= ~(1 << bit);
            separator = "|";
        }
    }
    builder_add_format(&out, flags ? "%s0x%x)" : ")", separator, flags);
    return builder_finish(&out);
}

static Py_hash_t pattern_hash(PyObject *self)
{
    Py_hash_t hash = PyObject_Hash(PATTERN->source);
    return hash == -1
               ? -1
               : (hash ^ hash_bytes(PATTERN->code, Py_SIZE(self) * sizeof(uint32_t)) ^ PATTERN->flags) & PY_SSIZE_T_MAX;
}

static PyObject *pattern_compare(PyObject *self, PyObject *other, int op)
{
    if (!Py_IS_TYPE(other, &re_pattern_type) || (op != Py_EQ && op != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    re_pattern *a = PATTERN, *b = (re_pattern *)other;
    int equal = a->flags == b->flags && PyUnicode_Check(a->source) == PyUnicode_Check(b->source) &&
                Py_SIZE(a) == Py_SIZE(b) && memcmp(a->code, b->code, Py_SIZE(a) * sizeof(uint32_t)) == 0;
    equal = equal ? PyObject_RichCompareBool(a->source, b->source, Py_EQ) : 0;
    return equal < 0 ? NULL : bool_from(equal == (op == Py_EQ));
}

static PyObject *get_group_index(PyObject *self, void *closure)
{
    return PATTERN->group_numbers ? PyDictProxy_New(PATTERN->group_numbers) : PyDict_New();
}

static int pattern_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(PATTERN->source);
    Py_VISIT(PATTERN->group_numbers);
    Py_VISIT(PATTERN->group_names);
    return 0;
}

static void pattern_dealloc(PyObject *self)
{
    gc_untrack(self);
    if (PATTERN->weak_list)
        PyObject_ClearWeakRefs(self);
    refs_release(&PATTERN->source, &PATTERN->weak_list - &PATTERN->source);
    re_program_free(&PATTERN->program);
    PyObject_GC_Del(self);
}

#define ROW(name) BUILTIN_ROW(Pattern, name)
PyTypeObject re_pattern_type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "re.Pattern",
    .tp_basicsize = offsetof(re_pattern, code),
    .tp_itemsize = sizeof(uint32_t),
    .tp_dealloc = pattern_dealloc,
    .tp_repr = pattern_repr,
    .tp_hash = pattern_hash,
    .tp_flags = RE_TYPE_FLAGS,
    .tp_doc = "A compiled regular expression.",
    .tp_traverse = pattern_traverse,
    .tp_richcompare = pattern_compare,
    .tp_weaklistoffset = offsetof(re_pattern, weak_list),
    .tp_methods = (PyMethodDef[]){ROW(match),
                                  ROW(fullmatch),
                                  ROW(search),
                                  ROW(sub),
                                  ROW(subn),
                                  ROW(findall),
                                  ROW(split),
                                  ROW(finditer),
                                  ROW(scanner),
                                  RE_COMMON_ROWS,
                                  {0}},
    .tp_members = (PyMemberDef[]){{"pattern", Py_T_OBJECT_EX, offsetof(re_pattern, source), Py_READONLY},
                                  {"flags", Py_T_INT, offsetof(re_pattern, flags), Py_READONLY},
                                  {"groups", Py_T_PYSSIZET, offsetof(re_pattern, groups), Py_READONLY},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"groupindex", get_group_index}, {0}},
};

/* The scanner holds its text's buffer, but makes a matcher for each step so as to stay small. */
typedef struct {
    PyObject_HEAD
    PyObject *pattern, *string, *export;
    Py_ssize_t from, to, next; /* `next` is -1 at the end */
    bool must_advance, running;
} re_scanner;

PyObject *re_scanner_new(re_pattern *pattern, PyObject *string, Py_ssize_t from, Py_ssize_t to)
{
    RE_SUBJECT(subject);
    if (re_subject_open(&subject, pattern, string, from, to) < 0)
        return NULL;
    OWNED PyObject *export = subject.whole.buffer.obj ? PyMemoryView_FromObject(string) : Py_None;
    re_scanner *self = export ? object_alloc_gc(&re_scanner_type, sizeof *self) : NULL;
    if (self)
        *self = (re_scanner){self->ob_base, Py_NewRef(pattern), Py_NewRef(string), ref_take(&export),
                             subject.from,  subject.to,         subject.from};
    return (PyObject *)self;
}

static PyObject *scan(re_scanner *self, re_mode mode)
{
    if (self->running)
        return PyErr_Format(PyExc_ValueError, "regular expression scanner already executing");
    if (self->next < 0)
        Py_RETURN_NONE;
    RE_SUBJECT(subject);
    if (re_subject_open(&subject, (re_pattern *)self->pattern, self->string, self->from, self->to) < 0)
        return NULL;
    subject.matcher.start = self->next;
    subject.matcher.must_advance = self->must_advance;
    self->running = true;
    int outcome = re_run(&subject.matcher, &subject.pattern->program, mode);
    self->running = false;
    if (outcome >= 0) {
        self->next = outcome ? subject.matcher.end : -1;
        self->must_advance = outcome && subject.matcher.start == subject.matcher.end;
    }
    return re_match_new(&subject, outcome);
}

BUILTIN_METHOD_NOARGS(SRE_Scanner, match, "Match where the last match ended.")
{
    return scan((re_scanner *)self, RE_MATCH);
}
BUILTIN_METHOD_NOARGS(SRE_Scanner, search, "Search from where the last match ended.")
{
    return scan((re_scanner *)self, RE_SEARCH);
}

HOLDER_SLOTS(scanner, re_scanner, pattern, export)

PyTypeObject re_scanner_type = {
    TYPE_HEAD("_sre.SRE_Scanner", re_scanner),
    .tp_dealloc = scanner_dealloc,
    .tp_flags = RE_TYPE_FLAGS,
    .tp_traverse = scanner_traverse,
    .tp_free = PyObject_GC_Del,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(SRE_Scanner, match), BUILTIN_ROW(SRE_Scanner, search), {0}},
    .tp_members = (PyMemberDef[]){{"pattern", Py_T_OBJECT_EX, offsetof(re_scanner, pattern), Py_READONLY}, {0}},
};
