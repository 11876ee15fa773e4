/* modules/uuid.c: the _uuid module, on libuuid. */
#include "modules/define.h"
#include "modules/library.h"

#include <uuid/uuid.h>

#define uuid_functions(X) X(uuid_generate_time_safe)
DELAYED_LIBRARY(uuid, "libuuid.so.1");

BUILTIN_FUNCTION_NOARGS(_uuid, generate_time_safe,
                        "Return the bytes of a time-based UUID, and 0 if it is sure to be unique.")
{
    if (library_load(&uuid_library) < 0)
        return NULL;
    uuid_t value;
    int status = uuid_generate_time_safe(value);
    return Py_BuildValue("y#i", value, (Py_ssize_t)sizeof value, status);
}

static PyMethodDef functions[] = {BUILTIN_ROW(_uuid, generate_time_safe), {0}};

static int uuid_exec(PyObject *module)
{
    static const int_constant constants[] = {{"has_uuid_generate_time_safe", 1}, {"has_stable_extractable_node", 0}};
    return module_add_constants(module, constants);
}

DEFINE_MODULE(_uuid, "Time-based UUIDs from the system.", functions, uuid_exec);
