/* runtime/import/import.c: the import statement and the PyImport_* functions.
 *
 * A module that is in sys.modules and fully initialised is found here, with no call into importlib.
 */
#include "runtime/import/import.h"

#include "gc/gc.h"
#include "runtime/import/stand_ins.h"
#include "types/exception/exception.h"
#include "types/module.h"
#include "types/str/str.h"

recursive_lock import_lock;

static PyObject *import_function; /* builtins.__import__ as it was at start-up */
PER_INTERPRETER(import_function, import_function);

PyObject *runtime_modules(void) { return runtime.modules; }
PyObject *PyImport_GetModuleDict(void) { return runtime.modules; }
long PyImport_GetMagicNumber(void) { return IMPORT_MAGIC; }
const char *PyImport_GetMagicTag(void) { return RUNTIME_CACHE_TAG; }

/* Whether this thread holds the lock of the module, as it does in a circular import. */
static bool is_importing_here(PyObject *name)
{
    PyObject *locks = PyDict_GetItem(PyModule_GetDict(runtime.importlib), NAME(_module_locks));
    PyObject *reference = locks && PyDict_Check(locks) ? PyDict_GetItem(locks, name) : NULL;
    OWNED PyObject *lock = NULL, *owner = NULL;
    if (reference && PyWeakref_Check(reference) && PyWeakref_GetRef(reference, &lock) > 0)
        PyObject_GetOptionalAttr(lock, NAME(owner), &owner);
    bool is_here = owner && PyLong_Check(owner) && PyLong_AsUnsignedLongMask(owner) == PyThread_get_thread_ident();
    PyErr_Clear();
    return is_here;
}

/* Waits for another thread that is still running the module's body. */
static int await_initialisation(PyObject *module, PyObject *name)
{
    OWNED PyObject *spec = NULL;
    int busy = PyObject_GetOptionalAttr(module, NAME(__spec__), &spec) < 0 ? -1 : module_spec_is_initializing(spec);
    if (busy <= 0 || is_importing_here(name))
        return Py_MIN(busy, 0);
    OWNED PyObject *result = PyObject_CallMethodOneArg(runtime.importlib, NAME(_lock_unlock_module), name);
    return result ? 0 : -1;
}

static bool is_importlib_code(PyCodeObject *code)
{
    return PyUnicode_EqualToUTF8(code->co_filename, "<frozen importlib._bootstrap>") ||
           PyUnicode_EqualToUTF8(code->co_filename, "<frozen importlib._bootstrap_external>");
}

/* Cuts importlib's frames from the pending exception: all for an ImportError, else the runs that call user code. */
COLD static PyObject *hide_importlib_frames(void)
{
    PyObject *exception = PyErr_GetRaisedException();
    OWNED PyTracebackObject *first = (PyTracebackObject *)PyException_GetTraceback(exception);
    bool hide_all = PyObject_TypeCheck(exception, (PyTypeObject *)PyExc_ImportError);
    PyTracebackObject **run_start = NULL;
    for (PyTracebackObject **link = &first; *link && !config.verbose;) {
        OWNED PyCodeObject *code = PyFrame_GetCode((*link)->tb_frame);
        run_start = !is_importlib_code(code) ? NULL : run_start ? run_start : link;
        if (run_start && (hide_all || PyUnicode_EqualToUTF8(code->co_name, "_call_with_frames_removed"))) {
            PyTracebackObject *rest = (PyTracebackObject *)Py_XNewRef((*link)->tb_next);
            link = run_start;
            Py_SETREF(*link, rest);
        } else {
            link = &(*link)->tb_next;
        }
    }
    PyException_SetTraceback(exception, first ? (PyObject *)first : Py_None);
    PyErr_SetRaisedException(exception);
    return NULL;
}

/* For -X importtime. */
static int depth;

static const char *printable(PyObject *name) { return PyUnicode_IS_ASCII(name) ? PyUnicode_DATA(name) : "?"; }

static PyObject *list_cached(PyObject *name, PyObject *module)
{
    fprintf(stderr, "import time: cached    | cached     | %*s%s\n", 2 * depth, "", printable(name));
    return Py_NewRef(module);
}

