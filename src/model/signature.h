/* model/signature.h: declares a builtin's signature once, and derives its parser and docstring from it.
 *
 *     #define str_split_signature(PARAM, MARK) \
 *         MARK(/)                              \
 *         PARAM(object, sep, None)             \
 *         PARAM(ssize, maxsplit, -1)
 *     BUILTIN_METHOD(str, split, "Cut the string at each sep.") { ... self, args.sep, args.maxsplit ... }
 *     static PyMethodDef methods[] = {BUILTIN_ROW(str, split), {0}};
 *
 * Parameters
 *     PARAM(kind, name)                     required
 *     PARAM(kind, name, default)            a C constant that reads the same in Python, or None, True or False
 *     PARAM(kind, name, shown, value)       shown in the signature as one thing, given to the body as another
 *     PARAM(kind, name, ABSENT)             zero or NULL when not passed
 *     PARAM(kind, (field, name), ...)       for a name that C does not allow, such as (fallback, default)
 *     MARK(/) and MARK(*)                   as in Python. Without MARK(/), every parameter can be a keyword.
 *
 * Definitions, where X is METHOD, CLASSMETHOD or FUNCTION, or in the first form STATICMETHOD. The body always gets
 * `self` (the instance, class, module or NULL) and returns a new reference.
 *     BUILTIN_X(owner, name, doc)                  reads owner_name_signature; the body gets `args`
 *     BUILTIN_X_NOARGS(owner, name, doc)
 *     BUILTIN_X_O(owner, name, parameter, doc)     one positional object
 *     BUILTIN_X_RAW(owner, name, "*args, key=None", doc)    the body gets `argv`, `argc` and `kwnames`
 *     BUILTIN_X_VARIADIC(owner, name, "*others", doc)       the body gets `argv` and `argc`; no keywords
 *     BUILTIN_NEW(owner, doc)     reads owner_new_signature; the body gets `type` and `args`. Defines owner_new for
 *                                 tp_new, owner_vectorcall for tp_vectorcall (if there is no tp_init) and owner_doc.
 *     BUILTIN_NEW_RAW(owner, entry)    owner_new and owner_vectorcall for a signature_entry that gets the type
 *     BUILTIN_INIT(owner, doc)    reads owner_init_signature; the body gets `self` and `args` and returns 0 or -1.
 *                                 Defines owner_init for tp_init, owner_init_vector and owner_doc.
 *     BUILTIN_PARSER(owner, name) only the type owner_name_args and owner_name_parse(&args, argv, argc, kwnames), with
 *                                 owner_name_release(&args), say for the keywords of a RAW builtin.
 *
 * A new kind needs ARG_KIND (or ARG_KIND_RELEASED) and an arg_convert_<kind> function, in any file.
 */
#pragma once

#include "model/object.h"

/* The data that the shared binder reads. A row named "/" or "*" is a mark. */
typedef struct {
    const char *name;
    uint8_t length;
    bool optional;
} signature_row;

typedef struct {
    const char *owner; /* NULL for a constructor */
    const char *name;
    const signature_row *rows; /* ends with a NULL name */
} signature;

/* Which argument a converter is working on. */
typedef struct {
    const signature *signature;
    int index;
} arg_place;

/* Sorts a call's arguments into `bound`, one for each parameter, with NULL for those left out. What it works
 * out about the signature is remembered by address, so that must be static; the second function takes any. */
int signature_bind(const signature *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames, PyObject **bound);
int signature_bind_temporary(const signature *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames,
                             PyObject **bound);

/* Calls a vector-style function with the tuple and dict that tp_new and tp_init receive. */
typedef PyObject *(*signature_entry)(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames);
PyObject *signature_call_unpacked(signature_entry entry, PyObject *self, PyObject *args, PyObject *kwargs);

/* The keywords that a tp_new should bind: none if it takes none and a subclass has an __init__ that may want them. */
PyObject *signature_keywords_for_new(const signature *self, PyTypeObject *type, PyObject *kwargs);

/* Raises TypeError, "f() argument 'x' must be EXPECTED, not T", and returns -1. */
int arg_type_error(arg_place place, const char *expected, PyObject *value);

/* Raises TypeError for a keyword that `function` lacks, suggesting the closest in the list `names`; returns -1. */
int error_unexpected_keyword(const char *function, PyObject *keyword, PyObject *names);

