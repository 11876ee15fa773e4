/* modules/curses/input.c: the keyboard and the mouse. Waiting for them releases the GIL. */
#include "modules/curses/screen.h"

enum { LONGEST_LINE = 2047 };

/* Evaluates a call that waits for input. It gives ERR if a signal comes, whose handler may then have raised. */
#define AWAIT_INPUT(self, call, wait)                                                                   \
    ({                                                                                                  \
        int awaited = PyErr_CheckSignals() == 0 && placed_call_move(call, self) ? BLOCKING(wait) : ERR; \
        if (awaited == ERR && !error_occurred())                                                        \
            PyErr_CheckSignals();                                                                       \
        awaited;                                                                                        \
    })

static PyObject *no_input(void) { return error_occurred() ? NULL : PyErr_Format(curses_error, "no input"); }

PLACED_METHOD(getch, 0, 0, "getch([y, x])\n\nReturn the next byte or KEY_ code, or -1 if none came in time.")
{
    int key = AWAIT_INPUT(self, &call, wgetch(WINDOW_OF(self)));
    return error_occurred() ? NULL : PyLong_FromLong(key);
}

PLACED_METHOD(getkey, 0, 0, "getkey([y, x])\n\nReturn the next byte as a character, or the name of a special key.")
{
    int key = AWAIT_INPUT(self, &call, wgetch(WINDOW_OF(self)));
    return key == ERR         ? no_input()
           : key <= UCHAR_MAX ? PyUnicode_FromOrdinal(key)
                              : PyUnicode_FromString(keyname(key) ?: "");
}

PLACED_METHOD(get_wch, 0, 0, "get_wch([y, x])\n\nReturn the next character, or the KEY_ code of a special key.")
{
    wint_t key = 0;
    int kind = AWAIT_INPUT(self, &call, wget_wch(WINDOW_OF(self), &key));
    return kind == ERR ? no_input() : kind == KEY_CODE_YES ? PyLong_FromLong(key) : PyUnicode_FromOrdinal((int)key);
}

/* Returns how many bytes the call asks for, or -1. */
static int read_limit(const placed_call *call)
{
    uint32_t limit = LONGEST_LINE;
    return call->has_optional && PyLong_AsUInt32(call->rest[0], &limit) < 0
               ? -1
               : (int)Py_MIN(limit, (uint32_t)LONGEST_LINE);
}

PLACED_METHOD(getstr, 0, 1, "getstr([y, x,] [n])\n\nLet the user edit a line of at most n bytes, and return it.")
{
    char line[LONGEST_LINE + 1];
    int limit = read_limit(&call);
    int status = limit < 0 ? ERR : AWAIT_INPUT(self, &call, wgetnstr(WINDOW_OF(self), line, limit));
    return error_occurred() ? NULL : PyBytes_FromString(status == ERR ? "" : line);
}

PLACED_METHOD(instr, 0, 1, "instr([y, x,] [n])\n\nReturn at most n bytes of what the rest of the line shows.")
{
    char line[LONGEST_LINE + 1];
    int limit = read_limit(&call);
    if (limit < 0)
        return NULL;
    return PyBytes_FromString(placed_call_move(&call, self) && winnstr(WINDOW_OF(self), line, limit) != ERR ? line
                                                                                                            : "");
}

PyMethodDef window_input_methods[] = {
    BUILTIN_ROW(window, getch),  BUILTIN_ROW(window, getkey), BUILTIN_ROW(window, get_wch),
    BUILTIN_ROW(window, getstr), BUILTIN_ROW(window, instr),  {0},
};

/* Keys. */

BUILTIN_FUNCTION_O(curses, ungetch, ch, "Make a key the next that getch() returns.")
{
    chtype key;
    return ON_SCREEN(cell_from_object(NULL, ch, &key) < 0 ? NULL : curses_result(ungetch((int)key), "ungetch"));
}

BUILTIN_FUNCTION_O(curses, unget_wch, ch, "Make a character the next that get_wch() returns.")
{
    if (!curses_require(STAGE_SCREEN))
        return NULL;
    if (PyUnicode_Check(ch) && PyUnicode_GET_LENGTH(ch) != 1)
        return PyErr_Format(PyExc_TypeError, "expect int or str of length 1, got a str of length %zd",
                            PyUnicode_GET_LENGTH(ch));
    if (!PyUnicode_Check(ch) && !PyLong_Check(ch))
        return PyErr_Format(PyExc_TypeError, "expect int or str of length 1, got %T", ch);
    int overflow = 0;
    long code = PyLong_Check(ch) ? PyLong_AsLongAndOverflow(ch, &overflow) : PyUnicode_READ_CHAR(ch, 0);
    if (overflow || code != (wchar_t)code)
        return PyErr_Format(PyExc_OverflowError, "character doesn't fit in wchar_t");
    return curses_result(unget_wch((wchar_t)code), "unget_wch");
}