static PyObject *load_timed(PyObject *const *call)
{
    static PyTime_t in_children;
    static bool has_heading;
    if (!has_heading)
        fputs("import time: self [us] | cumulative | imported package\n", stderr);
    has_heading = true;
    PyTime_t before = in_children, start = time_now(CLOCK_MONOTONIC);
    in_children = 0;
    depth++;
    PyObject *module = PyObject_VectorcallMethod(NAME(_find_and_load), call, 3, NULL);
    depth--;
    PyTime_t total = time_now(CLOCK_MONOTONIC) - start;
    fprintf(stderr, "import time: %9ld | %10ld | %*s%s\n", (total - in_children) / 1000, total / 1000, 2 * depth, "",
            printable(call[1]));
    in_children = before + total;
    return module;
}

static PyObject *load(PyObject *name)
{
    if (!runtime.importlib)
        return native_module_import(name);
    if (audit_has_hooks) {
        PyObject *path = sys_get(NAME(path)), *finders = sys_get(NAME(meta_path)), *hooks = sys_get(NAME(path_hooks));
        if (PySys_Audit("import", "OOOOO", name, Py_None, path ?: Py_None, finders ?: Py_None, hooks ?: Py_None) < 0)
            return NULL;
    }
    PyObject *call[] = {runtime.importlib, name, import_function};
    collector.imports++;
    OWNED PyObject *module =
        config.import_time ? load_timed(call) : PyObject_VectorcallMethod(NAME(_find_and_load), call, 3, NULL);
    collector.imports--;
    if (!module || stand_ins_install(name, module) < 0)
        return NULL;
    if (runtime.unlisted_sources)
        run_list_sources();
    return ref_take(&module);
}

static PyObject *import_absolute(PyObject *name)
{
    OWNED PyObject *module = NULL;
    if (PyDict_GetItemRef(runtime.modules, name, &module) < 0)
        return NULL;
    if (module && module != Py_None) {
        if (await_initialisation(module, name) < 0)
            return NULL;
        /* The thread that was waited for may have failed, and taken the module out again. */
        if (PyDict_GetItem(runtime.modules, name) == module)
            return UNLIKELY(config.import_time > 1) ? list_cached(name, module) : ref_take(&module);
    }
    return load(name);
}

/* The package that relative imports start from in code with these globals. */
static PyObject *package_of(PyObject *globals)
{
    if (!globals)
        return PyErr_Format(PyExc_KeyError, "'__name__' not in globals");
    if (!PyDict_Check(globals))
        return PyErr_Format(PyExc_TypeError, "globals must be a dict");
    OWNED PyObject *package = Py_XNewRef(PyDict_GetItem(globals, NAME(__package__)));
    OWNED PyObject *spec = Py_XNewRef(PyDict_GetItem(globals, NAME(__spec__)));
    bool has_package = package && package != Py_None;
    if (has_package && !PyUnicode_Check(package))
        return PyErr_Format(PyExc_TypeError, "package must be a string");
    if (spec && spec != Py_None) {
        OWNED PyObject *parent = PyObject_GetAttr(spec, NAME(parent));
        if (!parent)
            return NULL;
        if (!has_package)
            return PyUnicode_Check(parent) ? ref_take(&parent)
                                           : PyErr_Format(PyExc_TypeError, "__spec__.parent must be a string");
        int agree = PyObject_RichCompareBool(package, parent, Py_EQ);
        if (agree < 0 || (!agree && PyErr_WarnEx(PyExc_DeprecationWarning, "__package__ != __spec__.parent", 1) < 0))
            return NULL;
    }
    if (has_package)
        return ref_take(&package);
    if (PyErr_WarnEx(PyExc_ImportWarning,
                     "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__",
                     1) < 0)
        return NULL;
    OWNED PyObject *name = Py_XNewRef(PyDict_GetItem(globals, NAME(__name__)));
    if (!name)
        return PyErr_Format(PyExc_KeyError, "'__name__' not in globals");
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "__name__ must be a string");
    if (PyDict_GetItem(globals, NAME(__path__)))
        return ref_take(&name);
    Py_ssize_t dot = PyUnicode_FindChar(name, '.', 0, PyUnicode_GET_LENGTH(name), -1);
    return PyUnicode_Substring(name, 0, Py_MAX(dot, 0));
}

