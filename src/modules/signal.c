/* modules/signal.c: _signal, the native side of the signal module. */
#include "modules/define.h"
#include "runtime/clock.h"
#include "runtime/os.h"
#include "runtime/runtime.h"
#include "runtime/signals.h"
#include "types/exception/exception.h"

#include <fcntl.h>

static PyObject *timer_error;
static PyTypeObject *signal_info_type;

ARG_KIND(signal_number, int)
static int arg_convert_signal_number(PyObject *value, int *out, arg_place place)
{
    if (arg_convert_int(value, out, place) < 0)
        return -1;
    return *out >= 1 && *out < NSIG ? 0 : error_format(PyExc_ValueError, "signal number out of range");
}

#define NUMBER_SIGNATURE(PARAM, MARK) PARAM(signal_number, signalnum) MARK(/)
#define SET_SIGNATURE(PARAM, MARK) PARAM(signal_set, sigset) MARK(/)

/* A signal that the call has just let through is handled before it returns. */
static PyObject *after_signals(PyObject *result)
{
    if (result && PyErr_CheckSignals() < 0)
        Py_CLEAR(result);
    return result;
}

#define signal_default_int_handler_signature(PARAM, MARK) PARAM(int, signalnum) PARAM(object, frame) MARK(/)
BUILTIN_FUNCTION(signal, default_int_handler, "Raise KeyboardInterrupt.")
{
    PyErr_SetNone(PyExc_KeyboardInterrupt);
    return NULL;
}

static PyObject *handler_of(int number)
{
    if (signals.handlers[number])
        return Py_NewRef(signals.handlers[number]);
    PyOS_sighandler_t handler = PyOS_getsig(number);
    if (handler == signal_trip)
        return Py_NewRef(signals.default_interrupt_handler);
    return handler == SIG_DFL || handler == SIG_IGN ? PyLong_FromLong((long)handler) : Py_None;
}

#define signal_getsignal_signature NUMBER_SIGNATURE
BUILTIN_FUNCTION(signal, getsignal, "Return the signal's handler, or None if it was not set from Python.")
{
    return handler_of(args.signalnum);
}

#define signal_signal_signature(PARAM, MARK) PARAM(signal_number, signalnum) PARAM(object, handler) MARK(/)
BUILTIN_FUNCTION(signal, signal, "Set the signal's handler, and return the previous one.")
{
    if (!runtime_in_main_thread())
        return PyErr_Format(PyExc_ValueError, "signal only works in main thread of the main interpreter");
    int overflow;
    long code = PyLong_CheckExact(args.handler) ? PyLong_AsLongAndOverflow(args.handler, &overflow) : -1;
    PyOS_sighandler_t action = code == (long)SIG_DFL ? SIG_DFL : code == (long)SIG_IGN ? SIG_IGN : signal_trip;
    if (action == signal_trip && !PyCallable_Check(args.handler))
        return PyErr_Format(PyExc_TypeError,
                            "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object");
    if (signals.is_borrowed[args.signalnum])
        return PyErr_Format(PyExc_OSError, "SIG%s is in use by krait's tracer or profiler",
                            sigabbrev_np(args.signalnum));
    if (PyErr_CheckSignals() < 0)
        return NULL;
    OWNED PyObject *previous = handler_of(args.signalnum);
    if (PyOS_setsig(args.signalnum, action) == SIG_ERR)
        return os_error();
    Py_XSETREF(signals.handlers[args.signalnum], Py_NewRef(args.handler));
    return ref_take(&previous);
}

#define signal_strsignal_signature NUMBER_SIGNATURE
BUILTIN_FUNCTION(signal, strsignal, "Return the system's description of the signal, or None.")
{
    const char *text = strsignal(args.signalnum);
    return !text || strstr(text, "Unknown signal") ? Py_None : PyUnicode_DecodeLocale(text, "surrogateescape");
}

