/* modules/interpreters/queues.c: _interpqueues, numbered queues of parcels that all interpreters see.
 *
 * Invariant: packing, unpacking and releasing a parcel may run any code, so no pointer to a queue is kept across them.
 */
#include "modules/interpreters/interpreters.h"

/* What becomes of an item when the interpreter that put it ends. */
enum { UNBOUND_REMOVE = 1, UNBOUND_ERROR, UNBOUND_REPLACE };
enum { FALLBACK_TO_COPY = 1 };

typedef struct item {
    struct item *next;
    PyObject *parcel; /* NULL once it is unbound */
    PyInterpreterState *sender;
    int when_unbound;
} item;

typedef struct queue {
    struct queue *next;
    int64_t id;
    Py_ssize_t users, count, maxsize;
    int when_unbound, fallback;
    item *first, **end;
} queue;

static queue *queues;
static PyObject *queue_error, *not_found_error;

static struct {
    PyObject *queue, *empty, *full;
} classes;
PER_INTERPRETER(queue_classes, classes);

static int load_classes(void)
{
    OWNED PyObject *module = classes.queue ? Py_None : PyImport_ImportModule("concurrent.interpreters._queues");
    return !module ? -1 : classes.queue ? 0 : error_format(PyExc_RuntimeError, "the Queue class is not registered");
}

static queue **link_to(int64_t id)
{
    queue **link = &queues;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    return link;
}

static queue *find(int64_t id)
{
    return *link_to(id) ?: (queue *)PyErr_Format(not_found_error, "queue %lld not found", (long long)id);
}

static queue *find_numbered(PyObject *number)
{
    int64_t id;
    return interpreters_read_id(number, &id, "queue") < 0 ? NULL : find(id);
}

static void free_items(item *first)
{
    for (item *next; first; first = next) {
        next = first->next;
        Py_XDECREF(first->parcel);
        PyMem_Free(first);
    }
}

/* Queues may hold queues to any depth, so one call frees the items of all that die with it. */
static void destroy(queue *self)
{
    static __thread item *doomed;
    static __thread bool is_freeing;
    *link_to(self->id) = self->next;
    *self->end = doomed;
    doomed = self->first;
    PyMem_Free(self);
    if (is_freeing)
        return;
    for (is_freeing = true; doomed;) {
        item *first = doomed;
        doomed = NULL;
        free_items(first);
    }
    is_freeing = false;
}

static void release(queue *self)
{
    if (self && --self->users <= 0)
        destroy(self);
}

/* The exit hook of an interpreter. */
static void unbind_items(void *sender)
{
    VECTOR(PyObject *) parcels = {0};
    for (queue *self = queues; self; self = self->next) {
        for (self->end = &self->first; *self->end;) {
            item *held = *self->end;
            bool is_unbound = held->sender == sender;
            if (is_unbound) {
                (void)vector_push(&parcels, ref_take(&held->parcel)); /* with no memory, it leaks */
                held->sender = NULL;
            }
            if (is_unbound && held->when_unbound == UNBOUND_REMOVE) {
                *self->end = held->next;
                self->count--;
                PyMem_Free(held);
            } else {
                self->end = &held->next;
            }
        }
    }
    while (parcels.count)
        Py_DECREF(vector_pop(&parcels));
    vector_free(&parcels);
}

/* Queues as values. */

bool queue_check(PyObject *value) { return (PyObject *)Py_TYPE(value) == classes.queue; }

static int64_t id_in(PyObject *capsule) { return (intptr_t)PyCapsule_GetPointer(capsule, NULL); }
static void release_capsule(PyObject *capsule) { release(*link_to(id_in(capsule))); }

PyObject *queue_pack(PyObject *value)
{
    OWNED PyObject *number = PyObject_GetAttrString(value, "_id");
    queue *self = number ? find_numbered(number) : NULL;
    PyObject *capsule = self ? PyCapsule_New((void *)(intptr_t)self->id, NULL, release_capsule) : NULL;
    if (capsule)
        self->users++;
    return capsule;
}

PyObject *queue_unpack(PyObject *capsule)
{
    return load_classes() < 0 ? NULL : PyObject_CallFunction(classes.queue, "L", (long long)id_in(capsule));
}

/* The functions. */

/* A negative choice stands for the default. */
static int choose_when_unbound(int choice, int usual)
{
    if (choice == 0 || choice > UNBOUND_REPLACE)
        return error_format(PyExc_ValueError, "unsupported unboundop %d", choice);
    return choice < 0 ? usual : choice;
}

#define queues_create_signature(PARAM, MARK) \
    MARK(/) PARAM(ssize, maxsize) PARAM(int, unboundop, -1) PARAM(int, fallback, -1)
BUILTIN_FUNCTION(queues, create, "Make a queue and return its number. With no positive maxsize it has no limit.")
{
    static int64_t last_id;
    int when_unbound = choose_when_unbound(args.unboundop, UNBOUND_REPLACE);
    queue *it = when_unbound < 0 ? NULL : PyMem_Malloc(sizeof *it);
    if (!it)
        return when_unbound < 0 ? NULL : PyErr_NoMemory();
    *it = (queue){queues,
                  ++last_id,
                  .maxsize = args.maxsize,
                  .when_unbound = when_unbound,
                  .fallback = args.fallback < 0 ? FALLBACK_TO_COPY : args.fallback,
                  .end = &it->first};
    queues = it;
    return PyLong_FromInt64(it->id);
}

