/* krait/uncommon.h: calls that few extensions make, and that Krait's core does not. */
#pragma once

/* Settings from before PyConfig. Py_Initialize reads them, and leaves in them what it decided. */
PyAPI_DATA(int) Py_BytesWarningFlag;
PyAPI_DATA(int) Py_DebugFlag;
PyAPI_DATA(int) Py_DontWriteBytecodeFlag;
PyAPI_DATA(int) Py_FrozenFlag;
PyAPI_DATA(int) Py_HashRandomizationFlag;
PyAPI_DATA(int) Py_IgnoreEnvironmentFlag;
PyAPI_DATA(int) Py_InspectFlag;
PyAPI_DATA(int) Py_InteractiveFlag;
PyAPI_DATA(int) Py_IsolatedFlag;
PyAPI_DATA(int) Py_NoSiteFlag;
PyAPI_DATA(int) Py_NoUserSiteDirectory;
PyAPI_DATA(int) Py_OptimizeFlag;
PyAPI_DATA(int) Py_QuietFlag;
PyAPI_DATA(int) Py_UnbufferedStdioFlag;
PyAPI_DATA(int) Py_VerboseFlag;

/* The values of PyPreConfig.allocator. */
typedef enum {
    PYMEM_ALLOCATOR_NOT_SET,
    PYMEM_ALLOCATOR_DEFAULT,
    PYMEM_ALLOCATOR_DEBUG,
    PYMEM_ALLOCATOR_MALLOC,
    PYMEM_ALLOCATOR_MALLOC_DEBUG,
    PYMEM_ALLOCATOR_PYMALLOC,
    PYMEM_ALLOCATOR_PYMALLOC_DEBUG,
} PyMemAllocatorName;

/* A program's own frozen modules, as marshalled code. The last has no name. */
struct _frozen {
    const char *name;
    const unsigned char *code;
    int size, is_package;
};
PyAPI_DATA(const struct _frozen *) PyImport_FrozenModules;

PyAPI_DATA(PyTypeObject) PyStdPrinter_Type;

PyAPI_FUNC(PyObject *) PyFile_NewStdPrinter(int);
PyAPI_FUNC(void) PyInterpreterState_Clear(PyInterpreterState *);
PyAPI_FUNC(void) PyInterpreterState_Delete(PyInterpreterState *);
PyAPI_FUNC(PyInterpreterState *) PyInterpreterState_New(void);

