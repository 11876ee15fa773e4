/* runtime/runtime.h: the state of the runtime, and what its parts offer each other and the native modules. */
#pragma once

#include "runtime/interpreters.h"
#include "state/config.h"
#include "state/upcalls.h"

#define RUNTIME_CACHE_TAG "krait-314"
#define RUNTIME_MULTIARCH "x86_64-linux-gnu"
#define RUNTIME_EXTENSION_SUFFIX ".cpython-314-" RUNTIME_MULTIARCH ".so"

typedef struct {
    const char *executable, *base_executable, *prefix, *base_prefix, *library, *venv_home;
    string_list search;
} runtime_paths;

typedef struct {
    /* These are the current interpreter's. */
    PyObject *sys, *builtins; /* the dicts of those modules */
    PyObject *original_builtins;
    PyObject *modules;
    PyObject *importlib;
    PyObject *exit_callbacks; /* a list of (function, args, kwargs), or NULL */
    PyObject *fork_callbacks[3];
    PyObject *unlisted_sources; /* (code, source, name) for linecache, once it is imported */

    /* These are the process's. */
    PyThreadState *finalizer; /* the thread that is shutting down; no other runs again */
    unsigned long main_thread;
    unsigned starts; /* an embedding program may start Krait again after shutting it down */
    bool initialized, interrupted, loaded_extension;
    bool is_command; /* rather than embedded: the process ends when Krait does */
    runtime_paths paths;
} runtime_state;
extern runtime_state runtime;

/* Whether signal handlers and pending calls may run here. */
ALWAYS_INLINE bool runtime_in_main_thread(void)
{
    return PyThread_get_thread_ident() == runtime.main_thread && interpreter_is_main();
}

/* startup.c */

/* Gives the current interpreter its first modules. Returns NULL, or what failed. */
const char *startup_fill_subinterpreter(void);

/* environment.c */

/* The value of a PYTHON* variable, or NULL if it is empty or the environment is ignored. */
const char *config_variable(const char *name);
/* The text after "name=" in the first such -X option, "" if it has no value, or NULL if there is none. */
const char *config_x_option(const char *name);
/* Completes `config` from the -X options, the environment and the locale. Exits on a bad value. */
void config_complete(void);
/* These two serve start-up, and end the process when memory runs out. */
void string_list_add(string_list *list, const char *text);
char *startup_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* paths.c */
void paths_find(void);
char *path_absolute(const char *path);

/* streams.c */
int streams_open(void);
/* Gives -v a sys.stderr to trace the first imports on. */
int streams_open_early(void);
/* Flushes sys.stdout and sys.stderr. Returns -1 if the first could not be written, which it reports. */
int streams_flush(void);
/* Flushes them too, but leaves the error indicator as it is. */
void streams_flush_quietly(void);

/* sys_access.c */

/* An attribute of sys (borrowed), or NULL with no exception. */
PyObject *sys_get(PyObject *name);
/* The same as a new reference, or NULL with RuntimeError set. */
PyObject *sys_require(PyObject *name);

/* audit.c */
extern bool audit_has_hooks;
int audit_add_hook(PyObject *hook);
void audit_forget_native_hooks(void);
#define AUDIT(...) (UNLIKELY(audit_has_hooks) ? PySys_Audit(__VA_ARGS__) : 0)

/* report.c */
void report_exception(PyObject *file, PyObject *exception);
PyObject *report_unraisable_default(PyObject *arguments);
/* If the pending exception is SystemExit, clears it, stores the exit status and returns true. */
bool report_take_system_exit(int *status);

/* fatal.c */

/* Writes the frames of one thread, or of all, to a descriptor. Safe in a fault handler. */
void report_dump_frames(int fd, PyThreadState *current, bool all_threads);

/* run.c */

/* Runs a script in __main__, reports an uncaught exception, and returns the exit status. */
int run_main_file(FILE *file, PyObject *filename, bool close, PyCompilerFlags *flags);
/* Consumes the result of top-level code. */
int run_exit_status(PyObject *result);
PyObject *run_main_globals(void);
/* Runs code in __main__, after handing its source to linecache for tracebacks. */
PyObject *run_with_source(PyObject *code, PyObject *source, PyObject *filename);
/* Hands over those sources, if linecache has been imported. */
void run_list_sources(void);

/* shutdown.c */
void shutdown_run_exit_callbacks(void);
/* Attaches the calling thread to a main interpreter that has shut down, and makes that as good as new. */
void shutdown_undo(void);

/* fork.c */
enum { FORK_BEFORE, FORK_IN_PARENT, FORK_IN_CHILD };
/* Has `reset` called in the child of every fork, before any Python code. */
#define AFTER_FORK(reset) LINKER_LIST_ADD(krait_after_fork, reset, reset)

/* record.c: struct sequences, described in one string. */

/* `fields` are names between single spaces, where "_" has no name. The last `hidden` are not items of the tuple. */
PyTypeObject *record_type(const char *name, const char *fields, int hidden, const char *doc);
/* Makes *type on first use, and adds it to the module. */
int record_add_type(PyObject *module, PyTypeObject **type, const char *name, const char *fields, int hidden,
                    const char *doc);
/* `format` is that of Py_BuildValue, in parentheses. */
PyObject *record_new(PyTypeObject *type, const char *format, ...);
