/* modules/curses/screen.h: the parts of _curses and _curses_panel, which bind the wide-character ncurses.
 *
 * ncurses has one screen for the process, and so do these modules. A window object always holds a live WINDOW.
 */
#pragma once

#include "modules/define.h"
#include "modules/library.h"
#include "runtime/os.h"
#include "types/exception/exception.h"

#include <dlfcn.h>

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

extern delayed_library curses_library;
#define CURSES_VARIABLE(name) (*(__typeof__(&name))dlsym(curses_library.handle, #name))

/* How far a program has come in setting up. Each stage needs the one before. */
typedef enum { STAGE_NONE, STAGE_TERMINFO, STAGE_SCREEN, STAGE_COLOUR } curses_stage;
extern curses_stage curses_reached;
extern PyObject *curses_error;

/* Returns false with curses.error set if the program has not come so far. */
bool curses_require(curses_stage stage);

/* Turns a status of ncurses into the result of a builtin. */
static inline PyObject *curses_result(int status, const char *function)
{
    return status == ERR ? PyErr_Format(curses_error, "%s() returned ERR", function) : Py_None;
}

/* The result of a builtin that needs the screen to be set up. */
#define ON_SCREEN(result) (curses_require(STAGE_SCREEN) ? (result) : NULL)

typedef struct {
    PyObject_HEAD
    WINDOW *native;
    PyObject *parent;   /* whose cells a subwindow shares, or NULL */
    PyObject *encoding; /* for where ncurses takes one byte and is given a str */
    bool is_screen;     /* ncurses itself owns that window */
} window_object;

#define WINDOW_OF(object) (((window_object *)(object))->native)

extern PyTypeObject window_type;
#define IS_WINDOW(object) Py_IS_TYPE(object, &window_type)
ARG_KIND_CHECKED(window, IS_WINDOW, "_curses.window")

/* Takes over `native`, which is NULL if ncurses could not make it. */
PyObject *window_wrap(WINDOW *native, PyObject *parent);

/* A character with attributes, from an int, a byte or a str that is one byte when encoded. `window` may be NULL. */
int cell_from_object(PyObject *window, PyObject *value, chtype *cell);

ARG_KIND(short, short)
static inline int arg_convert_short(PyObject *value, short *out, arg_place place)
{
    return PyArg_Parse(value, "h", out) ? 0 : -1;
}

/* Reads all of `argv` as ints. */
int ints_from_arguments(PyObject *const *argv, Py_ssize_t argc, int *values);

/* Raises TypeError for a function whose arguments come in optional groups. Returns NULL. */
PyObject *curses_wrong_count(const char *owner, const char *function, int least, int most);

/* The arguments of a method of the form f([y, x,] required...[, optional]). */
typedef struct {
    bool moves;
    int place[2];
    PyObject *const *rest;
    bool has_optional;
} placed_call;

int placed_call_parse(placed_call *call, const char *method, PyObject *const *argv, Py_ssize_t argc, int required,
                      int optional);

static inline bool placed_call_move(const placed_call *call, PyObject *window)
{
    return !call->moves || wmove(WINDOW_OF(window), call->place[0], call->place[1]) != ERR;
}

// clang-format off
/* Defines a method of windows whose arguments come in optional groups, which no signature can show, so `doc` opens with
 * its usage. The body gets `argv` and `argc`. */
#define GROUPED_METHOD(name, doc)                                                                     \
    enum { builtin_window_##name##_flags = METH_FASTCALL };                                           \
    static const char builtin_window_##name##_doc[] = doc;                                            \
    static PyObject *builtin_window_##name##_entry(PyObject *self, PyObject *const *argv, Py_ssize_t argc)

/* The same for the form that placed_call describes. The body gets `call`. */
#define PLACED_METHOD(name, required, optional, doc)                                                  \
    static PyObject *placed_##name(PyObject *self, placed_call call);                                 \
    GROUPED_METHOD(name, doc)                                                                         \
    {                                                                                                 \
        placed_call call;                                                                             \
        return placed_call_parse(&call, #name, argv, argc, required, optional) < 0 ? NULL : placed_##name(self, call); \
    }                                                                                                 \
    static PyObject *placed_##name(PyObject *self, placed_call call)
// clang-format on

extern PyMethodDef window_drawing_methods[], window_input_methods[];
extern PyMethodDef curses_terminfo_functions[], curses_colour_functions[], curses_input_functions[];

/* Makes the terminal's description current, unless one is already. `name` may be NULL for $TERM, and `fd` -1. */
int curses_load_terminfo(const char *name, int fd);
int curses_add_key_names(PyObject *module);
