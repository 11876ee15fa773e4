/* modules/sys/hooks.c: the default hooks of sys, and auditing. */
#include "modules/sys/sys.h"
#include "types/exception/exception.h"

/* Escapes what the stream's encoding cannot hold. */
static int write_escaped(PyObject *text, PyObject *file)
{
    OWNED PyObject *name = PyObject_GetAttr(file, NAME(encoding));
    const char *encoding = name ? PyUnicode_AsUTF8(name) : NULL;
    OWNED PyObject *bytes = encoding ? PyUnicode_AsEncodedString(text, encoding, "backslashreplace") : NULL;
    OWNED PyObject *escaped = bytes ? PyUnicode_FromEncodedObject(bytes, encoding, "strict") : NULL;
    return escaped ? PyFile_WriteObject(escaped, file, Py_PRINT_RAW) : -1;
}

BUILTIN_FUNCTION_O(sys, displayhook, object, "Print a result at the prompt, and keep it as builtins._.")
{
    if (object == Py_None)
        return Py_None;
    OWNED PyObject *file =
        PyDict_SetItem(runtime.builtins, NAME(_), Py_None) < 0 ? NULL : sys_require(STRING("stdout"));
    if (file == Py_None)
        return PyErr_Format(PyExc_RuntimeError, "lost sys.stdout");
    OWNED PyObject *text = file ? PyObject_Repr(object) : NULL;
    if (!text)
        return NULL;
    if (PyFile_WriteObject(text, file, Py_PRINT_RAW) < 0 &&
        (!error_discard(PyExc_UnicodeEncodeError) || write_escaped(text, file) < 0))
        return NULL;
    return PyFile_WriteString("\n", file) < 0 || PyDict_SetItem(runtime.builtins, NAME(_), object) < 0 ? NULL : Py_None;
}

#define sys_excepthook_signature(PARAM, MARK) \
    PARAM(object, exctype)                    \
    PARAM(object, value)                      \
    PARAM(object, traceback)                  \
    MARK(/)
BUILTIN_FUNCTION(sys, excepthook, "Show an uncaught exception on sys.stderr.")
{
    PyErr_Display(args.exctype, args.value, args.traceback);
    return Py_None;
}

BUILTIN_FUNCTION_O(sys, unraisablehook, unraisable, "Show an exception that had no caller to be raised to.")
{
    return report_unraisable_default(unraisable);
}

BUILTIN_FUNCTION_RAW(sys, breakpointhook, "/, *args, **kwargs", "Call the debugger that PYTHONBREAKPOINT names.")
{
    const char *setting = config_variable("PYTHONBREAKPOINT") ?: "pdb.set_trace", *dot = strrchr(setting, '.');
    if (!strcmp(setting, "0"))
        return Py_None;
    OWNED PyObject *whole = PyUnicode_DecodeFSDefault(setting);
    OWNED PyObject *module = dot ? PyUnicode_DecodeFSDefaultAndSize(setting, dot - setting) : NAME(builtins);
    OWNED PyObject *name = PyUnicode_DecodeFSDefault(dot ? dot + 1 : setting);
    if (!whole || !module || !name)
        return NULL;
    OWNED PyObject *hook = PyUnicode_GET_LENGTH(module) ? PyImport_ImportModuleAttr(module, name) : NULL;
    if (hook)
        return PyObject_Vectorcall(hook, argv, (size_t)argc, kwnames);
    if (error_occurred() && !error_discard(PyExc_ImportError) && !error_discard(PyExc_AttributeError))
        return NULL;
    return PyErr_WarnFormat(PyExc_RuntimeWarning, 0, "Ignoring unimportable $PYTHONBREAKPOINT: \"%U\"", whole) < 0
               ? NULL
               : Py_None;
}

#define sys_addaudithook_signature(PARAM, MARK) MARK(/) PARAM(object, hook)
BUILTIN_FUNCTION(sys, addaudithook, "Have hook(event, args) called for every audit event.")
{
    return audit_add_hook(args.hook) < 0 ? NULL : Py_None;
}

SIGNATURE_DESCRIBE(builtin_sys_audit, "audit", METH_FASTCALL, "$module, event, /, *args", "Raise an audit event.")
static PyObject *builtin_sys_audit_entry(PyObject *self, PyObject *const *argv, Py_ssize_t argc)
{
    if (argc == 0)
        return PyErr_Format(PyExc_TypeError, "audit expected at least 1 argument, got 0");
    if (!PyUnicode_Check(argv[0]))
        return PyErr_Format(PyExc_TypeError, "audit() argument 1 must be str, not %T", argv[0]);
    const char *event;
    if (arg_convert_utf8(argv[0], &event, (arg_place){0}) < 0)
        return NULL;
    if (!audit_has_hooks)
        return Py_None;
    OWNED PyObject *arguments = PyTuple_New(argc - 1);
    for (Py_ssize_t i = 1; arguments && i < argc; i++)
        PyTuple_SET_ITEM(arguments, i - 1, Py_NewRef(argv[i]));
    return !arguments || PySys_AuditTuple(event, arguments) < 0 ? NULL : Py_None;
}

PyMethodDef sys_hook_functions[] = {
    BUILTIN_ROW(sys, displayhook),
    BUILTIN_ROW(sys, excepthook),
    BUILTIN_ROW(sys, unraisablehook),
    BUILTIN_ROW(sys, breakpointhook),
    BUILTIN_ROW(sys, addaudithook),
    BUILTIN_ROW(sys, audit),
    {0},
};
