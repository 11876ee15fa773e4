/* modules/curses/colour.c: colours, and the numbered pairs of them that cells refer to. */
#include "modules/curses/screen.h"

#define IN_COLOUR(result) (curses_require(STAGE_COLOUR) ? (result) : NULL)

/* Any int, with those beyond a long at its ends. */
static int read_clamped(PyObject *value, long *number)
{
    int overflow;
    *number = PyLong_AsLongAndOverflow(value, &overflow);
    *number = overflow ? overflow * LONG_MAX : *number;
    return *number == -1 && error_occurred() ? -1 : 0;
}

/* Below zero is the terminal's default. */
ARG_KIND(colour_or_default, int)
static int arg_convert_colour_or_default(PyObject *value, int *out, arg_place place)
{
    long number;
    if (read_clamped(value, &number) < 0)
        return -1;
    int count = CURSES_VARIABLE(COLORS);
    *out = (int)Py_MAX(number, -1);
    return number < count ? 0
                          : error_format(PyExc_ValueError, "Color number is greater than COLORS-1 (%d).", count - 1);
}

ARG_KIND(colour, int)
static int arg_convert_colour(PyObject *value, int *out, arg_place place)
{
    if (arg_convert_colour_or_default(value, out, place) < 0)
        return -1;
    return *out < 0 ? error_format(PyExc_ValueError, "Color number is less than 0.") : 0;
}

ARG_KIND(pair, int)
static int arg_convert_pair(PyObject *value, int *out, arg_place place)
{
    long number;
    if (read_clamped(value, &number) < 0)
        return -1;
    *out = (int)number;
    return number < 0         ? error_format(PyExc_ValueError, "Color pair is less than 0.")
           : number > INT_MAX ? error_format(PyExc_ValueError, "Color pair is greater than maximum (%d).", INT_MAX)
                              : 0;
}

ARG_KIND(intensity, int)
static int arg_convert_intensity(PyObject *value, int *out, arg_place place)
{
    long number;
    if (read_clamped(value, &number) < 0)
        return -1;
    *out = (int)number;
    return number < 0 || number > 1000 ? error_format(PyExc_ValueError, "Color component is %s",
                                                      number < 0 ? "less than 0" : "greater than 1000")
                                       : 0;
}

/* ncurses may allow more pairs than COLOR_PAIRS, so that is looked at only once it has refused. */
static PyObject *pair_refused(int pair, const char *function)
{
    int count = CURSES_VARIABLE(COLOR_PAIRS);
    return pair < count ? curses_result(ERR, function)
                        : PyErr_Format(PyExc_ValueError, "Color pair is greater than COLOR_PAIRS-1 (%d).", count - 1);
}

BUILTIN_FUNCTION_NOARGS(curses, start_color, "Start using colours, and define COLORS and COLOR_PAIRS.")
{
    if (!ON_SCREEN(curses_result(start_color(), "start_color")))
        return NULL;
    curses_reached = STAGE_COLOUR;
    const int_constant counts[] = {{"COLORS", CURSES_VARIABLE(COLORS)}, {"COLOR_PAIRS", CURSES_VARIABLE(COLOR_PAIRS)}};
    return module_add_constants(self, counts) < 0 ? NULL : Py_None;
}

BUILTIN_FUNCTION_NOARGS(curses, has_extended_color_support, "Tell whether there may be more than 256 colours.")
{
    return Py_True;
}

BUILTIN_FUNCTION_NOARGS(curses, use_default_colors, "Let -1 stand for the terminal's own colours.")
{
    return IN_COLOUR(curses_result(use_default_colors(), "use_default_colors"));
}

#define curses_assume_default_colors_signature(PARAM, MARK) \
    PARAM(colour_or_default, fg) PARAM(colour_or_default, bg) MARK(/)
BUILTIN_FUNCTION(curses, assume_default_colors, "Set the colours of pair 0, and let -1 stand for the terminal's own.")
{
    return IN_COLOUR(curses_result(assume_default_colors(args.fg, args.bg), "assume_default_colors"));
}

#define curses_init_color_signature(PARAM, MARK) \
    PARAM(colour, color_number) PARAM(intensity, r) PARAM(intensity, g) PARAM(intensity, b) MARK(/)
BUILTIN_FUNCTION(curses, init_color, "Define a colour by its red, green and blue, each from 0 to 1000.")
{
    return IN_COLOUR(
        curses_result(init_extended_color(args.color_number, args.r, args.g, args.b), "init_extended_color"));
}

#define curses_color_content_signature(PARAM, MARK) PARAM(colour, color_number) MARK(/)
BUILTIN_FUNCTION(curses, color_content, "Return a colour's red, green and blue, each from 0 to 1000.")
{
    int red, green, blue;
    if (!IN_COLOUR(
            curses_result(extended_color_content(args.color_number, &red, &green, &blue), "extended_color_content")))
        return NULL;
    return Py_BuildValue("(iii)", red, green, blue);
}

#define curses_init_pair_signature(PARAM, MARK) \
    PARAM(pair, pair_number) PARAM(colour_or_default, fg) PARAM(colour_or_default, bg) MARK(/)
BUILTIN_FUNCTION(curses, init_pair, "Define a pair by its foreground and background colours.")
{
    return IN_COLOUR(init_extended_pair(args.pair_number, args.fg, args.bg) == ERR
                         ? pair_refused(args.pair_number, "init_extended_pair")
                         : Py_None);
}

#define curses_pair_content_signature(PARAM, MARK) PARAM(pair, pair_number) MARK(/)
BUILTIN_FUNCTION(curses, pair_content, "Return a pair's foreground and background colours.")
{
    int foreground, background;
    return IN_COLOUR(extended_pair_content(args.pair_number, &foreground, &background) == ERR
                         ? pair_refused(args.pair_number, "extended_pair_content")
                         : Py_BuildValue("(ii)", foreground, background));
}

#define curses_color_pair_signature(PARAM, MARK) PARAM(int, pair_number) MARK(/)
BUILTIN_FUNCTION(curses, color_pair, "Return the attribute that shows text in a pair's colours.")
{
    return IN_COLOUR(PyLong_FromLong(COLOR_PAIR(args.pair_number)));
}

#define curses_pair_number_signature(PARAM, MARK) PARAM(int, attr) MARK(/)
BUILTIN_FUNCTION(curses, pair_number, "Return the number of the pair in an attribute.")
{
    return IN_COLOUR(PyLong_FromLong(PAIR_NUMBER(args.attr)));
}

PyMethodDef curses_colour_functions[] = {
    BUILTIN_ROW(curses, start_color),
    BUILTIN_ROW(curses, has_extended_color_support),
    BUILTIN_ROW(curses, use_default_colors),
    BUILTIN_ROW(curses, assume_default_colors),
    BUILTIN_ROW(curses, init_color),
    BUILTIN_ROW(curses, color_content),
    BUILTIN_ROW(curses, init_pair),
    BUILTIN_ROW(curses, pair_content),
    BUILTIN_ROW(curses, color_pair),
    BUILTIN_ROW(curses, pair_number),
    {0},
};