static bool is_full(const queue *self) { return self->maxsize > 0 && self->count >= self->maxsize; }

static PyObject *refuse(PyObject **error, int64_t id, const char *state)
{
    return load_classes() < 0 ? NULL : PyErr_Format(*error, "queue %lld is %s", (long long)id, state);
}

#define queues_put_signature(PARAM, MARK) \
    MARK(/) PARAM(object, qid) PARAM(object, obj) PARAM(int, unboundop, -1) PARAM(int, fallback, -1)
BUILTIN_FUNCTION(queues, put, "Add an object at the end, or raise QueueFull.")
{
    queue *it = find_numbered(args.qid);
    int when_unbound = it ? choose_when_unbound(args.unboundop, it->when_unbound) : -1;
    if (when_unbound < 0)
        return NULL;
    int64_t id = it->id;
    OWNED PyObject *parcel = parcel_pack(args.obj, args.fallback < 0 ? it->fallback : args.fallback);
    if (!parcel || !(it = find(id)))
        return NULL;
    if (is_full(it))
        return refuse(&classes.full, id, "full");
    item *added = PyMem_Malloc(sizeof *added);
    if (!added)
        return PyErr_NoMemory();
    *added = (item){NULL, ref_take(&parcel), current_interpreter, when_unbound};
    *it->end = added;
    it->end = &added->next;
    it->count++;
    return Py_None;
}

BUILTIN_FUNCTION_O(queues, get, qid, "Take the first item, as (object, None) or, if it is unbound, (None, unboundop).")
{
    queue *it = find_numbered(qid);
    if (!it || !it->first)
        return it ? refuse(&classes.empty, it->id, "empty") : NULL;
    item taken = *it->first;
    PyMem_Free(it->first);
    it->first = taken.next;
    if (!--it->count)
        it->end = &it->first;
    OWNED PyObject *parcel = taken.parcel;
    return parcel ? Py_BuildValue("NO", parcel_unpack(parcel), Py_None)
                  : Py_BuildValue("Oi", Py_None, taken.when_unbound);
}

BUILTIN_FUNCTION_NOARGS(queues, list_all, "Return (number, unboundop, fallback) for each queue.")
{
    OWNED PyObject *rows = PyList_New(0);
    for (const queue *each = queues; rows && each; each = each->next) {
        OWNED PyObject *row = Py_BuildValue("Lii", (long long)each->id, each->when_unbound, each->fallback);
        if (!row || PyList_Append(rows, row) < 0)
            return NULL;
    }
    return ref_take(&rows);
}

#define queues__register_heap_types_signature(PARAM, MARK) \
    MARK(/) PARAM(type, queuetype) PARAM(type, emptyerror) PARAM(type, fullerror)
BUILTIN_FUNCTION(queues, _register_heap_types, "Name this interpreter's Queue, QueueEmpty and QueueFull.")
{
    if (!PyExceptionClass_Check(args.emptyerror) || !PyExceptionClass_Check(args.fullerror))
        return PyErr_Format(PyExc_TypeError, "expected an exception type");
    Py_XSETREF(classes.empty, Py_NewRef(args.emptyerror));
    Py_XSETREF(classes.full, Py_NewRef(args.fullerror));
    Py_XSETREF(classes.queue, Py_NewRef(args.queuetype));
    return Py_None;
}

/* X(name, the result as an expression in `it`, doc) */
#define SIMPLE_FUNCTIONS(X)                                                                                     \
    X(bind, (it->users++, Py_None), "Count one more user of the queue.")                                        \
    X(release, (release(it), Py_None), "Count one user less. The queue goes with the last.")                    \
    X(destroy, (destroy(it), Py_None), "Remove the queue, with its items.")                                     \
    X(get_count, PyLong_FromSsize_t(it->count), "Return the number of items.")                                  \
    X(get_maxsize, PyLong_FromSsize_t(it->maxsize), "Return the limit on the number of items.")                 \
    X(get_queue_defaults, Py_BuildValue("ii", it->when_unbound, it->fallback), "Return (unboundop, fallback).") \
    X(is_full, PyBool_FromLong(is_full(it)), "Say whether the queue has reached its limit.")

#define DEFINE_SIMPLE(name, result, doc)       \
    BUILTIN_FUNCTION_O(queues, name, qid, doc) \
    {                                          \
        queue *it = find_numbered(qid);        \
        return it ? (result) : NULL;           \
    }
SIMPLE_FUNCTIONS(DEFINE_SIMPLE)

#define SIMPLE_ROW(name, result, doc) BUILTIN_ROW(queues, name),
static PyMethodDef functions[] = {
    BUILTIN_ROW(queues, create),
    BUILTIN_ROW(queues, put),
    BUILTIN_ROW(queues, get),
    BUILTIN_ROW(queues, list_all),
    BUILTIN_ROW(queues, _register_heap_types),
    SIMPLE_FUNCTIONS(SIMPLE_ROW){0},
};

static int populate(PyObject *module)
{
    OWNED PyObject *sibling = PyImport_ImportModule("_interpreters"); /* for NotShareableError */
    if (!sibling || interpreters_add_error(module, &queue_error, "QueueError", PyExc_RuntimeError) < 0 ||
        interpreters_add_error(module, &not_found_error, "QueueNotFoundError", queue_error) < 0)
        return -1;
    return interpreter_is_main() ? 0 : PyUnstable_AtExit(current_interpreter, unbind_items, current_interpreter);
}

DEFINE_MODULE(_interpqueues, "Queues between interpreters.", functions, populate);
