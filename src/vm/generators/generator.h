/* vm/generators/generator.h: generators, coroutines and async generators, which share one layout.
 *
 * Invariants:
 *  - While one is suspended, its frame's `ip` is the instruction that suspended it, and all its temporaries are owned.
 *  - It holds the code of its frame until it dies, and the rest of the frame until it finishes.
 */
#pragma once

#include "vm/frames/frame.h"
#include "vm/tracing/tracing.h"

typedef enum {
    GENERATOR_NEW,
    GENERATOR_SUSPENDED,  /* at a yield of its own */
    GENERATOR_DELEGATING, /* at a `yield from` or an `await`, whose iterator is the topmost temporary */
    GENERATOR_RUNNING,
    GENERATOR_FINISHED,
    GENERATOR_CHAINED, /* these two are explained in chains.c */
    GENERATOR_PARKED,
} generator_state;

typedef struct generator {
    PyObject_HEAD
    PyObject *weak_list, *name, *qualname;
    _PyErr_StackItem handled;
    PyObject
        *extra; /* a coroutine's origin, an async generator's finalizer hook, or an item that was yielded too soon */
    struct generator *root;
    struct generator *leaf; /* of a root that is suspended; otherwise NULL in a chain */
    uint32_t links;         /* of a root: how many generators are GENERATOR_CHAINED */
    uint16_t stamp;         /* of a root: tracing_diversions when none of them was traced */
    uint8_t state;
    bool has_called_hooks : 1, is_closing : 1, is_stepping : 1; /* for an async generator */
    vm_frame frame;
} generator;

ALWAYS_INLINE generator *generator_of(const vm_frame *frame)
{
    return (generator *)((char *)frame - offsetof(generator, frame));
}

/* Makes its frame the thread's current one. `resumer` is one of FRAME_RESUMERS, or zero. */
ALWAYS_INLINE void generator_link(generator *self, uint32_t resumer)
{
    PyThreadState *thread = &thread_current->base;
    self->state = GENERATOR_RUNNING;
    self->frame.flags = (self->frame.flags & ~FRAME_RESUMERS) | resumer;
    self->frame.previous = thread->current_frame;
    self->handled.previous_item = thread->exc_info;
    thread->current_frame = &self->frame;
    thread->exc_info = &self->handled;
    thread->py_recursion_remaining--;
}

ALWAYS_INLINE void generator_unlink(generator *self, generator_state state)
{
    PyThreadState *thread = &thread_current->base;
    self->state = state;
    thread->current_frame = self->frame.previous;
    thread->exc_info = self->handled.previous_item;
    thread->py_recursion_remaining++;
    self->frame.previous = NULL;
}

/* Chains. */

ALWAYS_INLINE void generator_park_under(generator *root, generator *self)
{
    PyThreadState *thread = &thread_current->base;
    self->state = GENERATOR_PARKED;
    self->root = root;
    root->leaf = self;
    thread->current_frame = root->frame.previous;
    thread->exc_info = root->handled.previous_item;
    thread->py_recursion_remaining += (int)root->links + 1;
}

/* Suspends a generator at its yield, with those that delegate to it. Returns the outermost. */
generator *generator_park_slowly(generator *self);

ALWAYS_INLINE bool generator_can_unpark(const generator *self)
{
    return self->state == GENERATOR_CHAINED && self->leaf && self->stamp == tracing_diversions &&
           thread_current->base.py_recursion_remaining > (int)self->links;
}

/* Like generator_link, for a root. Returns the frame that goes on. */
ALWAYS_INLINE vm_frame *generator_unpark(generator *root, uint32_t resumer)
{
    PyThreadState *thread = &thread_current->base;
    generator *leaf = root->leaf;
    root->leaf = NULL;
    root->frame.flags = (root->frame.flags & ~FRAME_RESUMERS) | resumer;
    root->frame.previous = thread->current_frame;
    root->handled.previous_item = thread->exc_info;
    leaf->state = GENERATOR_RUNNING;
    thread->exc_info = &leaf->handled;
    thread->py_recursion_remaining -= (int)root->links + 1;
    return thread->current_frame = &leaf->frame;
}

void generator_untangle_chain(generator *self);

/* Comes before any look at the state of a generator that may be in a chain. */
ALWAYS_INLINE generator *generator_untangle(void *object)
{
    generator *self = object;
    if (UNLIKELY(self->state >= GENERATOR_CHAINED))
        generator_untangle_chain(self);
    return self;
}

