/* modules/functools/module.c: _functools, with reduce() and cmp_to_key(). */
#include "modules/functools/functools.h"
#include "types/iterator/iterator.h"
#include "types/method.h"

PyObject *bind_like_function(PyObject *self, PyObject *instance, PyObject *type)
{
    return instance && instance != Py_None ? method_new(self, instance) : Py_NewRef(self);
}

#define _functools_reduce_signature(PARAM, MARK) \
    PARAM(object, function) PARAM(object, iterable) MARK(/) PARAM(object, initial, ABSENT)
BUILTIN_FUNCTION(_functools, reduce, "Combine the items from left to right with a function of two arguments.")
{
    OWNED PyObject *iterator = PyObject_GetIter(args.iterable), *total = Py_XNewRef(args.initial);
    if (!iterator)
        return error_discard(PyExc_TypeError) ? PyErr_Format(PyExc_TypeError, "reduce() arg 2 must support iteration")
                                              : NULL;
    for (;;) {
        OWNED PyObject *item = NULL;
        int more = iterator_next(iterator, &item);
        if (more <= 0)
            return more < 0 ? NULL
                   : total  ? ref_take(&total)
                            : PyErr_Format(PyExc_TypeError, "reduce() of empty iterable with no initial value");
        Py_XSETREF(total, total ? call_vector(args.function, (PyObject *[]){total, item}, 2, NULL) : ref_take(&item));
        if (!total)
            return NULL;
    }
}

/* What cmp_to_key() returns has no value; calling it makes one that has. */
typedef struct {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *compare, *value;
} sort_key;

static PyTypeObject sort_key_type;
static PyObject *sort_key_new(PyObject *compare, PyObject *value);

#define key_K_signature(PARAM, MARK) PARAM(object, obj)
BUILTIN_PARSER(key, K)

static PyObject *sort_key_call(PyObject *self, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    key_K_args args;
    return key_K_parse(&args, argv, PyVectorcall_NARGS(nargsf), kwnames) < 0
               ? NULL
               : sort_key_new(((sort_key *)self)->compare, args.obj);
}

static PyObject *sort_key_new(PyObject *compare, PyObject *value)
{
    sort_key *self = object_alloc_gc(&sort_key_type, sizeof *self);
    if (self)
        *self = (sort_key){self->ob_base, sort_key_call, Py_XNewRef(compare), Py_XNewRef(value)};
    return (PyObject *)self;
}

static PyObject *sort_key_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!Py_IS_TYPE(other, &sort_key_type))
        return PyErr_Format(PyExc_TypeError, "other argument must be K instance");
    OWNED PyObject *left = Py_XNewRef(((sort_key *)self)->value), *right = Py_XNewRef(((sort_key *)other)->value);
    if (!left || !right || !((sort_key *)self)->compare)
        return PyErr_Format(PyExc_AttributeError, "object");
    OWNED PyObject *order = call_vector(((sort_key *)self)->compare, (PyObject *[]){left, right}, 2, NULL);
    if (order && PyLong_CheckExact(order))
        Py_RETURN_RICHCOMPARE(int_sign(order), 0, op);
    return order ? PyObject_RichCompare(order, Py_GetConstantBorrowed(Py_CONSTANT_ZERO), op) : NULL;
}

static PyObject *sort_key_signature(PyObject *self, void *unused) { return STRING("(obj)"); }

#define sort_key_references(X) X(compare) X(value)
DEFINE_REFERENCE_SLOTS(sort_key, sort_key)

static PyTypeObject sort_key_type = {
    TYPE_HEAD("functools.KeyWrapper", sort_key),
    REFERENCE_SLOTS(sort_key),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(sort_key, call),
    .tp_call = PyVectorcall_Call,
    .tp_richcompare = sort_key_richcompare,
    .tp_members =
        (PyMemberDef[]){{"obj", _Py_T_OBJECT, offsetof(sort_key, value), 0, "The value that is compared."}, {0}},
    .tp_getset = (PyGetSetDef[]){{"__text_signature__", sort_key_signature}, {0}},
};

#define _functools_cmp_to_key_signature(PARAM, MARK) MARK(/) PARAM(object, mycmp)
BUILTIN_FUNCTION(_functools, cmp_to_key, "Turn a three-way comparison into a key function.")
{
    return sort_key_new(args.mycmp, NULL);
}

static PyMethodDef functions[] = {BUILTIN_ROW(_functools, reduce), BUILTIN_ROW(_functools, cmp_to_key), {0}};

static int populate(PyObject *module)
{
    if (PyType_Ready(&sort_key_type) < 0 || PyModule_AddType(module, &partial_type) < 0 ||
        PyModule_AddType(module, &placeholder_type) < 0 || PyModule_AddType(module, &lru_cache_type) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "Placeholder", &partial_placeholder);
}

DEFINE_MODULE(_functools, "Tools that work on functions.", functions, populate);
