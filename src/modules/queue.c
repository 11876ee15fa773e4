/* modules/queue.c: _queue, an unbounded queue between threads. The GIL guards it, so put() never waits. */
#include "modules/collections/ring.h"
#include "modules/define.h"
#include "runtime/os.h"
#include "runtime/threads/threads.h"
#include "types/exception/exception.h"

typedef struct {
    PyObject_HEAD
    ring items;
    uint32_t arrivals; /* the futex on which readers wait */
    int waiting;
    PyObject *weak_list;
} simple_queue;

static PyObject *empty_error;

static PyObject *put(PyObject *object, PyObject *item)
{
    simple_queue *self = (simple_queue *)object;
    if (ring_push(&self->items, item, false) < 0)
        return NULL;
    __atomic_fetch_add(&self->arrivals, 1, __ATOMIC_RELEASE);
    if (self->waiting)
        futex_wake(&self->arrivals, 1);
    return Py_None;
}

static PyObject *get(PyObject *object, PyTime_t timeout)
{
    simple_queue *self = (simple_queue *)object;
    PyTime_t deadline = self->items.size ? 0 : time_deadline(timeout);
    for (int outcome = timeout ? 0 : ETIMEDOUT; !self->items.size;) {
        if (outcome == ETIMEDOUT) {
            PyErr_SetNone(empty_error);
            return NULL;
        }
        uint32_t seen = self->arrivals; /* first, since a signal's handler may put an item */
        if (poll_signals() < 0)
            return NULL;
        self->waiting++;
        outcome = BLOCKING(futex_wait(&self->arrivals, seen, deadline));
        self->waiting--;
    }
    return ring_pop(&self->items, true);
}

#define SimpleQueue_put_signature(PARAM, MARK) \
    MARK(/) PARAM(object, item) PARAM(truth, block, True) PARAM(object, timeout, None)
BUILTIN_METHOD(SimpleQueue, put, "Add an item. This never waits, so block and timeout make no difference.")
{
    return put(self, args.item);
}

#define SimpleQueue_put_nowait_signature(PARAM, MARK) MARK(/) PARAM(object, item)
BUILTIN_METHOD(SimpleQueue, put_nowait, "Add an item.") { return put(self, args.item); }

#define SimpleQueue_get_signature(PARAM, MARK) MARK(/) PARAM(truth, block, True) PARAM(object, timeout, None)
BUILTIN_METHOD(SimpleQueue, get, "Take the oldest item, waiting for one as allowed, or raise Empty.")
{
    PyTime_t timeout;
    if (!args.block || args.timeout == Py_None)
        return get(self, args.block ? TIME_FOREVER : 0);
    if (time_from_object(args.timeout, NS_PER_SECOND, &timeout) < 0)
        return NULL;
    return timeout < 0 ? PyErr_Format(PyExc_ValueError, "'timeout' must be a non-negative number") : get(self, timeout);
}

BUILTIN_METHOD_NOARGS(SimpleQueue, get_nowait, "Take the oldest item, or raise Empty.") { return get(self, 0); }
BUILTIN_METHOD_NOARGS(SimpleQueue, empty, "Tell whether there is no item just now.")
{
    return bool_from(!((simple_queue *)self)->items.size);
}
BUILTIN_METHOD_NOARGS(SimpleQueue, qsize, "Give the number of items just now.")
{
    return PyLong_FromSsize_t(((simple_queue *)self)->items.size);
}

static PyObject *queue_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (type->tp_init == PyBaseObject_Type.tp_init && (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs))))
        return PyErr_Format(PyExc_TypeError, "SimpleQueue() takes no %s arguments",
                            PyTuple_GET_SIZE(args) ? "positional" : "keyword");
    return type->tp_alloc(type, 0);
}

static int queue_traverse(PyObject *self, visitproc visit, void *arg)
{
    return ring_traverse(&((simple_queue *)self)->items, visit, arg);
}

static int queue_clear(PyObject *self)
{
    ring_clear(&((simple_queue *)self)->items);
    return 0;
}

static void queue_dealloc(PyObject *self)
{
    gc_untrack(self);
    PyObject_ClearWeakRefs(self);
    queue_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef queue_methods[] = {
    BUILTIN_ROW(SimpleQueue, empty),
    BUILTIN_ROW(SimpleQueue, get),
    BUILTIN_ROW(SimpleQueue, get_nowait),
    BUILTIN_ROW(SimpleQueue, put),
    BUILTIN_ROW(SimpleQueue, put_nowait),
    BUILTIN_ROW(SimpleQueue, qsize),
    CLASS_GETITEM_ROW,
    {0},
};

static PyTypeObject queue_type = {
    TYPE_HEAD("_queue.SimpleQueue", simple_queue),
    .tp_doc = "SimpleQueue()\n--\n\nA first-in, first-out queue with no limit on its size.",
    .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_BASETYPE,
    .tp_weaklistoffset = offsetof(simple_queue, weak_list),
    .tp_new = queue_new,
    .tp_dealloc = queue_dealloc,
    .tp_traverse = queue_traverse,
    .tp_clear = queue_clear,
    .tp_methods = queue_methods,
};

static int populate(PyObject *module)
{
    if (!empty_error)
        empty_error = PyErr_NewExceptionWithDoc("_queue.Empty", "The queue has no item to give.", NULL, NULL);
    return PyModule_AddObjectRef(module, "Empty", empty_error) < 0 ? -1 : PyModule_AddType(module, &queue_type);
}

DEFINE_MODULE(_queue, "A simple queue for passing items between threads.", NULL, populate);
