/* modules/sre/module.c: the _sre module, which the re package compiles its patterns for. */
#include "modules/define.h"
#include "modules/sre/code.h"
#include "modules/sre/objects.h"
#include "modules/sre/source.h"
#include "runtime/import/stand_ins.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/int/int.h"

enum { MOST_GROUPS = INT_MAX / 2 };

/* Completes a pattern whose code is filled in. `numbers` and `names` are NULL if no group has a name. */
static int finish_pattern(re_pattern *pattern, PyObject *source, int flags, Py_ssize_t groups, PyObject *numbers,
                          PyObject *names)
{
    pattern->source = Py_NewRef(source);
    pattern->flags = flags;
    pattern->groups = groups;
    pattern->group_numbers = Py_XNewRef(numbers);
    pattern->group_names = Py_XNewRef(names);
    return re_compile(&pattern->program, pattern->code, Py_SIZE(pattern), (uint32_t)groups);
}

#define _sre_compile_signature(PARAM, MARK) \
    MARK(/)                                 \
    PARAM(object, pattern)                  \
    PARAM(int, flags) PARAM(list, code) PARAM(ssize, groups) PARAM(dict, groupindex) PARAM(tuple, indexgroup)
BUILTIN_FUNCTION(_sre, compile, "Make a pattern from the code that the re package emits.")
{
    OWNED re_pattern *pattern = (re_pattern *)PyType_GenericAlloc(&re_pattern_type, Py_SIZE(args.code));
    if (!pattern)
        return NULL;
    for (Py_ssize_t i = 0; i < Py_SIZE(pattern); i++) {
        unsigned long word = PyLong_AsUnsignedLong(PyList_GET_ITEM(args.code, i));
        if (word > UINT32_MAX && (!error_occurred() || error_discard(PyExc_OverflowError)))
            PyErr_SetString(PyExc_OverflowError, "regular expression code size limit exceeded");
        if (word > UINT32_MAX)
            return NULL;
        pattern->code[i] = (uint32_t)word;
    }
    if (args.pattern != Py_None && !PyUnicode_Check(args.pattern) && !PyObject_CheckBuffer(args.pattern))
        return PyErr_Format(PyExc_TypeError, "expected string or bytes-like object, got '%.200s'",
                            Py_TYPE(args.pattern)->tp_name);
    if (args.groups < 0 || args.groups > MOST_GROUPS)
        return PyErr_Format(PyExc_RuntimeError, "invalid SRE code");
    bool has_names = PyDict_GET_SIZE(args.groupindex);
    return finish_pattern(pattern, args.pattern, args.flags, args.groups, has_names ? args.groupindex : NULL,
                          has_names ? args.indexgroup : NULL) < 0
               ? NULL
               : ref_take(&pattern);
}

/* The tuple of the groups' names by number, with None for those that have none. */
static PyObject *names_by_number(PyObject *numbers, Py_ssize_t groups)
{
    PyObject *names = PyTuple_New(groups + 1);
    for (Py_ssize_t i = 0; names && i <= groups; i++)
        PyTuple_SET_ITEM(names, i, Py_None);
    Py_ssize_t position = 0;
    for (const dict_entry *entry; names && (entry = dict_next(numbers, &position));)
        PyTuple_SET_ITEM(names, int_compact_value(entry->value), Py_NewRef(entry->key));
    return names;
}

static PyObject *pattern_from_source(PyObject *text, const re_source *source)
{
    Py_ssize_t groups = (Py_ssize_t)source->groups.count;
    OWNED PyObject *names = source->group_numbers ? names_by_number(source->group_numbers, groups) : NULL;
    OWNED re_pattern *pattern =
        error_occurred() ? NULL : (re_pattern *)PyType_GenericAlloc(&re_pattern_type, (Py_ssize_t)source->code.count);
    if (!pattern)
        return NULL;
    memcpy(pattern->code, source->code.items, source->code.count * sizeof(uint32_t));
    return finish_pattern(pattern, text, source->flags, groups, source->group_numbers, names) < 0 ? NULL
                                                                                                  : ref_take(&pattern);
}