/* Kinds. */

#define ARG_KIND_RELEASED(kind, c_type) typedef c_type arg_type_##kind
#define ARG_KIND(kind, c_type)       \
    ARG_KIND_RELEASED(kind, c_type); \
    ALWAYS_INLINE void arg_release_##kind(MAYBE_UNUSED arg_type_##kind *value) {}

/* A kind for a borrowed object that passes a check. */
#define ARG_KIND_CHECKED(kind, check, expected)                                            \
    ARG_KIND(kind, PyObject *)                                                             \
    ALWAYS_INLINE int arg_convert_##kind(PyObject *value, PyObject **out, arg_place place) \
    {                                                                                      \
        *out = value;                                                                      \
        return LIKELY(check(value)) ? 0 : arg_type_error(place, expected, value);          \
    }

/* A kind that is converted out of line. */
#define ARG_KIND_DECLARE(kind, c_type) \
    ARG_KIND(kind, c_type)             \
    int arg_convert_##kind(PyObject *value, arg_type_##kind *out, arg_place place)

/* An integer kind, with an inline path for ints of one digit. */
#define ARG_KIND_INTEGER(kind, c_type)                                                                \
    ARG_KIND_DECLARE(kind##_slow, c_type);                                                            \
    ARG_KIND(kind, c_type)                                                                            \
    ALWAYS_INLINE int arg_convert_##kind(PyObject *value, arg_type_##kind *out, arg_place place)      \
    {                                                                                                 \
        if (UNLIKELY(!PyLong_CheckExact(value) || !PyUnstable_Long_IsCompact((PyLongObject *)value))) \
            return arg_convert_##kind##_slow(value, out, place);                                      \
        *out = (c_type)PyUnstable_Long_CompactValue((PyLongObject *)value);                           \
        return 0;                                                                                     \
    }

#define ARG_ANYTHING(value) true
ARG_KIND_CHECKED(object, ARG_ANYTHING, "")
ARG_KIND_CHECKED(str, PyUnicode_Check, "str")
ARG_KIND_CHECKED(bytes, PyBytes_Check, "bytes")
ARG_KIND_CHECKED(tuple, PyTuple_Check, "tuple")
ARG_KIND_CHECKED(list, PyList_Check, "list")
ARG_KIND_CHECKED(dict, PyDict_Check, "dict")
ARG_KIND_CHECKED(type, PyType_Check, "type")
ARG_KIND_INTEGER(int, int)
ARG_KIND_INTEGER(long, long)
ARG_KIND_INTEGER(ssize, Py_ssize_t)
ARG_KIND_INTEGER(ssize_or_none, Py_ssize_t) /* None keeps the default */
ARG_KIND_INTEGER(slice_index, Py_ssize_t)   /* clamped; None keeps the default */
ARG_KIND_DECLARE(truth, bool);              /* any object, by its truth */
ARG_KIND_DECLARE(double, double);
ARG_KIND_DECLARE(character, Py_UCS4);         /* a str of length 1 */
ARG_KIND_DECLARE(utf8, const char *);         /* a str with no NUL in it */
ARG_KIND_DECLARE(utf8_or_none, const char *); /* None gives NULL */

/* Contiguous bytes, released when the body returns. `obj` is NULL if the argument was not passed. */
#define ARG_KIND_BUFFER(kind)                                                 \
    ARG_KIND_RELEASED(kind, Py_buffer);                                       \
    int arg_convert_##kind(PyObject *value, Py_buffer *out, arg_place place); \
    ALWAYS_INLINE void arg_release_##kind(Py_buffer *view) { PyBuffer_Release(view); }
ARG_KIND_BUFFER(buffer)
ARG_KIND_BUFFER(writable_buffer)
ARG_KIND_BUFFER(str_or_buffer) /* a str gives its UTF-8 */

#define ABSENT <unrepresentable>, 0

/* The expansions of one PARAM or MARK. */

// clang-format off
#define SIGNATURE_TEXT_(...) #__VA_ARGS__
#define SIGNATURE_TEXT(...) SIGNATURE_TEXT_(__VA_ARGS__)
#define SIGNATURE_FIRST_(first, ...) first
#define SIGNATURE_FIRST(...) SIGNATURE_FIRST_(__VA_ARGS__, )
#define SIGNATURE_SECOND_(first, second, ...) second
#define SIGNATURE_SECOND(...) SIGNATURE_SECOND_(__VA_ARGS__, )
#define SIGNATURE_PICK_FIELD(field, name) , field,
#define SIGNATURE_PICK_NAME(field, name) , name,
#define SIGNATURE_FIELD(name) SIGNATURE_SECOND(SIGNATURE_PICK_FIELD name, name)
#define SIGNATURE_NAME(name) SIGNATURE_TEXT(SIGNATURE_SECOND(SIGNATURE_PICK_NAME name, name))
#define SIGNATURE_IS_STAR(mark) (4 mark 2 == 8)

#define SIGNATURE_NO_MARK(mark)
#define SIGNATURE_DOC_MARK(mark) ", " #mark
#define SIGNATURE_DOC_PARAM(kind, name, ...) ", " SIGNATURE_NAME(name) __VA_OPT__("=" SIGNATURE_TEXT(SIGNATURE_FIRST(__VA_ARGS__)))
#define SIGNATURE_ROW_MARK(mark) {#mark, 0, true},
#define SIGNATURE_ROW_PARAM(kind, name, ...) {SIGNATURE_NAME(name), sizeof(SIGNATURE_NAME(name)) - 1, false __VA_OPT__(|| true)},
#define SIGNATURE_FIELD_PARAM(kind, name, ...) arg_type_##kind SIGNATURE_FIELD(name);
#define SIGNATURE_DEFAULT_PARAM(kind, name, ...) __VA_OPT__(.SIGNATURE_FIELD(name) = (arg_type_##kind){SIGNATURE_SECOND(__VA_ARGS__, __VA_ARGS__)},)
#define SIGNATURE_SHAPE_MARK(mark) by_keyword |= SIGNATURE_IS_STAR(mark);
#define SIGNATURE_SHAPE_PARAM(kind, name, ...) count++; most += !by_keyword; least = false __VA_OPT__(|| true) ? least : count;
#define SIGNATURE_RELEASE_PARAM(kind, name, ...) arg_release_##kind(&args->SIGNATURE_FIELD(name));
#define SIGNATURE_CONVERT_PARAM(kind, name, ...)                                                    \
    if ((true __VA_OPT__(&& place.index < argc && argv[place.index])) &&                            \
        UNLIKELY(arg_convert_##kind(argv[place.index], &args->SIGNATURE_FIELD(name), place) < 0))   \
        return -1;                                                                                  \
    place.index++;

/* The parse function leaves `args` fit for release even when it fails. */
#define SIGNATURE_PARSER(id, list, owner_text, name_text)                                                        \
    typedef struct { list(SIGNATURE_FIELD_PARAM, SIGNATURE_NO_MARK) } id##_args;                                 \
    static const signature_row id##_rows[] = {list(SIGNATURE_ROW_PARAM, SIGNATURE_ROW_MARK) {0}};                \
    static const signature id##_description = {owner_text, name_text, id##_rows};                                \
    ALWAYS_INLINE void id##_release(id##_args *args) { list(SIGNATURE_RELEASE_PARAM, SIGNATURE_NO_MARK) }        \
    ALWAYS_INLINE int id##_parse(id##_args *args, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)     \
    {                                                                                                            \
        MAYBE_UNUSED PyObject *const None = Py_None;                                                             \
        MAYBE_UNUSED const bool True = true, False = false;                                                      \
        *args = (id##_args){list(SIGNATURE_DEFAULT_PARAM, SIGNATURE_NO_MARK)};                                   \
        MAYBE_UNUSED bool by_keyword = false;                                                                    \
        int count = 0, least = 0, most = 0;                                                                      \
        list(SIGNATURE_SHAPE_PARAM, SIGNATURE_SHAPE_MARK)                                                        \
        PyObject *bound[COUNT_OF(id##_rows)];                                                                    \
        if (UNLIKELY(kwnames || argc < least || argc > most)) {                                                  \
            if (signature_bind(&id##_description, argv, argc, kwnames, bound) < 0)                               \
                return -1;                                                                                       \
            argv = bound;                                                                                        \
            argc = count;                                                                                        \
        }                                                                                                        \
        MAYBE_UNUSED arg_place place = {&id##_description, 0};                                                   \
        list(SIGNATURE_CONVERT_PARAM, SIGNATURE_NO_MARK)                                                         \
        return 0;                                                                                                \
    }

#define SIGNATURE_ENTRY(entry, id, failure, call)                                                                \
    static PyObject *entry(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)            \
    {                                                                                                            \
        id##_args args;                                                                                          \
        PyObject *result = id##_parse(&args, argv, argc, kwnames) < 0 ? failure : (call);                        \
        id##_release(&args);                                                                                     \
        return result;                                                                                           \
    }

#define SIGNATURE_DESCRIBE(id, name_text, flags, parameters, doc)                                                \
    enum { id##_flags = (flags) };                                                                               \
    static const char id##_doc[] = name_text "(" parameters ")\n--\n\n" doc;

#define SIGNATURE_FULL(id, list, owner_text, name_text, receiver, flags, doc)                                    \
    SIGNATURE_PARSER(id, list, owner_text, name_text)                                                            \
    SIGNATURE_DESCRIBE(id, name_text, METH_FASTCALL | METH_KEYWORDS | (flags),                                   \
                       receiver list(SIGNATURE_DOC_PARAM, SIGNATURE_DOC_MARK), doc)                              \
    static inline PyObject *id##_body(PyObject *self, id##_args args);                                           \
    SIGNATURE_ENTRY(id##_entry, id, NULL, id##_body(self, args))                                                 \
    static inline PyObject *id##_body(PyObject *self, id##_args args)

#define SIGNATURE_NOARGS(id, name_text, receiver, flags, doc)                                                    \
    SIGNATURE_DESCRIBE(id, name_text, METH_NOARGS | (flags), receiver ", /", doc)                                \
    static PyObject *id##_entry(PyObject *self, PyObject *no_argument)

#define SIGNATURE_O(id, name_text, parameter, receiver, flags, doc)                                              \
    SIGNATURE_DESCRIBE(id, name_text, METH_O | (flags), receiver ", " SIGNATURE_NAME(parameter) ", /", doc)      \
    static PyObject *id##_entry(PyObject *self, PyObject *SIGNATURE_FIELD(parameter))

#define SIGNATURE_RAW(id, name_text, parameters, receiver, flags, doc)                                           \
    SIGNATURE_DESCRIBE(id, name_text, METH_FASTCALL | METH_KEYWORDS | (flags), receiver ", " parameters, doc)    \
    static PyObject *id##_entry(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)

#define SIGNATURE_VARIADIC(id, name_text, parameters, receiver, doc)                                             \
    SIGNATURE_DESCRIBE(id, name_text, METH_FASTCALL, receiver ", /, " parameters, doc)                           \
    static PyObject *id##_entry(PyObject *self, PyObject *const *argv, Py_ssize_t argc)

/* A docstring's signature may open with "(, ", where there is no receiver; __text_signature__ drops the comma. */
#define BUILTIN_METHOD(owner, name, doc) SIGNATURE_FULL(builtin_##owner##_##name, owner##_##name##_signature, #owner, #name, "$self", 0, doc)
#define BUILTIN_CLASSMETHOD(owner, name, doc) SIGNATURE_FULL(builtin_##owner##_##name, owner##_##name##_signature, #owner, #name, "$type", METH_CLASS, doc)
#define BUILTIN_STATICMETHOD(owner, name, doc) SIGNATURE_FULL(builtin_##owner##_##name, owner##_##name##_signature, #owner, #name, "", METH_STATIC, doc)
#define BUILTIN_FUNCTION(owner, name, doc) SIGNATURE_FULL(builtin_##owner##_##name, owner##_##name##_signature, #owner, #name, "$module", 0, doc)
#define BUILTIN_METHOD_NOARGS(owner, name, doc) SIGNATURE_NOARGS(builtin_##owner##_##name, #name, "$self", 0, doc)
#define BUILTIN_CLASSMETHOD_NOARGS(owner, name, doc) SIGNATURE_NOARGS(builtin_##owner##_##name, #name, "$type", METH_CLASS, doc)
#define BUILTIN_FUNCTION_NOARGS(owner, name, doc) SIGNATURE_NOARGS(builtin_##owner##_##name, #name, "$module", 0, doc)
#define BUILTIN_METHOD_O(owner, name, parameter, doc) SIGNATURE_O(builtin_##owner##_##name, #name, parameter, "$self", 0, doc)
#define BUILTIN_CLASSMETHOD_O(owner, name, parameter, doc) SIGNATURE_O(builtin_##owner##_##name, #name, parameter, "$type", METH_CLASS, doc)
#define BUILTIN_FUNCTION_O(owner, name, parameter, doc) SIGNATURE_O(builtin_##owner##_##name, #name, parameter, "$module", 0, doc)
#define BUILTIN_METHOD_RAW(owner, name, parameters, doc) SIGNATURE_RAW(builtin_##owner##_##name, #name, parameters, "$self", 0, doc)
#define BUILTIN_CLASSMETHOD_RAW(owner, name, parameters, doc) SIGNATURE_RAW(builtin_##owner##_##name, #name, parameters, "$type", METH_CLASS, doc)
#define BUILTIN_FUNCTION_RAW(owner, name, parameters, doc) SIGNATURE_RAW(builtin_##owner##_##name, #name, parameters, "$module", 0, doc)
#define BUILTIN_METHOD_VARIADIC(owner, name, parameters, doc) SIGNATURE_VARIADIC(builtin_##owner##_##name, #name, parameters, "$self", doc)
#define BUILTIN_FUNCTION_VARIADIC(owner, name, parameters, doc) SIGNATURE_VARIADIC(builtin_##owner##_##name, #name, parameters, "$module", doc)
#define BUILTIN_PARSER(owner, name) SIGNATURE_PARSER(owner##_##name, owner##_##name##_signature, #owner, #name)

#define BUILTIN_ROW(owner, name)                                                                                 \
    {#name, (PyCFunction)(void (*)(void))builtin_##owner##_##name##_entry, builtin_##owner##_##name##_flags, builtin_##owner##_##name##_doc}

#define BUILTIN_NEW(owner, doc)                                                                                  \
    SIGNATURE_PARSER(owner##_new, owner##_new_signature, NULL, #owner)                                           \
    MAYBE_UNUSED static const char owner##_doc[] = #owner "(" owner##_new_signature(SIGNATURE_DOC_PARAM, SIGNATURE_DOC_MARK) ")\n--\n\n" doc; \
    static inline PyObject *owner##_new_body(PyTypeObject *type, owner##_new_args args);                         \
    SIGNATURE_ENTRY(owner##_new_vector, owner##_new, NULL, owner##_new_body((PyTypeObject *)self, args))         \
    MAYBE_UNUSED static PyObject *owner##_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames) \
    { return owner##_new_vector(type, argv, PyVectorcall_NARGS(nargsf), kwnames); }                              \
    MAYBE_UNUSED static PyObject *owner##_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)              \
    { return signature_call_unpacked(owner##_new_vector, (PyObject *)type, args,                                 \
        kwargs ? signature_keywords_for_new(&owner##_new_description, type, kwargs) : NULL); }                   \
    static inline PyObject *owner##_new_body(PyTypeObject *type, owner##_new_args args)

#define BUILTIN_NEW_RAW(owner, entry)                                                                            \
    static PyObject *owner##_vectorcall(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames) \
    { return entry(type, argv, PyVectorcall_NARGS(nargsf), kwnames); }                                           \
    static PyObject *owner##_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)                           \
    { return signature_call_unpacked(entry, (PyObject *)type, args, kwargs); }

/* owner_init_vector returns None, or NULL on failure. */
#define BUILTIN_INIT(owner, doc)                                                                                 \
    SIGNATURE_PARSER(owner##_init, owner##_init_signature, NULL, #owner)                                         \
    MAYBE_UNUSED static const char owner##_doc[] = #owner "(" owner##_init_signature(SIGNATURE_DOC_PARAM, SIGNATURE_DOC_MARK) ")\n--\n\n" doc; \
    static inline int owner##_init_body(PyObject *self, owner##_init_args args);                                 \
    SIGNATURE_ENTRY(owner##_init_vector, owner##_init, NULL, owner##_init_body(self, args) < 0 ? NULL : Py_None) \
    static int owner##_init(PyObject *self, PyObject *args, PyObject *kwargs)                                    \
    { return signature_call_unpacked(owner##_init_vector, self, args, kwargs) ? 0 : -1; }                        \
    static inline int owner##_init_body(PyObject *self, owner##_init_args args)
// clang-format on
