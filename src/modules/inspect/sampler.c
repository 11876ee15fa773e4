/* modules/inspect/sampler.c: samples the Python stack on a timer of processor time, and notes the JIT's setbacks.
 *
 * The signal handler reads the stack where it is, and asks for no pause: that would end compiled code, and would blame
 * only places that poll. A frame may be half made at that moment, so the handler reads through inspect_peek(), copies
 * the names that it needs, and writes only to memory set aside for it.
 */
#include "jit/report.h"
#include "modules/inspect/inspect.h"
#include "runtime/signals.h"
#include "vm/frames/frame.h"

#include <execinfo.h>
#include <sched.h>

/* A build may have no JIT. */
#pragma weak machine_find_calls
#pragma weak report_listener

enum { DEEPEST = 256, MOST_FUNCTIONS = 1 << 14, MOST_WORDS = 1 << 25, TEXT_BYTES = 500 };

typedef struct {
    int kind, length;
    char data[TEXT_BYTES];
} text_copy;

typedef struct {
    const void *code, *name_object, *file_object; /* never followed: the code may have gone */
    int line;
    text_copy name, file;
} function_record;

typedef struct {
    PyCodeObject *code; /* owned */
    int offset, kind, exit, sample_count;
    sort_set seen[2];
} setback_record;

typedef struct {
    pid_t process;
    timer_t timer;
    struct sigaction earlier_action;
    uint16_t numbers[2 * MOST_FUNCTIONS]; /* a hash table of indices of functions, plus one */
    function_record *functions;
    uint16_t *words; /* for each sample: whether it is compiled, its depth, and its functions from the innermost */
    size_t function_count, word_count, lost;
    VECTOR(setback_record) setbacks;
} sampling;

static sampling *sampler;

/* Keeps the end of a text that is too long. */
static bool copy_text(text_copy *copy, PyObject *text)
{
    PyASCIIObject head;
    if (!inspect_peek(&head, text, sizeof head) || !head.state.kind || head.state.kind > 4 || head.length < 0)
        return false;
    const char *data = (char *)text + (head.state.ascii ? sizeof(PyASCIIObject) : sizeof(PyCompactUnicodeObject));
    if (!head.state.compact && !inspect_peek(&data, &((PyUnicodeObject *)text)->data, sizeof data))
        return false;
    copy->kind = head.state.kind;
    copy->length = (int)Py_MIN(head.length, TEXT_BYTES / copy->kind);
    return inspect_peek(copy->data, data + (head.length - copy->length) * copy->kind,
                        (size_t)copy->length * copy->kind);
}

/* The index of the unit's function, or -1. */
static int function_of(const vm_unit *unit)
{
    const PyCodeObject *address;
    PyCodeObject code;
    if (!inspect_peek(&address, &unit->code, sizeof(void *)) || !inspect_peek(&code, address, sizeof code) ||
        !PyCode_Check(&code))
        return -1;
    size_t at = (uintptr_t)address / 16 % COUNT_OF(sampler->numbers);
    for (; sampler->numbers[at]; at = (at + 1) % COUNT_OF(sampler->numbers)) {
        const function_record *known = &sampler->functions[sampler->numbers[at] - 1];
        if (known->code == address && known->name_object == code.co_qualname &&
            known->file_object == code.co_filename && known->line == code.co_firstlineno)
            return sampler->numbers[at] - 1;
    }
    if (sampler->function_count == MOST_FUNCTIONS)
        return -1;
    function_record *record = &sampler->functions[sampler->function_count];
    *record = (function_record){address, code.co_qualname, code.co_filename, code.co_firstlineno};
    if (!copy_text(&record->name, code.co_qualname) || !copy_text(&record->file, code.co_filename))
        return -1;
    return (sampler->numbers[at] = ++sampler->function_count) - 1;
}

static bool record_sample(const PyThreadState *thread, const void *context)
{
    const vm_unit *units[DEEPEST];
    int hidden = machine_find_calls && thread->holds_gil ? machine_find_calls(context, units, DEEPEST) : -1;
    int depth = Py_MAX(hidden, 0);
    for (vm_frame frame = {.previous = thread->current_frame}; frame.previous && depth < DEEPEST;) {
        if (!inspect_peek(&frame, frame.previous, sizeof frame))
            return false;
        if (frame.unit)
            units[depth++] = frame.unit;
    }
    if (sampler->word_count + 2 + depth > MOST_WORDS)
        return false;
    uint16_t *words = sampler->words + sampler->word_count;
    for (int i = 0; i < depth; i++) {
        int function = i && units[i] == units[i - 1] ? words[1 + i] : function_of(units[i]);
        if (function < 0)
            return false;
        words[2 + i] = (uint16_t)function;
    }
    words[0] = hidden >= 0;
    words[1] = (uint16_t)depth;
    sampler->word_count += 2 + depth;
    return true;
}

/* Handlers in several threads may overlap with each other, and with the end of sampling. */
static bool is_busy;

static void handle_tick(int number, siginfo_t *cause, void *context)
{
    if (__atomic_test_and_set(&is_busy, __ATOMIC_ACQUIRE))
        return;
    int error = errno;
    const PyThreadState *thread = PyGILState_GetThisThreadState();
    if (sampler)
        sampler->lost += !thread || !record_sample(thread, context);
    errno = error;
    __atomic_clear(&is_busy, __ATOMIC_RELEASE);
}

