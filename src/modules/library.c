/* modules/library.c: loads a system library on demand. */
#include "modules/library.h"

#include "types/exception/exception.h"

#include <dlfcn.h>

int library_load(delayed_library *library)
{
    if (library->handle)
        return 0;
    void *handle = dlopen(library->file, RTLD_LAZY);
    const library_function *function = library->functions;
    while (handle && function->name && (*function->address = dlsym(handle, function->name)))
        function++;
    if (!handle || function->name)
        return error_format(PyExc_ImportError, "%s", dlerror());
    library->handle = handle;
    return 0;
}
