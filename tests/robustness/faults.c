/* faults.c: the module _faults, which makes allocations fail and signals arrive at chosen moments.
 *
 * It is linked with an ordinary build's objects into krait-faults, and the linker's --wrap sends their calls here, so
 * the product has no hooks for it. At each chance the process forks: the child suffers the fault and runs on, while
 * the parent waits for it, and then goes on to the next chance unharmed.
 */
#include "base/word_map.h"
#include "modules/define.h"
#include "runtime/runtime.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

typedef enum { FAULT_NONE, FAULT_ALLOCATION, FAULT_EXHAUSTION, FAULT_SIGNAL } fault_kind;

enum { MOST_FRAMES = 24, MOST_FILES = 8, CHILD_SECONDS = 20 };
enum { LARGEST_BLOCK = 32 << 20 }; /* stands in for a cap on address space, which the sanitizer cannot run under */

static struct {
    fault_kind kind;
    long repeats; /* how often one place is tried; 0 for always */
    int depth;    /* how many frames of the C stack make a place */
    long chances, tried, failed;
    long refusals_left; /* in a child */
    bool is_child, is_busy, in_start_up, uses_malloc;
    word_map visits;
    void *frames[MOST_FRAMES];
    int frame_count;
} sweep;

static bool is_new_place(void)
{
    sweep.frame_count = backtrace(sweep.frames, sweep.depth);
    uintptr_t place = sweep.kind;
    for (int i = 0; i < sweep.frame_count; i++)
        place = (place ^ (uintptr_t)sweep.frames[i]) * 0x9E3779B97F4A7C15u;
    word_entry *visits = word_map_add(&sweep.visits, place | 1, 0);
    return !sweep.repeats || !visits || (long)visits->number++ < sweep.repeats;
}

static void report(int status)
{
    sweep.failed++;
    dprintf(STDERR_FILENO, "\nFAULT at chance %ld, wait status %d, injected at", sweep.chances, status);
    for (int i = 0; i < sweep.frame_count; i++)
        dprintf(STDERR_FILENO, " %p", (void *)((char *)sweep.frames[i] - 1));
    dprintf(STDERR_FILENO, "\n");
}

/* Returns true in a new child, which is to suffer the fault. */
static bool take_chance(void)
{
    if (sweep.is_child || sweep.is_busy)
        return false;
    int saved = errno, status = 0;
    sweep.is_busy = true;
    sweep.chances++;
    if (is_new_place()) {
        sweep.tried++;
        off_t offsets[MOST_FILES]; /* a child shares them, and its reading must not move the parent on */
        for (int fd = STDERR_FILENO + 1; fd < MOST_FILES; fd++)
            offsets[fd] = lseek(fd, 0, SEEK_CUR);
        struct itimerval own_timer, own_alarm; /* the wait for the child must not count against the alarm */
        setitimer(ITIMER_REAL, &(struct itimerval){0}, &own_alarm);
        getitimer(ITIMER_VIRTUAL, &own_timer);
        pid_t child = fork();
        if (child == 0) {
            setitimer(ITIMER_VIRTUAL, &own_timer, NULL);
            sweep.is_child = true;
            setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CHILD_SECONDS}, NULL);
            timer_t deadline;
            timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL},
                         &deadline);
            timer_settime(deadline, 0, &(struct itimerspec){.it_value.tv_sec = 3 * CHILD_SECONDS}, NULL);
        } else if (child < 0 || waitpid(child, &status, 0) < 0) {
            abort();
        }
        setitimer(ITIMER_REAL, &own_alarm, NULL);
        for (int fd = STDERR_FILENO + 1; child && fd < MOST_FILES; fd++)
            lseek(fd, offsets[fd], SEEK_SET);
        /* A start-up that fails says why and exits with 1, or with 120 if it cannot flush. */
        bool gave_up =
            sweep.in_start_up && WIFEXITED(status) && (WEXITSTATUS(status) == 1 || WEXITSTATUS(status) == 120);
        if (status && !gave_up)
            report(status);
        else if (child)
            dprintf(STDERR_FILENO, "\nSURVIVED\n");
    }
    sweep.is_busy = false;
    errno = saved;
    return sweep.is_child;
}

