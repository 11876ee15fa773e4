/* modules/warnings.c: _warnings, the native side of the warnings module. */
#include "runtime/warnings.h"

#include "modules/define.h"
#include "types/exception/exception.h"

#define warnings_warn_signature(PARAM, MARK) \
    MARK(/)                                  \
    PARAM(object, message)                   \
    PARAM(object, category, None)            \
    PARAM(ssize, stacklevel, 1)              \
    PARAM(object, source, None)              \
    MARK(*)                                  \
    PARAM(tuple, skip_file_prefixes, ABSENT)
BUILTIN_FUNCTION(warnings, warn, "Issue a warning, which the filters may show, ignore or raise.")
{
    int is_instance = PyObject_IsInstance(args.message, PyExc_Warning);
    if (is_instance < 0)
        return NULL;
    PyObject *category = is_instance                ? (PyObject *)Py_TYPE(args.message)
                         : args.category == Py_None ? PyExc_UserWarning
                                                    : args.category;
    if (PyObject_IsSubclass(category, PyExc_Warning) <= 0)
        return PyErr_Format(PyExc_TypeError, "category must be a Warning subclass, not '%T'", category);
    PyObject *prefixes = args.skip_file_prefixes;
    for (Py_ssize_t i = 0; prefixes && i < PyTuple_GET_SIZE(prefixes); i++) {
        if (!PyUnicode_Check(PyTuple_GET_ITEM(prefixes, i)))
            return PyErr_Format(PyExc_TypeError, "Found non-str '%T' in skip_file_prefixes.",
                                PyTuple_GET_ITEM(prefixes, i));
        args.stacklevel = Py_MAX(args.stacklevel, 2);
    }
    return warning_issue_from_stack((warning){category, args.message, .source = args.source}, args.stacklevel,
                                    prefixes) < 0
               ? NULL
               : Py_None;
}

/* A line of source from the module's loader, or NULL: with no exception if it has none to give. */
static PyObject *line_from_loader(PyObject *globals, int line)
{
    OWNED PyObject *find_loader = PyImport_ImportModuleAttrString("_frozen_importlib_external", "_bless_my_loader");
    OWNED PyObject *loader = find_loader ? PyObject_CallOneArg(find_loader, globals) : NULL;
    OWNED PyObject *name = Py_XNewRef(PyDict_GetItem(globals, NAME(__name__)));
    OWNED PyObject *get_source = NULL;
    if (!loader || !name || PyObject_GetOptionalAttr(loader, NAME(get_source), &get_source) <= 0)
        return NULL;
    OWNED PyObject *source = PyObject_CallOneArg(get_source, name);
    OWNED PyObject *lines = source && source != Py_None ? PyUnicode_Splitlines(source, false) : NULL;
    return lines && line > 0 && line <= PyList_GET_SIZE(lines) ? Py_NewRef(PyList_GET_ITEM(lines, line - 1)) : NULL;
}

#define warnings_warn_explicit_signature(PARAM, MARK) \
    MARK(/)                                           \
    PARAM(object, message)                            \
    PARAM(object, category)                           \
    PARAM(str, filename)                              \
    PARAM(int, lineno)                                \
    PARAM(object, module, ABSENT)                     \
    PARAM(object, registry, None)                     \
    PARAM(object, module_globals, None)               \
    PARAM(object, source, None)
BUILTIN_FUNCTION(warnings, warn_explicit, "Issue a warning about the given place.")
{
    if (args.module_globals != Py_None && !PyDict_Check(args.module_globals))
        return PyErr_Format(PyExc_TypeError, "module_globals must be a dict, not '%T'", args.module_globals);
    OWNED PyObject *line = args.module_globals == Py_None ? NULL : line_from_loader(args.module_globals, args.lineno);
    warning issued = {args.category, args.message,  args.filename, args.lineno,
                      args.module,   args.registry, args.source,   line};
    return error_occurred() || warning_issue(issued) < 0 ? NULL : Py_None;
}

BUILTIN_FUNCTION_NOARGS(warnings, _acquire_lock, "Take the lock that guards the filters.")
{
    recursive_lock_acquire(&warnings.lock);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(warnings, _release_lock, "Release the lock that guards the filters.")
{
    return recursive_lock_release(&warnings.lock) ? Py_None
                                                  : PyErr_Format(PyExc_RuntimeError, "cannot release un-acquired lock");
}

BUILTIN_FUNCTION_NOARGS(warnings, _filters_mutated_lock_held, "Make every registry forget what it has seen.")
{
    if (!recursive_lock_is_mine(&warnings.lock))
        return PyErr_Format(PyExc_RuntimeError, "warnings lock is not held");
    warnings.filters_version++;
    return Py_None;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(warnings, warn),
    BUILTIN_ROW(warnings, warn_explicit),
    BUILTIN_ROW(warnings, _acquire_lock),
    BUILTIN_ROW(warnings, _release_lock),
    BUILTIN_ROW(warnings, _filters_mutated_lock_held),
    {0},
};

static int warnings_exec(PyObject *module)
{
    if (warnings_prepare() < 0 || PyModule_AddObjectRef(module, "filters", warnings.filters) < 0 ||
        PyModule_AddObjectRef(module, "_onceregistry", warnings.once_registry) < 0 ||
        PyModule_AddObjectRef(module, "_defaultaction", warnings.default_action) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "_warnings_context", warnings.context);
}

DEFINE_MODULE(_warnings, "The native side of the warnings module.", functions, warnings_exec);
