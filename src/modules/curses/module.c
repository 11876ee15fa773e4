/* modules/curses/module.c: _curses itself: setting up the screen, and its modes. */
#include "modules/curses/screen.h"
#include "runtime/runtime.h"

// clang-format off
#define curses_functions(X) \
    X(COLOR_PAIR) X(PAIR_NUMBER) X(assume_default_colors) X(baudrate) X(beep) X(can_change_color) X(cbreak) \
    X(clearok) X(copywin) X(curs_set) X(curses_version) X(def_prog_mode) X(def_shell_mode) X(delay_output) X(delwin) \
    X(derwin) X(doupdate) X(echo) X(endwin) X(erasechar) X(extended_color_content) X(extended_pair_content) \
    X(filter) X(flash) X(flushinp) X(getattrs) X(getbegx) X(getbegy) X(getbkgd) X(getcurx) X(getcury) X(getmaxx) \
    X(getmaxy) X(getmouse) X(getparx) X(getpary) X(getwin) X(halfdelay) X(has_colors) X(has_ic) X(has_il) X(has_key) \
    X(idcok) X(idlok) X(immedok) X(init_extended_color) X(init_extended_pair) X(intrflush) X(is_leaveok) \
    X(is_linetouched) X(is_pad) X(is_term_resized) X(is_wintouched) X(isendwin) X(keyname) X(keypad) X(killchar) \
    X(leaveok) X(longname) X(meta) X(mouseinterval) X(mousemask) X(mvderwin) X(mvwin) X(napms) X(newpad) X(newterm) \
    X(newwin) X(nl) X(nocbreak) X(nodelay) X(noecho) X(nonl) X(noqiflush) X(noraw) X(notimeout) X(overlay) \
    X(overwrite) X(pechochar) X(pnoutrefresh) X(prefresh) X(putp) X(putwin) X(qiflush) X(raw) X(redrawwin) \
    X(reset_prog_mode) X(reset_shell_mode) X(resetty) X(resize_term) X(resizeterm) X(savetty) X(scrollok) \
    X(set_escdelay) X(set_tabsize) X(setcchar) X(setupterm) X(start_color) X(subpad) X(subwin) X(syncok) \
    X(termattrs) X(termname) X(tigetflag) X(tigetnum) X(tigetstr) X(touchwin) X(tparm) X(typeahead) X(unctrl) \
    X(unget_wch) X(ungetch) X(ungetmouse) X(untouchwin) X(use_default_colors) X(use_env) X(wadd_wch) X(waddch) \
    X(waddnstr) X(waddnwstr) X(wattr_off) X(wattr_on) X(wattrset) X(wbkgd) X(wbkgdset) X(wborder) X(wchgat) \
    X(wclear) X(wclrtobot) X(wclrtoeol) X(wcursyncup) X(wdelch) X(wechochar) X(wenclose) X(werase) X(wget_wch) \
    X(wgetch) X(wgetnstr) X(whline) X(winch) X(winnstr) X(wins_nwstr) X(winsch) X(winsdelln) X(winsnstr) X(wmove) \
    X(wnoutrefresh) X(wredrawln) X(wrefresh) X(wresize) X(wscrl) X(wsetscrreg) X(wstandend) X(wstandout) \
    X(wsyncdown) X(wsyncup) X(wtimeout) X(wtouchln) X(wvline)
// clang-format on
DELAYED_LIBRARY(curses, "libncursesw.so." Py_STRINGIFY(NCURSES_VERSION_MAJOR));

curses_stage curses_reached;
PyObject *curses_error;

bool curses_require(curses_stage stage)
{
    if (curses_reached >= stage)
        return true;
    PyErr_Format(curses_error, "must call %s() first",
                 stage == STAGE_TERMINFO         ? "setupterm"
                 : curses_reached < STAGE_SCREEN ? "initscr"
                                                 : "start_color");
    return false;
}