BUILTIN_FUNCTION_O(curses, unctrl, ch, "Return a printable form of a character, such as b'^C'.")
{
    chtype cell;
    return ON_SCREEN(cell_from_object(NULL, ch, &cell) < 0 ? NULL : PyBytes_FromString(unctrl(cell) ?: ""));
}

#define KEY_SIGNATURE(PARAM, MARK) PARAM(int, key) MARK(/)

#define curses_keyname_signature KEY_SIGNATURE
BUILTIN_FUNCTION(curses, keyname, "Return the name of a key, as bytes.")
{
    return ON_SCREEN(args.key < 0 ? PyErr_Format(PyExc_ValueError, "invalid key number")
                                  : PyBytes_FromString(keyname(args.key) ?: ""));
}

#define curses_has_key_signature KEY_SIGNATURE
BUILTIN_FUNCTION(curses, has_key, "Tell whether the terminal has a key.")
{
    return ON_SCREEN(bool_from(has_key(args.key)));
}

#define curses_halfdelay_signature(PARAM, MARK) PARAM(object, tenths) MARK(/)
BUILTIN_FUNCTION(curses, halfdelay, "Pass on each key at once, and wait for one at most so many tenths of a second.")
{
    unsigned char tenths;
    return PyArg_Parse(args.tenths, "b", &tenths) ? ON_SCREEN(curses_result(halfdelay(tenths), "halfdelay")) : NULL;
}

int curses_add_key_names(PyObject *module)
{
    for (int key = KEY_MIN; key < KEY_MAX; key++) {
        const char *name = keyname(key);
        char function_key[16];
        if (key >= KEY_F0 && key < KEY_DL) {
            snprintf(function_key, sizeof function_key, "KEY_F%d", key - KEY_F0);
            name = function_key;
        }
        if (name && strncmp(name, "KEY_", 4) == 0 && PyModule_AddIntConstant(module, name, key) < 0)
            return -1;
    }
    return 0;
}

/* The mouse. */

ARG_KIND(buttons, mmask_t)
static int arg_convert_buttons(PyObject *value, mmask_t *out, arg_place place)
{
    *out = (mmask_t)PyLong_AsUnsignedLongMask(value);
    return error_occurred() ? -1 : 0;
}

#define curses_mousemask_signature(PARAM, MARK) PARAM(buttons, newmask) MARK(/)
BUILTIN_FUNCTION(curses, mousemask, "Choose the mouse events to report. Return those that can be, and the old choice.")
{
    if (!curses_require(STAGE_SCREEN))
        return NULL;
    mmask_t previous = 0, available = mousemask(args.newmask, &previous);
    return Py_BuildValue("(kk)", (unsigned long)available, (unsigned long)previous);
}

BUILTIN_FUNCTION_NOARGS(curses, getmouse, "After KEY_MOUSE, return the event as (id, x, y, z, bstate).")
{
    MEVENT event;
    if (!ON_SCREEN(curses_result(getmouse(&event), "getmouse")))
        return NULL;
    return Py_BuildValue("(hiiik)", event.id, event.x, event.y, event.z, (unsigned long)event.bstate);
}

#define curses_ungetmouse_signature(PARAM, MARK) \
    PARAM(short, id) PARAM(int, x) PARAM(int, y) PARAM(int, z) PARAM(buttons, bstate) MARK(/)
BUILTIN_FUNCTION(curses, ungetmouse, "Make KEY_MOUSE the next key, with this event.")
{
    return ON_SCREEN(curses_result(ungetmouse(&(MEVENT){args.id, args.x, args.y, args.z, args.bstate}), "ungetmouse"));
}

PyMethodDef curses_input_functions[] = {
    BUILTIN_ROW(curses, ungetch),    BUILTIN_ROW(curses, unget_wch),
    BUILTIN_ROW(curses, unctrl),     BUILTIN_ROW(curses, keyname),
    BUILTIN_ROW(curses, has_key),    BUILTIN_ROW(curses, halfdelay),
    BUILTIN_ROW(curses, mousemask),  BUILTIN_ROW(curses, getmouse),
    BUILTIN_ROW(curses, ungetmouse), {0},
};
