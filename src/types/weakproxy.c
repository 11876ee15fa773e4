/* types/weakproxy.c: weak proxies, which pass every operation on to their referent while it lives. */
#include "model/signature.h"
#include "types/exception/exception.h"
#include "types/iterator/iterator.h"
#include "types/weakref.h"

/* A new reference to what a proxy stands for; anything else stands for itself. */
static PyObject *unwrap(PyObject *object)
{
    if (!PyWeakref_CheckProxy(object))
        return Py_NewRef(object);
    PyObject *target = weakref_target(object);
    return target ? Py_NewRef(target) : PyErr_Format(PyExc_ReferenceError, "weakly-referenced object no longer exists");
}

#define WITH_TARGET(failure, call)         \
    OWNED PyObject *target = unwrap(self); \
    return target ? (call) : (failure)
#define WITH_BOTH(call)                                                        \
    OWNED PyObject *left = unwrap(self), *right = left ? unwrap(other) : NULL; \
    return right ? (call) : NULL

#define UNARY(function) \
    static PyObject *proxy_##function(PyObject *self) { WITH_TARGET(NULL, function(target)); }
#define BINARY(function) \
    static PyObject *proxy_##function(PyObject *self, PyObject *other) { WITH_BOTH(function(left, right)); }
#define TERNARY(function)                                                                 \
    static PyObject *proxy_##function(PyObject *self, PyObject *other, PyObject *modulus) \
    {                                                                                     \
        OWNED PyObject *third = unwrap(modulus);                                          \
        WITH_BOTH(third ? function(left, right, third) : NULL);                           \
    }

// clang-format off
#define EACH_NUMBER_SLOT(UNARY, BINARY, TERNARY) \
    UNARY(negative, Negative) UNARY(positive, Positive) UNARY(absolute, Absolute) UNARY(invert, Invert) \
    UNARY(int, Long) UNARY(float, Float) UNARY(index, Index) BINARY(divmod, Divmod) PAIR(TERNARY, power, Power) \
    PAIR(BINARY, add, Add) PAIR(BINARY, subtract, Subtract) PAIR(BINARY, multiply, Multiply) \
    PAIR(BINARY, remainder, Remainder) PAIR(BINARY, lshift, Lshift) PAIR(BINARY, rshift, Rshift) \
    PAIR(BINARY, and, And) PAIR(BINARY, xor, Xor) PAIR(BINARY, or, Or) PAIR(BINARY, floor_divide, FloorDivide) \
    PAIR(BINARY, true_divide, TrueDivide) PAIR(BINARY, matrix_multiply, MatrixMultiply)
#define PAIR(X, slot, Name) X(slot, Name) X(inplace_##slot, InPlace##Name)
#define DEFINE_UNARY(slot, Name) UNARY(PyNumber_##Name)
#define DEFINE_BINARY(slot, Name) BINARY(PyNumber_##Name)
#define DEFINE_TERNARY(slot, Name) TERNARY(PyNumber_##Name)
#define FILL_SLOT(slot, Name) .nb_##slot = proxy_PyNumber_##Name,

EACH_NUMBER_SLOT(DEFINE_UNARY, DEFINE_BINARY, DEFINE_TERNARY)
UNARY(PyObject_Str)
UNARY(PyObject_GetIter)
BINARY(PyObject_GetAttr)
BINARY(PyObject_GetItem)
// clang-format on

static int proxy_bool(PyObject *self) { WITH_TARGET(-1, PyObject_IsTrue(target)); }
static Py_ssize_t proxy_length(PyObject *self) { WITH_TARGET(-1, PyObject_Size(target)); }
static int proxy_contains(PyObject *self, PyObject *value) { WITH_TARGET(-1, PySequence_Contains(target, value)); }
static int proxy_setattro(PyObject *self, PyObject *name, PyObject *value)
{
    WITH_TARGET(-1, PyObject_SetAttr(target, name, value));
}
static PyObject *proxy_call(PyObject *self, PyObject *args, PyObject *kwargs)
{
    WITH_TARGET(NULL, PyObject_Call(target, args, kwargs));
}
static PyObject *proxy_richcompare(PyObject *self, PyObject *other, int op)
{
    WITH_BOTH(PyObject_RichCompare(left, right, op));
}

static int proxy_assign(PyObject *self, PyObject *key, PyObject *value)
{
    WITH_TARGET(-1, value ? PyObject_SetItem(target, key, value) : PyObject_DelItem(target, key));
}

static PyObject *proxy_next(PyObject *self)
{
    WITH_TARGET(NULL, PyIter_Check(target)
                          ? iterator_step(target)
                          : PyErr_Format(PyExc_TypeError, "Weakref proxy referenced a non-iterator '%.200s' object",
                                         Py_TYPE(target)->tp_name));
}

static PyObject *proxy_repr(PyObject *self)
{
    OWNED PyObject *target = Py_XNewRef(weakref_target(self));
    return PyUnicode_FromFormat(target ? "<weakproxy at %p; to '%T' at %p>" : "<weakproxy at %p; dead>", self, target,
                                target);
}

BUILTIN_METHOD_NOARGS(proxy, __bytes__, "Give bytes(referent).")
{
    WITH_TARGET(NULL, PyObject_CallMethodNoArgs(target, NAME(__bytes__)));
}
BUILTIN_METHOD_NOARGS(proxy, __reversed__, "Give reversed(referent).")
{
    WITH_TARGET(NULL, PyObject_CallMethodNoArgs(target, NAME(__reversed__)));
}

static PyMethodDef proxy_methods[] = {BUILTIN_ROW(proxy, __bytes__), BUILTIN_ROW(proxy, __reversed__), {0}};
static PyNumberMethods proxy_number = {EACH_NUMBER_SLOT(FILL_SLOT, FILL_SLOT, FILL_SLOT).nb_bool = proxy_bool};
static PySequenceMethods proxy_sequence = {.sq_length = proxy_length, .sq_contains = proxy_contains};
static PyMappingMethods proxy_mapping = {proxy_length, proxy_PyObject_GetItem, proxy_assign};

#define PROXY_TYPE(type, name, call, methods)  \
    PyTypeObject type = {                      \
        TYPE_HEAD(name, PyWeakReference),      \
        .tp_flags = Py_TPFLAGS_HAVE_GC,        \
        .tp_dealloc = weakref_dealloc,         \
        .tp_traverse = weakref_traverse,       \
        .tp_clear = weakref_clear,             \
        .tp_repr = proxy_repr,                 \
        .tp_str = proxy_PyObject_Str,          \
        .tp_call = call,                       \
        .tp_getattro = proxy_PyObject_GetAttr, \
        .tp_setattro = proxy_setattro,         \
        .tp_richcompare = proxy_richcompare,   \
        .tp_iter = proxy_PyObject_GetIter,     \
        .tp_iternext = proxy_next,             \
        .tp_as_number = &proxy_number,         \
        .tp_as_sequence = &proxy_sequence,     \
        .tp_as_mapping = &proxy_mapping,       \
        .tp_methods = methods,                 \
    };                                         \
    CORE_TYPE(type)

PROXY_TYPE(_PyWeakref_ProxyType, "weakref.ProxyType", NULL, proxy_methods);
PROXY_TYPE(_PyWeakref_CallableProxyType, "weakref.CallableProxyType", proxy_call, NULL);
