/* krait/set.h: set and frozenset. */
#pragma once

typedef struct {
    PyObject_HEAD
    Py_ssize_t fill, used;
    void *_private[21];
} PySetObject;

PyAPI_DATA(PyTypeObject) PyFrozenSet_Type;
PyAPI_DATA(PyTypeObject) PySetIter_Type;
PyAPI_DATA(PyTypeObject) PySet_Type;

PyAPI_FUNC(PyObject *) PyFrozenSet_New(PyObject *);
PyAPI_FUNC(int) PySet_Add(PyObject *, PyObject *);
PyAPI_FUNC(int) PySet_Clear(PyObject *);
PyAPI_FUNC(int) PySet_Contains(PyObject *, PyObject *);
PyAPI_FUNC(int) PySet_Discard(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PySet_New(PyObject *);
PyAPI_FUNC(PyObject *) PySet_Pop(PyObject *);
PyAPI_FUNC(Py_ssize_t) PySet_Size(PyObject *);
PyAPI_FUNC(int) _PySet_Update(PyObject *, PyObject *);

#define PySet_Check(o) PyObject_TypeCheck(o, &PySet_Type)
#define PySet_CheckExact(o) Py_IS_TYPE(o, &PySet_Type)
#define PyFrozenSet_Check(o) PyObject_TypeCheck(o, &PyFrozenSet_Type)
#define PyFrozenSet_CheckExact(o) Py_IS_TYPE(o, &PyFrozenSet_Type)
#define PyAnySet_Check(o) (PyAnySet_CheckExact(o) || PySet_Check(o) || PyFrozenSet_Check(o))
#define PyAnySet_CheckExact(o) (PySet_CheckExact(o) || PyFrozenSet_CheckExact(o))
#define PySet_GET_SIZE(o) ((Py_ssize_t)((PySetObject *)(o))->used)
