/* runtime/import/embedded.c: the library modules that start-up needs before it can read, or faster than it could.
 *
 * The first stage of the build has no bytecode to embed, and compiles these from the library each time it starts.
 */
#include "compiler/compiler.h"
#include "marshal.h"
#include "runtime/import/import.h"
#include "runtime/os.h"

/* The first ESSENTIAL_COUNT are the import system itself, and cannot be turned off. */
enum { ESSENTIAL_COUNT = 3 };
const embedded_module embedded_modules[] = {
    {"_frozen_importlib"},
    {"_frozen_importlib_external"},
    {"zipimport"},
    {"abc"},
    {"codecs"},
    {"io"},
    {"_collections_abc"},
    {"_sitebuiltins"},
    {"genericpath"},
    {"posixpath"},
    {"os"},
    {"site"},
    {"stat"},
    {"importlib.util"},
    {"importlib.machinery"},
    {"runpy"},
    {"__hello__"},
    {"__phello__", .is_package = true},
    {"__phello__.spam"},
    {0},
};

/* Written by scripts/embed.py, in the order of the table above. */
extern const struct {
    const char *data;
    Py_ssize_t size;
} embedded_bytecode[] __attribute__((weak));

const embedded_module *PyImport_FrozenModules;
int embedded_override;

const char *embedded_original_name(const embedded_module *module)
{
    return module == &embedded_modules[0]   ? "importlib._bootstrap"
           : module == &embedded_modules[1] ? "importlib._bootstrap_external"
                                            : module->name;
}

static bool is_enabled(const embedded_module *module)
{
    return module - embedded_modules < ESSENTIAL_COUNT ||
           (embedded_override ? embedded_override > 0 : !config.no_frozen_modules);
}

const embedded_module *embedded_find(PyObject *name)
{
    for (const embedded_module *module = PyImport_FrozenModules; module && module->name; module++) {
        if (PyUnicode_EqualToUTF8(name, module->name))
            return module->code ? module : NULL;
    }
    for (const embedded_module *module = embedded_modules; module->name; module++) {
        if (PyUnicode_EqualToUTF8(name, module->name))
            return is_enabled(module) ? module : NULL;
    }
    return NULL;
}

static PyObject *compile_from_library(const embedded_module *module)
{
    const char *name = embedded_original_name(module);
    char relative[64], path[PATH_MAX];
    snprintf(relative, sizeof relative, "%s", name);
    for (char *dot = relative; (dot = strchr(dot, '.'));)
        *dot = '/';
    snprintf(path, sizeof path, "%s/%s%s.py", runtime.paths.library, relative, module->is_package ? "/__init__" : "");
    FILE *file = fopen(path, "re");
    if (!file)
        return PyErr_SetFromErrnoWithFilename(PyExc_OSError, path);
    OWNED PyObject *source = os_read_stream(file);
    fclose(file);
    OWNED PyObject *filename = source ? PyUnicode_FromFormat("<frozen %s>", name) : NULL;
    return filename
               ? compile_bytes(PyBytes_AS_STRING(source), PyBytes_GET_SIZE(source), filename, Py_file_input, NULL, 0)
               : NULL;
}

PyObject *embedded_code(const embedded_module *module)
{
    if (module->code) {
        OWNED PyObject *code = PyMarshal_ReadObjectFromString((const char *)module->code, module->size);
        return code && PyCode_Check(code)
                   ? ref_take(&code)
                   : PyErr_Format(PyExc_ImportError, "Frozen object named '%s' is invalid", module->name);
    }
    if (!embedded_bytecode)
        return compile_from_library(module);
    ptrdiff_t index = module - embedded_modules;
    return PyMarshal_ReadObjectFromString(embedded_bytecode[index].data, embedded_bytecode[index].size);
}
