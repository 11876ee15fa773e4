/* modules/curses/drawing.c: the methods that write a window's cells, and read them back. */
#include "modules/curses/screen.h"

/* The attributes that may follow `required` arguments. */
static int read_attributes(const placed_call *call, int required, attr_t *attributes)
{
    long value = call->has_optional ? PyLong_AsLong(call->rest[required]) : A_NORMAL;
    *attributes = (attr_t)value;
    return value == -1 && error_occurred() ? -1 : 0;
}

static int read_cell(PyObject *self, const placed_call *call, int required, chtype *cell)
{
    attr_t attributes;
    if (read_attributes(call, required, &attributes) < 0 || cell_from_object(self, call->rest[0], cell) < 0)
        return -1;
    *cell |= attributes;
    return 0;
}

/* Characters. */

PLACED_METHOD(addch, 1, 1, "addch([y, x,] ch[, attr])\n\nWrite a character over the one that is there.")
{
    PyObject *character = call.rest[0];
    chtype cell;
    if (PyUnicode_Check(character) && PyUnicode_GET_LENGTH(character) == 1) {
        if (read_attributes(&call, 1, &cell) < 0)
            return NULL;
        cchar_t wide;
        bool ready = setcchar(&wide, (wchar_t[]){(wchar_t)PyUnicode_READ_CHAR(character, 0), 0}, cell,
                              (short)PAIR_NUMBER((int)cell), NULL) != ERR;
        return curses_result(ready && placed_call_move(&call, self) ? wadd_wch(WINDOW_OF(self), &wide) : ERR,
                             "add_wch");
    }
    if (read_cell(self, &call, 1, &cell) < 0)
        return NULL;
    return curses_result(placed_call_move(&call, self) ? waddch(WINDOW_OF(self), cell) : ERR, "addch");
}

PLACED_METHOD(insch, 1, 1, "insch([y, x,] ch[, attr])\n\nInsert a character, pushing the rest of the line right.")
{
    chtype cell;
    if (read_cell(self, &call, 1, &cell) < 0)
        return NULL;
    return curses_result(placed_call_move(&call, self) ? winsch(WINDOW_OF(self), cell) : ERR, "insch");
}

PLACED_METHOD(delch, 0, 0, "delch([y, x])\n\nDelete a character, pulling the rest of the line left.")
{
    return curses_result(placed_call_move(&call, self) ? wdelch(WINDOW_OF(self)) : ERR,
                         call.moves ? "mvwdelch" : "wdelch");
}

PLACED_METHOD(inch, 0, 0, "inch([y, x])\n\nReturn a cell: its character in the lowest byte, and its attributes above.")
{
    return PyLong_FromUnsignedLong(placed_call_move(&call, self) ? winch(WINDOW_OF(self)) : (chtype)ERR);
}

PLACED_METHOD(chgat, 1, 1, "chgat([y, x,] [num,] attr)\n\nSet the attributes of num cells, or of the rest of the line.")
{
    int count = -1;
    long attributes;
    if (ints_from_arguments(call.rest, call.has_optional, &count) < 0 ||
        arg_convert_long(call.rest[call.has_optional], &attributes, (arg_place){0}) < 0)
        return NULL;
    if (!placed_call_move(&call, self))
        return curses_result(ERR, "chgat");
    WINDOW *native = WINDOW_OF(self);
    int status = wchgat(native, count, (attr_t)attributes & A_ATTRIBUTES, (short)PAIR_NUMBER((int)attributes), NULL);
    wtouchln(native, getcury(native), 1, true);
    return curses_result(status, "chgat");
}

#define CELL_SIGNATURE(PARAM, MARK) PARAM(object, ch) PARAM(long, attr, 0) MARK(/)

#define window_echochar_signature CELL_SIGNATURE
BUILTIN_METHOD(window, echochar, "Write a character, and show it at once.")
{
    chtype cell;
    if (cell_from_object(self, args.ch, &cell) < 0)
        return NULL;
    WINDOW *native = WINDOW_OF(self);
    return curses_result((is_pad(native) ? pechochar : wechochar)(native, cell | (attr_t)args.attr), "echochar");
}

#define window_bkgd_signature CELL_SIGNATURE
BUILTIN_METHOD(window, bkgd, "Set the background, and apply it to every cell.")
{
    chtype cell;
    if (cell_from_object(self, args.ch, &cell) < 0)
        return NULL;
    return curses_result(wbkgd(WINDOW_OF(self), cell | (attr_t)args.attr), "bkgd");
}

#define window_bkgdset_signature CELL_SIGNATURE
BUILTIN_METHOD(window, bkgdset, "Set the background of what is written from now on.")
{
    chtype cell;
    if (cell_from_object(self, args.ch, &cell) < 0)
        return NULL;
    wbkgdset(WINDOW_OF(self), cell | (attr_t)args.attr);
    return Py_None;
}

BUILTIN_METHOD_NOARGS(window, getbkgd, "Return the background's character and attributes.")
{
    return PyLong_FromUnsignedLong(getbkgd(WINDOW_OF(self)));
}

/* Strings. */

typedef struct {
    int (*narrow)(WINDOW *, const char *, int);
    int (*wide)(WINDOW *, const wchar_t *, int);
    const char *narrow_name, *wide_name; /* for errors */
    bool has_limit;
} string_writer;