static PyObject *compute_absolute(PyObject *name, PyObject *globals, int level)
{
    OWNED PyObject *package = package_of(globals);
    if (!package)
        return NULL;
    Py_ssize_t end = PyUnicode_GET_LENGTH(package);
    if (end == 0)
        return PyErr_Format(PyExc_ImportError, "attempted relative import with no known parent package");
    while (--level) {
        if ((end = PyUnicode_FindChar(package, '.', 0, end, -1)) < 0)
            return PyErr_Format(PyExc_ImportError, "attempted relative import beyond top-level package");
    }
    OWNED PyObject *base = PyUnicode_Substring(package, 0, end);
    return !base || !PyUnicode_GET_LENGTH(name) ? ref_take(&base) : PyUnicode_FromFormat("%U.%U", base, name);
}

/* A relative import in a function asks the same again and again, and __spec__.parent runs Python code. */
static PyObject *resolve_relative(PyObject *name, PyObject *globals, int level)
{
    static struct resolution {
        PyObject *name, *package, *absolute; /* owned */
        const void *spec;                    /* only decides whether a warning is due */
        int level;
    } recent[64];
    bool is_statement = globals && globals == PyEval_GetGlobals();
    OWNED PyObject *package = is_statement ? Py_XNewRef(PyDict_GetItem(globals, NAME(__package__))) : NULL;
    if (!package || !PyUnicode_CheckExact(package) || !PyUnicode_CheckExact(name) || collector.imports)
        return compute_absolute(name, globals, level);
    const void *spec = PyDict_GetItem(globals, NAME(__spec__));
    struct resolution *known = &recent[(size_t)(str_hash(name) + str_hash(package)) % COUNT_OF(recent)];
    if (known->name == name && known->package == package && known->spec == spec && known->level == level)
        return Py_NewRef(known->absolute);
    PyObject *absolute = compute_absolute(name, globals, level);
    if (absolute) {
        Py_XSETREF(known->name, Py_NewRef(name));
        Py_XSETREF(known->package, ref_take(&package));
        Py_XSETREF(known->absolute, Py_NewRef(absolute));
        known->spec = spec;
        known->level = level;
    }
    return absolute;
}

/* True if the names are all in the module's own dict, so that no submodule needs importing. */
static bool has_all_names(PyObject *module, PyObject *names)
{
    if (!PyModule_CheckExact(module) || !PyTuple_CheckExact(names))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        if (!PyUnicode_CheckExact(name) || !PyDict_GetItem(PyModule_GetDict(module), name))
            return false;
    }
    return true;
}

static PyObject *import_names_from(PyObject *module, PyObject *names)
{
    int is_package = has_all_names(module, names) ? 0 : PyObject_HasAttrWithError(module, NAME(__path__));
    if (is_package <= 0)
        return is_package < 0 ? NULL : Py_NewRef(module);
    return PyObject_VectorcallMethod(NAME(_handle_fromlist),
                                     (PyObject *[]){runtime.importlib, module, names, import_function}, 4, NULL);
}

static PyObject *import_level(PyObject *name, PyObject *globals, PyObject *names, int level)
{
    if (!name)
        return PyErr_Format(PyExc_ValueError, "Empty module name");
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "module name must be a string");
    if (level < 0)
        return PyErr_Format(PyExc_ValueError, "level must be >= 0");
    Py_ssize_t length = PyUnicode_GET_LENGTH(name);
    if (level == 0 && length == 0)
        return PyErr_Format(PyExc_ValueError, "Empty module name");
    OWNED PyObject *absolute = level ? resolve_relative(name, globals, level) : Py_NewRef(name);
    OWNED PyObject *module = absolute ? import_absolute(absolute) : NULL;
    int wants_names = !module ? -1 : names && names != Py_None ? PyObject_IsTrue(names) : 0;
    if (wants_names)
        return wants_names < 0 ? NULL : import_names_from(module, names);

    /* `import a.b.c` gives a. */
    Py_ssize_t dot = PyUnicode_FindChar(name, '.', 0, length, 1);
    if (dot < 0)
        return ref_take(&module);
    OWNED PyObject *top = PyUnicode_Substring(absolute, 0, PyUnicode_GET_LENGTH(absolute) - (length - dot));
    if (!top || level == 0)
        return top ? import_level(top, NULL, NULL, 0) : NULL;
    PyObject *found;
    if (PyDict_GetItemRef(runtime.modules, top, &found) == 0)
        PyErr_Format(PyExc_KeyError, "%R not in sys.modules as expected", top);
    return found;
}

NOINLINE PyObject *PyImport_ImportModuleLevelObject(PyObject *name, PyObject *globals, PyObject *locals,
                                                    PyObject *names, int level)
{
    return import_level(name, globals, names, level) ?: hide_importlib_frames();
}

