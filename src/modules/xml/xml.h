/* modules/xml/xml.h: what pyexpat and _elementtree share: the Expat library, and elements. */
#pragma once

#include "modules/define.h"
#include "modules/library.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/list/list.h"
#include "types/text/builder.h"
#include "types/text/methods.h"

/* Declares the functions that limit the expansion of entities. */
#define XML_DTD
#include <expat.h>

/* expat.c */

extern delayed_library expat_library;

/* A parser that also knows Python's single-byte codecs. `encoding` and `separator` may be NULL. */
XML_Parser expat_create(const char *encoding, const char *separator);
/* Raises `type` with the message, the code and the parser's position. Returns NULL. */
PyObject *expat_raise(PyObject *type, XML_Parser parser, enum XML_Error code, const char *message);
/* Parses a str or a buffer. An error that a handler raised wins over that of the parser, which is of `error_type`. */
int expat_parse(XML_Parser parser, PyObject *data, bool is_final, PyObject *error_type);
/* Does nothing with an Expat older than 2.6, which never defers. Returns false then. */
bool expat_set_deferral(XML_Parser parser, bool enabled);

/* element.c */

typedef struct {
    PyObject_HEAD
    PyObject *tag, *text, *tail;
    PyObject *attributes; /* a dict, or NULL until needed */
    PyObject *children;   /* a list of elements, or NULL until needed */
    PyObject *weak_list;
} xml_element;

extern PyTypeObject element_type, element_iterator_type;

/* `attributes`, which may be NULL, becomes the element's own dict. */
PyObject *element_new(PyObject *tag, PyObject *attributes);
int element_append(PyObject *self, PyObject *child);
/* The attributes that Element() and SubElement() take after `count` other arguments. NULL for none, or on failure. */
PyObject *element_attributes_from(const char *function, Py_ssize_t count, PyObject *const *argv, Py_ssize_t argc,
                                  PyObject *kwnames);

/* tree_builder.c */

extern PyTypeObject tree_builder_type, tree_parser_type;
extern PyObject *tree_parse_error;

PyObject *tree_builder_start(PyObject *self, PyObject *tag, PyObject *attributes);
PyObject *tree_builder_end(PyObject *self);
int tree_builder_data(PyObject *self, PyObject *text);

/* Defines name_traverse, name_clear and name_dealloc for the references from `first` to `last`. */
#define XML_GC_SLOTS(name, layout, first, last, release)                                           \
    static int name##_traverse(PyObject *self, visitproc visit, void *arg)                         \
    {                                                                                              \
        for (size_t at = offsetof(layout, first); at <= offsetof(layout, last); at += sizeof self) \
            Py_VISIT(*(PyObject **)((char *)self + at));                                           \
        return 0;                                                                                  \
    }                                                                                              \
    static int name##_clear(PyObject *self)                                                        \
    {                                                                                              \
        for (size_t at = offsetof(layout, first); at <= offsetof(layout, last); at += sizeof self) \
            Py_XDECREF(ref_take((char *)self + at));                                               \
        return 0;                                                                                  \
    }                                                                                              \
    static void name##_dealloc(PyObject *self)                                                     \
    {                                                                                              \
        gc_untrack(self);                                                                          \
        release;                                                                                   \
        name##_clear(self);                                                                        \
        Py_TYPE(self)->tp_free(self);                                                              \
    }
#define XML_GC_TYPE(name) \
    .tp_dealloc = name##_dealloc, .tp_traverse = name##_traverse, .tp_clear = name##_clear, .tp_free = PyObject_GC_Del
