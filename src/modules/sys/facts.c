/* modules/sys/facts.c: the attributes of sys that describe this build and this run. */
#include "modules/sys/stdlib_names.h"
#include "modules/sys/sys.h"
#include "runtime/import/import.h"
#include "types/namespace.h"
#include "types/str/str.h"

PyObject *sys_flags;

/* A record type that Python code cannot instantiate. */
static PyTypeObject *sealed_type(const char *name, const char *fields, int hidden, const char *doc)
{
    PyTypeObject *type = record_type(name, fields, hidden, doc);
    if (!type || PyDict_Pop(type->tp_dict, NAME(__new__), NULL) < 0)
        return NULL;
    type->tp_new = NULL;
    type->tp_flags |= Py_TPFLAGS_DISALLOW_INSTANTIATION;
    return type;
}

static PyObject *make_flags(void)
{
    PyTypeObject *type =
        sealed_type("sys.flags",
                    "debug inspect interactive optimize dont_write_bytecode no_user_site no_site "
                    "ignore_environment verbose bytes_warning quiet hash_randomization isolated dev_mode "
                    "utf8_mode warn_default_encoding safe_path int_max_str_digits gil "
                    "thread_inherit_context context_aware_warnings",
                    3, "The settings from the command line and the environment.");
    return record_new(type, "(iiiiiiiiiiiiipiipiiii)", config.parser_debug > 0, config.inspect, config.interactive,
                      config.optimize, config.dont_write_bytecode, config.no_user_site, config.no_site,
                      config.ignore_environment, config.verbose, config.bytes_warning, config.quiet,
                      !config.use_hash_seed || config.hash_seed, config.isolated, config.dev_mode, config.utf8_mode,
                      config.warn_default_encoding, config.safe_path, config.int_max_str_digits, 1,
                      config.thread_inherit_context, config.context_aware_warnings);
}

static PyObject *make_hash_info(void)
{
    static PyTypeObject *type;
    type = type
               ?: record_type("sys.hash_info", "width modulus inf nan imag algorithm hash_bits seed_bits cutoff", 0,
                              "The parameters of hashing.");
    const PyHash_FuncDef *hash = PyHash_GetFuncDef();
    return record_new(type, "(iniilsiii)", 64, PyHASH_MODULUS, PyHASH_INF, 0, PyHASH_IMAG, hash->name, hash->hash_bits,
                      hash->seed_bits, 0);
}

/* Installers choose wheels by the name, so it has to be "cpython". */
static PyObject *make_implementation(PyObject *version)
{
    OWNED PyObject *fields =
        Py_BuildValue("{ss ss sO si ss sp ss}", "name", "cpython", "cache_tag", RUNTIME_CACHE_TAG, "version", version,
                      "hexversion", PY_VERSION_HEX, "_multiarch", RUNTIME_MULTIARCH, "supports_isolated_interpreters",
                      false, "_krait", KRAIT_VERSION);
    return fields ? _PyNamespace_New(fields) : NULL;
}

static PyObject *make_stdlib_names(void)
{
    OWNED PyObject *names = PyFrozenSet_New(NULL);
    for (const char *start = stdlib_names, *end; names && (end = strchr(start, ' ')); start = end + 1) {
        OWNED PyObject *name = PyUnicode_FromStringAndSize(start, end - start);
        if (!name || PySet_Add(names, name) < 0)
            return NULL;
    }
    return ref_take(&names);
}

static PyObject *decode(const char *text) { return text ? PyUnicode_DecodeFSDefault(text) : Py_None; }

static PyObject *decode_list(string_list *strings)
{
    OWNED PyObject *list = PyList_New(0);
    VECTOR_EACH(string, strings) {
        OWNED PyObject *item = list ? decode(*string) : NULL;
        if (!item || PyList_Append(list, item) < 0)
            return NULL;
    }
    return ref_take(&list);
}

static PyObject *make_x_options(void)
{
    OWNED PyObject *options = PyDict_New();
    VECTOR_EACH(option, &config.x_options) {
        const char *equals = strchrnul(*option, '=');
        OWNED PyObject *name = options ? PyUnicode_DecodeFSDefaultAndSize(*option, equals - *option) : NULL;
        OWNED PyObject *value = !name ? NULL : *equals ? decode(equals + 1) : Py_True;
        if (!value || PyDict_SetItem(options, name, value) < 0)
            return NULL;
    }
    return ref_take(&options);
}

int sys_add_facts(PyObject *module)
{
    runtime_paths *paths = &runtime.paths;
    if (!config.argv.count)
        string_list_add(&config.argv, "");
    static PyTypeObject *version_type;
    version_type = version_type
                       ?: sealed_type("sys.version_info", "major minor micro releaselevel serial", 0,
                                      "The version of the language.");
    OWNED PyObject *version =
        record_new(version_type, "(iiisi)", PY_MAJOR_VERSION, PY_MINOR_VERSION, PY_MICRO_VERSION, "final", 0);
    if (version && interpreter_is_main())
        Py_XSETREF(sys_flags, make_flags());
    if (!version || !sys_flags)
        return -1;
    const struct {
        const char *name;
        PyObject *value;
    } facts[] = {
        {"version", PyUnicode_FromString(Py_GetVersion())},
        {"version_info", Py_NewRef(version)},
        {"hexversion", PyLong_FromLong(PY_VERSION_HEX)},
        {"api_version", PyLong_FromLong(PYTHON_API_VERSION)},
        {"implementation", make_implementation(version)},
        {"_git", Py_BuildValue("(sss)", "CPython", "", "")},
        {"_framework", STRING("")},
        {"abiflags", STRING("")},
        {"copyright", PyUnicode_FromString(Py_GetCopyright())},
        {"platform", STRING("linux")},
        {"byteorder", STRING("little")},
        {"maxsize", PyLong_FromSsize_t(PY_SSIZE_T_MAX)},
        {"maxunicode", PyLong_FromLong(0x10ffff)},
        {"float_repr_style", STRING("short")},
        {"float_info", PyFloat_GetInfo()},
        {"int_info", PyLong_GetInfo()},
        {"hash_info", make_hash_info()},
        {"thread_info", PyThread_GetInfo()},
        {"builtin_module_names", native_module_names()},
        {"stdlib_module_names", make_stdlib_names()},
        {"flags", Py_NewRef(sys_flags)},
        {"dont_write_bytecode", bool_from(config.dont_write_bytecode)},
        {"pycache_prefix", decode(config.pycache_prefix)},
        {"argv", decode_list(&config.argv)},
        {"orig_argv", decode_list(&config.original_argv)},
        {"warnoptions", decode_list(&config.warn_options)},
        {"_xoptions", make_x_options()},
        {"executable", decode(paths->executable)},
        {"_base_executable", decode(paths->base_executable)},
        {"prefix", decode(paths->prefix)},
        {"exec_prefix", decode(paths->prefix)},
        {"base_prefix", decode(paths->base_prefix)},
        {"base_exec_prefix", decode(paths->base_prefix)},
        {"platlibdir", STRING("lib")},
        {"_stdlib_dir", decode(paths->library)},
        {"_home", decode(paths->venv_home)},
        {"path", decode_list(&paths->search)},
        {"modules", Py_NewRef(runtime.modules)},
        {"meta_path", PyList_New(0)},
        {"path_hooks", PyList_New(0)},
        {"path_importer_cache", PyDict_New()},
    };
    int result = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        result |= PyModule_Add(module, facts[i].name, facts[i].value);
    return result;
}
