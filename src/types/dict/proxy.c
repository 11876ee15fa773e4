/* types/dict/proxy.c: mappingproxy, a read-only front for any mapping. */
#include "model/signature.h"

typedef struct {
    PyObject_HEAD
    PyObject *mapping;
} mapping_proxy;

/* The mapping behind a proxy; anything else stands for itself. */
ALWAYS_INLINE PyObject *unwrap(PyObject *object)
{
    return Py_IS_TYPE(object, &PyDictProxy_Type) ? ((mapping_proxy *)object)->mapping : object;
}

PyObject *PyDictProxy_New(PyObject *mapping)
{
    if (!PyMapping_Check(mapping) || PyList_Check(mapping) || PyTuple_Check(mapping))
        return PyErr_Format(PyExc_TypeError, "mappingproxy() argument must be a mapping, not %s",
                            Py_TYPE(mapping)->tp_name);
    mapping_proxy *self = object_alloc_gc(&PyDictProxy_Type, sizeof *self);
    if (self)
        self->mapping = Py_NewRef(mapping);
    return (PyObject *)self;
}

#define mappingproxy_new_signature(PARAM, MARK) PARAM(object, mapping)
BUILTIN_NEW(mappingproxy, "A read-only view of a mapping.") { return PyDictProxy_New(args.mapping); }

static void proxy_dealloc(PyObject *self)
{
    gc_untrack(self);
    Py_DECREF(unwrap(self));
    object_free_gc(self);
}

static int proxy_traverse(PyObject *self, visitproc visit, void *arg) { return visit(unwrap(self), arg); }

/* Proxies can be nested without limit. */
#define FORWARD(failure, call) (stack_check(" in a mappingproxy") < 0 ? (failure) : (call))

static Py_ssize_t proxy_length(PyObject *self) { return FORWARD(-1, PyObject_Size(unwrap(self))); }
static PyObject *proxy_subscript(PyObject *self, PyObject *key)
{
    return FORWARD(NULL, PyObject_GetItem(unwrap(self), key));
}
static int proxy_contains(PyObject *self, PyObject *key) { return FORWARD(-1, PySequence_Contains(unwrap(self), key)); }
static PyObject *proxy_iter(PyObject *self) { return FORWARD(NULL, PyObject_GetIter(unwrap(self))); }
static Py_hash_t proxy_hash(PyObject *self) { return FORWARD(-1, PyObject_Hash(unwrap(self))); }
static PyObject *proxy_or(PyObject *left, PyObject *right)
{
    return FORWARD(NULL, PyNumber_Or(unwrap(left), unwrap(right)));
}
static PyObject *proxy_str(PyObject *self) { return PyObject_Str(unwrap(self)); }
static PyObject *proxy_repr(PyObject *self) { return PyUnicode_FromFormat("mappingproxy(%R)", unwrap(self)); }

static PyObject *proxy_richcompare(PyObject *self, PyObject *other, int op)
{
    return PyObject_RichCompare(unwrap(self), other, op);
}

static PyObject *proxy_inplace_or(PyObject *self, PyObject *other)
{
    return PyErr_Format(PyExc_TypeError, "'|=' is not supported by %s; use '|' instead", Py_TYPE(self)->tp_name);
}

#define mappingproxy_get_signature(PARAM, MARK) PARAM(object, key) PARAM(object, (fallback, default), None) MARK(/)
BUILTIN_METHOD(mappingproxy, get, "Give the value of key, or default if it is absent.")
{
    return PyObject_VectorcallMethod(NAME(get), (PyObject *[]){unwrap(self), args.key, args.fallback}, 3, NULL);
}

#define FORWARDED_METHOD(name, doc) \
    BUILTIN_METHOD_NOARGS(mappingproxy, name, doc) { return PyObject_CallMethodNoArgs(unwrap(self), NAME(name)); }
FORWARDED_METHOD(keys, "Give a view of the keys.")
FORWARDED_METHOD(values, "Give a view of the values.")
FORWARDED_METHOD(items, "Give a view of the items.")
FORWARDED_METHOD(copy, "Make a shallow copy of the mapping.")
FORWARDED_METHOD(__reversed__, "Iterate over the keys in reverse.")

static PyMethodDef proxy_methods[] = {
    BUILTIN_ROW(mappingproxy, get),
    BUILTIN_ROW(mappingproxy, keys),
    BUILTIN_ROW(mappingproxy, values),
    BUILTIN_ROW(mappingproxy, items),
    BUILTIN_ROW(mappingproxy, copy),
    BUILTIN_ROW(mappingproxy, __reversed__),
    CLASS_GETITEM_ROW,
    {0},
};

PyTypeObject PyDictProxy_Type = {
    TYPE_HEAD("mappingproxy", mapping_proxy),
    .tp_doc = mappingproxy_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_MAPPING,
    .tp_new = mappingproxy_new,
    .tp_vectorcall = mappingproxy_vectorcall,
    .tp_dealloc = proxy_dealloc,
    .tp_traverse = proxy_traverse,
    .tp_repr = proxy_repr,
    .tp_str = proxy_str,
    .tp_hash = proxy_hash,
    .tp_richcompare = proxy_richcompare,
    .tp_iter = proxy_iter,
    .tp_as_number = &(PyNumberMethods){.nb_or = proxy_or, .nb_inplace_or = proxy_inplace_or},
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = proxy_contains},
    .tp_as_mapping = &(PyMappingMethods){proxy_length, proxy_subscript},
    .tp_methods = proxy_methods,
};
CORE_TYPE(PyDictProxy_Type);
