/* runtime/interpreters.h: the interpreters of the process, and the variables that each has for itself.
 *
 * They share the GIL, the heap, the collector and every static type. What one has for itself is kept in ordinary
 * variables, whose values are exchanged when the GIL passes to another interpreter, so using them costs nothing extra.
 */
#pragma once

#include "base/vector.h"
#include "model/object.h"

typedef struct {
    atexit_datacallbackfunc function;
    void *data;
} exit_hook;

struct _is {
    PyInterpreterState *next; /* an older one; the main interpreter is the last */
    int64_t id;
    PyThreadState *threads;
    long started_threads; /* those of the _thread module that are running */
    PyInterpreterConfig settings;
    PyObject *extension_dict;
    VECTOR(exit_hook) exit_hooks;
    int recursion_limit; /* for new thread states; zero until it is set */
    bool is_closing;     /* some thread has begun to end a subinterpreter, so no other may */
    bool is_ending;      /* its exit callbacks have run */
    PyObject **parked;   /* the values of its variables while another interpreter is current */
};

extern PyInterpreterState main_interpreter;
/* That of the thread which holds the GIL, or held it last. */
extern PyInterpreterState *current_interpreter;

ALWAYS_INLINE bool interpreter_is_main(void) { return current_interpreter == &main_interpreter; }

typedef struct {
    PyObject **first;
    size_t count;
    bool is_inherited;
} interpreter_variable;

#define INTERPRETER_VARIABLE(label, variable, is_inherited)                                                           \
    LINKER_LIST_ADD(krait_per_interpreter, label,                                                                     \
                    (&(const interpreter_variable){(PyObject **)&(variable), sizeof(variable) / (sizeof(PyObject *)), \
                                                   is_inherited}))

/* Gives each interpreter its own value of a static variable, which is NULL at first and is released when it ends. The
 * variable is an owned reference, or an array or a struct of nothing else. */
#define PER_INTERPRETER(label, variable) INTERPRETER_VARIABLE(label, variable, false)

/* The same for what a module sets each time it is executed. An interpreter that has not imported the module may still
 * meet its objects, if only as garbage, so until then it has another interpreter's value in place of NULL. */
#define PER_INTERPRETER_ONCE_IMPORTED(label, variable) INTERPRETER_VARIABLE(label, variable, true)

/* For the GIL, which has just passed to a thread of this interpreter. */
void interpreter_switch(PyInterpreterState *interpreter);

/* Has the calling thread run in an interpreter, on a new thread state, until it leaves. `previous` is what entering
 * returned: the state that it had, or NULL. Leaving takes a pending exception along. */
PyThreadState *interpreter_enter(PyInterpreterState *interpreter);
void interpreter_leave(PyThreadState *previous);

/* Those of PyUnstable_AtExit, which come after the modules have gone. */
void interpreter_run_exit_hooks(PyInterpreterState *interpreter);

/* For a new start. Retiring stops all other threads for good, and hands the main interpreter's variables to a
 * subinterpreter. Once there are modules again in which finalizers can run, every subinterpreter is deleted. */
void interpreters_retire(void);
void interpreters_delete_retired(void);

/* In the child of a fork, only the main interpreter and the current one remain. */
void interpreters_after_fork(void);
