/* krait/weakref.h: weak references. */
#pragma once

typedef struct _PyWeakReference {
    PyObject_HEAD
    PyObject *wr_object, *wr_callback;
    Py_hash_t hash;
    struct _PyWeakReference *wr_prev, *wr_next;
    vectorcallfunc vectorcall;
} PyWeakReference;

PyAPI_DATA(PyTypeObject) _PyWeakref_CallableProxyType;
PyAPI_DATA(PyTypeObject) _PyWeakref_ProxyType;
PyAPI_DATA(PyTypeObject) _PyWeakref_RefType;

PyAPI_FUNC(void) PyObject_ClearWeakRefs(PyObject *);
PyAPI_FUNC(PyObject **) PyObject_GET_WEAKREFS_LISTPTR(PyObject *);
PyAPI_FUNC(void) PyUnstable_Object_ClearWeakRefsNoCallbacks(PyObject *);
PyAPI_FUNC(int) PyWeakref_GetRef(PyObject *, PyObject **);
PyAPI_FUNC(int) PyWeakref_IsDead(PyObject *);
PyAPI_FUNC(PyObject *) PyWeakref_NewProxy(PyObject *, PyObject *);
PyAPI_FUNC(PyObject *) PyWeakref_NewRef(PyObject *, PyObject *);

#define PyWeakref_CheckRef(o) PyObject_TypeCheck(o, &_PyWeakref_RefType)
#define PyWeakref_CheckRefExact(o) Py_IS_TYPE(o, &_PyWeakref_RefType)
#define PyWeakref_CheckProxy(o) (Py_IS_TYPE(o, &_PyWeakref_ProxyType) || Py_IS_TYPE(o, &_PyWeakref_CallableProxyType))
#define PyWeakref_Check(o) (PyWeakref_CheckRef(o) || PyWeakref_CheckProxy(o))
