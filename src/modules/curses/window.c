/* modules/curses/window.c: the window type: its life, place, options and refreshing. */
#include "modules/curses/screen.h"

#include <langinfo.h>

PyObject *window_wrap(WINDOW *native, PyObject *parent)
{
    if (!native)
        return PyErr_Format(curses_error, "curses function returned NULL");
    OWNED window_object *self = object_alloc(&window_type, sizeof *self);
    bool is_screen = native == CURSES_VARIABLE(stdscr);
    if (!self) {
        if (!is_screen)
            delwin(native);
        return NULL;
    }
    self->native = native;
    self->is_screen = is_screen;
    self->parent = Py_XNewRef(parent);
    self->encoding =
        parent ? Py_NewRef(((window_object *)parent)->encoding) : PyUnicode_FromString(nl_langinfo(CODESET));
    return self->encoding ? ref_take(&self) : NULL;
}

static void window_dealloc(PyObject *object)
{
    window_object *self = (window_object *)object;
    if (!self->is_screen)
        delwin(self->native);
    Py_XDECREF(self->encoding);
    Py_XDECREF(self->parent);
    heap_free(self);
}

static PyObject *get_encoding(PyObject *self, void *unused) { return Py_NewRef(((window_object *)self)->encoding); }

static int set_encoding(PyObject *self, PyObject *value, void *unused)
{
    if (!value || !PyUnicode_Check(value))
        return error_format(PyExc_TypeError,
                            value ? "setting encoding to a non-string" : "encoding may not be deleted");
    OWNED PyObject *ascii = PyUnicode_AsASCIIString(value);
    PyObject *name = ascii ? PyUnicode_FromString(PyBytes_AS_STRING(ascii)) : NULL;
    if (name)
        Py_SETREF(((window_object *)self)->encoding, name);
    return name ? 0 : -1;
}

/* The methods that are one call of ncurses: name, signature, what it does, and its status. */

#define NO_PARAMETERS(PARAM, MARK) MARK(/)
#define FLAG(PARAM, MARK) PARAM(int, flag) MARK(/)
#define ATTRIBUTES(PARAM, MARK) PARAM(long, attr) MARK(/)
#define LINE_COUNT(PARAM, MARK) PARAM(int, nlines) MARK(/)
#define DELAY(PARAM, MARK) PARAM(int, delay) MARK(/)
#define PLACE(PARAM, MARK) PARAM(int, y) PARAM(int, x) MARK(/)
#define SIZE(PARAM, MARK) PARAM(int, nlines) PARAM(int, ncols) MARK(/)
#define REGION(PARAM, MARK) PARAM(int, top) PARAM(int, bottom) MARK(/)
#define LINE_RUN(PARAM, MARK) PARAM(int, beg) PARAM(int, num) MARK(/)
#define TOUCHED_RUN(PARAM, MARK) PARAM(int, start) PARAM(int, count) PARAM(truth, changed, True) MARK(/)
#define SCROLLED(PARAM, MARK) PARAM(int, lines, 1) MARK(/)

