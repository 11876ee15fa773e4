/* krait/method.h: built-in functions and bound methods. */
#pragma once

typedef PyObject *(*PyCFunction)(PyObject *, PyObject *);
typedef PyObject *(*PyCFunctionWithKeywords)(PyObject *, PyObject *, PyObject *);
typedef PyObject *(*PyCFunctionFast)(PyObject *, PyObject *const *, Py_ssize_t);
typedef PyObject *(*PyCFunctionFastWithKeywords)(PyObject *, PyObject *const *, Py_ssize_t, PyObject *);
typedef PyObject *(*PyCMethod)(PyObject *, PyTypeObject *, PyObject *const *, Py_ssize_t, PyObject *);
typedef PyCFunctionFast _PyCFunctionFast;
typedef PyCFunctionFastWithKeywords _PyCFunctionFastWithKeywords;

struct PyMethodDef {
    const char *ml_name;
    PyCFunction ml_meth;
    int ml_flags;
    const char *ml_doc;
};
typedef struct {
    PyObject_HEAD
    PyMethodDef *m_ml;
    PyObject *m_self, *m_module, *m_weakreflist;
    vectorcallfunc vectorcall;
} PyCFunctionObject;
typedef struct {
    PyCFunctionObject func;
    PyTypeObject *mm_class;
} PyCMethodObject;
typedef struct {
    PyObject_HEAD
    PyObject *im_func, *im_self, *im_weakreflist;
    vectorcallfunc vectorcall;
} PyMethodObject;
typedef struct {
    PyObject_HEAD
    PyObject *func;
} PyInstanceMethodObject;

#define METH_VARARGS 0x0001
#define METH_KEYWORDS 0x0002
#define METH_NOARGS 0x0004
#define METH_O 0x0008
#define METH_CLASS 0x0010
#define METH_STATIC 0x0020
#define METH_COEXIST 0x0040
#define METH_FASTCALL 0x0080
#define METH_STACKLESS 0x0000
#define METH_METHOD 0x0200

PyAPI_DATA(PyTypeObject) PyCFunction_Type;
PyAPI_DATA(PyTypeObject) PyCMethod_Type;
PyAPI_DATA(PyTypeObject) PyInstanceMethod_Type;
PyAPI_DATA(PyTypeObject) PyMethod_Type;

PyAPI_FUNC(int) PyCFunction_GetFlags(PyObject *);
PyAPI_FUNC(PyCFunction) PyCFunction_GetFunction(PyObject *);
PyAPI_FUNC(PyObject *) PyCFunction_GetSelf(PyObject *);
PyAPI_FUNC(PyObject *) PyCFunction_New(PyMethodDef *, PyObject *);
PyAPI_FUNC(PyObject *) PyCFunction_NewEx(PyMethodDef *, PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyCMethod_New(PyMethodDef *, PyObject *, PyObject *, PyTypeObject *);
PyAPI_FUNC(PyObject *) PyInstanceMethod_Function(PyObject *);
PyAPI_FUNC(PyObject *) PyInstanceMethod_New(PyObject *);
PyAPI_FUNC(PyObject *) PyMethod_Function(PyObject *);
PyAPI_FUNC(PyObject *) PyMethod_New(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyMethod_Self(PyObject *);

#define PyCFunction_Check(o) PyObject_TypeCheck(o, &PyCFunction_Type)
#define PyCFunction_CheckExact(o) Py_IS_TYPE(o, &PyCFunction_Type)
#define PyCMethod_Check(o) PyObject_TypeCheck(o, &PyCMethod_Type)
#define PyCMethod_CheckExact(o) Py_IS_TYPE(o, &PyCMethod_Type)
#define PyMethod_Check(o) Py_IS_TYPE(o, &PyMethod_Type)
#define PyInstanceMethod_Check(o) Py_IS_TYPE(o, &PyInstanceMethod_Type)
#define _PyCFunction_CAST(function) _Py_FUNC_CAST(PyCFunction, function)
#define PyCFunction_GET_FUNCTION(o) (((PyCFunctionObject *)(o))->m_ml->ml_meth)
#define PyCFunction_GET_FLAGS(o) (((PyCFunctionObject *)(o))->m_ml->ml_flags)
#define PyCFunction_GET_SELF(o) (PyCFunction_GET_FLAGS(o) & METH_STATIC ? NULL : ((PyCFunctionObject *)(o))->m_self)
#define PyCFunction_GET_CLASS(o) (PyCFunction_GET_FLAGS(o) & METH_METHOD ? ((PyCMethodObject *)(o))->mm_class : NULL)
#define PyMethod_GET_FUNCTION(o) (((PyMethodObject *)(o))->im_func)
#define PyMethod_GET_SELF(o) (((PyMethodObject *)(o))->im_self)
#define PyInstanceMethod_GET_FUNCTION(o) (((PyInstanceMethodObject *)(o))->func)
