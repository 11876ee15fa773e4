/* krait/function.h: Python functions and cells. */
#pragma once

typedef struct {
    PyObject_HEAD
    PyObject *func_globals, *func_builtins, *func_name, *func_qualname, *func_code, *func_defaults, *func_kwdefaults;
    PyObject *func_closure, *func_doc, *func_dict, *func_weakreflist, *func_module, *func_annotations, *func_annotate;
    PyObject *func_typeparams;
    vectorcallfunc vectorcall;
    uint32_t func_version;
} PyFunctionObject;
typedef struct {
    PyObject_HEAD
    PyObject *ob_ref;
} PyCellObject;

typedef enum {
    PyFunction_EVENT_CREATE,
    PyFunction_EVENT_DESTROY,
    PyFunction_EVENT_MODIFY_CODE,
    PyFunction_EVENT_MODIFY_DEFAULTS,
    PyFunction_EVENT_MODIFY_KWDEFAULTS
} PyFunction_WatchEvent;
typedef int (*PyFunction_WatchCallback)(PyFunction_WatchEvent, PyFunctionObject *, PyObject *);

PyAPI_DATA(PyTypeObject) PyCell_Type;
PyAPI_DATA(PyTypeObject) PyFunction_Type;

PyAPI_FUNC(PyObject *) PyCell_Get(PyObject *);
PyAPI_FUNC(PyObject *) PyCell_New(PyObject *);
PyAPI_FUNC(int) PyCell_Set(PyObject *, PyObject *);
PyAPI_FUNC(int) PyFunction_AddWatcher(PyFunction_WatchCallback);
PyAPI_FUNC(int) PyFunction_ClearWatcher(int);
PyAPI_FUNC(PyObject *) PyFunction_GetAnnotations(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_GetClosure(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_GetCode(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_GetDefaults(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_GetGlobals(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_GetKwDefaults(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_GetModule(PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_New(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyFunction_NewWithQualName(PyObject *, PyObject *, PyObject *);
PyAPI_FUNC(int) PyFunction_SetAnnotations(PyObject *, PyObject *);
PyAPI_FUNC(int) PyFunction_SetClosure(PyObject *, PyObject *);
PyAPI_FUNC(int) PyFunction_SetDefaults(PyObject *, PyObject *);
PyAPI_FUNC(int) PyFunction_SetKwDefaults(PyObject *, PyObject *);
PyAPI_FUNC(void) PyFunction_SetVectorcall(PyFunctionObject *, vectorcallfunc);

#define PyFunction_Check(o) Py_IS_TYPE(o, &PyFunction_Type)
#define PyCell_Check(o) Py_IS_TYPE(o, &PyCell_Type)
#define PyFunction_GET_CODE(o) (((PyFunctionObject *)(o))->func_code)
#define PyFunction_GET_GLOBALS(o) (((PyFunctionObject *)(o))->func_globals)
#define PyFunction_GET_MODULE(o) (((PyFunctionObject *)(o))->func_module)
#define PyFunction_GET_DEFAULTS(o) (((PyFunctionObject *)(o))->func_defaults)
#define PyFunction_GET_KW_DEFAULTS(o) (((PyFunctionObject *)(o))->func_kwdefaults)
#define PyFunction_GET_CLOSURE(o) (((PyFunctionObject *)(o))->func_closure)
#define PyFunction_GET_ANNOTATIONS(o) (((PyFunctionObject *)(o))->func_annotations)
#define PyCell_GET(o) (((PyCellObject *)(o))->ob_ref)
#define PyCell_SET(o, value) ((void)(((PyCellObject *)(o))->ob_ref = (value)))