/* The size is kept both here and in the curses package, which copied it. */
static PyObject *publish_size(PyObject *module)
{
    const int_constant size[] = {{"LINES", CURSES_VARIABLE(LINES)}, {"COLS", CURSES_VARIABLE(COLS)}};
    OWNED PyObject *package = PyImport_ImportModule("curses");
    OWNED PyObject *names = package ? PyObject_GenericGetDict(package, NULL) : NULL;
    return !names || dict_add_constants(names, size, COUNT_OF(size)) < 0 || module_add_constants(module, size) < 0
               ? NULL
               : Py_None;
}

/* The characters for drawing lines depend on the terminal. */
static int add_line_characters(PyObject *module)
{
    const chtype *acs_map = dlsym(curses_library.handle, "acs_map"); /* what the ACS_ macros read */
    const int_constant characters[] = {
        CONSTANT(ACS_BBSS),     CONSTANT(ACS_BLOCK),    CONSTANT(ACS_BOARD),    CONSTANT(ACS_BSBS),
        CONSTANT(ACS_BSSB),     CONSTANT(ACS_BSSS),     CONSTANT(ACS_BTEE),     CONSTANT(ACS_BULLET),
        CONSTANT(ACS_CKBOARD),  CONSTANT(ACS_DARROW),   CONSTANT(ACS_DEGREE),   CONSTANT(ACS_DIAMOND),
        CONSTANT(ACS_GEQUAL),   CONSTANT(ACS_HLINE),    CONSTANT(ACS_LANTERN),  CONSTANT(ACS_LARROW),
        CONSTANT(ACS_LEQUAL),   CONSTANT(ACS_LLCORNER), CONSTANT(ACS_LRCORNER), CONSTANT(ACS_LTEE),
        CONSTANT(ACS_NEQUAL),   CONSTANT(ACS_PI),       CONSTANT(ACS_PLMINUS),  CONSTANT(ACS_PLUS),
        CONSTANT(ACS_RARROW),   CONSTANT(ACS_RTEE),     CONSTANT(ACS_S1),       CONSTANT(ACS_S3),
        CONSTANT(ACS_S7),       CONSTANT(ACS_S9),       CONSTANT(ACS_SBBS),     CONSTANT(ACS_SBSB),
        CONSTANT(ACS_SBSS),     CONSTANT(ACS_SSBB),     CONSTANT(ACS_SSBS),     CONSTANT(ACS_SSSB),
        CONSTANT(ACS_SSSS),     CONSTANT(ACS_STERLING), CONSTANT(ACS_TTEE),     CONSTANT(ACS_UARROW),
        CONSTANT(ACS_ULCORNER), CONSTANT(ACS_URCORNER), CONSTANT(ACS_VLINE),
    };
    return module_add_constants(module, characters);
}

BUILTIN_FUNCTION_NOARGS(curses, initscr, "Take over the terminal, and return the window that covers it.")
{
    if (curses_reached >= STAGE_SCREEN) {
        wrefresh(CURSES_VARIABLE(stdscr));
        return window_wrap(CURSES_VARIABLE(stdscr), NULL);
    }
    /* Unlike initscr(), newterm() does not end the process when it cannot use the terminal. */
    if (curses_load_terminfo(NULL, -1) < 0)
        return NULL;
    if (!newterm(NULL, stdout, stdin))
        return PyErr_Format(curses_error, "initscr() cannot use this terminal");
    def_prog_mode();
    curses_reached = STAGE_SCREEN;
    return add_line_characters(self) < 0 || !publish_size(self) ? NULL : window_wrap(CURSES_VARIABLE(stdscr), NULL);
}

/* The functions that are one call of ncurses: name, signature, what it does, and its result. */