#define re_compile_signature(PARAM, MARK) PARAM(object, p) PARAM(object, flags, 0, int_small(0))
BUILTIN_FUNCTION(re, compile, "Compile the text of a regular expression, or its parsed form.")
{
    OWNED PyObject *extra_cases = Py_XNewRef(PyDict_GetItem(PyFunction_GET_GLOBALS(self), NAME(_EXTRA_CASES)));
    if ((PyUnicode_CheckExact(args.p) || PyBytes_CheckExact(args.p)) && int_is_exact_compact(args.flags) &&
        extra_cases && PyDict_CheckExact(extra_cases) && re_pattern_type.tp_flags & Py_TPFLAGS_READY) {
        re_source source __attribute__((cleanup(re_source_release))) = {
            text_of(args.p), .flags = (int)int_compact_value(args.flags), .extra_cases = extra_cases};
        bool is_read = re_source_read(&source);
        if (is_read || error_occurred())
            return error_occurred() ? NULL : pattern_from_source(args.p, &source);
    }
    return PyObject_Vectorcall(self, (PyObject *[]){args.p, args.flags}, 2, NULL);
}

static PyMethodDef stand_ins[] = {BUILTIN_ROW(re, compile), {0}};
STAND_INS(patterns, "re._compiler", stand_ins);

#define _sre_template_signature(PARAM, MARK) PARAM(object, pattern) PARAM(list, items) MARK(/)
BUILTIN_FUNCTION(_sre, template, "Make a template from texts and group numbers that alternate.")
{
    return re_template_new(args.items);
}

BUILTIN_FUNCTION_NOARGS(_sre, getcodesize, "Give the bytes in a word of code.") { return int_small(sizeof(uint32_t)); }

#define character_signature(PARAM, MARK) PARAM(int, character) MARK(/)
#define CHARACTER_FUNCTION(name, answer, doc)                                                  \
    SIGNATURE_FULL(builtin__sre_##name, character_signature, "_sre", #name, "$module", 0, doc) \
    {                                                                                          \
        Py_UCS4 c = (Py_UCS4)args.character;                                                   \
        return answer;                                                                         \
    }
CHARACTER_FUNCTION(ascii_iscased, bool_from(c < 0x80 && Py_ISALPHA(c)),
                   "Tell whether the code point is an ASCII letter.")
CHARACTER_FUNCTION(ascii_tolower, int_from_int64((int)sre_fold(SRE_LITERAL_IGNORE, c)),
                   "Put an ASCII letter in lower case.")
CHARACTER_FUNCTION(unicode_iscased, bool_from(c != Py_UNICODE_TOLOWER(c) || c != Py_UNICODE_TOUPPER(c)),
                   "Tell whether the code point has another case.")
CHARACTER_FUNCTION(unicode_tolower, int_from_int64((int)Py_UNICODE_TOLOWER(c)), "Put a code point in lower case.")

static int populate(PyObject *module)
{
    bool failed = PyType_Ready(&re_pattern_type) < 0 || PyType_Ready(&re_match_type) < 0 ||
                  PyType_Ready(&re_scanner_type) < 0 || PyType_Ready(&re_template_type) < 0 ||
                  PyModule_AddIntConstant(module, "MAGIC", SRE_MAGIC) < 0 ||
                  PyModule_AddIntConstant(module, "CODESIZE", sizeof(uint32_t)) < 0 ||
                  PyModule_AddIntConstant(module, "MAXREPEAT", RE_MAX_REPEAT) < 0 ||
                  PyModule_AddIntConstant(module, "MAXGROUPS", MOST_GROUPS) < 0;
    return failed ? -1 : 0;
}

#define ROW(name) BUILTIN_ROW(_sre, name)
static PyMethodDef functions[] = {
    ROW(compile),       ROW(template),        ROW(getcodesize),     ROW(ascii_iscased),
    ROW(ascii_tolower), ROW(unicode_iscased), ROW(unicode_tolower), {0},
};

DEFINE_MODULE(_sre, "The matcher behind the re package.", functions, populate);
