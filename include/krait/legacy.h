/* krait/legacy.h: calls that are deprecated or private in CPython, and that extensions still make. */
#pragma once

typedef struct _PyArg_Parser {
    const char *format;
    const char *const *keywords;
    const char *fname, *custom_msg;
    uint8_t once;
    int is_kwtuple_owned, pos, min, max;
    PyObject *kwtuple;
    struct _PyArg_Parser *next;
} _PyArg_Parser;

typedef struct {
    int use_main_obmalloc, allow_fork, allow_exec, allow_threads, allow_daemon_threads, check_multi_interp_extensions,
        gil;
} PyInterpreterConfig;

PyAPI_DATA(const char *) Py_FileSystemDefaultEncodeErrors;
PyAPI_DATA(int) Py_HasFileSystemDefaultEncoding;
PyAPI_DATA(int) Py_UTF8Mode;
PyAPI_DATA(int) _Py_SwappedOp[];

PyAPI_FUNC(void) PyEval_InitThreads(void);
PyAPI_FUNC(PyObject *) PyImport_ImportModuleNoBlock(const char *);
PyAPI_FUNC(const char *) PyModule_GetFilename(PyObject *);
PyAPI_FUNC(void) PyOS_AfterFork(void);
PyAPI_FUNC(void) PySys_ResetWarnOptions(void);
PyAPI_FUNC(void) PySys_SetArgv(int, wchar_t **);
PyAPI_FUNC(void) PySys_SetArgvEx(int, wchar_t **, int);
PyAPI_FUNC(void) PyThread_ReInitTLS(void);
PyAPI_FUNC(int) PyThread_create_key(void);
PyAPI_FUNC(void) PyThread_delete_key(int);
PyAPI_FUNC(void) PyThread_delete_key_value(int);
PyAPI_FUNC(void) PyThread_exit_thread(void) _Py_NO_RETURN;
PyAPI_FUNC(void *) PyThread_get_key_value(int);
PyAPI_FUNC(int) PyThread_set_key_value(int, void *);
PyAPI_FUNC(PyObject *) PyUnicode_AsDecodedObject(PyObject *, const char *, const char *);
PyAPI_FUNC(PyObject *) PyUnicode_AsDecodedUnicode(PyObject *, const char *, const char *);
PyAPI_FUNC(PyObject *) PyUnicode_AsEncodedObject(PyObject *, const char *, const char *);
PyAPI_FUNC(PyObject *) PyUnicode_AsEncodedUnicode(PyObject *, const char *, const char *);
PyAPI_FUNC(PyObject *) PyWeakref_GetObject(PyObject *);
PyAPI_FUNC(void) Py_EndInterpreter(PyThreadState *);
PyAPI_FUNC(void) Py_GetArgcArgv(int *, wchar_t ***);
PyAPI_FUNC(wchar_t *) Py_GetExecPrefix(void);
PyAPI_FUNC(wchar_t *) Py_GetPath(void);
PyAPI_FUNC(wchar_t *) Py_GetPrefix(void);
PyAPI_FUNC(wchar_t *) Py_GetProgramFullPath(void);
PyAPI_FUNC(wchar_t *) Py_GetProgramName(void);
PyAPI_FUNC(wchar_t *) Py_GetPythonHome(void);
PyAPI_FUNC(PyThreadState *) Py_NewInterpreter(void);
PyAPI_FUNC(PyStatus) Py_NewInterpreterFromConfig(PyThreadState **, const PyInterpreterConfig *);
PyAPI_FUNC(void) Py_SetProgramName(const wchar_t *);
PyAPI_FUNC(void) Py_SetPythonHome(const wchar_t *);
PyAPI_FUNC(char *) Py_UniversalNewlineFgets(char *, int, FILE *, PyObject *);
PyAPI_FUNC(void) _PyArg_BadArgument(const char *, const char *, const char *, PyObject *);
PyAPI_FUNC(int) _PyArg_CheckPositional(const char *, Py_ssize_t, Py_ssize_t, Py_ssize_t);
PyAPI_FUNC(int) _PyArg_ParseStack(PyObject *const *, Py_ssize_t, const char *, ...);
PyAPI_FUNC(PyObject *const *) _PyArg_UnpackKeywords(PyObject *const *, Py_ssize_t, PyObject *, PyObject *,
                                                    _PyArg_Parser *, int, int, int, int, PyObject **);

/* For the source of extensions only. */
#ifndef KRAIT_CORE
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
#endif
