/* types/weakref.c: weak references, and the lists through which their referents find them. */
#include "types/weakref.h"

#include "model/call.h"
#include "types/exception/exception.h"

void weakref_detach(PyWeakReference *self)
{
    if (self->wr_object == Py_None)
        return;
    *(self->wr_prev ? &self->wr_prev->wr_next : weakref_list_of(self->wr_object)) = self->wr_next;
    if (self->wr_next)
        self->wr_next->wr_prev = self->wr_prev;
    self->wr_prev = self->wr_next = NULL;
    self->wr_object = Py_None;
}

void weakref_run_callback(PyWeakReference *self)
{
    OWNED PyObject *callback = ref_take(&self->wr_callback);
    OWNED PyObject *result = callback ? PyObject_CallOneArg(callback, (PyObject *)self) : Py_None;
    if (!result)
        PyErr_FormatUnraisable("Exception ignored while calling weakref callback %R", callback);
}

void PyUnstable_Object_ClearWeakRefsNoCallbacks(PyObject *object)
{
    for (PyWeakReference **list = weakref_list_of(object); list && *list;)
        weakref_detach(*list);
}

void PyObject_ClearWeakRefs(PyObject *object)
{
    /* All are cleared before any callback runs. Those with one wait in a chain through wr_next. */
    PyWeakReference *waiting = NULL, **tail = &waiting;
    for (PyWeakReference **list = weakref_list_of(object); list && *list;) {
        PyWeakReference *reference = *list;
        weakref_detach(reference);
        if (reference->wr_callback && Py_REFCNT(reference)) {
            *tail = (PyWeakReference *)Py_NewRef(reference);
            tail = &reference->wr_next;
        }
    }
    if (!waiting)
        return;
    PyObject *pending = PyErr_GetRaisedException();
    while (waiting) {
        OWNED PyWeakReference *reference = waiting;
        waiting = (PyWeakReference *)ref_take(&reference->wr_next);
        object_run_cleanup((destructor)weakref_run_callback, (PyObject *)reference);
    }
    PyErr_SetRaisedException(pending);
}

PyObject **PyObject_GET_WEAKREFS_LISTPTR(PyObject *object) { return (PyObject **)weakref_list_of(object); }

static PyObject *ref_call(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    if (UNLIKELY(kwnames) && PyTuple_GET_SIZE(kwnames))
        return PyErr_Format(PyExc_TypeError, "weakref() takes no keyword arguments");
    if (UNLIKELY(PyVectorcall_NARGS(nargsf)))
        return PyErr_Format(PyExc_TypeError, "weakref expected 0 arguments, got %zd", PyVectorcall_NARGS(nargsf));
    PyObject *target = weakref_target(self);
    return target ? Py_NewRef(target) : Py_None;
}

/* Where a reference belongs in its list: the shared plain one, the shared proxy, then the rest. */
static int rank_of(PyTypeObject *type, PyObject *callback)
{
    if (callback)
        return 2;
    return type == &_PyWeakref_RefType                                              ? 0
           : type == &_PyWeakref_ProxyType || type == &_PyWeakref_CallableProxyType ? 1
                                                                                    : 2;
}

static PyObject *reference_to(PyTypeObject *type, PyObject *object, PyObject *callback)
{
    PyWeakReference **link = weakref_list_of(object), *previous = NULL;
    if (!link)
        return PyErr_Format(PyExc_TypeError, "cannot create weak reference to '%s' object", Py_TYPE(object)->tp_name);
    callback = callback == Py_None ? NULL : callback;
    int rank = rank_of(type, callback);
    for (; *link && rank_of(Py_TYPE(*link), (*link)->wr_callback) < rank; link = &previous->wr_next)
        previous = *link;
    if (rank < 2 && *link && Py_IS_TYPE(*link, type) && !(*link)->wr_callback && Py_REFCNT(*link))
        return Py_NewRef(*link);
    PyWeakReference *self =
        type == &_PyWeakref_RefType ? object_alloc_gc(type, sizeof *self) : (void *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    *self = (PyWeakReference){self->ob_base, object, Py_XNewRef(callback), -1, previous, *link, ref_call};
    if (*link)
        (*link)->wr_prev = self;
    *link = self;
    return (PyObject *)self;
}

PyObject *PyWeakref_NewRef(PyObject *object, PyObject *callback)
{
    return reference_to(&_PyWeakref_RefType, object, callback);
}

PyObject *PyWeakref_NewProxy(PyObject *object, PyObject *callback)
{
    return reference_to(PyCallable_Check(object) ? &_PyWeakref_CallableProxyType : &_PyWeakref_ProxyType, object,
                        callback);
}

int PyWeakref_IsDead(PyObject *self)
{
    if (!self)
        return error_format(PyExc_SystemError, "bad argument to internal function");
    return PyWeakref_Check(self) ? !weakref_target(self)
                                 : error_format(PyExc_TypeError, "expected a weakref, got %T", self);
}

int PyWeakref_GetRef(PyObject *self, PyObject **target)
{
    int is_dead = PyWeakref_IsDead(self);
    *target = is_dead ? NULL : Py_NewRef(weakref_target(self));
    return is_dead < 0 ? -1 : !is_dead;
}

int weakref_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((PyWeakReference *)self)->wr_callback);
    return 0;
}

