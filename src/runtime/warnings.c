/* runtime/warnings.c: filters and issues warnings. One that is ignored never imports the warnings module. */
#include "runtime/warnings.h"

#include "runtime/runtime.h"
#include "types/exception/exception.h"
#include "vm/vm.h"

warning_state warnings;
PER_INTERPRETER(filters, warnings.filters);
PER_INTERPRETER(once_registry, warnings.once_registry);
PER_INTERPRETER(default_action, warnings.default_action);
PER_INTERPRETER(warnings_context, warnings.context);

int warnings_prepare(void)
{
    if (warnings.filters)
        return 0;
    warnings.default_action = STRING("default");
    if (!(warnings.once_registry = PyDict_New()) || !(warnings.context = PyContextVar_New("_warnings_context", NULL)))
        return -1;
    PyObject *ignore = NAME(ignore);
    warnings.filters = Py_BuildValue("[(OOOOi)(OOOOi)(OOOOi)(OOOOi)(OOOOi)]", warnings.default_action, Py_None,
                                     PyExc_DeprecationWarning, NAME(__main__), 0,                  //
                                     ignore, Py_None, PyExc_DeprecationWarning, Py_None, 0,        //
                                     ignore, Py_None, PyExc_PendingDeprecationWarning, Py_None, 0, //
                                     ignore, Py_None, PyExc_ImportWarning, Py_None, 0,             //
                                     ignore, Py_None, PyExc_ResourceWarning, Py_None, 0);
    return warnings.filters ? 0 : -1;
}

/* An attribute of the warnings module, or NULL: with no exception if either is missing. */
static PyObject *module_attribute(PyObject *name)
{
    OWNED PyObject *module = Py_XNewRef(PyDict_GetItem(runtime.modules, NAME(warnings)));
    PyObject *value = NULL;
    if (module)
        PyObject_GetOptionalAttr(module, name, &value);
    return value;
}

static PyObject *current_setting(PyObject **setting, PyObject *name, PyTypeObject *type, const char *expected)
{
    OWNED PyObject *value = module_attribute(name);
    if (value && !PyObject_TypeCheck(value, type))
        return PyErr_Format(type == &PyList_Type ? PyExc_ValueError : PyExc_TypeError,
                            "_warnings.%U must be a %s, not '%T'", name, expected, value);
    if (value)
        Py_SETREF(*setting, ref_take(&value));
    return error_occurred() ? NULL : Py_NewRef(*setting);
}

static PyObject *current_filters(void)
{
    OWNED PyObject *context = NULL;
    if (PyContextVar_Get(warnings.context, NULL, &context) < 0)
        return NULL;
    if (!context || context == Py_None)
        return current_setting(&warnings.filters, NAME(filters), &PyList_Type, "list");
    OWNED PyObject *filters = PyObject_GetAttr(context, NAME(_filters));
    if (filters && !PyList_Check(filters))
        return PyErr_Format(PyExc_ValueError, "_filters of warnings._warnings_context must be a list");
    return ref_take(&filters);
}

/* A pattern is None, a plain str that must be equal, or a regular expression. */
static int matches(PyObject *pattern, PyObject *text)
{
    if (pattern == Py_None)
        return 1;
    if (PyUnicode_CheckExact(pattern))
        return PyUnicode_Equal(pattern, text);
    OWNED PyObject *match = PyObject_CallMethodOneArg(pattern, NAME(match), text);
    return match ? PyObject_IsTrue(match) : -1;
}

static PyObject *choose_action(const warning *issued, PyObject *text)
{
    OWNED PyObject *filters = current_filters();
    if (!filters)
        return NULL;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(filters); i++) {
        OWNED PyObject *filter = Py_NewRef(PyList_GET_ITEM(filters, i));
        if (!PyTuple_Check(filter) || PyTuple_GET_SIZE(filter) != 5)
            return PyErr_Format(PyExc_ValueError, "_warnings.filters item %zd isn't a 5-tuple", i);
        PyObject **part = _PyTuple_ITEMS(filter);
        if (!PyUnicode_Check(part[0]))
            return PyErr_Format(PyExc_TypeError, "action must be a string, not '%T'", part[0]);
        int applies = matches(part[1], text);
        if (applies > 0)
            applies = PyObject_IsSubclass(issued->category, part[2]);
        if (applies > 0)
            applies = matches(part[3], issued->module);
        Py_ssize_t line = applies > 0 ? PyLong_AsSsize_t(part[4]) : 0;
        if (error_occurred())
            return NULL;
        if (applies && (line == 0 || line == issued->line))
            return Py_NewRef(part[0]);
    }
    return current_setting(&warnings.default_action, NAME(defaultaction), &PyUnicode_Type, "string");
}