static void note_setback(jit_setback setback)
{
    setback_record record = {setback.unit->code, 2 * (int)vm_place_of(setback.unit, setback.ip)->offset, setback.kind,
                             setback.exit};
    if (setback.site) {
        record.sample_count = setback.site->is_varied ? MOST_SAMPLES + 1 : setback.site->sample_count;
        memcpy(record.seen, setback.site->seen, sizeof record.seen);
    }
    if (vector_push(&sampler->setbacks, record))
        Py_INCREF(record.code);
}

static void free_sampler(sampling *run)
{
    VECTOR_EACH(each, &run->setbacks)
        Py_DECREF(each->code);
    vector_free(&run->setbacks);
    free(run->functions);
    free(run->words);
    free(run);
}

BUILTIN_FUNCTION_NOARGS(sampler, start_sampling,
                        "Sample each millisecond of processor time, or each tick of the kernel.")
{
    if (sampler)
        return PyErr_Format(PyExc_RuntimeError, "a profile is already running");
    backtrace(&(void *){0}, 1); /* its first call loads a library, which a handler may not */
    sampling *run = calloc(1, sizeof *run);
    if (!run)
        return PyErr_NoMemory();
    struct sigevent notice = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    if (!(run->functions = malloc(MOST_FUNCTIONS * sizeof(function_record))) ||
        !(run->words = malloc(MOST_WORDS * sizeof(uint16_t))) || !inspect_peek(&(char){0}, run, 1) ||
        timer_create(CLOCK_PROCESS_CPUTIME_ID, &notice, &run->timer) < 0) {
        PyErr_SetFromErrno(PyExc_OSError);
        free_sampler(run);
        return NULL;
    }
    run->process = getpid();
    sampler = run;
    if (&report_listener)
        report_listener = note_setback;
    sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = handle_tick, .sa_flags = SA_SIGINFO | SA_RESTART},
              &run->earlier_action);
    signals.is_borrowed[SIGPROF] = true;
    timer_settime(run->timer, 0, &(struct itimerspec){{0, 1000000}, {0, 1000000}}, NULL);
    return Py_None;
}

static PyObject *text_from(const text_copy *copy)
{
    return PyUnicode_FromKindAndData(copy->kind, copy->data, copy->length);
}

static PyObject *name_sorts(sort_set seen)
{
#define X(NAME, type) #NAME,
    static const char *const sort_names[] = {ALL_SORTS(X)};
#undef X
    OWNED PyObject *names = PyList_New(0);
    for (int i = 0; names && i < SORT_COUNT; i++) {
        if (seen >> i & 1 && inspect_append(names, PyUnicode_FromString(sort_names[i])) < 0)
            return NULL;
    }
    return ref_take(&names);
}

static PyObject *describe_setback(const setback_record *setback)
{
    static const char *const kinds[] = {[SETBACK_NEW_CASE] = "new case",
                                        [SETBACK_KEEPS_LEAVING] = "keeps leaving",
                                        [SETBACK_NOT_COMPILED] = "not compiled"};
    static const char *const exits[] = {
        [EXIT_GUARD] = "guard",    [EXIT_UNREACHED] = "unreached", [EXIT_FINALIZER] = "finalizer",
        [EXIT_PAUSE] = "pause",    [EXIT_LOUD] = "frame",          [EXIT_FAILED] = "exception",
        [EXIT_SETTLED] = "python", [EXIT_CALLS_BACK] = "python",   [EXIT_CALLER] = "callee"};
    return Py_BuildValue("(Oiss[NN]i)", setback->code, setback->offset, kinds[setback->kind], exits[setback->exit],
                         name_sorts(setback->seen[0]), name_sorts(setback->seen[1]), setback->sample_count);
}

BUILTIN_FUNCTION_NOARGS(sampler, stop_sampling,
                        "Give the functions, the samples, how many were lost, and the setbacks.")
{
    sampling *run = sampler;
    if (!run)
        return PyErr_Format(PyExc_RuntimeError, "no profile is running");
    /* A child of fork has no timer, and no other thread to wait for. */
    if (run->process == getpid()) {
        timer_delete(run->timer);
        while (__atomic_test_and_set(&is_busy, __ATOMIC_ACQUIRE))
            sched_yield();
    }
    sampler = NULL;
    __atomic_clear(&is_busy, __ATOMIC_RELEASE);
    signal(SIGPROF, SIG_IGN); /* drops a tick that is pending */
    sigaction(SIGPROF, &run->earlier_action, NULL);
    signals.is_borrowed[SIGPROF] = false;
    if (&report_listener)
        report_listener = NULL;
    OWNED PyObject *functions = PyList_New(0), *setbacks = PyList_New(0);
    bool is_whole = functions && setbacks;
    for (const function_record *each = run->functions; is_whole && each < run->functions + run->function_count; each++)
        is_whole = inspect_append(functions, Py_BuildValue("(NNi)", text_from(&each->name), text_from(&each->file),
                                                           each->line)) == 0;
    VECTOR_EACH(each, &run->setbacks)
        is_whole = is_whole && inspect_append(setbacks, describe_setback(each)) == 0;
    PyObject *result = is_whole ? Py_BuildValue("(Oy#nO)", functions, run->words, run->word_count * sizeof(uint16_t),
                                                run->lost, setbacks)
                                : NULL;
    free_sampler(run);
    return result;
}

PyMethodDef inspect_sampler_functions[] = {
    BUILTIN_ROW(sampler, start_sampling), BUILTIN_ROW(sampler, stop_sampling), {0}};