#define signal_siginterrupt_signature(PARAM, MARK) PARAM(signal_number, signalnum) PARAM(int, flag) MARK(/)
BUILTIN_FUNCTION(signal, siginterrupt, "Choose whether the signal interrupts system calls.")
{
    struct sigaction action;
    if (sigaction(args.signalnum, NULL, &action) < 0)
        return os_error();
    action.sa_flags = args.flag ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return os_none(sigaction(args.signalnum, &action, NULL));
}

#define signal_set_wakeup_fd_signature(PARAM, MARK) \
    PARAM(int, fd)                                  \
    MARK(/)                                         \
    MARK(*)                                         \
    PARAM(truth, warn_on_full_buffer, True)
BUILTIN_FUNCTION(signal, set_wakeup_fd, "Have each signal's number written to fd, and return the previous fd.")
{
    if (!runtime_in_main_thread())
        return PyErr_Format(PyExc_ValueError, "set_wakeup_fd only works in main thread of the main interpreter");
    int flags = args.fd == -1 ? O_NONBLOCK : fcntl(args.fd, F_GETFL);
    if (flags < 0)
        return os_error();
    if (!(flags & O_NONBLOCK))
        return PyErr_Format(PyExc_ValueError, "the fd %i must be in non-blocking mode", args.fd);
    int previous = PySignal_SetWakeupFd(args.fd);
    signals.warn_on_full_buffer = args.warn_on_full_buffer;
    return PyLong_FromLong(previous);
}

#define signal_raise_signal_signature(PARAM, MARK) PARAM(int, signalnum) MARK(/)
BUILTIN_FUNCTION(signal, raise_signal, "Send a signal to this thread.")
{
    return BLOCKING(raise(args.signalnum)) ? os_error() : after_signals(Py_None);
}

#define signal_pthread_kill_signature(PARAM, MARK) PARAM(object, thread_id) PARAM(int, signalnum) MARK(/)
BUILTIN_FUNCTION(signal, pthread_kill, "Send a signal to a thread.")
{
    if (!PyIndex_Check(args.thread_id))
        return PyErr_Format(PyExc_TypeError, "pthread_kill() argument 1 must be int, not %T", args.thread_id);
    unsigned long thread = PyLong_AsUnsignedLongMask(args.thread_id);
    if (error_occurred() || AUDIT("signal.pthread_kill", "ki", thread, args.signalnum) < 0)
        return NULL;
    int error = pthread_kill(thread, args.signalnum);
    return error ? os_error_code(error) : after_signals(Py_None);
}

BUILTIN_FUNCTION_NOARGS(signal, pause, "Sleep until a signal arrives.")
{
    if (PyErr_CheckSignals() < 0)
        return NULL;
    BLOCKING(pause());
    return after_signals(Py_None);
}

#define signal_alarm_signature(PARAM, MARK) PARAM(int, seconds) MARK(/)
BUILTIN_FUNCTION(signal, alarm, "Have SIGALRM sent later, and return what was left of the previous alarm.")
{
    unsigned left = alarm((unsigned)args.seconds);
    return poll_signals() < 0 ? NULL : PyLong_FromLong(left); /* so that none comes after the timer is cancelled */
}

static PyObject *timer_result(int result, const struct itimerval *timer)
{
    return result ? PyErr_SetFromErrno(timer_error)
                  : Py_BuildValue("(dd)", timeval_seconds(timer->it_value), timeval_seconds(timer->it_interval));
}

#define signal_setitimer_signature(PARAM, MARK) \
    PARAM(int, which)                           \
    PARAM(object, seconds)                      \
    PARAM(object, interval, 0.0, NULL)          \
    MARK(/)
