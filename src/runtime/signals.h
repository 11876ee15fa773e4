/* runtime/signals.h: the table of Python-level signal handlers. */
#pragma once

#include "model/signature.h"

#include <signal.h>

typedef struct {
    PyObject *handlers[NSIG]; /* callables, or the ints SIG_DFL and SIG_IGN; NULL until Python sets one */
    PyObject *default_interrupt_handler;
    volatile sig_atomic_t wakeup_fd, warn_on_full_buffer;
    bool is_borrowed[NSIG]; /* by the krait package: Python code may neither handle nor block it meanwhile */
} signal_table;
extern signal_table signals;

/* Ignores SIGPIPE and SIGXFSZ, and has SIGINT raise KeyboardInterrupt. */
void signals_install_defaults(void);
/* Gives back to the system every signal that has a Python handler. */
void signals_uninstall(void);
/* The C handler of every signal that has a Python handler. */
void signal_trip(int number);
bool signals_are_due(void);

/* An iterable of signal numbers. */
ARG_KIND_DECLARE(signal_set, sigset_t);
