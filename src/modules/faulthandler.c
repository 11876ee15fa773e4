/* modules/faulthandler.c: writes the Python stack on a crash, on a signal, or after a timeout. */
#include "modules/posix/posix.h"
#include "runtime/signals.h"
#include "runtime/threads/threads.h"

#include <dlfcn.h>
#include <execinfo.h>

typedef struct {
    PyObject *file; /* keeps the descriptor open; NULL while not in use */
    int fd;
    bool all_threads;
} dump_target;

typedef struct {
    dump_target target;
    bool chains;
    struct sigaction previous;
} signal_dump;

static signal_dump dumps[NSIG];
static bool shows_c_stack;
static PyObject *standard_names_key;
static const char *const fault_names[NSIG] = {[SIGBUS] = "Bus error",
                                              [SIGILL] = "Illegal instruction",
                                              [SIGFPE] = "Floating-point exception",
                                              [SIGABRT] = "Aborted",
                                              [SIGSEGV] = "Segmentation fault"};

static int open_target(dump_target *target, PyObject *given, bool all_threads)
{
    OWNED PyObject *file = given == Py_None ? sys_require(STRING("stderr")) : Py_NewRef(given);
    if (file == Py_None)
        return error_format(PyExc_RuntimeError, "sys.stderr is None");
    int fd = file ? PyObject_AsFileDescriptor(file) : -1;
    if (fd < 0)
        return -1;
    Py_XDECREF(PyObject_CallMethodNoArgs(file, NAME(flush)));
    PyErr_Clear();
    target->fd = fd;
    target->all_threads = all_threads;
    Py_XSETREF(target->file, ref_take(&file));
    return 0;
}

static void write_text(int fd, const char *text)
{
    while (write(fd, text, strlen(text)) < 0 && errno == EINTR)
        continue;
}

static void write_c_stack(int fd)
{
    void *addresses[32];
    write_text(fd, "Current thread's C stack trace (most recent call first):\n");
    for (int i = 0, count = backtrace(addresses, COUNT_OF(addresses)); i < count; i++) {
        Dl_info place = {0};
        dladdr(addresses[i], &place);
        char line[512]; /* dprintf() would allocate */
        snprintf(line, sizeof line, "  Binary file \"%.256s\", at %.128s+%#tx [%p]\n", place.dli_fname ?: "<unknown>",
                 place.dli_sname ?: "", (char *)addresses[i] - (char *)(place.dli_saddr ?: place.dli_fbase),
                 addresses[i]);
        write_text(fd, line);
    }
}

/* Names the likely culprits: native modules from outside the standard library. */
static void write_extensions(int fd)
{
    PyObject *standard = PyDict_GetItem(runtime.sys, standard_names_key), *name, *module;
    int count = 0;
    for (Py_ssize_t position = 0; PyDict_Next(runtime.modules, &position, &name, &module);) {
        if (!PyModule_Check(module) || !PyModule_GetDef(module) || !PyUnicode_CheckExact(name) ||
            !PyUnicode_IS_ASCII(name) ||
            (standard && PyFrozenSet_CheckExact(standard) && PySet_Contains(standard, name)))
            continue;
        write_text(fd, count++ ? ", " : "\nExtension modules: ");
        write_text(fd, PyUnicode_DATA(name));
    }
    char total[32];
    snprintf(total, sizeof total, " (total: %d)\n", count);
    if (count)
        write_text(fd, total);
}

static void on_signal(int number)
{
    int saved = errno;
    signal_dump *dump = &dumps[number];
    struct sigaction own;
    if (dump->chains)
        sigaction(number, &dump->previous, &own);
    if (fault_names[number]) {
        write_text(dump->target.fd, "Fatal Python error: ");
        write_text(dump->target.fd, fault_names[number]);
        write_text(dump->target.fd, "\n\n");
    }
    report_dump_frames(dump->target.fd, PyGILState_GetThisThreadState(), dump->target.all_threads);
    if (fault_names[number] && shows_c_stack) {
        write_text(dump->target.fd, "\n");
        write_c_stack(dump->target.fd);
    }
    if (fault_names[number] && runtime.initialized && !runtime.finalizer)
        write_extensions(dump->target.fd);
    if (dump->chains) {
        raise(number);
        if (!fault_names[number])
            sigaction(number, &own, NULL);
    }
    errno = saved;
}

