/* krait/object.h: the object header, reference counts and the singletons. */
#pragma once

struct _object {
    __extension__ union {
        int64_t ob_refcnt_full;
        __extension__ struct {
            uint32_t ob_refcnt;             /* Bit 31 marks an immortal. */
            uint16_t ob_overflow, ob_flags; /* Zero in every mortal: some extensions test all 64 bits. */
        };
    };
    PyTypeObject *ob_type;
};
typedef struct {
    PyObject ob_base;
    Py_ssize_t ob_size;
} PyVarObject;

#define _Py_IMMORTAL_INITIAL_REFCNT (3ULL << 30)
#define _Py_STATIC_IMMORTAL_INITIAL_REFCNT ((Py_ssize_t)0x00050000C0000000)
#define PyObject_HEAD PyObject ob_base;
#define PyObject_VAR_HEAD PyVarObject ob_base;
#define PyObject_HEAD_INIT(type) {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, (type)},
#define PyVarObject_HEAD_INIT(type, size) {PyObject_HEAD_INIT(type)(size)},

typedef enum { PyRefTracer_CREATE, PyRefTracer_DESTROY } PyRefTracerEvent;
typedef int (*PyRefTracer)(PyObject *, PyRefTracerEvent, void *);

#define Py_INVALID_SIZE (Py_ssize_t) - 1
#define Py_CONSTANT_NONE 0
#define Py_CONSTANT_FALSE 1
#define Py_CONSTANT_TRUE 2
#define Py_CONSTANT_ELLIPSIS 3
#define Py_CONSTANT_NOT_IMPLEMENTED 4
#define Py_CONSTANT_ZERO 5
#define Py_CONSTANT_ONE 6
#define Py_CONSTANT_EMPTY_STR 7
#define Py_CONSTANT_EMPTY_BYTES 8
#define Py_CONSTANT_EMPTY_TUPLE 9

PyAPI_DATA(PyTypeObject) PyEllipsis_Type;
PyAPI_DATA(PyObject) _Py_EllipsisObject;
PyAPI_DATA(PyObject) _Py_NoneStruct;
PyAPI_DATA(PyObject) _Py_NotImplementedStruct;

PyAPI_FUNC(PyRefTracer) PyRefTracer_GetTracer(void **);
PyAPI_FUNC(int) PyRefTracer_SetTracer(PyRefTracer, void *);
PyAPI_FUNC(void) PyUnstable_EnableTryIncRef(PyObject *);
PyAPI_FUNC(int) PyUnstable_IsImmortal(PyObject *);
PyAPI_FUNC(int) PyUnstable_Object_EnableDeferredRefcount(PyObject *);
PyAPI_FUNC(int) PyUnstable_Object_IsUniqueReferencedTemporary(PyObject *);
PyAPI_FUNC(int) PyUnstable_Object_IsUniquelyReferenced(PyObject *);
PyAPI_FUNC(int) PyUnstable_TryIncRef(PyObject *);
PyAPI_FUNC(void) Py_DecRef(PyObject *);
PyAPI_FUNC(PyObject *) Py_GetConstant(unsigned int);
PyAPI_FUNC(PyObject *) Py_GetConstantBorrowed(unsigned int);
PyAPI_FUNC(void) Py_IncRef(PyObject *);
PyAPI_FUNC(int) Py_Is(PyObject *, PyObject *);
PyAPI_FUNC(int) Py_IsNone(PyObject *);
PyAPI_FUNC(PyObject *) Py_NewRef(PyObject *);
PyAPI_FUNC(Py_ssize_t) Py_REFCNT(PyObject *);
PyAPI_FUNC(PyTypeObject *) Py_TYPE(PyObject *);
PyAPI_FUNC(PyObject *) Py_XNewRef(PyObject *);
PyAPI_FUNC(void) _Py_Dealloc(PyObject *);
PyAPI_FUNC(void) _Py_DecRef(PyObject *);
PyAPI_FUNC(void) _Py_IncRef(PyObject *);
PyAPI_FUNC(void) _Py_NewReference(PyObject *);
PyAPI_FUNC(void) _Py_NewReferenceNoTotal(PyObject *);
PyAPI_FUNC(void) _Py_ResurrectReference(PyObject *);
PyAPI_FUNC(void) _Py_SetImmortal(PyObject *);
PyAPI_FUNC(void) _Py_SetRefcnt(PyObject *, Py_ssize_t);

