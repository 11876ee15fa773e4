/* runtime/warnings.h: the filters that decide what becomes of a warning. */
#pragma once

#include "runtime/threads/threads.h"

/* The warnings module starts out with these objects. While it is imported, its attributes replace them. */
typedef struct {
    PyObject *filters, *once_registry, *default_action, *context;
    long filters_version;
    recursive_lock lock;
} warning_state;
extern warning_state warnings;

int warnings_prepare(void);

/* One warning. `module`, `registry`, `source` and `source_line` may be NULL. */
typedef struct {
    PyObject *category, *message, *filename;
    int line;
    PyObject *module, *registry, *source, *source_line;
} warning;

int warning_issue(warning issued);
/* Fills in the place from the frame `level` calls up, skipping importlib and the files with one of `prefixes`. */
int warning_issue_from_stack(warning issued, Py_ssize_t level, PyObject *prefixes);