static int install(int number, PyObject *file, bool all_threads, bool chains)
{
    /* A stack of its own lets the handler run when the fault is that the real one is full. */
    static char spare_stack[64 * 1024];
    static bool has_stack;
    if (!has_stack)
        has_stack = sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL) == 0;
    signal_dump *dump = &dumps[number];
    bool installed = dump->target.file;
    if (open_target(&dump->target, file, all_threads) < 0)
        return -1;
    dump->chains = chains;
    struct sigaction action = {.sa_handler = on_signal,
                               .sa_flags = SA_RESTART | SA_ONSTACK | (chains ? SA_NODEFER : 0)};
    if (sigaction(number, &action, installed ? NULL : &dump->previous) == 0)
        return 0;
    os_error();
    Py_CLEAR(dump->target.file);
    return -1;
}

static bool uninstall(int number)
{
    if (!dumps[number].target.file)
        return false;
    sigaction(number, &dumps[number].previous, NULL);
    Py_CLEAR(dumps[number].target.file);
    return true;
}

#define TARGET_SIGNATURE(PARAM, MARK) MARK(/) PARAM(object, file, sys.stderr, Py_None) PARAM(truth, all_threads, True)

#define faulthandler_enable_signature(PARAM, MARK) TARGET_SIGNATURE(PARAM, MARK) PARAM(truth, c_stack, True)
BUILTIN_FUNCTION(faulthandler, enable, "Have the Python stack written when the process crashes.")
{
    /* What allocates is done now: the first backtrace() loads the unwinder. */
    standard_names_key = STRING("stdlib_module_names");
    if ((shows_c_stack = args.c_stack))
        backtrace(&(void *){0}, 1);
    for (int number = 1; number < NSIG; number++) {
        if (fault_names[number] && install(number, args.file, args.all_threads, true) < 0)
            return NULL;
    }
    return Py_None;
}

BUILTIN_FUNCTION_NOARGS(faulthandler, disable, "Undo enable(), and tell whether it was in force.")
{
    bool was_enabled = false;
    for (int number = 1; number < NSIG; number++)
        was_enabled |= fault_names[number] && uninstall(number);
    return bool_from(was_enabled);
}

BUILTIN_FUNCTION_NOARGS(faulthandler, is_enabled, "Tell whether enable() is in force.")
{
    return bool_from(dumps[SIGSEGV].target.file);
}

#define faulthandler_dump_traceback_signature TARGET_SIGNATURE
BUILTIN_FUNCTION(faulthandler, dump_traceback, "Write the Python stack now.")
{
    dump_target target = {0};
    if (open_target(&target, args.file, args.all_threads) < 0)
        return NULL;
    report_dump_frames(target.fd, thread_attached, args.all_threads);
    Py_DECREF(target.file);
    return Py_None;
}

#define faulthandler_dump_c_stack_signature(PARAM, MARK) MARK(/) PARAM(object, file, sys.stderr, Py_None)
BUILTIN_FUNCTION(faulthandler, dump_c_stack, "Write this thread's C stack now.")
{
    dump_target target = {0};
    if (open_target(&target, args.file, false) < 0)
        return NULL;
    write_c_stack(target.fd);
    Py_DECREF(target.file);
    return Py_None;
}

static int check_signal(int number)
{
    if (number < 1 || number >= NSIG)
        return error_format(PyExc_ValueError, "signal number out of range");
    return fault_names[number]
               ? error_format(PyExc_RuntimeError, "signal %i cannot be registered, use enable() instead", number)
               : 0;
}

#define faulthandler_register_signature(PARAM, MARK) \
    MARK(/)                                          \
    PARAM(int, signum)                               \
    PARAM(object, file, sys.stderr, Py_None)         \
    PARAM(truth, all_threads, True)                  \
    PARAM(truth, chain, False)
BUILTIN_FUNCTION(faulthandler, register, "Have the Python stack written when a signal arrives.")
{
    return check_signal(args.signum) < 0 || install(args.signum, args.file, args.all_threads, args.chain) < 0 ? NULL
                                                                                                              : Py_None;
}

#define faulthandler_unregister_signature(PARAM, MARK) PARAM(int, signum) MARK(/)
BUILTIN_FUNCTION(faulthandler, unregister, "Undo register(), and tell whether it was in force.")
{
    return check_signal(args.signum) < 0 ? NULL : bool_from(uninstall(args.signum));
}

/* The watchdog is a thread that never takes the GIL, since whoever holds that may be what hangs. */
static struct {
    dump_target target;
    PyTime_t timeout;
    bool repeats, exits, is_running;
    os_lock cancelled; /* held until then */
    pthread_t thread;
} watchdog;