/* A registry forgets everything when the filters change. Consumes `key`. */
static int was_seen(PyObject *registry, PyObject *new_key, bool remember)
{
    OWNED PyObject *key = new_key;
    OWNED PyObject *version = key ? PyLong_FromLong(warnings.filters_version) : NULL;
    if (!version)
        return -1;
    PyObject *recorded = PyDict_GetItem(registry, NAME(version));
    if (!recorded || !PyLong_CheckExact(recorded) || !PyObject_RichCompareBool(recorded, version, Py_EQ)) {
        PyDict_Clear(registry);
        if (PyDict_SetItem(registry, NAME(version), version) < 0)
            return -1;
    }
    OWNED PyObject *mark = NULL;
    int seen = PyDict_GetItemRef(registry, key, &mark);
    if (seen > 0)
        seen = PyObject_IsTrue(mark);
    return seen || !remember ? seen : PyDict_SetItem(registry, key, Py_True);
}

static int show_plainly(const warning *issued, PyObject *text)
{
    OWNED PyObject *name = PyObject_GetAttr(issued->category, NAME(__name__));
    if (!name)
        return -1;
    PySys_FormatStderr("%S:%d: %S: %S\n", issued->filename, issued->line, name, text);
    OWNED PyObject *line = Py_XNewRef(issued->source_line) ?: PyErr_ProgramTextObject(issued->filename, issued->line);
    OWNED PyObject *stripped = line ? PyObject_CallMethodNoArgs(line, NAME(strip)) : NULL;
    if (stripped)
        PySys_FormatStderr("  %S\n", stripped);
    PyErr_Clear();
    return 0;
}

static int show(const warning *issued, PyObject *text)
{
    /* Only the module can say where an object was allocated. */
    OWNED PyObject *module = issued->source && runtime.initialized ? PyImport_Import(NAME(warnings)) : NULL;
    error_discard(PyExc_ImportError);
    OWNED PyObject *function = error_occurred() ? NULL : module_attribute(NAME(_showwarnmsg));
    if (!function)
        return error_occurred() ? -1 : show_plainly(issued, text);
    if (!PyCallable_Check(function))
        return error_format(PyExc_TypeError, "warnings._showwarnmsg() must be set to a callable");
    OWNED PyObject *record_class = module_attribute(NAME(WarningMessage));
    if (!record_class)
        return error_occurred() ? -1 : error_format(PyExc_RuntimeError, "unable to get warnings.WarningMessage");
    OWNED PyObject *record =
        PyObject_CallFunction(record_class, "OOOiOOO", issued->message, issued->category, issued->filename,
                              issued->line, Py_None, issued->source_line ?: Py_None, issued->source ?: Py_None);
    OWNED PyObject *result = record ? PyObject_CallOneArg(function, record) : NULL;
    return result ? 0 : -1;
}

/* Returns 1 if the warning is to be shown, 0 if not, and -1 if it is raised or anything fails. */
static int decide(const warning *issued, PyObject *text)
{
    PyObject *registry = issued->registry;
    OWNED PyObject *key = Py_BuildValue("(OOi)", text, issued->category, issued->line);
    int seen = !key ? -1 : registry ? was_seen(registry, Py_NewRef(key), false) : 0;
    if (seen)
        return seen < 0 ? -1 : 0;
    OWNED PyObject *action = choose_action(issued, text);
    if (!action)
        return -1;
    if (PyUnicode_EqualToUTF8(action, "ignore"))
        return 0;
    if (PyUnicode_EqualToUTF8(action, "error")) {
        PyErr_SetObject(issued->category, issued->message);
        return -1;
    }
    if (PyUnicode_EqualToUTF8(action, "always") || PyUnicode_EqualToUTF8(action, "all"))
        return 1;
    if (registry && PyDict_SetItem(registry, key, Py_True) < 0)
        return -1;
    if (PyUnicode_EqualToUTF8(action, "once")) {
        OWNED PyObject *once =
            Py_XNewRef(registry) ?: current_setting(&warnings.once_registry, NAME(onceregistry), &PyDict_Type, "dict");
        seen = once ? was_seen(once, PyTuple_Pack(2, text, issued->category), true) : -1;
    } else if (PyUnicode_EqualToUTF8(action, "module")) {
        seen = registry ? was_seen(registry, PyTuple_Pack(2, text, issued->category), true) : 0;
    } else if (!PyUnicode_EqualToUTF8(action, "default")) {
        return error_format(PyExc_RuntimeError, "Unrecognized action (%R) in warnings.filters", action);
    }
    return seen < 0 ? -1 : !seen;
}

static PyObject *module_of_file(PyObject *filename)
{
    if (PyUnicode_GET_LENGTH(filename) == 0)
        return STRING("<unknown>");
    return PyObject_CallMethodOneArg(filename, NAME(removesuffix), STRING(".py"));
}

