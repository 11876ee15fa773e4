/* modules/library.c: loads a system library on demand. */
#include "modules/library.h"

#include "runtime/runtime.h"
#include "types/exception/exception.h"

#include <dlfcn.h>

/* A process has one library of each name. The extensions of a conda environment need that environment's, which are
 * often newer than the system's, so those are preferred while its packages are on sys.path. */
static void *open_from_conda(const char *file)
{
    static const char packages[] = "/lib/python3.14/site-packages";
    PyObject *search = sys_get(NAME(path));
    for (Py_ssize_t i = 0; search && PyList_Check(search) && i < PyList_GET_SIZE(search); i++) {
        PyObject *entry = PyList_GET_ITEM(search, i);
        const char *folder = PyUnicode_Check(entry) ? PyUnicode_AsUTF8(entry) : NULL;
        const char *end = folder && *folder == '/' ? strstr(folder, packages) : NULL;
        if (!folder)
            PyErr_Clear();
        if (!end)
            continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s/conda-meta", (int)(end - folder), folder);
        if (access(path, F_OK) < 0)
            continue;
        snprintf(path, sizeof path, "%.*s/lib/%s", (int)(end - folder), folder, file);
        return dlopen(path, RTLD_LAZY);
    }
    return NULL;
}

int library_load(delayed_library *library)
{
    if (library->handle)
        return 0;
    void *handle = open_from_conda(library->file) ?: dlopen(library->file, RTLD_LAZY);
    const library_function *function = library->functions;
    while (handle && function->name && (*function->address = dlsym(handle, function->name)))
        function++;
    if (!handle || function->name)
        return error_format(PyExc_ImportError, "%s", dlerror());
    library->handle = handle;
    return 0;
}