// clang-format off
#define simple_methods(X) \
    X(attroff, ATTRIBUTES, "Take attributes from those that text is written with.", wattr_off(it, (attr_t)args.attr, NULL)) \
    X(attron, ATTRIBUTES, "Add attributes to those that text is written with.", wattr_on(it, (attr_t)args.attr, NULL)) \
    X(attrset, ATTRIBUTES, "Set the attributes that text is written with.", (wattrset(it, (int)args.attr), OK)) \
    X(standend, NO_PARAMETERS, "Write text with no attributes.", (wstandend(it), OK)) \
    X(standout, NO_PARAMETERS, "Write text with A_STANDOUT.", (wstandout(it), OK)) \
    X(clear, NO_PARAMETERS, "Erase the window, and have the next refresh repaint the screen.", wclear(it)) \
    X(erase, NO_PARAMETERS, "Fill the window with its background.", werase(it)) \
    X(clrtobot, NO_PARAMETERS, "Erase from the cursor to the end of the window.", wclrtobot(it)) \
    X(clrtoeol, NO_PARAMETERS, "Erase from the cursor to the end of its line.", wclrtoeol(it)) \
    X(deleteln, NO_PARAMETERS, "Delete the cursor's line.", winsdelln(it, -1)) \
    X(insertln, NO_PARAMETERS, "Insert a blank line above the cursor's.", winsdelln(it, 1)) \
    X(insdelln, LINE_COUNT, "Insert lines above the cursor's, or delete them if nlines is negative.", winsdelln(it, args.nlines)) \
    X(scroll, SCROLLED, "Scroll the contents up.", wscrl(it, args.lines)) \
    X(setscrreg, REGION, "Choose the lines that scroll.", wsetscrreg(it, args.top, args.bottom)) \
    X(move, PLACE, "Move the cursor.", wmove(it, args.y, args.x)) \
    X(mvwin, PLACE, "Move the window on the screen.", mvwin(it, args.y, args.x)) \
    X(mvderwin, PLACE, "Show another part of the parent window.", mvderwin(it, args.y, args.x)) \
    X(resize, SIZE, "Change the window's size.", wresize(it, args.nlines, args.ncols)) \
    X(clearok, FLAG, "Choose whether the next refresh repaints the screen.", clearok(it, args.flag)) \
    X(idcok, FLAG, "Choose whether the terminal may insert and delete characters.", (idcok(it, args.flag), OK)) \
    X(idlok, FLAG, "Choose whether the terminal may insert and delete lines.", idlok(it, args.flag)) \
    X(immedok, FLAG, "Choose whether each change is shown at once.", (immedok(it, args.flag), OK)) \
    X(keypad, FLAG, "Choose whether special keys are read as KEY_ codes.", keypad(it, args.flag)) \
    X(leaveok, FLAG, "Choose whether a refresh may leave the cursor anywhere.", leaveok(it, args.flag)) \
    X(nodelay, FLAG, "Choose whether reading a key returns at once.", nodelay(it, args.flag)) \
    X(notimeout, FLAG, "Choose whether an escape sequence may take any time.", notimeout(it, args.flag)) \
    X(scrollok, FLAG, "Choose whether writing past the last line scrolls.", scrollok(it, args.flag)) \
    X(syncok, FLAG, "Choose whether each change calls syncup().", syncok(it, args.flag)) \
    X(timeout, DELAY, "Set the milliseconds to wait for a key; if negative, for ever.", (wtimeout(it, args.delay), OK)) \
    X(cursyncup, NO_PARAMETERS, "Move the cursors of the window's ancestors to its own.", (wcursyncup(it), OK)) \
    X(syncdown, NO_PARAMETERS, "Mark as changed what has changed in the window's ancestors.", (wsyncdown(it), OK)) \
    X(syncup, NO_PARAMETERS, "Mark in the window's ancestors what has changed in it.", (wsyncup(it), OK)) \
    X(touchline, TOUCHED_RUN, "Mark lines as changed, or as not.", wtouchln(it, args.start, args.count, args.changed)) \
    X(touchwin, NO_PARAMETERS, "Mark the whole window as changed.", touchwin(it)) \
    X(untouchwin, NO_PARAMETERS, "Mark the whole window as unchanged.", untouchwin(it)) \
    X(redrawln, LINE_RUN, "Have the next refresh repaint some lines.", wredrawln(it, args.beg, args.num)) \
    X(redrawwin, NO_PARAMETERS, "Have the next refresh repaint the window.", redrawwin(it))

#define coordinate_methods(X) \
    X(getbegyx, "Return the (y, x) of the window's corner on the screen.", getbegy, getbegx) \
    X(getmaxyx, "Return the window's height and width.", getmaxy, getmaxx) \
    X(getparyx, "Return the (y, x) of the window's corner in its parent, or (-1, -1).", getpary, getparx) \
    X(getyx, "Return the (y, x) of the cursor.", getcury, getcurx)