/* These consume a frame made by PyFrame_New. */
PyAPI_FUNC(PyObject *) PyAsyncGen_New(PyFrameObject *, PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyCoro_New(PyFrameObject *, PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyGen_New(PyFrameObject *);
PyAPI_FUNC(PyObject *) PyGen_NewWithQualName(PyFrameObject *, PyObject *, PyObject *);

/* For profilers, and for libraries that switch stacks. A record is the current_frame of a thread state. */
PyAPI_FUNC(int) PyUnstable_CopyPerfMapFile(const char *);
PyAPI_FUNC(PyObject *) PyUnstable_InterpreterFrame_GetCode(struct vm_frame *);
PyAPI_FUNC(int) PyUnstable_InterpreterFrame_GetLasti(struct vm_frame *);
PyAPI_FUNC(int) PyUnstable_InterpreterFrame_GetLine(struct vm_frame *);
PyAPI_FUNC(void) PyUnstable_PerfMapState_Fini(void);
PyAPI_FUNC(int) PyUnstable_PerfMapState_Init(void);
PyAPI_FUNC(void) PyUnstable_ThreadState_ResetStackProtection(PyThreadState *);
PyAPI_FUNC(int) PyUnstable_ThreadState_SetStackProtection(PyThreadState *, void *, size_t);
PyAPI_FUNC(int) PyUnstable_WritePerfMapEntry(const void *, unsigned int, const char *);

/* The rest is private in CPython. */

typedef enum { _Py_LOCK_DONT_DETACH, _PY_LOCK_DETACH, _PY_LOCK_HANDLE_SIGNALS } _PyLockFlags;

typedef struct {
    uint8_t v;
} _PyOnceFlag;

typedef struct _Py_Identifier {
    const char *string;
    Py_ssize_t index; /* -1 until first used */
    struct {
        uint8_t v;
    } mutex;
} _Py_Identifier;

// clang-format off
#define _Py_static_string_init(text) {text, -1, {0}}
// clang-format on
#define _Py_static_string(variable, text) static _Py_Identifier variable = _Py_static_string_init(text)
#define _Py_IDENTIFIER(name) _Py_static_string(PyId_##name, #name)

PyAPI_FUNC(int) _PyArg_ParseTupleAndKeywordsFast(PyObject *, PyObject *, _PyArg_Parser *, ...);
PyAPI_FUNC(Py_ssize_t) _PyBytes_Find(const char *, Py_ssize_t, const char *, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(Py_ssize_t) _PyBytes_ReverseFind(const char *, Py_ssize_t, const char *, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(PyObject *) _PyDict_GetItemStringWithError(PyObject *, const char *);
PyAPI_FUNC(PyObject *) _PyDict_Pop(PyObject *, PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) _PyList_Extend(PyListObject *, PyObject *);
PyAPI_FUNC(PyLongObject *) _PyLong_FromDigits(int, Py_ssize_t, digit *);
PyAPI_FUNC(PyLongObject *) _PyLong_New(Py_ssize_t);
PyAPI_FUNC(PyLockStatus) _PyMutex_LockTimed(PyMutex *, PyTime_t, _PyLockFlags);
PyAPI_FUNC(PyObject *) _PyObject_CallMethodId(PyObject *, _Py_Identifier *, const char *, ...);
PyAPI_FUNC(PyObject *) _PyObject_GetAttrId(PyObject *, _Py_Identifier *);
PyAPI_FUNC(int) _PyOnceFlag_CallOnceSlow(_PyOnceFlag *, int (*)(void *), void *);
PyAPI_FUNC(PyObject *) _PyTemplate_Build(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) _PyThread_CurrentFrames(void);
PyAPI_FUNC(PyObject *) _PyUnicode_FromId(_Py_Identifier *);
PyAPI_FUNC(void) _PyWeakref_ClearRef(PyWeakReference *);
PyAPI_FUNC(int) _Py_IsValidFD(int);

/* Extensions keep this on their own stack, and write into `data` themselves. */
typedef struct {
    PyObject *buffer; /* a str of `size` characters, of which `pos` are written */
    void *data;
    int kind;
    Py_UCS4 maxchar;
    Py_ssize_t size, pos, min_length;
    Py_UCS4 min_char;
    unsigned char overallocate, readonly;
} _PyUnicodeWriter;

PyAPI_FUNC(void) _PyUnicodeWriter_Dealloc(_PyUnicodeWriter *);
PyAPI_FUNC(PyObject *) _PyUnicodeWriter_Finish(_PyUnicodeWriter *);
PyAPI_FUNC(void) _PyUnicodeWriter_Init(_PyUnicodeWriter *);
PyAPI_FUNC(int) _PyUnicodeWriter_PrepareInternal(_PyUnicodeWriter *, Py_ssize_t, Py_UCS4);
PyAPI_FUNC(int) _PyUnicodeWriter_PrepareKindInternal(_PyUnicodeWriter *, int);
PyAPI_FUNC(int) _PyUnicodeWriter_WriteASCIIString(_PyUnicodeWriter *, const char *, Py_ssize_t);
PyAPI_FUNC(int) _PyUnicodeWriter_WriteChar(_PyUnicodeWriter *, Py_UCS4);
PyAPI_FUNC(int) _PyUnicodeWriter_WriteLatin1String(_PyUnicodeWriter *, const char *, Py_ssize_t);
PyAPI_FUNC(int) _PyUnicodeWriter_WriteStr(_PyUnicodeWriter *, PyObject *);
PyAPI_FUNC(int) _PyUnicodeWriter_WriteSubstring(_PyUnicodeWriter *, PyObject *, Py_ssize_t, Py_ssize_t);

_Py_INLINE int _PyUnicodeWriter_Prepare(_PyUnicodeWriter *self, Py_ssize_t count, Py_UCS4 largest)
{
    int has_room = !count || (count <= self->size - self->pos && largest <= self->maxchar);
    return has_room ? 0 : _PyUnicodeWriter_PrepareInternal(self, count, largest);
}

_Py_INLINE int _PyUnicodeWriter_PrepareKind(_PyUnicodeWriter *self, int kind)
{
    return kind <= self->kind ? 0 : _PyUnicodeWriter_PrepareKindInternal(self, kind);
}
