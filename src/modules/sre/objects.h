/* modules/sre/objects.h: the Python objects of the _sre module. */
#pragma once

#include "modules/sre/program.h"
#include "types/text/methods.h"

typedef struct {
    PyObject_VAR_HEAD
    PyObject *source, *group_numbers, *group_names; /* the last two are NULL if no group has a name */
    PyObject *last_replacement, *last_template;     /* remembered from sub(), or NULL */
    PyObject *weak_list;
    Py_ssize_t groups;
    int flags;
    re_program program;
    uint32_t code[];
} re_pattern;

/* ob_size counts the groups, with the whole match as group 0. */
typedef struct {
    PyObject_VAR_HEAD
    PyObject *string;
    re_pattern *pattern;
    PyObject *spans; /* `regs`, once asked for */
    Py_ssize_t from, to, last_group;
    struct {
        Py_ssize_t start, end; /* -1 if the group did not match */
    } groups[];
} re_match;

/* A text that is being matched. */
typedef struct {
    PyObject *string; /* borrowed */
    re_pattern *pattern;
    text_operand whole;
    Py_ssize_t from, to;
    re_matcher matcher;
} re_subject;

extern PyTypeObject re_pattern_type, re_match_type, re_scanner_type, re_template_type;

/* Makes the subject fit for release even when it fails. */
int re_subject_open(re_subject *self, re_pattern *pattern, PyObject *string, Py_ssize_t from, Py_ssize_t to);
void re_subject_release(re_subject *self);
#define RE_SUBJECT(name) re_subject name __attribute__((cleanup(re_subject_release)))

/* Has the next run begin where the match ended. */
ALWAYS_INLINE void re_subject_advance(re_subject *self)
{
    self->matcher.must_advance = self->matcher.start == self->matcher.end;
    self->matcher.start = self->matcher.end;
}

/* Stores the span of a group in the latest match. False if it did not match. */
ALWAYS_INLINE bool re_subject_span(const re_subject *self, Py_ssize_t group, Py_ssize_t *start, Py_ssize_t *end)
{
    *start = group ? self->matcher.registers[2 * group - 2] : self->matcher.start;
    *end = group ? self->matcher.registers[2 * group - 1] : self->matcher.end;
    return *start >= 0 && *end >= *start;
}

/* A part of a str as a str, or of any buffer as a bytes. */
PyObject *re_slice(PyObject *string, text_view whole, Py_ssize_t start, Py_ssize_t end);
/* Turns the outcome of re_run into a match, None or NULL. */
PyObject *re_match_new(const re_subject *subject, int outcome);
PyObject *re_scanner_new(re_pattern *pattern, PyObject *string, Py_ssize_t from, Py_ssize_t to);

/* template.c */
PyObject *re_template_new(PyObject *parts);
PyObject *re_expand(re_match *match, PyObject *replacement);
/* Stores the count of substitutions. */
PyObject *re_substitute(re_pattern *pattern, PyObject *replacement, PyObject *string, Py_ssize_t limit,
                        Py_ssize_t *count);

PyObject *re_return_self(PyObject *self, PyObject *ignored);
#define RE_COMMON_ROWS \
    {"__copy__", re_return_self, METH_NOARGS}, {"__deepcopy__", re_return_self, METH_O}, CLASS_GETITEM_ROW
#define RE_TYPE_FLAGS (Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION)
