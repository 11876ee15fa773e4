/* krait/gc.h: the cycle collector. */
#pragma once

typedef int (*gcvisitobjects_t)(PyObject *, void *);

PyAPI_FUNC(Py_ssize_t) PyGC_Collect(void);
PyAPI_FUNC(int) PyGC_Disable(void);
PyAPI_FUNC(int) PyGC_Enable(void);
PyAPI_FUNC(int) PyGC_IsEnabled(void);
PyAPI_FUNC(void) PyObject_CallFinalizer(PyObject *);
PyAPI_FUNC(int) PyObject_CallFinalizerFromDealloc(PyObject *);
PyAPI_FUNC(void) PyObject_GC_Del(void *);
PyAPI_FUNC(int) PyObject_GC_IsFinalized(PyObject *);
PyAPI_FUNC(int) PyObject_GC_IsTracked(PyObject *);
PyAPI_FUNC(void) PyObject_GC_Track(void *);
PyAPI_FUNC(void) PyObject_GC_UnTrack(void *);
PyAPI_FUNC(int) PyObject_IS_GC(PyObject *);
PyAPI_FUNC(void) PyUnstable_GC_VisitObjects(gcvisitobjects_t, void *);
PyAPI_FUNC(PyObject *) PyUnstable_Object_GC_NewWithExtraData(PyTypeObject *, size_t);
PyAPI_FUNC(PyObject *) _PyObject_GC_New(PyTypeObject *);
PyAPI_FUNC(PyVarObject *) _PyObject_GC_NewVar(PyTypeObject *, Py_ssize_t);
PyAPI_FUNC(PyVarObject *) _PyObject_GC_Resize(PyVarObject *, Py_ssize_t);

#define PyObject_GC_New(layout, type) ((layout *)_PyObject_GC_New(type))
#define PyObject_GC_NewVar(layout, type, n) ((layout *)_PyObject_GC_NewVar(type, n))
#define PyObject_GC_Resize(layout, o, n) ((layout *)_PyObject_GC_Resize(_PyVarObject_CAST(o), n))
#define Py_VISIT(o)                                             \
    do {                                                        \
        int _py_stop = (o) ? visit(_PyObject_CAST(o), arg) : 0; \
        if (_py_stop)                                           \
            return _py_stop;                                    \
    } while (0)