BUILTIN_FUNCTION(signal, setitimer, "Set an interval timer, and return its previous (delay, interval).")
{
    PyTime_t delay, interval = 0;
    if (time_from_object(args.seconds, NS_PER_SECOND, &delay) < 0 ||
        (args.interval && time_from_object(args.interval, NS_PER_SECOND, &interval) < 0))
        return NULL;
    struct itimerval timer = {time_to_timeval(interval), time_to_timeval(delay)}, previous;
    int result = setitimer(args.which, &timer, &previous);
    return result == 0 && poll_signals() < 0 ? NULL : timer_result(result, &previous); /* as in alarm() */
}

#define signal_getitimer_signature(PARAM, MARK) PARAM(int, which) MARK(/)
BUILTIN_FUNCTION(signal, getitimer, "Return the (delay, interval) of an interval timer.")
{
    struct itimerval timer;
    return timer_result(getitimer(args.which, &timer), &timer);
}

static PyObject *set_from_mask(const sigset_t *mask)
{
    OWNED PyObject *set = PySet_New(NULL);
    if (sigisemptyset(mask))
        return ref_take(&set);
    for (int number = 1; set && number < NSIG; number++) {
        if (sigismember(mask, number) != 1)
            continue;
        OWNED PyObject *item = PyLong_FromLong(number);
        if (!item || PySet_Add(set, item) < 0)
            return NULL;
    }
    return ref_take(&set);
}

#define signal_pthread_sigmask_signature(PARAM, MARK) PARAM(int, how) PARAM(signal_set, mask) MARK(/)
BUILTIN_FUNCTION(signal, pthread_sigmask, "Change which signals this thread blocks, and return the previous set.")
{
    sigset_t mask = args.mask, previous;
    for (int number = 1; number < NSIG && args.how != SIG_UNBLOCK; number++) {
        if (signals.is_borrowed[number])
            sigdelset(&mask, number);
    }
    int error = pthread_sigmask(args.how, &mask, &previous);
    return error ? os_error_code(error) : after_signals(set_from_mask(&previous));
}

BUILTIN_FUNCTION_NOARGS(signal, sigpending, "Return the signals that are blocked and waiting.")
{
    sigset_t mask;
    return sigpending(&mask) < 0 ? os_error() : set_from_mask(&mask);
}

BUILTIN_FUNCTION_NOARGS(signal, valid_signals, "Return the signal numbers that programs may use.")
{
    sigset_t mask;
    sigfillset(&mask);
    return set_from_mask(&mask);
}

#define signal_sigwait_signature SET_SIGNATURE
BUILTIN_FUNCTION(signal, sigwait, "Wait for one of the signals, and return its number.")
{
    return os_int(WAITING(sigwaitinfo(&args.sigset, NULL))); /* sigwait() itself would wait through Ctrl-C */
}

static PyObject *wait_for_info(const sigset_t *mask, PyTime_t timeout)
{
    siginfo_t info;
    PyTime_t deadline = time_deadline(timeout);
    if (WAITING(sigtimedwait(mask, &info,
                             timeout < 0 ? NULL : (struct timespec[]){time_to_timespec(time_left(deadline))})) < 0)
        return !error_occurred() && errno == EAGAIN ? Py_None : os_error();
    return record_new(signal_info_type, "(iiiiIil)", info.si_signo, info.si_code, info.si_errno, info.si_pid,
                      info.si_uid, info.si_status, info.si_band);
}

#define signal_sigwaitinfo_signature SET_SIGNATURE
BUILTIN_FUNCTION(signal, sigwaitinfo, "Wait for one of the signals, and describe it.")
{
    return wait_for_info(&args.sigset, TIME_FOREVER);
}

