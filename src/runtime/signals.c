/* runtime/signals.c: notes signals as they arrive, and runs their Python handlers later, in the main thread. */
#include "runtime/signals.h"

#include "runtime/os.h"
#include "runtime/runtime.h"

signal_table signals = {.wakeup_fd = -1};

static uint64_t due;              /* bit n - 1 stands for signal n */
static volatile int wakeup_error; /* an errno value that is yet to be reported */

static uint64_t bit_of(int number) { return UINT64_C(1) << (number - 1); }
static bool take(int number) { return __atomic_fetch_and(&due, ~bit_of(number), __ATOMIC_SEQ_CST) & bit_of(number); }
bool signals_are_due(void) { return __atomic_load_n(&due, __ATOMIC_SEQ_CST); }

void signal_trip(int number)
{
    int saved = errno;
    __atomic_fetch_or(&due, bit_of(number), __ATOMIC_SEQ_CST);
    poll_request(POLL_SIGNALS);
    int fd = signals.wakeup_fd;
    if (fd >= 0 && write(fd, &(uint8_t){number}, 1) < 0 && (signals.warn_on_full_buffer || errno != EAGAIN))
        wakeup_error = errno;
    errno = saved;
}

static int run_handler(int number)
{
    OWNED PyObject *handler = Py_XNewRef(signals.handlers[number]);
    if (!handler) {
        PyErr_SetNone(PyExc_KeyboardInterrupt);
        return -1;
    }
    if (PyLong_Check(handler)) {
        PyErr_Format(PyExc_OSError, "Signal %i ignored due to race condition", number);
        PyErr_FormatUnraisable("Exception ignored while calling signal handler");
        return 0;
    }
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    OWNED PyObject *result = PyObject_CallFunction(handler, "iO", number, frame ? frame : Py_None);
    return result ? 0 : -1;
}

int PyErr_CheckSignals(void)
{
    if (LIKELY(!signals_are_due() && !(poll_pending() & POLL_SIGNALS)))
        return 0;
    poll_clear(POLL_SIGNALS);
    if (!runtime_in_main_thread())
        return 0;
    int error = __atomic_exchange_n(&wakeup_error, 0, __ATOMIC_SEQ_CST);
    if (error) {
        os_error_code(error);
        PyErr_FormatUnraisable("Exception ignored while trying to write to the signal wakeup fd");
    }
    for (int number = 1; number < NSIG && signals_are_due(); number++) {
        if (take(number) && run_handler(number) < 0) {
            poll_request(POLL_SIGNALS);
            return -1;
        }
    }
    return 0;
}

int PyErr_SetInterruptEx(int number)
{
    if (number < 1 || number >= NSIG)
        return -1;
    PyObject *handler = signals.handlers[number];
    if (handler ? !PyLong_Check(handler) : PyOS_getsig(number) == signal_trip)
        signal_trip(number);
    return 0;
}

void PyErr_SetInterrupt(void) { PyErr_SetInterruptEx(SIGINT); }
int PyOS_InterruptOccurred(void) { return runtime_in_main_thread() && take(SIGINT); }

int PySignal_SetWakeupFd(int fd)
{
    int previous = signals.wakeup_fd;
    signals.warn_on_full_buffer = true;
    signals.wakeup_fd = fd < 0 ? -1 : fd;
    return previous;
}

PyOS_sighandler_t PyOS_getsig(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) < 0 ? SIG_ERR : action.sa_handler;
}

PyOS_sighandler_t PyOS_setsig(int number, PyOS_sighandler_t handler)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK}, previous;
    return sigaction(number, &action, &previous) < 0 ? SIG_ERR : previous.sa_handler;
}

void signals_install_defaults(void)
{
    PyOS_setsig(SIGPIPE, SIG_IGN);
    PyOS_setsig(SIGXFSZ, SIG_IGN);
    if (PyOS_getsig(SIGINT) == SIG_DFL)
        PyOS_setsig(SIGINT, signal_trip);
}

void signals_uninstall(void)
{
    for (int number = 1; number < NSIG; number++) {
        PyObject *handler = signals.handlers[number];
        if (handler ? !PyLong_Check(handler) : number == SIGINT && PyOS_getsig(number) == signal_trip)
            PyOS_setsig(number, SIG_DFL);
        Py_CLEAR(signals.handlers[number]);
    }
    signals.wakeup_fd = -1;
    due = 0;
}

int arg_convert_signal_set(PyObject *value, sigset_t *out, arg_place place)
{
    sigemptyset(out);
    OWNED PyObject *iterator = PyObject_GetIter(value);
    if (!iterator)
        return -1;
    for (;;) {
        OWNED PyObject *item = PyIter_Next(iterator);
        int overflow;
        long number = item ? PyLong_AsLongAndOverflow(item, &overflow) : -1;
        if (error_occurred())
            return -1;
        if (!item)
            return 0;
        if (number < 1 || number >= NSIG) {
            PyErr_Format(PyExc_ValueError, "signal number %ld out of range [1; %i]", number, NSIG - 1);
            return -1;
        }
        if (sigaddset(out, (int)number) < 0 &&
            PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "invalid signal number %ld, please use valid_signals()", number))
            return -1;
    }
}

static void signals_after_fork(void) { due = 0; }
AFTER_FORK(signals_after_fork);
