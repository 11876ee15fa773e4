/* modules/imp.c: _imp, the native services that importlib builds on. */
#include "base/hash.h"

#include "modules/define.h"
#include "runtime/import/import.h"
#include "runtime/marshal/marshal.h"
#include "types/code/code.h"

#define NAME_SIGNATURE(PARAM, MARK) PARAM(str, name) MARK(/)

BUILTIN_FUNCTION_NOARGS(imp, lock_held, "Tell whether any thread holds the import lock.")
{
    return bool_from(import_lock.depth);
}

BUILTIN_FUNCTION_NOARGS(imp, acquire_lock, "Take the import lock.")
{
    recursive_lock_acquire(&import_lock);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(imp, release_lock, "Release the import lock.")
{
    return recursive_lock_release(&import_lock) ? Py_None
                                                : PyErr_Format(PyExc_RuntimeError, "not holding the import lock");
}

BUILTIN_FUNCTION_NOARGS(imp, extension_suffixes, "Return the endings of extension modules' file names.")
{
    return Py_BuildValue("[sss]", RUNTIME_EXTENSION_SUFFIX, ".abi3.so", ".so");
}

#define imp_is_builtin_signature NAME_SIGNATURE
BUILTIN_FUNCTION(imp, is_builtin, "Return 1 for a built-in module, -1 for one that starts only once, else 0.")
{
    bool once = PyUnicode_EqualToUTF8(args.name, "sys") || PyUnicode_EqualToUTF8(args.name, "builtins");
    return PyLong_FromLong(once ? -1 : native_module_exists(args.name));
}

BUILTIN_FUNCTION_O(imp, create_builtin, spec, "Create a built-in module.") { return native_module_create(spec); }

#define imp_create_dynamic_signature(PARAM, MARK) PARAM(object, spec) PARAM(object, file, ABSENT) MARK(/)
BUILTIN_FUNCTION(imp, create_dynamic, "Load an extension module's library and create the module.")
{
    return extension_module_create(args.spec);
}

BUILTIN_FUNCTION_O(imp, exec_builtin, mod, "Run the initialisation of a native module.")
{
    return native_module_execute(mod) < 0 ? NULL : PyLong_FromLong(0);
}

static const embedded_module *require_embedded(PyObject *name)
{
    const embedded_module *module = embedded_find(name);
    OWNED PyObject *message = module ? NULL : PyUnicode_FromFormat("No such frozen object named %R", name);
    if (message)
        PyErr_SetImportError(message, name, NULL);
    return module;
}

#define imp_is_frozen_signature NAME_SIGNATURE
BUILTIN_FUNCTION(imp, is_frozen, "Tell whether the module is embedded in the executable.")
{
    return bool_from(embedded_find(args.name));
}

#define imp_is_frozen_package_signature NAME_SIGNATURE
BUILTIN_FUNCTION(imp, is_frozen_package, "Tell whether the embedded module is a package.")
{
    const embedded_module *module = require_embedded(args.name);
    return module ? bool_from(module->is_package) : NULL;
}

static PyObject *marshalled(const embedded_module *module)
{
    OWNED PyObject *code = embedded_code(module);
    OWNED PyObject *data = code ? marshal_dumps_deferring(code) : NULL;
    return data ? PyMemoryView_FromObject(data) : NULL;
}

#define imp_find_frozen_signature(PARAM, MARK) PARAM(str, name) MARK(/) MARK(*) PARAM(truth, withdata, False)
BUILTIN_FUNCTION(imp, find_frozen, "Return (data, is_package, original_name) for an embedded module, or None.")
{
    const embedded_module *module = embedded_find(args.name);
    if (!module)
        return Py_None;
    return Py_BuildValue("(Nps)", args.withdata ? marshalled(module) : Py_None, module->is_package,
                         embedded_original_name(module));
}

#define imp_get_frozen_object_signature(PARAM, MARK) PARAM(str, name) PARAM(object, data, None) MARK(/)
BUILTIN_FUNCTION(imp, get_frozen_object, "Return the code of an embedded module.")
{
    if (args.data == Py_None) {
        const embedded_module *module = require_embedded(args.name);
        return module ? embedded_code(module) : NULL;
    }
    OWNED PyObject *data = PyBytes_FromObject(args.data);
    if (!data)
        return NULL;
    OWNED PyObject *code = PyMarshal_ReadObjectFromString(PyBytes_AS_STRING(data), PyBytes_GET_SIZE(data));
    if (!code)
        return PyErr_Format(PyExc_ImportError, "Frozen object named %R is invalid", args.name);
    return PyCode_Check(code) ? ref_take(&code)
                              : PyErr_Format(PyExc_TypeError, "frozen object %R is not a code object", args.name);
}

#define imp_init_frozen_signature NAME_SIGNATURE
BUILTIN_FUNCTION(imp, init_frozen, "Run an embedded module and return it, or None if there is none.")
{
    int found = PyImport_ImportFrozenModuleObject(args.name);
    return found < 0 ? NULL : found ? PyImport_GetModule(args.name) : Py_None;
}

BUILTIN_FUNCTION_NOARGS(imp, _frozen_module_names, "List the embedded modules.")
{
    OWNED PyObject *names = PyList_New(0);
    const embedded_module *tables[] = {embedded_modules, PyImport_FrozenModules};
    for (size_t i = 0; names && i < COUNT_OF(tables); i++) {
        for (const embedded_module *module = tables[i]; module && module->name; module++) {
            OWNED PyObject *name = PyUnicode_FromString(module->name);
            if (!name || (embedded_find(name) == module && PyList_Append(names, name) < 0))
                return NULL;
        }
    }
    return ref_take(&names);
}

#define imp__override_frozen_modules_for_tests_signature(PARAM, MARK) PARAM(int, override) MARK(/)
BUILTIN_FUNCTION(imp, _override_frozen_modules_for_tests,
                 "Turn embedded modules on (1), off (-1) or back to the setting (0).")
{
    embedded_override = args.override;
    return Py_None;
}

BUILTIN_FUNCTION_O(imp, _override_multi_interp_extensions_check, override,
                   "Raise an error: the check is fixed when an interpreter is made.")
{
    if (!interpreter_is_main())
        return PyErr_Format(PyExc_NotImplementedError, "Krait cannot override a subinterpreter's check of extensions");
    return PyErr_Format(PyExc_RuntimeError,
                        "_imp._override_multi_interp_extensions_check() cannot be used in the main interpreter");
}

ARG_KIND_CHECKED(code, PyCode_Check, "code")

#define imp__fix_co_filename_signature(PARAM, MARK) PARAM(code, code) PARAM(str, path) MARK(/)
BUILTIN_FUNCTION(imp, _fix_co_filename, "Change the file that the code, and the code inside it, claims to come from.")
{
    if (!PyUnicode_Equal(((PyCodeObject *)args.code)->co_filename, args.path))
        code_set_filename((PyCodeObject *)args.code, args.path);
    return Py_None;
}

#define imp_source_hash_signature(PARAM, MARK) MARK(/) PARAM(long, key) PARAM(buffer, source)
BUILTIN_FUNCTION(imp, source_hash, "Return the 8-byte hash that a hash-based cache keeps of its source.")
{
    uint64_t hash = hash_with_key((uint64_t)args.key, 0, args.source.buf, (size_t)args.source.len);
    return PyBytes_FromStringAndSize((char *)&hash, sizeof hash);
}

static PyMethodDef functions[] = {
    BUILTIN_ALIAS(exec_dynamic, imp, exec_builtin),
    BUILTIN_ROW(imp, lock_held),
    BUILTIN_ROW(imp, acquire_lock),
    BUILTIN_ROW(imp, release_lock),
    BUILTIN_ROW(imp, extension_suffixes),
    BUILTIN_ROW(imp, is_builtin),
    BUILTIN_ROW(imp, create_builtin),
    BUILTIN_ROW(imp, create_dynamic),
    BUILTIN_ROW(imp, exec_builtin),
    BUILTIN_ROW(imp, is_frozen),
    BUILTIN_ROW(imp, is_frozen_package),
    BUILTIN_ROW(imp, find_frozen),
    BUILTIN_ROW(imp, get_frozen_object),
    BUILTIN_ROW(imp, init_frozen),
    BUILTIN_ROW(imp, _frozen_module_names),
    BUILTIN_ROW(imp, _override_frozen_modules_for_tests),
    BUILTIN_ROW(imp, _override_multi_interp_extensions_check),
    BUILTIN_ROW(imp, _fix_co_filename),
    BUILTIN_ROW(imp, source_hash),
    {0},
};

static int imp_exec(PyObject *module)
{
    if (PyModule_AddStringConstant(module, "check_hash_based_pycs", config.check_hash_pycs) < 0)
        return -1;
    return PyModule_AddIntConstant(module, "pyc_magic_number_token", IMPORT_MAGIC);
}

DEFINE_MODULE(_imp, "The native services behind importlib.", functions, imp_exec);
