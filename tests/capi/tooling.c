/* tooling.c: an extension that does what profilers and compilers do: hooks, events, frames and private calls. */
#include <Python.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* A hook that puts a header before each block, so that a block which took the wrong way back would be noticed. */
typedef struct {
    PyMemAllocatorEx inner;
    size_t given, taken_back, largest_allowed;
} hook;

enum { HEADER = 32 };
static hook hooks[3];

static void *mark(hook *self, void **block)
{
    if (!block)
        return NULL;
    *block = self;
    self->given++;
    return (char *)block + HEADER;
}

/* Krait brings a hook only the blocks that it gave out. */
static void *unmark(hook *self, char *block)
{
    if (*(hook **)(block - HEADER) != self)
        abort();
    self->taken_back++;
    return block - HEADER;
}

static void *hook_malloc(void *context, size_t size)
{
    hook *self = context;
    return size > self->largest_allowed ? NULL : mark(self, self->inner.malloc(self->inner.ctx, size + HEADER));
}

static void *hook_calloc(void *context, size_t count, size_t size)
{
    void *block = hook_malloc(context, count * size);
    return block ? memset(block, 0, count * size) : NULL;
}

static void *hook_realloc(void *context, void *block, size_t size)
{
    hook *self = context;
    return mark(self, self->inner.realloc(self->inner.ctx, block ? unmark(self, block) : NULL, size + HEADER));
}

static void hook_free(void *context, void *block)
{
    hook *self = context;
    if (block)
        self->inner.free(self->inner.ctx, unmark(self, block));
}

static PyObject *install_hooks(PyObject *module, PyObject *largest)
{
    for (int domain = PYMEM_DOMAIN_MEM; domain <= PYMEM_DOMAIN_OBJ; domain++) {
        hooks[domain].largest_allowed = PyLong_AsSize_t(largest);
        PyMem_GetAllocator(domain, &hooks[domain].inner);
        PyMem_SetAllocator(domain,
                           &(PyMemAllocatorEx){&hooks[domain], hook_malloc, hook_calloc, hook_realloc, hook_free});
    }
    Py_RETURN_NONE;
}

static PyObject *hook_counts(PyObject *module, PyObject *unused)
{
    return Py_BuildValue("nn", hooks[PYMEM_DOMAIN_OBJ].given, hooks[PYMEM_DOMAIN_OBJ].taken_back);
}

/* Hooks one domain just for a few calls of its functions, and returns how many blocks went each way. */
static PyObject *count_in_domain(PyObject *module, PyObject *number)
{
    int domain = PyLong_AsInt(number), is_raw = domain == PYMEM_DOMAIN_RAW;
    hook local = {.largest_allowed = SIZE_MAX};
    PyMem_GetAllocator(domain, &local.inner);
    PyMem_SetAllocator(domain, &(PyMemAllocatorEx){&local, hook_malloc, hook_calloc, hook_realloc, hook_free});
    char *block = is_raw ? PyMem_RawCalloc(2, 3000) : PyMem_Calloc(2, 3000);
    block[5] = 7;
    block = is_raw ? PyMem_RawRealloc(block, 90000) : PyMem_Realloc(block, 90000);
    int kept = block[4] + block[5];
    (is_raw ? PyMem_RawFree : PyMem_Free)(block);
    PyMem_SetAllocator(domain, &local.inner);
    return Py_BuildValue("nni", local.given, local.taken_back, kept);
}

static PyObject *track(PyObject *module, PyObject *args)
{
    unsigned domain;
    Py_ssize_t address, size = -1;
    if (!PyArg_ParseTuple(args, "In|n", &domain, &address, &size))
        return NULL;
    int status;
    Py_BEGIN_ALLOW_THREADS
    status = size < 0 ? PyTraceMalloc_Untrack(domain, address) : PyTraceMalloc_Track(domain, address, size);
    Py_END_ALLOW_THREADS
    return PyLong_FromLong(status);
}

