/* modules/contextvars.c: _contextvars, which publishes the types in types/context.c. */
#include "modules/define.h"
#include "types/context.h"

BUILTIN_FUNCTION_NOARGS(_contextvars, copy_context, "Copy the current context.") { return PyContext_CopyCurrent(); }

static PyMethodDef functions[] = {BUILTIN_ROW(_contextvars, copy_context), {0}};

static int populate(PyObject *module)
{
    if (PyModule_AddType(module, &PyContext_Type) < 0 || PyModule_AddType(module, &PyContextVar_Type) < 0 ||
        PyModule_AddType(module, &PyContextToken_Type) < 0)
        return -1;
    return PyDict_SetItem(PyContextToken_Type.tp_dict, NAME(MISSING), &context_no_value);
}

DEFINE_MODULE(_contextvars, "Variables that are local to a context.", functions, populate);