#define signal_sigtimedwait_signature(PARAM, MARK) PARAM(signal_set, sigset) PARAM(object, timeout) MARK(/)
BUILTIN_FUNCTION(signal, sigtimedwait, "Wait for one of the signals and describe it, or return None on timeout.")
{
    PyTime_t timeout;
    if (time_from_object(args.timeout, NS_PER_SECOND, &timeout) < 0)
        return NULL;
    return timeout < 0 ? PyErr_Format(PyExc_ValueError, "timeout must be non-negative")
                       : wait_for_info(&args.sigset, timeout);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(signal, default_int_handler),
    BUILTIN_ROW(signal, getsignal),
    BUILTIN_ROW(signal, signal),
    BUILTIN_ROW(signal, strsignal),
    BUILTIN_ROW(signal, siginterrupt),
    BUILTIN_ROW(signal, set_wakeup_fd),
    BUILTIN_ROW(signal, raise_signal),
    BUILTIN_ROW(signal, pthread_kill),
    BUILTIN_ROW(signal, pause),
    BUILTIN_ROW(signal, alarm),
    BUILTIN_ROW(signal, setitimer),
    BUILTIN_ROW(signal, getitimer),
    BUILTIN_ROW(signal, pthread_sigmask),
    BUILTIN_ROW(signal, sigpending),
    BUILTIN_ROW(signal, valid_signals),
    BUILTIN_ROW(signal, sigwait),
    BUILTIN_ROW(signal, sigwaitinfo),
    BUILTIN_ROW(signal, sigtimedwait),
    {0},
};

PER_INTERPRETER_ONCE_IMPORTED(default_interrupt_handler, signals.default_interrupt_handler);

static int signal_exec(PyObject *module)
{
    const int_constant constants[] = {
        CONSTANT(ITIMER_PROF),
        CONSTANT(ITIMER_REAL),
        CONSTANT(ITIMER_VIRTUAL),
        CONSTANT(NSIG),
        CONSTANT(SIGABRT),
        CONSTANT(SIGALRM),
        CONSTANT(SIGBUS),
        CONSTANT(SIGCHLD),
        CONSTANT(SIGCLD),
        CONSTANT(SIGCONT),
        CONSTANT(SIGFPE),
        CONSTANT(SIGHUP),
        CONSTANT(SIGILL),
        CONSTANT(SIGINT),
        CONSTANT(SIGIO),
        CONSTANT(SIGIOT),
        CONSTANT(SIGKILL),
        CONSTANT(SIGPIPE),
        CONSTANT(SIGPOLL),
        CONSTANT(SIGPROF),
        CONSTANT(SIGPWR),
        CONSTANT(SIGQUIT),
        CONSTANT(SIGRTMAX),
        CONSTANT(SIGRTMIN),
        CONSTANT(SIGSEGV),
        CONSTANT(SIGSTKFLT),
        CONSTANT(SIGSTOP),
        CONSTANT(SIGSYS),
        CONSTANT(SIGTERM),
        CONSTANT(SIGTRAP),
        CONSTANT(SIGTSTP),
        CONSTANT(SIGTTIN),
        CONSTANT(SIGTTOU),
        CONSTANT(SIGURG),
        CONSTANT(SIGUSR1),
        CONSTANT(SIGUSR2),
        CONSTANT(SIGVTALRM),
        CONSTANT(SIGWINCH),
        CONSTANT(SIGXCPU),
        CONSTANT(SIGXFSZ),
        CONSTANT(SIG_BLOCK),
        {"SIG_DFL", (long)SIG_DFL},
        {"SIG_IGN", (long)SIG_IGN},
        CONSTANT(SIG_SETMASK),
        CONSTANT(SIG_UNBLOCK),
    };
    if (!timer_error && !(timer_error = PyErr_NewException("signal.ItimerError", PyExc_OSError, NULL)))
        return -1;
    Py_XSETREF(signals.default_interrupt_handler, PyObject_GetAttr(module, NAME(default_int_handler)));
    if (!signals.default_interrupt_handler || module_add_constants(module, constants) < 0 ||
        PyModule_AddObjectRef(module, "ItimerError", timer_error) < 0)
        return -1;
    return record_add_type(module, &signal_info_type, "signal.struct_siginfo",
                           "si_signo si_code si_errno si_pid si_uid si_status si_band", 0,
                           "What is known about a signal.");
}

DEFINE_MODULE(_signal, "The native side of the signal module.", functions, signal_exec);