PyObject *PyImport_GetModule(PyObject *name)
{
    OWNED PyObject *module = NULL;
    if (PyDict_GetItemRef(runtime.modules, name, &module) > 0 && await_initialisation(module, name) < 0)
        return hide_importlib_frames();
    return ref_take(&module);
}

PyObject *PyImport_Import(PyObject *name)
{
    if (!name)
        return error_null_argument();
    OWNED PyObject *function = NULL;
    if (import_function && !(function = PyObject_GetItem(PyEval_GetBuiltins(), NAME(__import__))))
        return NULL;
    if (function == import_function && PyUnicode_Check(name) && PyUnicode_GET_LENGTH(name))
        return import_absolute(name) ?: hide_importlib_frames();
    PyObject *globals = PyEval_GetGlobals() ?: Py_None;
    OWNED PyObject *top = PyObject_CallFunction(function, "OOO[]i", name, globals, globals, 0);
    PyObject *module = NULL;
    if (top && PyDict_GetItemRef(runtime.modules, name, &module) == 0)
        PyErr_SetObject(PyExc_KeyError, name);
    return module;
}

PyObject *PyImport_ImportModuleAttr(PyObject *module_name, PyObject *name)
{
    OWNED PyObject *module = PyImport_Import(module_name);
    return module ? PyObject_GetAttr(module, name) : NULL;
}

PyObject *PyImport_ImportModuleAttrString(const char *module_name, const char *name)
{
    OWNED PyObject *module = PyImport_ImportModule(module_name);
    return module ? PyObject_GetAttrString(module, name) : NULL;
}

PyObject *PyImport_ImportModule(const char *utf8)
{
    OWNED PyObject *name = PyUnicode_FromString(utf8);
    return name ? PyImport_Import(name) : NULL;
}

PyObject *PyImport_ImportModuleLevel(const char *utf8, PyObject *globals, PyObject *locals, PyObject *names, int level)
{
    OWNED PyObject *name = PyUnicode_FromString(utf8);
    return name ? PyImport_ImportModuleLevelObject(name, globals, locals, names, level) : NULL;
}

PyObject *PyImport_ReloadModule(PyObject *module)
{
    OWNED PyObject *reload = PyImport_ImportModuleAttrString("importlib", "reload");
    return reload ? PyObject_CallOneArg(reload, module) : NULL;
}

PyObject *PyImport_AddModuleObject(PyObject *name)
{
    PyObject *existing = PyDict_GetItemWithError(runtime.modules, name);
    if (existing ? PyModule_Check(existing) : error_occurred())
        return existing;
    OWNED PyObject *module = PyModule_NewObject(name);
    return module && PyDict_SetItem(runtime.modules, name, module) == 0 ? module : NULL;
}

PyObject *PyImport_AddModule(const char *utf8)
{
    OWNED PyObject *name = PyUnicode_FromString(utf8);
    return name ? PyImport_AddModuleObject(name) : NULL;
}

PyObject *PyImport_AddModuleRef(const char *name) { return Py_XNewRef(PyImport_AddModule(name)); }

static PyObject *execute_as_module(PyObject *name, PyObject *globals, PyObject *code)
{
    OWNED PyObject *result = NULL;
    if (PyDict_SetDefault(globals, NAME(__builtins__), runtime.builtins))
        result = PyEval_EvalCode(code, globals, globals);
    PyObject *module = NULL;
    if (!result) {
        PyObject *exception = PyErr_GetRaisedException();
        PyDict_Pop(runtime.modules, name, NULL);
        PyErr_SetRaisedException(exception);
    } else if (PyDict_GetItemRef(runtime.modules, name, &module) == 0) {
        PyErr_Format(PyExc_ImportError, "Loaded module %R not found in sys.modules", name);
    }
    return module;
}

PyObject *PyImport_ExecCodeModuleObject(PyObject *name, PyObject *code, PyObject *path, PyObject *cache_path)
{
    OWNED PyObject *module = Py_XNewRef(PyImport_AddModuleObject(name));
    OWNED PyObject *external = module ? PyObject_GetAttr(runtime.importlib, NAME(_bootstrap_external)) : NULL;
    if (!external)
        return NULL;
    PyObject *globals = PyModule_GetDict(module);
    OWNED PyObject *fixed = PyObject_CallMethod(external, "_fix_up_module", "OOOO", globals, name,
                                                path ?: ((PyCodeObject *)code)->co_filename, cache_path ?: Py_None);
    return fixed ? execute_as_module(name, globals, code) : NULL;
}