/* Reports a call of `function` as a compiler's output would, as the work of `code`. */
static PyObject *monitored(PyObject *module, PyObject *args)
{
    enum { START, LINE, CALL, RETURN, UNWIND, COUNT };
    static const uint8_t events[COUNT] = {PY_MONITORING_EVENT_PY_START, PY_MONITORING_EVENT_LINE,
                                          PY_MONITORING_EVENT_CALL, PY_MONITORING_EVENT_PY_RETURN,
                                          PY_MONITORING_EVENT_PY_UNWIND};
    static PyMonitoringState states[COUNT];
    static uint64_t version;
    PyObject *code, *function, *argument;
    if (!PyArg_ParseTuple(args, "OOO", &code, &function, &argument) ||
        PyMonitoring_EnterScope(states, &version, events, COUNT) < 0 ||
        PyMonitoring_FirePyStartEvent(&states[START], code, 0) < 0 ||
        PyMonitoring_FireLineEvent(&states[LINE], code, 2, 17) < 0 ||
        PyMonitoring_FireCallEvent(&states[CALL], code, 4, function, argument) < 0)
        return NULL;
    PyObject *result = PyObject_CallOneArg(function, argument);
    if (!result)
        (void)PyMonitoring_FirePyUnwindEvent(&states[UNWIND], code, 6);
    else if (PyMonitoring_FirePyReturnEvent(&states[RETURN], code, 6, result) < 0)
        Py_CLEAR(result);
    PyMonitoring_ExitScope();
    return result;
}

static PyObject *run_frame(PyObject *module, PyObject *args)
{
    PyObject *code, *globals, *name = NULL;
    if (!PyArg_ParseTuple(args, "O!O!|U", &PyCode_Type, &code, &PyDict_Type, &globals, &name))
        return NULL;
    PyFrameObject *frame = PyFrame_New(PyThreadState_Get(), (PyCodeObject *)code, globals, NULL);
    if (frame && name)
        return PyGen_NewWithQualName(frame, name, name);
    PyObject *result = frame ? PyEval_EvalFrame(frame) : NULL;
    Py_XDECREF(frame);
    return result;
}

static PyObject *is_temporary(PyObject *module, PyObject *object)
{
    return PyBool_FromLong(PyUnstable_Object_IsUniqueReferencedTemporary(object));
}

static PyObject *where(PyObject *module, PyObject *unused)
{
    PyThreadState *thread = PyThreadState_Get();
    return Py_BuildValue("Ni", PyUnstable_InterpreterFrame_GetCode(thread->current_frame),
                         PyUnstable_InterpreterFrame_GetLine(thread->current_frame));
}

static PyObject *old_flags(PyObject *module, PyObject *unused)
{
    return Py_BuildValue("iii", Py_OptimizeFlag, Py_DontWriteBytecodeFlag, Py_IsolatedFlag);
}

static PyObject *private_calls(PyObject *module, PyObject *dict)
{
    _Py_IDENTIFIER(get);
    PyMutex mutex = {0};
    PyMutex_Lock(&mutex);
    PyLockStatus second_lock = _PyMutex_LockTimed(&mutex, 1000, _PY_LOCK_DETACH);
    PyMutex_Unlock(&mutex);
    PyObject *got = _PyObject_CallMethodId(dict, &PyId_get, "s", "get");
    return Py_BuildValue("NNNnni", got, _PyDict_Pop(dict, _PyUnicode_FromId(&PyId_get), NULL),
                         _PyLong_FromDigits(1, 2, (digit[]){5, 1}), _PyBytes_Find("abcabc", 6, "bc", 2, 10),
                         _PyBytes_ReverseFind("abcabc", 6, "bc", 2, 10), second_lock);
}

/* Reads frame->f_frame->instr_ptr at CPython's offsets, as yappi does. */
static PyObject *generator_opcode(PyObject *module, PyObject *frame)
{
    Py_DECREF(PyFrame_GetGenerator((PyFrameObject *)frame));
    return PyLong_FromLong(*((unsigned char ***)frame)[3][7]);
}

static const char *fate = "left";
static void note_release(PyObject *capsule) { fate = "gone"; }
static void report_fate(void) { puts(fate); }

static PyObject *watch_at_exit(PyObject *module, PyObject *unused)
{
    Py_AtExit(report_fate);
    return PyCapsule_New(&fate, NULL, note_release);
}

static PyMethodDef functions[] = {
    {"generator_opcode", generator_opcode, METH_O},
    {"watch_at_exit", watch_at_exit, METH_NOARGS},
    {"install_hooks", install_hooks, METH_O},
    {"hook_counts", hook_counts, METH_NOARGS},
    {"count_in_domain", count_in_domain, METH_O},
    {"track", track, METH_VARARGS},
    {"monitored", monitored, METH_VARARGS},
    {"run_frame", run_frame, METH_VARARGS},
    {"is_temporary", is_temporary, METH_O},
    {"where", where, METH_NOARGS},
    {"old_flags", old_flags, METH_NOARGS},
    {"private_calls", private_calls, METH_O},
    {0},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tooling", .m_methods = functions};

PyMODINIT_FUNC PyInit_tooling(void) { return PyModuleDef_Init(&definition); }