ALWAYS_INLINE PyTypeObject *generator_type_for(const PyCodeObject *code)
{
    return code->co_flags & CO_COROUTINE         ? &PyCoro_Type
           : code->co_flags & CO_ASYNC_GENERATOR ? &PyAsyncGen_Type
                                                 : &PyGen_Type;
}

/* One whose slots are still to be filled. Unless it fails, it consumes `function`, which is NULL for a finished one. */
generator *generator_new(vm_unit *unit, PyFunctionObject *function);

/* Whether an exception thrown in at this yield would run any code of the generator's own. */
bool generator_catches_at(const vm_unit *unit, const vm_instruction *ip);

/* Whether freeing a generator or a coroutine would only release what it holds. */
bool generator_goes_quietly(PyObject *self);

/* Moves the contents of the running frame into a new generator, and leaves it empty but for its code. */
PyObject *generator_from_frame(vm_frame *frame);

/* Unlinks and clears a generator whose frame has returned or raised. */
void generator_finish(generator *self);

/* Tell the ITERATE, SEND or CALL that resumed a generator that it has returned `value` (consumed), or has raised. */
vm_instruction *generator_deliver_return(vm_instruction *ip, vm_frame *frame, PyObject *value, uint32_t flags);
void generator_deliver_error(vm_instruction *ip, vm_frame *frame);

PySendResult generator_send(PyObject *self, PyObject *value, PyObject **result);

/* The arguments of a call of throw(). */
typedef struct {
    PyObject *const *items;
    Py_ssize_t count;
} throw_arguments;

/* Checks their number, and warns about the old form. */
int generator_check_throw(const char *name, throw_arguments arguments, PyObject *kwnames);

/* With `closes_delegate`, a GeneratorExit closes the iterator that is being delegated to instead of being thrown into
 * it. */
PySendResult generator_throw(generator *self, throw_arguments arguments, bool closes_delegate, PyObject **result);
PyObject *generator_close(generator *self);

/* The outcome of a send as the methods give it: a return becomes StopIteration. */
PyObject *generator_result(PyObject *self, PySendResult outcome, PyObject *result);

/* The iterator being delegated to (borrowed), or NULL. */
PyObject *generator_delegate(generator *self);

/* Slots and attributes that the three types share. */
void generator_dealloc(PyObject *self);
void generator_finalize(PyObject *self);
int generator_traverse(PyObject *self, visitproc visit, void *arg);
PyObject *generator_repr(PyObject *self);
PyObject *generator_get_text(PyObject *self, void *offset);
int generator_set_text(PyObject *self, PyObject *value, void *offset);
PyObject *generator_get_frame(PyObject *self, void *attribute);
PyObject *generator_get_code(PyObject *self, void *attribute);
PyObject *generator_get_delegate(PyObject *self, void *unused);
PyObject *generator_get_running(PyObject *self, void *unused);
PyObject *generator_get_suspended(PyObject *self, void *unused);

// clang-format off
#define GENERATOR_ATTRIBUTES(prefix, delegate, get_running)                                     \
    {"__name__", generator_get_text, generator_set_text, NULL, (void *)offsetof(generator, name)},         \
    {"__qualname__", generator_get_text, generator_set_text, NULL, (void *)offsetof(generator, qualname)}, \
    {prefix delegate, generator_get_delegate},                                                  \
    {prefix "running", get_running},                                                            \
    {prefix "suspended", generator_get_suspended},                                              \
    {prefix "frame", generator_get_frame, NULL, NULL, prefix "frame"},                          \
    {prefix "code", generator_get_code, NULL, NULL, prefix "code"}

#define GENERATOR_SLOTS                                   \
    .tp_basicsize = sizeof(generator),                    \
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,  \
    .tp_weaklistoffset = offsetof(generator, weak_list),  \
    .tp_dealloc = generator_dealloc,                      \
    .tp_finalize = generator_finalize,                    \
    .tp_traverse = generator_traverse,                    \
    .tp_repr = generator_repr
// clang-format on

/* What `await` iterates over for an object. */
PyObject *awaitable_iterator(PyObject *object);

/* The awaitable that asend(), athrow() or aclose() returns: one step of an async generator. */
typedef enum { STEP_NEW, STEP_UNDER_WAY, STEP_ENDED } step_progress;

typedef struct {
    PyObject_HEAD
    generator *target;
    PyObject *value; /* what asend() sends, the tuple that athrow() throws, or NULL for aclose() */
    step_progress progress;
} async_step;

ALWAYS_INLINE void async_step_end(async_step *self)
{
    self->progress = STEP_ENDED;
    self->target->is_stepping = false;
}