PyObject *PyImport_ExecCodeModuleWithPathnames(const char *name, PyObject *code, const char *path,
                                               const char *cache_path)
{
    OWNED PyObject *name_object = PyUnicode_FromString(name);
    OWNED PyObject *source = name_object && path ? PyUnicode_DecodeFSDefault(path) : NULL;
    OWNED PyObject *cache = !error_occurred() && cache_path ? PyUnicode_DecodeFSDefault(cache_path) : NULL;
    return error_occurred() ? NULL : PyImport_ExecCodeModuleObject(name_object, code, source, cache);
}

PyObject *PyImport_ExecCodeModuleEx(const char *name, PyObject *code, const char *path)
{
    return PyImport_ExecCodeModuleWithPathnames(name, code, path, NULL);
}

PyObject *PyImport_ExecCodeModule(const char *name, PyObject *code)
{
    return PyImport_ExecCodeModuleEx(name, code, NULL);
}

int PyImport_ImportFrozenModuleObject(PyObject *name)
{
    const embedded_module *entry = embedded_find(name);
    if (!entry)
        return 0;
    OWNED PyObject *code = embedded_code(entry);
    OWNED PyObject *module = code ? Py_XNewRef(PyImport_AddModuleObject(name)) : NULL;
    if (!module || (entry->is_package && PyModule_Add(module, "__path__", PyList_New(0)) < 0) ||
        PyModule_AddStringConstant(module, "__origname__", embedded_original_name(entry)) < 0)
        return -1;
    OWNED PyObject *loaded = execute_as_module(name, PyModule_GetDict(module), code);
    return loaded ? 1 : -1;
}

int PyImport_ImportFrozenModule(const char *utf8)
{
    OWNED PyObject *name = PyUnicode_InternFromString(utf8);
    return name ? PyImport_ImportFrozenModuleObject(name) : -1;
}

PyObject *PyImport_GetImporter(PyObject *path)
{
    OWNED PyObject *cache = sys_require(NAME(path_importer_cache));
    OWNED PyObject *listed = cache ? sys_require(NAME(path_hooks)) : NULL;
    OWNED PyObject *hooks = listed ? PySequence_Tuple(listed) : NULL;
    OWNED PyObject *importer = NULL;
    if (!hooks || PyMapping_GetOptionalItem(cache, path, &importer) != 0)
        return ref_take(&importer);
    for (Py_ssize_t i = 0; !importer && i < PyTuple_GET_SIZE(hooks); i++) {
        importer = PyObject_CallOneArg(PyTuple_GET_ITEM(hooks, i), path);
        if (!importer && !PyErr_ExceptionMatches(PyExc_ImportError))
            return NULL;
        PyErr_Clear();
    }
    return PyObject_SetItem(cache, path, importer ?: Py_None) < 0 ? NULL : ref_take(&importer) ?: Py_None;
}

int import_start(void)
{
    OWNED PyObject *sys = native_module_import(NAME(sys));
    OWNED PyObject *imp = sys ? native_module_import(NAME(_imp)) : NULL;
    if (!imp || (config.verbose && streams_open_early() < 0) ||
        PyImport_ImportFrozenModuleObject(NAME(_frozen_importlib)) < 0)
        return -1;
    import_function = Py_NewRef(PyDict_GetItem(runtime.builtins, NAME(__import__)));
    runtime.importlib = Py_NewRef(PyDict_GetItem(runtime.modules, NAME(_frozen_importlib)));
    if (stand_ins_install(NAME(_frozen_importlib), runtime.importlib) < 0)
        return -1;
    OWNED PyObject *result = PyObject_CallMethod(runtime.importlib, "_install", "OO", sys, imp);
    return result ? 0 : -1;
}

int import_start_files(void)
{
    OWNED PyObject *result = PyObject_CallMethodNoArgs(runtime.importlib, NAME(_install_external_importers));
    OWNED PyObject *zip_importer = result ? PyImport_ImportModuleAttr(NAME(zipimport), NAME(zipimporter)) : NULL;
    return zip_importer ? PyList_Insert(sys_get(NAME(path_hooks)), 0, zip_importer) : -1;
}
