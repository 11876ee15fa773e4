/* modules/sys/module.c: assembles the sys module, and holds the functions that read and change settings. */
#include "modules/sys/sys.h"
#include "runtime/import/import.h"
#include "types/int/int.h"
#include "vm/unit.h"
#include "vm/vm.h"

BUILTIN_FUNCTION_NOARGS(sys, getdefaultencoding, "Return the encoding that str.encode() uses by default.")
{
    return STRING("utf-8");
}
BUILTIN_FUNCTION_NOARGS(sys, getfilesystemencoding, "Return the encoding of file names.")
{
    return PyUnicode_FromString(config.filesystem_encoding);
}
BUILTIN_FUNCTION_NOARGS(sys, getfilesystemencodeerrors, "Return the error handler for file names.")
{
    return NAME(surrogateescape);
}
BUILTIN_FUNCTION_NOARGS(sys, getdlopenflags, "Return the flags that extension modules are loaded with.")
{
    return PyLong_FromLong(extension_dlopen_flags);
}

#define sys_setdlopenflags_signature(PARAM, MARK) PARAM(int, flags) MARK(/)
BUILTIN_FUNCTION(sys, setdlopenflags, "Set the flags that extension modules are loaded with.")
{
    extension_dlopen_flags = args.flags;
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, get_int_max_str_digits, "Return the most digits that pass between int and str.")
{
    return PyLong_FromLong(int_max_str_digits);
}

#define sys_set_int_max_str_digits_signature(PARAM, MARK) MARK(/) PARAM(int, maxdigits)
BUILTIN_FUNCTION(sys, set_int_max_str_digits, "Set the most digits that pass between int and str, or 0 for no limit.")
{
    if (args.maxdigits && args.maxdigits < INT_STR_DIGITS_THRESHOLD)
        return PyErr_Format(PyExc_ValueError, "maxdigits must be >= %d or 0 for unlimited", INT_STR_DIGITS_THRESHOLD);
    PyObject *limit = PyLong_FromLong(args.maxdigits);
    if (!limit)
        return NULL;
    Py_SETREF(PyTuple_GET_ITEM(sys_flags, FLAG_INT_MAX_STR_DIGITS), limit);
    int_max_str_digits = args.maxdigits;
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(sys, _get_cpu_count_config, "Return the value of -X cpu_count, or -1.")
{
    return PyLong_FromLong(config.cpu_count);
}
BUILTIN_FUNCTION_NOARGS(sys, _is_gil_enabled, "Return True: Krait always has a GIL.") { return Py_True; }
BUILTIN_FUNCTION_NOARGS(sys, is_remote_debug_enabled, "Return False: no other process can inject code.")
{
    return Py_False;
}
BUILTIN_FUNCTION_NOARGS(sys, is_stack_trampoline_active, "Return False: there are no profiler trampolines.")
{
    return Py_False;
}
BUILTIN_FUNCTION_NOARGS(sys, deactivate_stack_trampoline, "Do nothing: there are no profiler trampolines.")
{
    return Py_None;
}
BUILTIN_FUNCTION_O(sys, activate_stack_trampoline, backend, "Raise ValueError: there are no profiler trampolines.")
{
    return PyErr_Format(PyExc_ValueError, "perf trampoline not available");
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(sys, getdefaultencoding),
    BUILTIN_ROW(sys, getfilesystemencoding),
    BUILTIN_ROW(sys, getfilesystemencodeerrors),
    BUILTIN_ROW(sys, getdlopenflags),
    BUILTIN_ROW(sys, setdlopenflags),
    BUILTIN_ROW(sys, get_int_max_str_digits),
    BUILTIN_ROW(sys, set_int_max_str_digits),
    BUILTIN_ROW(sys, _get_cpu_count_config),
    BUILTIN_ROW(sys, _is_gil_enabled),
    BUILTIN_ROW(sys, is_remote_debug_enabled),
    BUILTIN_ROW(sys, is_stack_trampoline_active),
    BUILTIN_ROW(sys, deactivate_stack_trampoline),
    BUILTIN_ROW(sys, activate_stack_trampoline),
    {0},
};

BUILTIN_FUNCTION_NOARGS(jit, is_available, "Whether this build has the just-in-time compiler.")
{
#ifdef KRAIT_JIT
    return Py_True;
#else
    return Py_False;
#endif
}

BUILTIN_FUNCTION_NOARGS(jit, is_enabled, "Whether hot code is compiled.") { return bool_from(vm_jit); }

BUILTIN_FUNCTION_NOARGS(jit, is_active, "Return False: compiled code leaves this call to the interpreter.")
{
    return Py_False;
}

static PyObject *make_jit_module(void)
{
    static PyMethodDef queries[] = {
        BUILTIN_ROW(jit, is_available), BUILTIN_ROW(jit, is_enabled), BUILTIN_ROW(jit, is_active), {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sys._jit", "The state of just-in-time compilation.", -1,
                                     queries};
    return PyModule_Create(&definition);
}

static PyObject *sys_init(void)
{
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sys", "The interpreter's settings, hooks and state.", -1,
                                     functions};
    static const char *const hooks[][2] = {{"displayhook", "__displayhook__"},
                                           {"excepthook", "__excepthook__"},
                                           {"breakpointhook", "__breakpointhook__"},
                                           {"unraisablehook", "__unraisablehook__"}};
    OWNED PyObject *module = PyModule_Create(&definition);
    if (!module || PyModule_AddFunctions(module, sys_hook_functions) < 0 ||
        PyModule_AddFunctions(module, sys_execution_functions) < 0 ||
        PyModule_AddFunctions(module, sys_memory_functions) < 0)
        return NULL;
    Py_XSETREF(runtime.sys, Py_NewRef(PyModule_GetDict(module)));
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        if (PySys_SetObject(hooks[i][1], PySys_GetObject(hooks[i][0])) < 0)
            return NULL;
    }
    if (sys_add_facts(module) < 0 || PyModule_Add(module, "monitoring", vm_monitoring_module()) < 0 ||
        PyModule_Add(module, "_jit", make_jit_module()) < 0)
        return NULL;
    return ref_take(&module);
}
NATIVE_MODULE(sys, sys_init);