static PyObject *write_string(PyObject *self, const placed_call *call, string_writer writer)
{
    PyObject *text = call->rest[0];
    int limit = -1;
    attr_t attributes;
    if (ints_from_arguments(call->rest + 1, writer.has_limit, &limit) < 0 ||
        read_attributes(call, 1 + writer.has_limit, &attributes) < 0)
        return NULL;
    if (!PyUnicode_Check(text) && !PyBytes_Check(text))
        return PyErr_Format(PyExc_TypeError, "expect bytes or str, got %T", text);
    char *narrow = NULL;
    wchar_t *wide = NULL;
    if (PyBytes_Check(text) ? PyBytes_AsStringAndSize(text, &narrow, NULL) < 0
                            : !(wide = PyUnicode_AsWideCharString(text, NULL)))
        return NULL;
    WINDOW *native = WINDOW_OF(self);
    int usual = getattrs(native);
    if (call->has_optional)
        wattrset(native, (int)attributes);
    int status = !placed_call_move(call, self) ? ERR
                 : wide                        ? writer.wide(native, wide, limit)
                                               : writer.narrow(native, narrow, limit);
    if (call->has_optional)
        wattrset(native, usual);
    PyMem_Free(wide);
    return curses_result(status, narrow ? writer.narrow_name : writer.wide_name);
}

PLACED_METHOD(addstr, 1, 1, "addstr([y, x,] str[, attr])\n\nWrite text over what is there.")
{
    return write_string(self, &call, (string_writer){waddnstr, waddnwstr, "addstr", "addwstr"});
}

PLACED_METHOD(addnstr, 2, 1, "addnstr([y, x,] str, n[, attr])\n\nWrite at most n characters over what is there.")
{
    return write_string(self, &call, (string_writer){waddnstr, waddnwstr, "addnstr", "addnwstr", .has_limit = true});
}

PLACED_METHOD(insstr, 1, 1, "insstr([y, x,] str[, attr])\n\nInsert text, pushing the rest of the line right.")
{
    return write_string(self, &call, (string_writer){winsnstr, wins_nwstr, "insstr", "inswstr"});
}

PLACED_METHOD(insnstr, 2, 1,
              "insnstr([y, x,] str, n[, attr])\n\nInsert at most n characters, or all if n is not positive.")
{
    return write_string(self, &call, (string_writer){winsnstr, wins_nwstr, "insnstr", "insn_wstr", .has_limit = true});
}

/* Lines and borders. */

static PyObject *draw_line(PyObject *self, const placed_call *call, int (*draw)(WINDOW *, chtype, int),
                           const char *name)
{
    int length;
    chtype cell;
    if (ints_from_arguments(call->rest + 1, 1, &length) < 0 || read_cell(self, call, 2, &cell) < 0)
        return NULL;
    return placed_call_move(call, self) ? curses_result(draw(WINDOW_OF(self), cell, length), name)
                                        : curses_result(ERR, "wmove");
}

PLACED_METHOD(hline, 2, 1, "hline([y, x,] ch, n[, attr])\n\nDraw a line of n characters to the right.")
{
    return draw_line(self, &call, whline, "hline");
}

PLACED_METHOD(vline, 2, 1, "vline([y, x,] ch, n[, attr])\n\nDraw a line of n characters downwards.")
{
    return draw_line(self, &call, wvline, "vline");
}

/* `sides` are the left, right, top and bottom, then the corners. NULL or 0 stands for the usual line. */
static PyObject *draw_border(PyObject *self, PyObject *const sides[8])
{
    chtype cells[8] = {0};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        if (sides[i] && cell_from_object(self, sides[i], &cells[i]) < 0)
            return NULL;
    }
    wborder(WINDOW_OF(self), cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7]);
    return Py_None;
}

#define window_border_signature(PARAM, MARK) \
    PARAM(object, ls, 0)                     \
    PARAM(object, rs, 0)                     \
    PARAM(object, ts, 0)                     \
    PARAM(object, bs, 0) PARAM(object, tl, 0) PARAM(object, tr, 0) PARAM(object, bl, 0) PARAM(object, br, 0) MARK(/)
BUILTIN_METHOD(window, border, "Draw the sides and corners of the window. 0 stands for the usual line.")
{
    return draw_border(self, (PyObject *[]){args.ls, args.rs, args.ts, args.bs, args.tl, args.tr, args.bl, args.br});
}

GROUPED_METHOD(box, "box([vertch, horch])\n\nDraw a border with the usual corners.")
{
    if (argc != 0 && argc != 2)
        return curses_wrong_count(window_type.tp_name, "box", 0, 2);
    return draw_border(self, argc ? (PyObject *[8]){argv[0], argv[0], argv[1], argv[1]} : (PyObject *[8]){0});
}

PyMethodDef window_drawing_methods[] = {
    BUILTIN_ROW(window, addch),   BUILTIN_ROW(window, insch),   BUILTIN_ROW(window, delch),
    BUILTIN_ROW(window, inch),    BUILTIN_ROW(window, chgat),   BUILTIN_ROW(window, echochar),
    BUILTIN_ROW(window, bkgd),    BUILTIN_ROW(window, bkgdset), BUILTIN_ROW(window, getbkgd),
    BUILTIN_ROW(window, addstr),  BUILTIN_ROW(window, addnstr), BUILTIN_ROW(window, insstr),
    BUILTIN_ROW(window, insnstr), BUILTIN_ROW(window, hline),   BUILTIN_ROW(window, vline),
    BUILTIN_ROW(window, border),  BUILTIN_ROW(window, box),     {0},
};
