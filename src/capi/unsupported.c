/* capi/unsupported.c: calls for features that Krait lacks. They exist so that an extension which merely mentions one
 * still loads; using one fails in whatever way the call allows. docs/c-api.md lists them. */
#include "model/object.h"

static PyObject *refuse(const char *feature)
{
    return PyErr_Format(PyExc_NotImplementedError, "Krait does not support %s", feature);
}

/* For calls that have no way to fail. */
static void warn(const char *feature)
{
    fprintf(stderr, "Krait does not support %s; the request is ignored\n", feature);
}

/* There is one interpreter. */

Py_EXPORTED_SYMBOL PyInterpreterState *PyInterpreterState_New(void)
{
    return (PyInterpreterState *)refuse("subinterpreters");
}
PyThreadState *Py_NewInterpreter(void) { return (PyThreadState *)refuse("subinterpreters"); }
Py_EXPORTED_SYMBOL void PyInterpreterState_Clear(PyInterpreterState *interpreter) { warn("subinterpreters"); }
Py_EXPORTED_SYMBOL void PyInterpreterState_Delete(PyInterpreterState *interpreter) { warn("subinterpreters"); }
Py_EXPORTED_SYMBOL void _PyThreadState_Init(PyThreadState *thread) { warn("_PyThreadState_Init"); }
void Py_EndInterpreter(PyThreadState *thread) { warn("subinterpreters"); }

PyStatus Py_NewInterpreterFromConfig(PyThreadState **thread, const PyInterpreterConfig *settings)
{
    *thread = NULL;
    return PyStatus_Error("Krait does not support subinterpreters");
}

/* A frame object is a view of a call, and cannot be run apart from it. */

PyObject *PyEval_EvalFrameEx(PyFrameObject *frame, int throws) { return refuse("running a frame object"); }
PyObject *PyEval_EvalFrame(PyFrameObject *frame) { return PyEval_EvalFrameEx(frame, false); }

/* Objects are allocated and freed by inline code, where no hook would see them. */

static void *raw_malloc(void *unused, size_t size) { return PyMem_RawMalloc(size); }
static void *raw_calloc(void *unused, size_t count, size_t size) { return PyMem_RawCalloc(count, size); }
static void *raw_realloc(void *unused, void *block, size_t size) { return PyMem_RawRealloc(block, size); }
static void raw_free(void *unused, void *block) { PyMem_RawFree(block); }
static void *own_malloc(void *unused, size_t size) { return PyMem_Malloc(size); }
static void *own_calloc(void *unused, size_t count, size_t size) { return PyMem_Calloc(count, size); }
static void *own_realloc(void *unused, void *block, size_t size) { return PyMem_Realloc(block, size); }
static void own_free(void *unused, void *block) { PyMem_Free(block); }

void PyMem_GetAllocator(PyMemAllocatorDomain domain, PyMemAllocatorEx *allocator)
{
    *allocator = domain == PYMEM_DOMAIN_RAW ? (PyMemAllocatorEx){NULL, raw_malloc, raw_calloc, raw_realloc, raw_free}
                                            : (PyMemAllocatorEx){NULL, own_malloc, own_calloc, own_realloc, own_free};
}

void PyMem_SetAllocator(PyMemAllocatorDomain domain, PyMemAllocatorEx *allocator) { warn("replacing the allocator"); }
void PyObject_SetArenaAllocator(PyObjectArenaAllocator *allocator) { warn("replacing the allocator"); }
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
