/* modules/sre/module.c: the _sre module, which the re package compiles its patterns for. */
#include "modules/define.h"
#include "modules/sre/code.h"
#include "modules/sre/objects.h"
#include "types/exception/exception.h"
#include "types/int/int.h"

enum { MOST_GROUPS = INT_MAX / 2 };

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
    pattern->source = Py_NewRef(args.pattern);
    pattern->flags = args.flags;
    pattern->groups = args.groups;
    if (PyDict_GET_SIZE(args.groupindex)) {
        pattern->group_numbers = Py_NewRef(args.groupindex);
        pattern->group_names = Py_NewRef(args.indexgroup);
    }
    return re_compile(&pattern->program, pattern->code, Py_SIZE(pattern), (uint32_t)args.groups) < 0
               ? NULL
               : ref_take(&pattern);
}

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
