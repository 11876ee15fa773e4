/* modules/typing.c: the _typing module, which publishes the built-in half of `typing`. */
#include "modules/define.h"
#include "types/typing/family.h"

BUILTIN_FUNCTION_O(typing, _idfunc, x, "Return the argument.") { return Py_NewRef(x); }

static int typing_exec(PyObject *module)
{
    if (typing_make_classes() < 0)
        return -1;
    struct typing_classes *all = &typing_classes;
    PyTypeObject *classes[] = {all->TypeVar,         all->ParamSpec, all->TypeVarTuple,  all->ParamSpecArgs,
                               all->ParamSpecKwargs, all->Generic,   &typing_alias_type, &typing_union_type};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (PyModule_AddType(module, classes[i]) < 0)
            return -1;
    return PyModule_AddObjectRef(module, "NoDefault", typing_no_default);
}

static PyMethodDef functions[] = {BUILTIN_ROW(typing, _idfunc), {0}};

DEFINE_MODULE(_typing, NULL, functions, typing_exec);
