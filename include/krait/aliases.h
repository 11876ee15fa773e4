/* krait/aliases.h: older names and helper macros that the source of extensions uses, and Krait's does not. */
#pragma once

#include <sys/stat.h>
#include <time.h>

#include "atomic.h"

typedef wchar_t Py_UNICODE;
typedef PyOSErrorObject PyEnvironmentErrorObject;
typedef struct PyCriticalSection {
    uintptr_t _unused[2];
} PyCriticalSection;
typedef struct PyCriticalSection2 {
    uintptr_t _unused[3];
} PyCriticalSection2;

PyAPI_FUNC(void) PyCriticalSection_Begin(PyCriticalSection *, PyObject *);
PyAPI_FUNC(void) PyCriticalSection_BeginMutex(PyCriticalSection *, PyMutex *);
PyAPI_FUNC(void) PyCriticalSection_End(PyCriticalSection *);
PyAPI_FUNC(void) PyCriticalSection2_Begin(PyCriticalSection2 *, PyObject *, PyObject *);
PyAPI_FUNC(void) PyCriticalSection2_BeginMutex(PyCriticalSection2 *, PyMutex *, PyMutex *);
PyAPI_FUNC(void) PyCriticalSection2_End(PyCriticalSection2 *);

#define Py_USING_UNICODE
#define Py_UNICODE_WIDE
#define Py_LL(number) number##LL
#define Py_ULL(number) number##ULL
#define PyFPE_START_PROTECT(message, on_error)
#define PyFPE_END_PROTECT(value)
#define PyCode_New PyUnstable_Code_New
#define PyCode_NewWithPosOnlyArgs PyUnstable_Code_NewWithPosOnlyArgs
#define PyMapping_DelItem PyObject_DelItem
#define PyMapping_DelItemString PyObject_DelItemString
#define PyODict_Contains(dict, key) PyDict_Contains(_PyObject_CAST(dict), key)
#define PyODict_GetItem(dict, key) PyDict_GetItem(_PyObject_CAST(dict), key)
#define PyODict_GetItemString(dict, key) PyDict_GetItemString(_PyObject_CAST(dict), key)
#define PyODict_GetItemWithError(dict, key) PyDict_GetItemWithError(_PyObject_CAST(dict), key)
#define PyODict_Size(dict) PyDict_Size(_PyObject_CAST(dict))
#define PyODict_SIZE PyDict_GET_SIZE
#define _PyObject_EXTRA_INIT
#define _PyObject_CallMethodNoArgs PyObject_CallMethodNoArgs
#define _PyObject_CallMethodOneArg PyObject_CallMethodOneArg
#define _PyObject_CallOneArg PyObject_CallOneArg
#define _PyObject_FastCallDict PyObject_VectorcallDict
#define _PyObject_Vectorcall PyObject_Vectorcall
#define _PyObject_VectorcallMethod PyObject_VectorcallMethod
#define PyWeakref_GET_OBJECT(reference) PyWeakref_GetObject(_PyObject_CAST(reference))
#define PY_UNICODE_TYPE wchar_t
#define PY_STDIOTEXTMODE ""
#define Py_MATH_PIl 3.1415926535897932384626433832795029L
#define Py_MATH_El 2.7182818284590452353602874713526625L
#define Py_FORCE_EXPANSION(x) x
#define Py_CAN_START_THREADS 1
#define Py_TPFLAGS_HAVE_STACKLESS_EXTENSION 0
#define PySet_MINSIZE 8
#define PyCode_GetFirstFree PyUnstable_Code_GetFirstFree
#define PyInterpreterConfig_DEFAULT_GIL 0
#define PyInterpreterConfig_SHARED_GIL 1
#define PyInterpreterConfig_OWN_GIL 2
#define _PyBytes_Join PyBytes_Join
#define _PyCode_GetExtra PyUnstable_Code_GetExtra
#define _PyCode_SetExtra PyUnstable_Code_SetExtra
#define _PyEval_RequestCodeExtraIndex PyUnstable_Eval_RequestCodeExtraIndex
#define _PyUnicode_AsString PyUnicode_AsUTF8
#define _PyVectorcall_Function PyVectorcall_Function
#define _Py_fopen_obj Py_fopen
#define _PyByteArray_CAST(o) ((PyByteArrayObject *)(o))
#define _PyBytes_CAST(o) ((PyBytesObject *)(o))
#define _PyFloat_CAST(o) ((PyFloatObject *)(o))
#define _PyLong_CAST(o) ((PyLongObject *)(o))
#define _PyType_CAST(o) ((PyTypeObject *)(o))
#define _Py_FALLTHROUGH __attribute__((fallthrough))
#define _Py_NULL NULL
#define _Py_RVALUE(value) ((void)0, (value))
#define _Py_SIZE_ROUND_DOWN(size, power_of_two) ((size_t)(size) & ~(size_t)((power_of_two)-1))
#define _Py_SIZE_ROUND_UP(size, power_of_two) _Py_SIZE_ROUND_DOWN((size) + (power_of_two)-1, power_of_two)
#define _Py_ALIGN_UP(pointer, power_of_two) ((void *)_Py_SIZE_ROUND_UP((uintptr_t)(pointer), power_of_two))
#define _Py_IS_ALIGNED(pointer, power_of_two) (!((uintptr_t)(pointer) & ((power_of_two)-1)))

/* The conversions of a replacement field. */
#define FVC_NONE 0
#define FVC_STR 1
#define FVC_REPR 2
#define FVC_ASCII 3
#define FVC_MASK 3

/* What extensions commonly ask about the system. */
#define HAVE_CLOCK_GETTIME 1
#define HAVE_DLFCN_H 1
#define HAVE_DLOPEN 1
#define HAVE_ERRNO_H 1
#define HAVE_FCNTL_H 1
#define HAVE_FORK 1
#define HAVE_INTTYPES_H 1
#define HAVE_LONG_DOUBLE 1
#define HAVE_MMAP 1
#define HAVE_POLL 1
#define HAVE_POLL_H 1
#define HAVE_PTHREAD_H 1
#define HAVE_SIGACTION 1
#define HAVE_SIGNAL_H 1
#define HAVE_SNPRINTF 1
#define HAVE_SSIZE_T 1
#define HAVE_STDINT_H 1
#define HAVE_STDLIB_H 1
#define HAVE_STRING_H 1
#define HAVE_SYS_STAT_H 1
#define HAVE_SYS_TIME_H 1
#define HAVE_SYS_TYPES_H 1
#define HAVE_UNISTD_H 1
#define HAVE_WCHAR_H 1
#define WITH_DOC_STRINGS 1
