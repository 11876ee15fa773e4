/* capi/unsupported.c: calls for features that Krait lacks. They exist so that an extension which merely mentions one
 * still loads; using one fails in whatever way the call allows. docs/c-api.md lists them. */
#include "model/object.h"

#include "krait/uncommon.h"

static PyObject *refuse(const char *feature)
{
    if (PyThreadState_GetUnchecked())
        return PyErr_Format(PyExc_NotImplementedError, "Krait does not support %s", feature);
    fprintf(stderr, "Krait does not support %s\n", feature); /* the caller has let go of its thread state */
    return NULL;
}

/* For calls that have no way to fail. */
static void warn(const char *feature)
{
    fprintf(stderr, "Krait does not support %s; the request is ignored\n", feature);
}

/* There is one interpreter. */

PyInterpreterState *PyInterpreterState_New(void) { return (PyInterpreterState *)refuse("subinterpreters"); }
PyThreadState *Py_NewInterpreter(void) { return (PyThreadState *)refuse("subinterpreters"); }
void PyInterpreterState_Clear(PyInterpreterState *interpreter) { warn("subinterpreters"); }
void PyInterpreterState_Delete(PyInterpreterState *interpreter) { warn("subinterpreters"); }
Py_EXPORTED_SYMBOL void _PyThreadState_Init(PyThreadState *thread) { warn("_PyThreadState_Init"); }
void Py_EndInterpreter(PyThreadState *thread) { warn("subinterpreters"); }

PyStatus Py_NewInterpreterFromConfig(PyThreadState **thread, const PyInterpreterConfig *settings)
{
    *thread = NULL;
    return PyStatus_Error("Krait does not support subinterpreters");
}

/* The pages are one range of addresses, and objects are born and die in inline code that no hook would see. */

void PyObject_SetArenaAllocator(PyObjectArenaAllocator *allocator) { warn("replacing the allocator of arenas"); }
void PyMem_SetupDebugHooks(void) { warn("the allocator's debug hooks"); }
int PyRefTracer_SetTracer(PyRefTracer tracer, void *data) { return !tracer || refuse("reference tracers") ? 0 : -1; }

PyRefTracer PyRefTracer_GetTracer(void **data)
{
    if (data)
        *data = NULL;
    return NULL;
}

/* Bytecode is optimised as it is compiled, so there is nothing left to do. */
PyObject *PyCode_Optimize(PyObject *code, PyObject *constants, PyObject *names, PyObject *lines)
{
    return Py_NewRef(code);
}
