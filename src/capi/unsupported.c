/* capi/unsupported.c: calls for features that Krait lacks. They exist so that an extension which merely mentions one
 * still loads; using one fails in whatever way the call allows. docs/c-api.md lists them. */
#include "vm/ops/handler.h"

#include "krait/uncommon.h"

/* For calls that have no way to fail. */
static void warn(const char *feature)
{
    fprintf(stderr, "Krait does not support %s; the request is ignored\n", feature);
}

/* The pages are one range of addresses, and objects are born and die in inline code that no hook would see. */

void PyObject_SetArenaAllocator(PyObjectArenaAllocator *allocator) { warn("replacing the allocator of arenas"); }
void PyMem_SetupDebugHooks(void) { warn("the allocator's debug hooks"); }

/* Frames have a layout of Krait's own, and most calls push one without going through any function. */

Py_EXPORTED_SYMBOL HANDLER(_PyEval_EvalFrameDefault);

Py_EXPORTED_SYMBOL void *_PyInterpreterState_GetEvalFrameFunc(PyInterpreterState *interpreter)
{
    return _PyEval_EvalFrameDefault;
}

Py_EXPORTED_SYMBOL void _PyInterpreterState_SetEvalFrameFunc(PyInterpreterState *interpreter, void *evaluate)
{
    static bool has_warned; /* PyTorch sets its hook around every call */
    if (evaluate && evaluate != _PyEval_EvalFrameDefault && !has_warned) {
        has_warned = true;
        warn("a hook for evaluating frames");
    }
}

int PyRefTracer_SetTracer(PyRefTracer tracer, void *data)
{
    if (tracer)
        PyErr_SetString(PyExc_NotImplementedError, "Krait does not support reference tracers");
    return tracer ? -1 : 0;
}

PyRefTracer PyRefTracer_GetTracer(void **data)
{
    if (data)
        *data = NULL;
    return NULL;
}