#define _PyObject_CAST(o) ((PyObject *)(o))
#define _PyVarObject_CAST(o) ((PyVarObject *)(o))
#define Py_TYPE(o) ((PyTypeObject *)_PyObject_CAST(o)->ob_type)
#define Py_SIZE(o) ((Py_ssize_t)_PyVarObject_CAST(o)->ob_size)
#define Py_REFCNT(o) ((Py_ssize_t)_PyObject_CAST(o)->ob_refcnt)
#define Py_IS_TYPE(o, type) (Py_TYPE(o) == (type))
#define Py_SET_TYPE(o, type) ((void)(_PyObject_CAST(o)->ob_type = (type)))
#define Py_SET_SIZE(o, size) ((void)(_PyVarObject_CAST(o)->ob_size = (size)))
#define _Py_IsImmortal(o) ((int32_t)_PyObject_CAST(o)->ob_refcnt < 0)

_Py_INLINE void _Py_CountSet(PyObject *o, Py_ssize_t count)
{
    if (!_Py_IsImmortal(o))
        o->ob_refcnt = (uint32_t)count;
}

_Py_INLINE void _Py_CountUp(PyObject *o)
{
    if (o->ob_refcnt < _Py_IMMORTAL_INITIAL_REFCNT)
        o->ob_refcnt++;
}

_Py_INLINE void _Py_CountDown(PyObject *o)
{
    if (!_Py_IsImmortal(o) && --o->ob_refcnt == 0)
        _Py_Dealloc(o);
}

_Py_INLINE void _Py_XCountDown(PyObject *o)
{
    if (o)
        _Py_CountDown(o);
}

_Py_INLINE PyObject *_Py_NewRef(PyObject *o)
{
    _Py_CountUp(o);
    return o;
}

_Py_INLINE PyObject *_Py_XNewRef(PyObject *o) { return o ? _Py_NewRef(o) : o; }

#define Py_SET_REFCNT(o, count) _Py_CountSet(_PyObject_CAST(o), count)
#define Py_INCREF(o) _Py_CountUp(_PyObject_CAST(o))
#define Py_DECREF(o) _Py_CountDown(_PyObject_CAST(o))
#define Py_XINCREF(o) ((void)_Py_XNewRef(_PyObject_CAST(o)))
#define Py_XDECREF(o) _Py_XCountDown(_PyObject_CAST(o))
#define Py_NewRef(o) _Py_NewRef(_PyObject_CAST(o))
#define Py_XNewRef(o) _Py_XNewRef(_PyObject_CAST(o))

/* The store comes before the release, which can run any code. */
#define _Py_REPLACE(place, value, release)       \
    do {                                         \
        __typeof__(place) *_py_place = &(place); \
        __typeof__(place) _py_old = *_py_place;  \
        *_py_place = (value);                    \
        release(_py_old);                        \
    } while (0)
#define Py_SETREF(place, value) _Py_REPLACE(place, value, Py_DECREF)
#define Py_XSETREF(place, value) _Py_REPLACE(place, value, Py_XDECREF)
#define Py_CLEAR(place) _Py_REPLACE(place, NULL, Py_XDECREF)

/* _Py_Dealloc bounds its own recursion. */
#define Py_TRASHCAN_BEGIN(o, dealloc)
#define Py_TRASHCAN_END

#define Py_None (&_Py_NoneStruct)
#define Py_NotImplemented (&_Py_NotImplementedStruct)
#define Py_Ellipsis (&_Py_EllipsisObject)
#define Py_Is(a, b) ((a) == (b))
#define Py_IsNone(o) Py_Is(o, Py_None)
#define Py_RETURN_NONE return Py_None
#define Py_RETURN_NOTIMPLEMENTED return Py_NotImplemented
