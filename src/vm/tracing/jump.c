/* vm/tracing/jump.c: moves a paused frame to another line, as a debugger's `jump` does.
 *
 * A jump may drop values from the stack but cannot invent any, so it can leave a loop or a handler but not enter one.
 * To tell which, each value on the stack at each instruction is given a kind.
 */
#include "types/exception/exception.h"
#include "vm/tracing/tracing.h"
#include "vm/translate/steps.h"

typedef enum { KIND_OBJECT, KIND_MAYBE_NULL, KIND_ITERATOR, KIND_EXCEPTION, KIND_OFFSET } value_kind;

/* Stacks share their lower parts. A stack is the index of its top entry; the first entry is the empty stack. */
typedef struct {
    value_kind kind;
    int below, depth;
} entry;

enum { EMPTY, UNREACHED = -1 };

typedef struct {
    step_list list;
    VECTOR(entry) entries;
    VECTOR(int) queue;
    int *stacks; /* before each step */
    bool failed;
} survey;

static entry top(const survey *self, int stack) { return self->entries.items[stack]; }

static int push(survey *self, int stack, value_kind kind)
{
    entry pushed = {kind, stack, top(self, stack).depth + 1};
    self->failed |= !vector_push(&self->entries, pushed);
    return self->failed ? EMPTY : (int)self->entries.count - 1;
}

static int cut_to(const survey *self, int stack, int depth)
{
    while (stack != EMPTY && top(self, stack).depth > depth)
        stack = top(self, stack).below;
    return stack;
}

static int pop(const survey *self, int stack, int count) { return cut_to(self, stack, top(self, stack).depth - count); }

static int swap(survey *self, int stack, int distance)
{
    value_kind *kinds = PyMem_Malloc(distance * sizeof *kinds);
    self->failed |= !kinds;
    for (int i = 0; kinds && i < distance; i++, stack = pop(self, stack, 1))
        kinds[i] = top(self, stack).kind;
    for (int i = distance; kinds && i-- > 0;)
        stack = push(self, stack, kinds[i == 0 ? distance - 1 : i == distance - 1 ? 0 : i]);
    PyMem_Free(kinds);
    return stack;
}

static int stack_after(survey *self, const step *step, int stack)
{
    int op = step->op, arg = (int)step->arg, pops = opcode_pops(op, arg), pushes = opcode_pushes(op, arg);
    switch (op) {
    case OP_GET_ITER:
    case OP_GET_AITER: return push(self, pop(self, stack, 1), KIND_ITERATOR);
    case OP_PUSH_EXC_INFO: return push(self, stack, KIND_EXCEPTION);
    case OP_LOAD_FAST_AND_CLEAR:
    case OP_PUSH_NULL: return push(self, stack, KIND_MAYBE_NULL);
    case OP_COPY: return push(self, stack, top(self, pop(self, stack, arg - 1)).kind);
    case OP_SWAP: return swap(self, stack, arg);
    case OP_LOAD_GLOBAL:
    case OP_LOAD_ATTR:
    case OP_LOAD_SUPER_ATTR:
    case OP_LOAD_SPECIAL:
        stack = push(self, pop(self, stack, pops), KIND_OBJECT);
        return pushes == 2 ? push(self, stack, KIND_MAYBE_NULL) : stack;
    }
    for (; pushes > pops; pushes--)
        stack = push(self, stack, KIND_OBJECT);
    return pop(self, stack, pops - pushes);
}

static void reach(survey *self, int index, int stack)
{
    if (self->stacks[index] != UNREACHED)
        return;
    self->stacks[index] = stack;
    self->failed |= !vector_push(&self->queue, index);
}

static int take_survey(survey *self, PyCodeObject *code)
{
    step_list *list = &self->list;
    if (steps_read(list, code) < 0)
        return -1;
    if (!(self->stacks = malloc(list->count * sizeof(int))) || !vector_push(&self->entries, (entry){0}))
        return PyErr_NoMemory(), -1;
    for (int i = 0; i < list->count; i++)
        self->stacks[i] = UNREACHED;
    reach(self, 0, EMPTY);
    while (self->queue.count && !self->failed) {
        int index = vector_pop(&self->queue), before = self->stacks[index];
        const step *step = &list->steps[index];
        if (step->handler >= 0 && self->stacks[list->catches.items[step->handler].target] == UNREACHED) {
            const vm_catch *handler = &list->catches.items[step->handler];
            int kept = cut_to(self, before, handler->depth);
            while (!self->failed && top(self, kept).depth < handler->depth)
                kept = push(self, kept, KIND_OBJECT);
            reach(self, (int)handler->target,
                  push(self, handler->wants_offset ? push(self, kept, KIND_OFFSET) : kept, KIND_EXCEPTION));
        }
        int after = stack_after(self, step, before);
        if (step->target != NO_STEP)
            reach(self, step->target, after);
        if (!(opcode_table[step->op].flags & OPF_ENDS))
            reach(self, index + 1, after);
    }
    return self->failed ? (PyErr_NoMemory(), -1) : 0;
}

static void release_survey(survey *self)
{
    steps_free(&self->list);
    vector_free(&self->entries);
    vector_free(&self->queue);
    free(self->stacks);
}

/* Choosing the destination */