static void *watch(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    long seconds = watchdog.timeout / NS_PER_SECOND, fraction = watchdog.timeout % NS_PER_SECOND / 1000;
    char heading[64];
    snprintf(heading, sizeof heading, fraction ? "Timeout (%ld:%02ld:%02ld.%06ld)!\n" : "Timeout (%ld:%02ld:%02ld)!\n",
             seconds / 3600, seconds / 60 % 60, seconds % 60, fraction);
    while (lock_wait(&watchdog.cancelled, time_deadline(watchdog.timeout), false) == PY_LOCK_FAILURE) {
        write_text(watchdog.target.fd, heading);
        report_dump_frames(watchdog.target.fd, NULL, true);
        if (watchdog.exits)
            _exit(1);
        if (!watchdog.repeats)
            break;
    }
    return NULL;
}

BUILTIN_FUNCTION_NOARGS(faulthandler, cancel_dump_traceback_later, "Undo dump_traceback_later().")
{
    if (watchdog.is_running) {
        lock_release(&watchdog.cancelled);
        pthread_join(watchdog.thread, NULL);
    }
    watchdog.is_running = false;
    Py_CLEAR(watchdog.target.file);
    return Py_None;
}

#define faulthandler_dump_traceback_later_signature(PARAM, MARK) \
    MARK(/)                                                      \
    PARAM(object, timeout)                                       \
    PARAM(truth, repeat, False)                                  \
    PARAM(object, file, sys.stderr, Py_None)                     \
    PARAM(truth, exit, False)
BUILTIN_FUNCTION(faulthandler, dump_traceback_later, "Have the stacks of all threads written after timeout seconds.")
{
    PyTime_t timeout;
    dump_target target = {0};
    if (time_from_object(args.timeout, NS_PER_SECOND, &timeout) < 0)
        return NULL;
    if (timeout <= 0)
        return PyErr_Format(PyExc_ValueError, "timeout must be greater than 0");
    if (open_target(&target, args.file, true) < 0)
        return NULL;
    while (watchdog.target.file)
        builtin_faulthandler_cancel_dump_traceback_later_entry(self, NULL);
    watchdog = (__typeof__(watchdog)){target, timeout, args.repeat, args.exit, .cancelled = {LOCK_HELD}};
    watchdog.is_running = thread_spawn(&watchdog.thread, watch, NULL) == 0;
    return watchdog.is_running ? Py_None : PyErr_Format(PyExc_RuntimeError, "unable to start watchdog thread");
}

static void watchdog_after_fork(void) { watchdog.is_running = false; }
AFTER_FORK(watchdog_after_fork);

/* Crashes on purpose, with which projects test how they survive the death of a worker. */

static PyObject *crash(int number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise(number);
    return Py_None;
}

#define faulthandler__sigsegv_signature(PARAM, MARK) PARAM(truth, release_gil, False) MARK(/)
BUILTIN_FUNCTION(faulthandler, _sigsegv, "Raise SIGSEGV.")
{
    return args.release_gil ? BLOCKING(crash(SIGSEGV)) : crash(SIGSEGV);
}

BUILTIN_FUNCTION_NOARGS(faulthandler, _sigabrt, "Raise SIGABRT.") { return crash(SIGABRT); }

BUILTIN_FUNCTION_NOARGS(faulthandler, _sigfpe, "Raise SIGFPE.") { return crash(SIGFPE); }

static PyMethodDef functions[] = {
    BUILTIN_ROW(faulthandler, _sigsegv),
    BUILTIN_ALIAS(_read_null, faulthandler, _sigsegv),
    BUILTIN_ROW(faulthandler, _sigabrt),
    BUILTIN_ROW(faulthandler, _sigfpe),
    BUILTIN_ROW(faulthandler, enable),
    BUILTIN_ROW(faulthandler, disable),
    BUILTIN_ROW(faulthandler, is_enabled),
    BUILTIN_ROW(faulthandler, dump_traceback),
    BUILTIN_ROW(faulthandler, dump_c_stack),
    BUILTIN_ROW(faulthandler, register),
    BUILTIN_ROW(faulthandler, unregister),
    BUILTIN_ROW(faulthandler, cancel_dump_traceback_later),
    BUILTIN_ROW(faulthandler, dump_traceback_later),
    {0},
};

DEFINE_MODULE(faulthandler, "Writes the Python stack on a crash, on a signal, or after a timeout.", functions, NULL);
