/* vm/frames/frame.h: the record of a running call, and the frame object that Python sees.
 *
 * Frames sit in chunks that hang off the thread state, or inside a generator. A frame object is made only when
 * something asks for it; if it outlives the call, the record moves into it.
 *
 * Invariants:
 *  - A variable is NULL or an owned reference at all times. What the temporaries hold is told by the place of `ip`.
 *  - `ip` is stored before anything is called that may look at the frame.
 *  - A frame owns references to its function and to the code of its unit.
 */
#pragma once

#include "types/function/function.h"
#include "vm/unit.h"

enum {
    FRAME_FROM_C = 1, /* its result goes to a C caller */
    FRAME_IN_GENERATOR = 2,
    FRAME_OPENS_CHUNK = 4,
    FRAME_INITIALISES = 8, /* it runs __init__, and the instance waits in the caller's first operand slot */
    FRAME_HAS_EXTRAS = 16, /* `locals` or `object` may be set */
    FRAME_IN_OBJECT = 32,  /* it has finished, or never ran */
    FRAME_OPERATES = 64,   /* it runs a special method for its caller's instruction: see vm/ops/specials.h */
    FRAME_REFLECTS = 128,  /* with that: the method is the second operand's */
    FRAME_STANDS_IN = 256, /* with that: it is not the instruction's own, as __eq__ is not for != */
    FRAME_FEEDS = 512,     /* of a generator that is the argument of its caller's CALL, which is to run when it stops */
    FRAME_STEPS = 1024,    /* of a generator that its caller's CALL of next() has resumed */
    FRAME_RESUMERS = FRAME_FROM_C | FRAME_FEEDS | FRAME_STEPS,
};

struct vm_frame {
    vm_frame *previous;
    vm_instruction *ip;
    PyFunctionObject *function;
    vm_unit *unit;
    PyObject *locals;      /* the namespace of module or class code; owned */
    PyFrameObject *object; /* owned */
    uint32_t flags;
    uint32_t last_trace; /* in traced code: the index of the TRACE instruction that ran last */
    PyObject *slots[];
};

enum { FRAME_UNKNOWN_OFFSET = -2 };

/* Extensions depend on the offsets of the fields up to `scratch`. */
struct _frame {
    PyObject_HEAD
    PyFrameObject *f_back; /* once the record has moved in */
    void *stand_in;        /* what greenlet walks in place of CPython's record */
    PyObject *f_trace;
    int f_lineno; /* if not zero, it overrides the line table */
    bool trace_lines, trace_opcodes;
    PyObject *extra_locals; /* names stored through f_locals that are not variables */
    PyObject *locals_copy;  /* for PyEval_GetLocals */
    PyObject *overwritten;  /* values replaced through f_locals, which a callee may still be borrowing */
    void *scratch;
    vm_frame *frame;
    PyCodeObject *code;
    int last_offset; /* in bytes, once the frame is being left; until then FRAME_UNKNOWN_OFFSET */
    _Alignas(void *) char storage[];
};

/* A frame made by PyFrame_New has no unit. */
ALWAYS_INLINE PyCodeObject *frame_code(const vm_frame *frame)
{
    return frame->unit ? frame->unit->code : frame->object->code;
}
ALWAYS_INLINE PyObject **frame_temporaries(vm_frame *frame) { return frame->slots + frame->unit->variable_count; }

/* Takes room for a frame from the thread's stack and counts it against the recursion limit. NULL, with no exception, if
 * there is none at hand or something wants the thread to pause. */
ALWAYS_INLINE vm_frame *frame_try_reserve(PyThreadState *thread, vm_unit *unit)
{
    uintptr_t start = (uintptr_t)thread->datastack_top, end = start + unit->frame_size;
    if (UNLIKELY(end > (uintptr_t)thread->datastack_limit || thread->py_recursion_remaining <= 0 || poll_pending() ||
                 --unit->heat < 0))
        return NULL;
    thread->datastack_top = (PyObject **)end;
    thread->py_recursion_remaining--;
    return (vm_frame *)start;
}

/* Fills in a reserved frame but for its variables. Consumes the reference to `function`. */
ALWAYS_INLINE void frame_init(vm_frame *frame, PyObject *function, vm_unit *unit, uint32_t flags)
{
    frame->ip = unit->instructions;
    frame->function = (PyFunctionObject *)function;
    frame->unit = unit;
    frame->locals = NULL;
    frame->object = NULL;
    frame->flags = flags;
    Py_INCREF(unit->code);
}

ALWAYS_INLINE void frame_unbind_from(vm_frame *frame, size_t first)
{
    /* Volatile, or the loop becomes a call of memset, which is slower for the usual few. */
    PyObject *volatile *slots = frame->slots;
    for (size_t i = first, count = frame->unit->variable_count; i < count; i++)
        slots[i] = NULL;
}

/* A frame for a call of `function` with every variable unbound, or NULL with an exception set. It may poll, so the
 * caller's `ip` must be stored. The frame is not yet linked to the thread. */
vm_frame *frame_push(PyObject *function);

/* The same for one of the function's units, without polling or checking the depth. */
vm_frame *frame_reserve(PyObject *function, vm_unit *unit);

/* Like frame_push, with the arguments (borrowed) bound to the parameters. `first` may be NULL, or goes before them. */
vm_frame *frame_push_call(PyObject *function, PyObject *first, PyObject *const *args, size_t count, PyObject *kwnames);

/* Releases what an unlinked frame holds, its temporaries and its code aside, or moves it into its frame object. */
void frame_clear(vm_frame *frame);

/* Clears an unlinked frame and gives its room back. */
void frame_pop(vm_frame *frame);

/* Releases the temporaries from `depth` up that the place of `ip` owns. */
void frame_release_temporaries(vm_frame *frame, unsigned depth);

/* Visits what the frame holds; its temporaries only if it is `suspended`. */
int frame_traverse(vm_frame *frame, bool suspended, visitproc visit, void *arg);

/* f_lasti and f_lineno. */
int frame_offset(const vm_frame *frame);
int frame_line(const vm_frame *frame);

/* The frame's object (borrowed), made on first use. An exception that is set stays set unless this fails. */
PyFrameObject *frame_object_of(vm_frame *frame);

/* Moves the record of a finished frame into its object, which something else still holds. */
void frame_move_into_object(vm_frame *frame);

/* frame.f_locals, and locals(), which gives a snapshot where that gives a proxy. */
PyObject *frame_locals_view(vm_frame *frame);
PyObject *frame_locals_snapshot(vm_frame *frame);

/* The value (borrowed) of a variable, looking through its cell if it has one, or NULL. */
PyObject *frame_variable(vm_frame *frame, int index);

/* Adds a line for the frame to the traceback of the raised exception. */
int traceback_add(vm_frame *frame);