int weakref_clear(PyObject *self)
{
    weakref_detach((PyWeakReference *)self);
    Py_CLEAR(((PyWeakReference *)self)->wr_callback);
    return 0;
}

void weakref_dealloc(PyObject *self)
{
    gc_untrack(self);
    weakref_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static int check_count(const char *method, Py_ssize_t count)
{
    if (count == 1 || count == 2)
        return 0;
    return error_format(PyExc_TypeError, "%s expected at %s, got %zd", method,
                        count ? "most 2 arguments" : "least 1 argument", count);
}

/* Keywords are left for the __init__ of a subclass. */
static PyObject *ref_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    return check_count("__new__", count) < 0
               ? NULL
               : reference_to(type, PyTuple_GET_ITEM(args, 0), count > 1 ? PyTuple_GET_ITEM(args, 1) : NULL);
}

static int ref_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (kwargs && PyDict_GET_SIZE(kwargs))
        return error_format(PyExc_TypeError, "ref() takes no keyword arguments");
    return check_count("__init__", PyTuple_GET_SIZE(args));
}

static PyObject *ref_vectorcall(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    Py_ssize_t count = PyVectorcall_NARGS(nargsf);
    if (check_count("__new__", count) < 0)
        return NULL;
    if (kwnames && PyTuple_GET_SIZE(kwnames))
        return PyErr_Format(PyExc_TypeError, "ref() takes no keyword arguments");
    return PyWeakref_NewRef(args[0], count > 1 ? args[1] : NULL);
}

static Py_hash_t ref_hash(PyObject *object)
{
    PyWeakReference *self = (PyWeakReference *)object;
    if (self->hash != -1)
        return self->hash;
    if (stack_check(" while hashing") < 0) /* an instance of a subclass can be a referent too */
        return -1;
    OWNED PyObject *target = Py_XNewRef(weakref_target(object));
    return target ? (self->hash = PyObject_Hash(target)) : error_format(PyExc_TypeError, "weak object has gone away");
}

static PyObject *ref_richcompare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyWeakref_CheckRef(other))
        return Py_NotImplemented;
    OWNED PyObject *left = Py_XNewRef(weakref_target(self)), *right = Py_XNewRef(weakref_target(other));
    return left && right ? PyObject_RichCompare(left, right, op) : bool_from((self == other) == (op == Py_EQ));
}

static PyObject *ref_repr(PyObject *self)
{
    OWNED PyObject *target = Py_XNewRef(weakref_target(self));
    if (!target)
        return PyUnicode_FromFormat("<weakref at %p; dead>", self);
    OWNED PyObject *name = special_lookup(target, NAME(__name__));
    PyErr_Clear();
    if (!name || !PyUnicode_Check(name))
        return PyUnicode_FromFormat("<weakref at %p; to '%T' at %p>", self, target, target);
    return PyUnicode_FromFormat("<weakref at %p; to '%T' at %p (%U)>", self, target, target, name);
}

PyTypeObject _PyWeakref_RefType = {
    TYPE_HEAD("weakref.ReferenceType", PyWeakReference),
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_vectorcall_offset = offsetof(PyWeakReference, vectorcall),
    .tp_new = ref_new,
    .tp_init = ref_init,
    .tp_vectorcall = ref_vectorcall,
    .tp_dealloc = weakref_dealloc,
    .tp_traverse = weakref_traverse,
    .tp_clear = weakref_clear,
    .tp_repr = ref_repr,
    .tp_hash = ref_hash,
    .tp_call = PyVectorcall_Call,
    .tp_richcompare = ref_richcompare,
    .tp_methods = (PyMethodDef[]){CLASS_GETITEM_ROW, {0}},
    .tp_members =
        (PyMemberDef[]){{"__callback__", _Py_T_OBJECT, offsetof(PyWeakReference, wr_callback), Py_READONLY}, {0}},
};
CORE_TYPE(_PyWeakref_RefType);
