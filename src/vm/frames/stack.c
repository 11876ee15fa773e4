/* vm/frames/stack.c: the thread's stack of frames, in chunks from malloc. */
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "vm/frames/frame.h"
#include "vm/interpreter.h"
#include "vm/vm.h"

enum { CHUNK_SIZE = 64 << 10 };

/* Kept so that calls across the end of a chunk do not go to malloc each time. */
static _PyStackChunk *spare_chunk;

static int open_chunk(PyThreadState *thread, size_t frame_size)
{
    size_t size = Py_MAX(CHUNK_SIZE, frame_size + sizeof(_PyStackChunk));
    _PyStackChunk *chunk = spare_chunk, *below = thread->datastack_chunk;
    if (chunk && chunk->size >= size) {
        spare_chunk = NULL;
    } else if ((chunk = malloc(size))) {
        chunk->size = size;
    } else {
        PyErr_NoMemory();
        return -1;
    }
    chunk->previous = below;
    if (below)
        below->top = thread->datastack_top - below->data;
    thread->datastack_chunk = chunk;
    thread->datastack_top = chunk->data;
    thread->datastack_limit = (PyObject **)((char *)chunk + chunk->size);
    return 0;
}

static void close_chunk(PyThreadState *thread)
{
    _PyStackChunk *chunk = thread->datastack_chunk, *below = chunk->previous;
    thread->datastack_chunk = below;
    thread->datastack_top = below ? below->data + below->top : NULL;
    thread->datastack_limit = below ? (PyObject **)((char *)below + below->size) : NULL;
    free(spare_chunk);
    spare_chunk = chunk;
}

void vm_thread_clear(PyThreadState *thread)
{
    /* A thread that fork() left behind still has frames, which frame objects may point to. */
    while (thread->datastack_chunk && !thread->current_frame)
        close_chunk(thread);
}

int vm_check_depth(void)
{
    if (LIKELY(thread_current->base.py_recursion_remaining > 0))
        return 0;
    return error_format(PyExc_RecursionError, "maximum recursion depth exceeded");
}

vm_frame *frame_push(PyObject *function)
{
    frames_settle();
    if ((UNLIKELY(poll_pending()) && vm_poll() < 0) || vm_check_depth() < 0)
        return NULL;
    function_object *self = (function_object *)function;
    vm_unit *unit = vm_unit_of((PyCodeObject *)self->base.func_code);
    if (!unit)
        return NULL;
    if (self->base.vectorcall == vm_call_function)
        self->unit = unit;
    if (UNLIKELY(--unit->heat < 0))
        vm_unit_warm(unit);
    return frame_reserve(function, unit);
}

vm_frame *frame_reserve(PyObject *function, vm_unit *unit)
{
    PyThreadState *thread = &thread_current->base;
    uint32_t flags = 0;
    if (UNLIKELY((uintptr_t)thread->datastack_top + unit->frame_size > (uintptr_t)thread->datastack_limit)) {
        flags = thread->datastack_chunk ? FRAME_OPENS_CHUNK : 0; /* the first chunk stays */
        if (open_chunk(thread, unit->frame_size) < 0)
            return NULL;
    }
    vm_frame *frame = (vm_frame *)thread->datastack_top;
    thread->datastack_top = (PyObject **)((char *)frame + unit->frame_size);
    thread->py_recursion_remaining--;
    frame_init(frame, Py_NewRef(function), unit, flags);
    frame_unbind_from(frame, 0);
    frame->previous = NULL;
    if (UNLIKELY(!(unit->code->co_flags & CO_OPTIMIZED))) {
        frame->locals = Py_NewRef(PyFunction_GET_GLOBALS(function));
        frame->flags |= FRAME_HAS_EXTRAS;
    }
    return frame;
}

void frame_clear(vm_frame *frame)
{
    PyFrameObject *object = frame->object;
    if (object) {
        bool outlives = Py_REFCNT(object) > 1;
        if (outlives)
            frame_move_into_object(frame);
        frame->object = NULL;
        Py_DECREF(object);
        if (outlives)
            return;
    }
    for (uint32_t i = frame->unit->variable_count; i--;) /* the last first, as finalizers see on CPython */
        Py_CLEAR(frame->slots[i]);
    Py_CLEAR(frame->locals);
    Py_CLEAR(frame->function);
}

void frame_pop(vm_frame *frame)
{
    PyThreadState *thread = &thread_current->base;
    thread->py_recursion_remaining++;
    frame_clear(frame);
    Py_DECREF(frame_code(frame));
    if (UNLIKELY(frame->flags & FRAME_OPENS_CHUNK))
        close_chunk(thread);
    else
        thread->datastack_top = (PyObject **)frame;
}

void frame_release_temporaries(vm_frame *frame, unsigned depth)
{
    const vm_place *place = vm_place_of(frame->unit, frame->ip);
    for (unsigned position = place->depth; position-- > depth;) {
        if (vm_place_owns(place, position))
            Py_CLEAR(frame_temporaries(frame)[position]);
    }
}

int frame_traverse(vm_frame *frame, bool suspended, visitproc visit, void *arg)
{
    Py_VISIT(frame->object);
    Py_VISIT(frame->locals);
    Py_VISIT(frame->function);
    size_t count = frame->unit->variable_count;
    if (suspended)
        count += vm_place_of(frame->unit, frame->ip)->depth;
    for (size_t i = 0; i < count; i++)
        Py_VISIT(frame->slots[i]);
    return 0;
}

void vm_visit_variables(visitproc visit, void *arg)
{
    for (vm_frame *frame = thread_current->base.current_frame; frame; frame = frame->previous)
        frame_traverse(frame, false, visit, arg);
}

int Py_GetRecursionLimit(void) { return thread_current->base.py_recursion_limit; }