static bool can_become(const survey *self, int from, int to)
{
    from = cut_to(self, from, top(self, to).depth);
    if (top(self, from).depth != top(self, to).depth)
        return false;
    for (; to != EMPTY; from = pop(self, from, 1), to = pop(self, to, 1)) {
        value_kind have = top(self, from).kind, need = top(self, to).kind;
        if (have != need && need != KIND_MAYBE_NULL && (need != KIND_OBJECT || have == KIND_MAYBE_NULL))
            return false;
    }
    return true;
}

static const char *obstacle(const survey *self, int to)
{
    switch (to == UNREACHED ? -1 : (int)top(self, to).kind) {
    case -1: return "code may be unreachable.";
    case KIND_EXCEPTION: return "can't jump into an 'except' block as there's no exception";
    case KIND_OFFSET: return "can't jump into a re-raising block as there's no location";
    case KIND_ITERATOR: return "can't jump into the body of a for loop";
    default: return "incompatible stacks";
    }
}

/* Of the places where the first line from `line` on begins, returns the step that keeps the most of the stack. */
static int choose_step(const survey *self, int from, long line)
{
    code_position position;
    code_positions_begin(self->list.code, &position);
    int best = -1, best_line = INT_MAX, previous_line = -1;
    const char *refusal = NULL;
    bool started = false;
    for (int i = 0; i < self->list.count; i++) {
        const step *step = &self->list.steps[i];
        while (position.end <= (int)step->offset && code_positions_next(&position))
            continue;
        started |= step->op == OP_RESUME;
        if (!started || position.line < 0 || position.line == previous_line)
            continue;
        previous_line = position.line;
        if (position.line < line || position.line > best_line)
            continue;
        if (position.line < best_line)
            best = -1, best_line = position.line;
        int to = self->stacks[i];
        /* The stack at END_FOR is not that of the bytecode, as an exhausted loop arrives with no item. */
        if (to == UNREACHED || step->op == OP_END_FOR || !can_become(self, from, to))
            refusal = obstacle(self, to);
        else if (best < 0 || top(self, to).depth > top(self, self->stacks[best]).depth)
            best = i;
    }
    if (best_line == INT_MAX)
        return error_format(PyExc_ValueError, "line %ld comes after the current code block", line);
    return best >= 0 ? best : error_format(PyExc_ValueError, "%s", refusal);
}

/* Going there */

/* The code at the destination may take any variable to be bound. */
static int bind_variables(vm_frame *frame)
{
    int unbound = 0;
    for (uint32_t i = 0; i < frame->unit->variable_count; i++)
        unbound += !frame->slots[i];
    if (unbound && PyErr_WarnFormat(PyExc_RuntimeWarning, 0, "assigning None to %d unbound local%s", unbound,
                                    unbound == 1 ? "" : "s") < 0)
        return -1;
    for (uint32_t i = 0; i < frame->unit->variable_count; i++)
        if (!frame->slots[i])
            frame->slots[i] = Py_None;
    return 0;
}

static void move(const survey *self, vm_frame *frame, int from, int destination)
{
    const step *step = &self->list.steps[destination];
    frame->ip = tracing_find(frame->unit, step->offset);
    frame->last_trace = frame->ip - frame->unit->instructions;
    frame->object->f_lineno = 0;
    for (; top(self, from).depth > step->depth; from = pop(self, from, 1)) {
        PyObject *value = ref_take(&frame_temporaries(frame)[top(self, from).depth - 1]);
        if (top(self, from).kind == KIND_EXCEPTION && value && (value == Py_None || PyExceptionInstance_Check(value)))
            Py_XSETREF(thread_current->base.exc_info->exc_value, value);
        else
            Py_XDECREF(value);
    }
}

static int check_moment(vm_frame *frame)
{
    switch (thread_current->base.what_event) {
    case -1: return error_format(PyExc_ValueError, "f_lineno can only be set in a trace function");
    case EVENT_PY_START: return error_format(PyExc_ValueError, "can't jump from the 'call' trace event of a new frame");
    case EVENT_CALL:
    case EVENT_C_RETURN: return error_format(PyExc_ValueError, "can't jump during a call");
    case EVENT_PY_RESUME:
    case EVENT_PY_YIELD:
    case EVENT_LINE:
    case EVENT_JUMP:
    case EVENT_BRANCH_LEFT:
    case EVENT_BRANCH_RIGHT:
        return frame == tracing_paused_frame
                   ? 0
                   : error_format(PyExc_ValueError, "can only jump in the frame that is being traced");
    default: return error_format(PyExc_ValueError, "can only jump from a 'line' trace event");
    }
}

int tracing_jump(vm_frame *frame, PyObject *number)
{
    if (check_moment(frame) < 0)
        return -1;
    int overflow;
    long line = PyLong_AsLongAndOverflow(number, &overflow);
    if (overflow || line != (int)line)
        return error_format(PyExc_ValueError, "lineno out of range");
    if (line < frame_code(frame)->co_firstlineno)
        return error_format(PyExc_ValueError, "line %ld comes before the current code block", line);
    __attribute__((cleanup(release_survey))) survey self = {0};
    if (take_survey(&self, frame_code(frame)) < 0)
        return -1;
    const vm_instruction *start = frame->ip;
    int here = 0;
    while (self.list.steps[here].offset < tracing_offset(frame, start))
        here++;
    int destination = choose_step(&self, self.stacks[here], line);
    if (destination < 0 || bind_variables(frame) < 0)
        return -1;
    if (frame->ip != start)
        return error_format(PyExc_RuntimeError, "the frame was moved during a jump");
    move(&self, frame, self.stacks[here], destination);
    return 0;
}