#define NO_PARAMETERS(PARAM, MARK) MARK(/)
#define FLAG(PARAM, MARK) PARAM(truth, flag) MARK(/)
#define ON_OR_OFF(PARAM, MARK) PARAM(truth, flag, True) MARK(/)
#define MILLISECONDS(PARAM, MARK) PARAM(int, ms) MARK(/)
#define DESCRIPTOR(PARAM, MARK) PARAM(int, fd) MARK(/)
#define SIZE(PARAM, MARK) PARAM(int, nlines) PARAM(int, ncols) MARK(/)
#define SCREEN_SIZE(PARAM, MARK) PARAM(short, nlines) PARAM(short, ncols) MARK(/)

#define STATUS(call) curses_result(call, name)
#define NOTHING(call) ((call), Py_None)
#define RESIZED(call) (STATUS(call) ? publish_size(self) : NULL)
#define BYTE(call) PyBytes_FromStringAndSize(&(char){call}, 1)

// clang-format off
#define screen_functions(X) \
    X(endwin, NO_PARAMETERS, "Give the terminal back, until the next refresh.", STATUS(endwin())) \
    X(isendwin, NO_PARAMETERS, "Tell whether the terminal has been given back.", bool_from(isendwin())) \
    X(doupdate, NO_PARAMETERS, "Show all that noutrefresh() has been called on.", STATUS(BLOCKING(doupdate()))) \
    X(newpad, SIZE, "Return a window that need not fit on the screen.", window_wrap(newpad(args.nlines, args.ncols), NULL)) \
    X(beep, NO_PARAMETERS, "Sound the bell.", STATUS(beep())) \
    X(flash, NO_PARAMETERS, "Flash the screen.", STATUS(flash())) \
    X(cbreak, ON_OR_OFF, "Pass on each key at once, but for those that send signals.", STATUS(args.flag ? cbreak() : nocbreak())) \
    X(nocbreak, NO_PARAMETERS, "Pass on keys a line at a time.", STATUS(nocbreak())) \
    X(raw, ON_OR_OFF, "Pass on every key at once.", STATUS(args.flag ? raw() : noraw())) \
    X(noraw, NO_PARAMETERS, "Undo raw().", STATUS(noraw())) \
    X(echo, ON_OR_OFF, "Show what is typed.", STATUS(args.flag ? echo() : noecho())) \
    X(noecho, NO_PARAMETERS, "Do not show what is typed.", STATUS(noecho())) \
    X(nl, ON_OR_OFF, "Read the return key as a newline.", STATUS(args.flag ? nl() : nonl())) \
    X(nonl, NO_PARAMETERS, "Read the return key as it is.", STATUS(nonl())) \
    X(qiflush, ON_OR_OFF, "Have keys that send signals empty the terminal's queues.", NOTHING(args.flag ? qiflush() : noqiflush())) \
    X(noqiflush, NO_PARAMETERS, "Undo qiflush().", NOTHING(noqiflush())) \
    X(intrflush, FLAG, "Choose whether an interrupt discards pending output.", STATUS(intrflush(NULL, args.flag))) \
    X(meta, FLAG, "Choose whether input has 8 bits, or 7.", STATUS(meta(NULL, args.flag))) \
    X(flushinp, NO_PARAMETERS, "Discard what has been typed and not read.", NOTHING(flushinp())) \
    X(typeahead, DESCRIPTOR, "Choose the descriptor whose input postpones a refresh; -1 for none.", STATUS(typeahead(args.fd))) \
    X(mouseinterval, MILLISECONDS, "Set the longest time that a click may take.", NOTHING(mouseinterval(args.ms))) \
    X(def_prog_mode, NO_PARAMETERS, "Remember the terminal's mode as the program's.", STATUS(def_prog_mode())) \
    X(def_shell_mode, NO_PARAMETERS, "Remember the terminal's mode as the shell's.", STATUS(def_shell_mode())) \
    X(reset_prog_mode, NO_PARAMETERS, "Put the terminal in the program's mode.", STATUS(reset_prog_mode())) \
    X(reset_shell_mode, NO_PARAMETERS, "Put the terminal in the shell's mode.", STATUS(reset_shell_mode())) \
    X(savetty, NO_PARAMETERS, "Remember the terminal's mode.", STATUS(savetty())) \
    X(resetty, NO_PARAMETERS, "Put the terminal in the mode that savetty() remembered.", STATUS(resetty())) \
    X(delay_output, MILLISECONDS, "Put a pause in the output.", STATUS(delay_output(args.ms))) \
    X(napms, MILLISECONDS, "Sleep.", PyLong_FromLong(BLOCKING(napms(args.ms)))) \
    X(baudrate, NO_PARAMETERS, "Return the terminal's speed, in bits a second.", PyLong_FromLong(baudrate())) \
    X(erasechar, NO_PARAMETERS, "Return the key that erases a character.", BYTE(erasechar())) \
    X(killchar, NO_PARAMETERS, "Return the key that erases a line.", BYTE(killchar())) \
    X(longname, NO_PARAMETERS, "Return the terminal's description.", PyBytes_FromString(longname() ?: "")) \
    X(termname, NO_PARAMETERS, "Return the terminal's name.", PyBytes_FromString(termname() ?: "")) \
    X(termattrs, NO_PARAMETERS, "Return the attributes that the terminal can show.", PyLong_FromLong(termattrs())) \
    X(has_colors, NO_PARAMETERS, "Tell whether the terminal has colours.", bool_from(has_colors())) \
    X(can_change_color, NO_PARAMETERS, "Tell whether its colours can be defined.", bool_from(can_change_color())) \
    X(has_ic, NO_PARAMETERS, "Tell whether the terminal can insert and delete characters.", bool_from(has_ic())) \
    X(has_il, NO_PARAMETERS, "Tell whether the terminal can insert and delete lines.", bool_from(has_il())) \
    X(is_term_resized, SIZE, "Tell whether a size is not the present one.", bool_from(is_term_resized(args.nlines, args.ncols))) \
    X(resize_term, SCREEN_SIZE, "Fit the windows to a new size.", RESIZED(resize_term(args.nlines, args.ncols))) \
    X(resizeterm, SCREEN_SIZE, "Fit the windows to a new size, and report KEY_RESIZE.", RESIZED(resizeterm(args.nlines, args.ncols)))