static bool refuses(void)
{
    if (sweep.kind != FAULT_ALLOCATION && sweep.kind != FAULT_EXHAUSTION)
        return false;
    if (take_chance())
        sweep.refusals_left = sweep.kind == FAULT_ALLOCATION ? 1 : 100;
    if (!sweep.refusals_left)
        return false;
    sweep.refusals_left--;
    errno = ENOMEM;
    return true;
}

#define WRAP_ALLOCATOR(name, parameters, arguments, bytes) \
    void *__real_##name parameters;                        \
    void *__wrap_##name parameters { return (bytes) > LARGEST_BLOCK || refuses() ? NULL : __real_##name arguments; }
WRAP_ALLOCATOR(malloc, (size_t size), (size), size)
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size), (count * size))
WRAP_ALLOCATOR(realloc, (void *block, size_t size), (block, size), size)
WRAP_ALLOCATOR(reallocarray, (void *block, size_t count, size_t size), (block, count, size), (count * size))
WRAP_ALLOCATOR(strdup, (const char *text), (text), 0)

/* The poll word is kept set, so that every poll, in C, in the interpreter and in compiled code, comes here. */
int __real_PyErr_CheckSignals(void);
int __wrap_PyErr_CheckSignals(void)
{
    if (sweep.kind == FAULT_SIGNAL && take_chance())
        PyErr_SetInterruptEx(SIGUSR1);
    int result = __real_PyErr_CheckSignals();
    if (sweep.kind == FAULT_SIGNAL && !sweep.is_child)
        poll_request(POLL_SIGNALS);
    return result;
}

static void ignore_block(uintptr_t freed, void *allocated, size_t size) {}

/* Compiled code needs the heap's pages. It comes here when a page is full, and on the debug build always. */
void *__real_heap_alloc_slow(size_t size);
void *__wrap_heap_alloc_slow(size_t size)
{
    return !sweep.uses_malloc && size <= HEAP_SMALL_MAX && refuses() ? NULL : __real_heap_alloc_slow(size);
}

static void arm(fault_kind kind, long repeats, int depth)
{
    sweep.frame_count = backtrace(sweep.frames, 1); /* the first call loads the unwinder */
    sweep.repeats = repeats;
    sweep.depth = Py_MIN(depth, MOST_FRAMES);
    sweep.chances = sweep.tried = sweep.failed = 0;
    sweep.kind = kind;
    poll_request(kind == FAULT_SIGNAL ? POLL_SIGNALS : 0);
}

void __real_heap_init(void);
void __wrap_heap_init(void)
{
    __real_heap_init();
    /* While the heap is observed, every block is malloc's: each can fail, and the sanitizer guards each. */
    sweep.uses_malloc = !strcmp(config_x_option("jit") ?: "", "off");
    heap_observe(sweep.uses_malloc ? ignore_block : NULL);
    const char *repeats = getenv("KRAIT_SWEEP_START_UP");
    sweep.in_start_up = repeats;
    if (repeats)
        arm(FAULT_ALLOCATION, atol(repeats), 12);
}

#define faults_arm_signature(PARAM, MARK) PARAM(int, kind) PARAM(long, repeats) PARAM(int, depth)
BUILTIN_FUNCTION(faults, arm, "Fork at each chance of a fault, at most `repeats` times for one place.")
{
    arm(args.kind, args.repeats, args.depth);
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(faults, disarm, "Stop. Return None in a child, else the counts: chances, tried and failed.")
{
    sweep.kind = FAULT_NONE;
    return sweep.is_child ? Py_None : Py_BuildValue("lll", sweep.chances, sweep.tried, sweep.failed);
}

static PyMethodDef functions[] = {BUILTIN_ROW(faults, arm), BUILTIN_ROW(faults, disarm), {0}};

static int add_constants(PyObject *module)
{
    static const int_constant kinds[] = {CONSTANT(FAULT_ALLOCATION), CONSTANT(FAULT_EXHAUSTION),
                                         CONSTANT(FAULT_SIGNAL)};
    return module_add_constants(module, kinds);
}

DEFINE_MODULE(_faults, "Faults on demand.", functions, add_constants);
