/* jit/callback.c: runs a function that C calls, such as a sort's key or a __hash__, as a subroutine.
 *
 * A callback changes no more than any subroutine does. So a region that has called the C, and allows for that much, is
 * left as it is, until the callback needs frames itself.
 */
#include "jit/callback.h"

#include "jit/control.h"
#include "model/quiet.h"
#include "types/tuple.h"
#include "vm/interpreter.h"

typedef struct running_callback {
    struct running_callback *outer;
    void *caller; /* what compiled_caller was */
    int depth;    /* taken from the recursion limit for the frames that are missing */
} running_callback;

/* The innermost of those that have no frame. Another thread runs only when there is none. */
static running_callback *running;

void callback_allow(jit_profile *profile)
{
    int count = profile->unit->plain_arguments;
    profile->unit->has_callback =
        count >= 0 && count <= JIT_MOST_ARGUMENTS && !profile->generator_start && !profile->needs_frame;
}

static bool is_called_by_region(void) { return (uintptr_t)compiled_caller > (uintptr_t)CALLER_IS_OBSERVED; }

static void settle_from_outermost(const running_callback *self)
{
    if (!self)
        return;
    settle_from_outermost(self->outer);
    thread_current->base.py_recursion_remaining += self->depth;
    if ((uintptr_t)self->caller > (uintptr_t)CALLER_IS_OBSERVED)
        region_abandon(self->caller);
}

void callback_settle_callers(void)
{
    const running_callback *innermost = running;
    running = NULL;
    settle_from_outermost(innermost);
}

/* Tells the instruction that has led to this call to expect it, and not a need for frames. */
static void tell_caller(void)
{
    if (is_called_by_region()) {
        activation caller = machine_caller_at(compiled_caller);
        profile_note_callback(profile_site(caller.region->frames[caller.exit->frame].profile, caller.exit->blamed));
    } else if (compiled_caller) {
        control_note_callback();
    }
}

void callback_widen_caller(void)
{
    caller_is_narrow = false;
    if (is_called_by_region() && machine_callback_depth(compiled_caller) < 0) {
        tell_caller();
        frames_settle();
    }
}

NOINLINE static PyObject *call_before_compiling(PyObject *function, PyObject *const *args, size_t count)
{
    vm_unit *unit = ((function_object *)function)->unit;
    /* The function may lag behind its caller, which is being observed. */
    if (!unit->has_callback && unit->heat < vm_first_heat - vm_first_heat / 8)
        control_warm(unit);
    if (unit->has_callback)
        callback_allow(unit->profile);
    if (unit->has_callback) {
        int due = is_called_by_region() ? jit_limits.observations : jit_limits.countdown / 2;
        tell_caller();
        frames_settle();
        if (++unit->profile->calls_from_c > due)
            control_compile_callback(unit->profile);
    }
    return vm_call_in_frame(function, args, count, NULL);
}

COLD static void run_finalizers(void)
{
    frames_settle();
    object_finish_deallocs();
}

/* `depth` counts the callback and the inlined calls under it. */
ALWAYS_INLINE PyObject *run(vm_handler code, PyObject *function, PyObject *const *args, size_t count, int depth)
{
    callback_call call;
    call.entry.handler = code;
    call.operands[0] = Py_NewRef(function);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++)
        call.operands[1 + i] = Py_NewRef(args[i]);
    running_callback self = {running, compiled_caller, depth};
    thread_current->base.py_recursion_remaining -= depth;
    running = &self;
    compiled_caller = NULL;
    PyObject *result = vm_run(&call.entry);
    if (LIKELY(running == &self)) {
        running = self.outer;
        compiled_caller = self.caller;
        thread_current->base.py_recursion_remaining += self.depth;
    }
    if (UNLIKELY(*object_deallocs_put_off()))
        run_finalizers();
    return result;
}

NOINLINE static PyObject *call_with_defaults(PyObject *function, PyObject *const *args, size_t count)
{
    PyObject *defaults = PyFunction_GET_DEFAULTS(function), *all[JIT_MOST_ARGUMENTS];
    size_t missing = ((function_object *)function)->unit->plain_arguments - count;
    if (!defaults || missing > (size_t)PyTuple_GET_SIZE(defaults) || count > JIT_MOST_ARGUMENTS)
        return vm_call_in_frame(function, args, count, NULL);
    for (size_t i = 0; i < count + missing; i++)
        all[i] = i < count ? args[i] : PyTuple_GET_ITEM(defaults, PyTuple_GET_SIZE(defaults) - missing + i - count);
    return callback_run(function, all, count + missing);
}

COLD static PyObject *call_after_settling(PyObject *function, PyObject *const *args, size_t count)
{
    tell_caller();
    frames_settle();
    return callback_run(function, args, count);
}

PyObject *callback_run(PyObject *function, PyObject *const *args, size_t count)
{
    const vm_unit *unit = ((function_object *)function)->unit;
    const jit_subroutine *target = unit->has_callback ? unit->profile->callback : NULL;
    if (UNLIKELY(!target || !target->code))
        return call_before_compiling(function, args, count);
    if (UNLIKELY(count != (size_t)unit->plain_arguments))
        return call_with_defaults(function, args, count);
    int inlined = is_called_by_region() ? machine_callback_depth(compiled_caller) : compiled_caller ? -1 : 0;
    if (UNLIKELY(inlined < 0))
        return call_after_settling(function, args, count);
    if (UNLIKELY(thread_current->base.py_recursion_remaining <= inlined || stack_is_low() || poll_pending()))
        return vm_call_in_frame(function, args, count, NULL);
    return run(target->code, function, args, count, inlined + 1);
}