#define DEFINE_ON_SCREEN(function, parameters, doc, result) \
    SIGNATURE_FULL(builtin_curses_##function, parameters, "curses", #function, "$module", 0, doc) \
    { MAYBE_UNUSED const char *name = #function; return ON_SCREEN(result); }
#define ROW(function, ...) BUILTIN_ROW(curses, function),
screen_functions(DEFINE_ON_SCREEN);
// clang-format on

BUILTIN_FUNCTION_VARIADIC(curses, newwin, "*size_and_place",
                          "Return a window, given nlines, ncols[, begin_y, begin_x].")
{
    int box[4] = {0};
    if (argc != 2 && argc != 4)
        return curses_wrong_count("_curses", "newwin", 2, 4);
    return ints_from_arguments(argv, argc, box) < 0
               ? NULL
               : ON_SCREEN(window_wrap(newwin(box[0], box[1], box[2], box[3]), NULL));
}

BUILTIN_FUNCTION_O(curses, getwin, file, "Return the window that putwin() wrote to a file.")
{
    OWNED PyObject *data = ON_SCREEN(PyObject_CallMethod(file, "read", NULL));
    if (!data)
        return NULL;
    if (!PyBytes_Check(data))
        return PyErr_Format(PyExc_TypeError, "f.read() returned %T instead of bytes", data);
    FILE *stream = fmemopen(PyBytes_AS_STRING(data), (size_t)PyBytes_GET_SIZE(data), "r");
    if (!stream)
        return os_error();
    WINDOW *native = getwin(stream);
    fclose(stream);
    return window_wrap(native, NULL);
}

#define curses_curs_set_signature(PARAM, MARK) PARAM(int, visibility) MARK(/)
BUILTIN_FUNCTION(curses, curs_set, "Make the cursor hidden (0), normal (1) or bold (2), and return what it was.")
{
    if (!curses_require(STAGE_SCREEN))
        return NULL;
    int previous = curs_set(args.visibility);
    return curses_result(previous, "curs_set") ? PyLong_FromLong(previous) : NULL;
}

BUILTIN_FUNCTION_NOARGS(curses, getsyx, "Return where doupdate() will leave the cursor, or (-1, -1) for anywhere.")
{
    if (!curses_require(STAGE_SCREEN))
        return NULL;
    WINDOW *next = CURSES_VARIABLE(newscr);
    return is_leaveok(next) ? Py_BuildValue("(ii)", -1, -1) : Py_BuildValue("(ii)", getcury(next), getcurx(next));
}

#define curses_setsyx_signature(PARAM, MARK) PARAM(int, y) PARAM(int, x) MARK(/)
BUILTIN_FUNCTION(curses, setsyx, "Set where doupdate() will leave the cursor; -1, -1 for anywhere.")
{
    if (!curses_require(STAGE_SCREEN))
        return NULL;
    WINDOW *next = CURSES_VARIABLE(newscr);
    leaveok(next, args.y == -1 && args.x == -1);
    wmove(next, args.y, args.x);
    return Py_None;
}

/* Settings that may be made before there is a screen. */

BUILTIN_FUNCTION_NOARGS(curses, filter, "Have initscr() take one line, not the whole screen.")
{
    return NOTHING(filter());
}

#define curses_use_env_signature FLAG
BUILTIN_FUNCTION(curses, use_env, "Choose whether initscr() heeds $LINES and $COLUMNS.")
{
    return NOTHING(use_env(args.flag));
}

BUILTIN_FUNCTION_NOARGS(curses, update_lines_cols, "Bring LINES and COLS up to date.") { return publish_size(self); }

BUILTIN_FUNCTION_NOARGS(curses, get_escdelay, "Return the milliseconds to wait for what may follow an escape.")
{
    return PyLong_FromLong(CURSES_VARIABLE(ESCDELAY));
}

#define curses_set_escdelay_signature MILLISECONDS
BUILTIN_FUNCTION(curses, set_escdelay, "Set the milliseconds to wait for what may follow an escape.")
{
    return args.ms <= 0 ? PyErr_Format(PyExc_ValueError, "ms must be > 0")
                        : curses_result(set_escdelay(args.ms), "set_escdelay");
}

BUILTIN_FUNCTION_NOARGS(curses, get_tabsize, "Return the columns between tab stops.")
{
    return PyLong_FromLong(CURSES_VARIABLE(TABSIZE));
}

#define curses_set_tabsize_signature(PARAM, MARK) PARAM(int, size) MARK(/)
BUILTIN_FUNCTION(curses, set_tabsize, "Set the columns between tab stops.")
{
    return args.size <= 0 ? PyErr_Format(PyExc_ValueError, "size must be > 0")
                          : curses_result(set_tabsize(args.size), "set_tabsize");
}

static PyMethodDef functions[] = {
    screen_functions(ROW) BUILTIN_ROW(curses, initscr),
    BUILTIN_ROW(curses, newwin),
    BUILTIN_ROW(curses, getwin),
    BUILTIN_ROW(curses, curs_set),
    BUILTIN_ROW(curses, getsyx),
    BUILTIN_ROW(curses, setsyx),
    BUILTIN_ROW(curses, filter),
    BUILTIN_ROW(curses, use_env),
    BUILTIN_ROW(curses, update_lines_cols),
    BUILTIN_ROW(curses, get_escdelay),
    BUILTIN_ROW(curses, set_escdelay),
    BUILTIN_ROW(curses, get_tabsize),
    BUILTIN_ROW(curses, set_tabsize),
    {0},
};

#define BUTTON(n)                                                                                 \
    CONSTANT(BUTTON##n##_PRESSED), CONSTANT(BUTTON##n##_RELEASED), CONSTANT(BUTTON##n##_CLICKED), \
        CONSTANT(BUTTON##n##_DOUBLE_CLICKED), CONSTANT(BUTTON##n##_TRIPLE_CLICKED)

static const int_constant constants[] = {
    CONSTANT(ALL_MOUSE_EVENTS),
    CONSTANT(A_ALTCHARSET),
    CONSTANT(A_ATTRIBUTES),
    CONSTANT(A_BLINK),
    CONSTANT(A_BOLD),
    CONSTANT(A_CHARTEXT),
    CONSTANT(A_COLOR),
    CONSTANT(A_DIM),
    CONSTANT(A_HORIZONTAL),
    CONSTANT(A_INVIS),
    CONSTANT(A_ITALIC),
    CONSTANT(A_LEFT),
    CONSTANT(A_LOW),
    CONSTANT(A_NORMAL),
    CONSTANT(A_PROTECT),
    CONSTANT(A_REVERSE),
    CONSTANT(A_RIGHT),
    CONSTANT(A_STANDOUT),
    CONSTANT(A_TOP),
    CONSTANT(A_UNDERLINE),
    CONSTANT(A_VERTICAL),
    CONSTANT(BUTTON_ALT),
    CONSTANT(BUTTON_CTRL),
    CONSTANT(BUTTON_SHIFT),
    CONSTANT(COLOR_BLACK),
    CONSTANT(COLOR_BLUE),
    CONSTANT(COLOR_CYAN),
    CONSTANT(COLOR_GREEN),
    CONSTANT(COLOR_MAGENTA),
    CONSTANT(COLOR_RED),
    CONSTANT(COLOR_WHITE),
    CONSTANT(COLOR_YELLOW),
    CONSTANT(ERR),
    CONSTANT(KEY_MAX),
    CONSTANT(KEY_MIN),
    CONSTANT(OK),
    CONSTANT(REPORT_MOUSE_POSITION),
    BUTTON(1),
    BUTTON(2),
    BUTTON(3),
    BUTTON(4),
    BUTTON(5),
};

static int add_versions(PyObject *module)
{
    static PyTypeObject *version_type;
    if (!version_type &&
        !(version_type = record_type("curses.ncurses_version", "major minor patch", 0, "The version of ncurses.")))
        return -1;
    char *end;
    long major = strtol(strpbrk(curses_version(), "0123456789"), &end, 10);
    long minor = strtol(end + (*end == '.'), &end, 10), patch = strtol(end + (*end == '.'), NULL, 10);
    OWNED PyObject *versions =
        Py_BuildValue("{sN sy sy}", "ncurses_version", record_new(version_type, "(lll)", major, minor, patch),
                      "version", "2.2", "__version__", "2.2");
    return versions ? PyDict_Update(PyModule_GetDict(module), versions) : -1;
}

static int curses_exec(PyObject *module)
{
    if (library_load(&curses_library) < 0 || PyModule_AddType(module, &window_type) < 0)
        return -1;
    if (!curses_error && (type_add_methods(&window_type, window_drawing_methods) < 0 ||
                          type_add_methods(&window_type, window_input_methods) < 0 ||
                          !(curses_error = PyErr_NewException("_curses.error", NULL, NULL))))
        return -1;
    if (PyModule_AddFunctions(module, curses_terminfo_functions) < 0 ||
        PyModule_AddFunctions(module, curses_colour_functions) < 0 ||
        PyModule_AddFunctions(module, curses_input_functions) < 0 || module_add_constants(module, constants) < 0 ||
        curses_add_key_names(module) < 0 || add_versions(module) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "error", curses_error);
}

DEFINE_MODULE(_curses, "The native side of the curses package.", functions, curses_exec);