#define DEFINE_SIMPLE(name, parameters, doc, status) \
    SIGNATURE_FULL(builtin_window_##name, parameters, "window", #name, "$self", 0, doc) \
    { WINDOW *it = WINDOW_OF(self); return curses_result(status, #name); }
#define DEFINE_COORDINATES(name, doc, y, x) \
    BUILTIN_METHOD_NOARGS(window, name, doc) { return Py_BuildValue("ii", y(WINDOW_OF(self)), x(WINDOW_OF(self))); }
#define ROW(name, ...) BUILTIN_ROW(window, name),
simple_methods(DEFINE_SIMPLE);
coordinate_methods(DEFINE_COORDINATES);
// clang-format on

#define window_enclose_signature PLACE
BUILTIN_METHOD(window, enclose, "Tell whether a place on the screen is in the window.")
{
    return bool_from(wenclose(WINDOW_OF(self), args.y, args.x));
}

BUILTIN_METHOD_NOARGS(window, is_wintouched, "Tell whether the window has changed since its last refresh.")
{
    return bool_from(is_wintouched(WINDOW_OF(self)));
}

#define window_is_linetouched_signature(PARAM, MARK) PARAM(int, line) MARK(/)
BUILTIN_METHOD(window, is_linetouched, "Tell whether a line has changed since the window's last refresh.")
{
    if (args.line < 0 || args.line >= getmaxy(WINDOW_OF(self)))
        return PyErr_Format(PyExc_TypeError, "is_linetouched: line number outside of boundaries");
    return bool_from(is_linetouched(WINDOW_OF(self), args.line));
}

/* Subwindows. */

static PyObject *make_subwindow(PyObject *self, PyObject *const *argv, Py_ssize_t argc, const char *name,
                                WINDOW *(*make)(WINDOW *, int, int, int, int))
{
    int box[4] = {0};
    if (argc != 2 && argc != 4)
        return curses_wrong_count(window_type.tp_name, name, 2, 4);
    if (ints_from_arguments(argv, argc, box + 4 - argc) < 0)
        return NULL;
    return window_wrap(make(WINDOW_OF(self), box[0], box[1], box[2], box[3]), self);
}

GROUPED_METHOD(derwin, "derwin([nlines, ncols,] begin_y, begin_x)\n\nReturn a window on a part of this one.")
{
    return make_subwindow(self, argv, argc, "derwin", derwin);
}

GROUPED_METHOD(subwin, "subwin([nlines, ncols,] begin_y, begin_x)\n\nLike derwin(), but placed relative to the screen.")
{
    return make_subwindow(self, argv, argc, "subwin", is_pad(WINDOW_OF(self)) ? subpad : subwin);
}

/* Refreshing and copying. */

static PyObject *refresh_window(PyObject *self, PyObject *const *argv, Py_ssize_t argc, bool at_once)
{
    const char *name = at_once ? "refresh" : "noutrefresh";
    WINDOW *native = WINDOW_OF(self);
    int box[6];
    if (argc != 0 && argc != 6)
        return curses_wrong_count(window_type.tp_name, name, 0, 6);
    if (ints_from_arguments(argv, argc, box) < 0)
        return NULL;
    if (argc && !is_pad(native))
        return PyErr_Format(PyExc_TypeError, "%s() takes no arguments (6 given)", name);
    if (!argc && is_pad(native))
        return PyErr_Format(curses_error, "%s() for a pad requires 6 arguments", name);
    if (!argc)
        return curses_result(BLOCKING((at_once ? wrefresh : wnoutrefresh)(native)), name);
    return curses_result(
        BLOCKING((at_once ? prefresh : pnoutrefresh)(native, box[0], box[1], box[2], box[3], box[4], box[5])),
        at_once ? "prefresh" : "pnoutrefresh");
}

#define PAD_USAGE "([pminrow, pmincol, sminrow, smincol, smaxrow, smaxcol])\n\n"
GROUPED_METHOD(refresh, "refresh" PAD_USAGE "Show the window, or a part of a pad.")
{
    return refresh_window(self, argv, argc, true);
}

GROUPED_METHOD(noutrefresh, "noutrefresh" PAD_USAGE "Have doupdate() show the window, or a part of a pad.")
{
    return refresh_window(self, argv, argc, false);
}

static PyObject *copy_cells(PyObject *self, PyObject *const *argv, Py_ssize_t argc, bool skips_blanks)
{
    const char *name = skips_blanks ? "overlay" : "overwrite";
    int box[6];
    if (argc != 1 && argc != 7)
        return curses_wrong_count(window_type.tp_name, name, 1, 7);
    if (!IS_WINDOW(argv[0]))
        return PyErr_Format(PyExc_TypeError, "%s() argument 1 must be _curses.window, not %T", name, argv[0]);
    if (ints_from_arguments(argv + 1, argc - 1, box) < 0)
        return NULL;
    WINDOW *source = WINDOW_OF(self), *target = WINDOW_OF(argv[0]);
    if (argc == 1)
        return curses_result((skips_blanks ? overlay : overwrite)(source, target), name);
    return curses_result(copywin(source, target, box[0], box[1], box[2], box[3], box[4], box[5], skips_blanks),
                         "copywin");
}

#define COPY_USAGE "(destwin[, sminrow, smincol, dminrow, dmincol, dmaxrow, dmaxcol])\n\n"
GROUPED_METHOD(overlay, "overlay" COPY_USAGE "Copy onto another window all but the blanks.")
{
    return copy_cells(self, argv, argc, true);
}

GROUPED_METHOD(overwrite, "overwrite" COPY_USAGE "Copy onto another window.")
{
    return copy_cells(self, argv, argc, false);
}

BUILTIN_METHOD_O(window, putwin, file, "Write the window to a binary file, for getwin() to read.")
{
    char *data;
    size_t size;
    FILE *stream = open_memstream(&data, &size);
    if (!stream)
        return os_error();
    int status = putwin(WINDOW_OF(self), stream);
    fclose(stream);
    OWNED PyObject *written =
        curses_result(status, "putwin") ? PyObject_CallMethod(file, "write", "y#", data, size) : NULL;
    free(data);
    return written ? Py_None : NULL;
}

static PyMethodDef methods[] = {
    simple_methods(ROW) coordinate_methods(ROW) BUILTIN_ROW(window, enclose),
    BUILTIN_ROW(window, is_wintouched),
    BUILTIN_ROW(window, is_linetouched),
    BUILTIN_ROW(window, derwin),
    BUILTIN_ROW(window, subwin),
    BUILTIN_ALIAS(subpad, window, subwin),
    BUILTIN_ROW(window, refresh),
    BUILTIN_ROW(window, noutrefresh),
    BUILTIN_ROW(window, overlay),
    BUILTIN_ROW(window, overwrite),
    BUILTIN_ROW(window, putwin),
    {0},
};

PyTypeObject window_type = {
    TYPE_HEAD("_curses.window", window_object),
    .tp_doc = "A rectangle of cells, made by initscr(), newwin() or newpad().",
    .tp_flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = window_dealloc,
    .tp_methods = methods,
    .tp_getset = (PyGetSetDef[]){{"encoding", get_encoding, set_encoding, "How a str is made into one byte."}, {0}},
};