int warning_issue(warning issued)
{
    /* A module of None is one that shutdown has emptied. */
    if (issued.module == Py_None)
        return 0;
    if (issued.registry == Py_None)
        issued.registry = NULL;
    if (issued.source == Py_None)
        issued.source = NULL;
    if (issued.registry && !PyDict_Check(issued.registry))
        return error_format(PyExc_TypeError, "'registry' must be a dict or None");
    OWNED PyObject *module = issued.module = Py_XNewRef(issued.module) ?: module_of_file(issued.filename);
    int is_instance = module && warnings_prepare() == 0 ? PyObject_IsInstance(issued.message, PyExc_Warning) : -1;
    if (is_instance < 0)
        return -1;
    OWNED PyObject *category = issued.category = Py_NewRef(is_instance ? (PyObject *)Py_TYPE(issued.message) : issued.category ?: PyExc_RuntimeWarning);
    OWNED PyObject *text = is_instance ? PyObject_Str(issued.message) : Py_NewRef(issued.message);
    OWNED PyObject *instance = issued.message =
        is_instance ? Py_NewRef(issued.message) : PyObject_CallOneArg(category, text);
    if (!text || !instance)
        return -1;
    recursive_lock_acquire(&warnings.lock);
    int verdict = decide(&issued, text);
    recursive_lock_release(&warnings.lock);
    return verdict > 0 ? show(&issued, text) : verdict;
}

static bool is_skipped(PyFrameObject *frame, PyObject *prefixes)
{
    OWNED PyCodeObject *code = PyFrame_GetCode(frame);
    for (Py_ssize_t i = 0; prefixes && i < PyTuple_GET_SIZE(prefixes); i++) {
        if (PyUnicode_Tailmatch(code->co_filename, PyTuple_GET_ITEM(prefixes, i), 0, PY_SSIZE_T_MAX, -1) > 0)
            return true;
    }
    return PyUnicode_Contains(code->co_filename, NAME(importlib)) > 0 &&
           PyUnicode_Contains(code->co_filename, NAME(_bootstrap)) > 0;
}

int warning_issue_from_stack(warning issued, Py_ssize_t level, PyObject *prefixes)
{
    OWNED PyFrameObject *frame = (PyFrameObject *)vm_frame_at_depth(0);
    bool skips = frame && level > 1 && !is_skipped(frame, NULL);
    while (frame && --level > 0) {
        do
            Py_SETREF(frame, PyFrame_GetBack(frame));
        while (frame && skips && is_skipped(frame, prefixes));
    }
    if (!frame && error_occurred())
        return -1;
    OWNED PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    OWNED PyObject *globals = frame ? PyFrame_GetGlobals(frame) : Py_NewRef(runtime.sys);
    OWNED PyObject *registry = Py_XNewRef(PyDict_GetItem(globals, NAME(__warningregistry__)));
    if (!registry && (!(registry = PyDict_New()) || PyDict_SetItem(globals, NAME(__warningregistry__), registry) < 0))
        return -1;
    OWNED PyObject *module = Py_XNewRef(PyDict_GetItem(globals, NAME(__name__)));
    issued.module = module && (module == Py_None || PyUnicode_Check(module)) ? module : STRING("<string>");
    issued.registry = registry;
    issued.filename = code ? code->co_filename : STRING("<sys>");
    issued.line = frame ? PyFrame_GetLineNumber(frame) : 0;
    return warning_issue(issued);
}

static int warn_formatted(PyObject *category, PyObject *source, Py_ssize_t level, const char *format, va_list values)
{
    OWNED PyObject *message = PyUnicode_FromFormatV(format, values);
    return message ? warning_issue_from_stack((warning){category, message, .source = source}, level, NULL) : -1;
}

int PyErr_WarnFormat(PyObject *category, Py_ssize_t level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int result = warn_formatted(category, NULL, level, format, values);
    va_end(values);
    return result;
}

int PyErr_ResourceWarning(PyObject *source, Py_ssize_t level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int result = warn_formatted(PyExc_ResourceWarning, source, level, format, values);
    va_end(values);
    return result;
}

int PyErr_WarnEx(PyObject *category, const char *text, Py_ssize_t level)
{
    return PyErr_WarnFormat(category, level, "%s", text);
}

int PyErr_WarnExplicitObject(PyObject *category, PyObject *message, PyObject *filename, int line, PyObject *module,
                             PyObject *registry)
{
    return warning_issue((warning){category, message, filename, line, module, registry});
}

int PyErr_WarnExplicitFormat(PyObject *category, const char *file, int line, const char *module_name,
                             PyObject *registry, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    OWNED PyObject *message = PyUnicode_FromFormatV(format, values);
    va_end(values);
    OWNED PyObject *filename = message ? PyUnicode_DecodeFSDefault(file) : NULL;
    OWNED PyObject *module = filename && module_name ? PyUnicode_FromString(module_name) : NULL;
    return error_occurred() ? -1 : PyErr_WarnExplicitObject(category, message, filename, line, module, registry);
}

int PyErr_WarnExplicit(PyObject *category, const char *text, const char *file, int line, const char *module,
                       PyObject *registry)
{
    return PyErr_WarnExplicitFormat(category, file, line, module, registry, "%s", text);
}

static void warnings_after_fork(void) { recursive_lock_after_fork(&warnings.lock); }
AFTER_FORK(warnings_after_fork);
