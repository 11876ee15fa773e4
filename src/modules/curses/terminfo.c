/* modules/curses/terminfo.c: what the terminal can do, which may be asked without taking over the screen. */
#include "modules/curses/screen.h"

#include <unistd.h>

/* Declared here because term.h makes macros of hundreds of plain words. */
int setupterm(const char *name, int fd, int *status);

int curses_load_terminfo(const char *name, int fd)
{
    if (curses_reached >= STAGE_TERMINFO)
        return 0;
    int status;
    if (setupterm(name, fd < 0 ? STDOUT_FILENO : fd, &status) == ERR)
        return error_format(curses_error, "setupterm: could not find %s",
                            status < 0 ? "terminfo database" : "terminal");
    curses_reached = STAGE_TERMINFO;
    return 0;
}

#define curses_setupterm_signature(PARAM, MARK) MARK(/) PARAM(utf8_or_none, term, None, NULL) PARAM(int, fd, -1)
BUILTIN_FUNCTION(curses, setupterm, "Load the description of a terminal, by default of $TERM on sys.stdout.")
{
    if (args.fd == -1) {
        OWNED PyObject *output = Py_XNewRef(PySys_GetObject("stdout"));
        if (!output || output == Py_None)
            return PyErr_Format(curses_error, "lost sys.stdout");
        if ((args.fd = PyObject_AsFileDescriptor(output)) < 0)
            return NULL;
    }
    return curses_load_terminfo(args.term, args.fd) < 0 ? NULL : Py_None;
}

#define CAPABILITY_SIGNATURE(PARAM, MARK) PARAM(utf8, capname) MARK(/)

#define curses_tigetflag_signature CAPABILITY_SIGNATURE
BUILTIN_FUNCTION(curses, tigetflag, "Return a yes-or-no capability, or -1 if the name is not of that kind.")
{
    return curses_require(STAGE_TERMINFO) ? PyLong_FromLong(tigetflag(args.capname)) : NULL;
}

#define curses_tigetnum_signature CAPABILITY_SIGNATURE
BUILTIN_FUNCTION(curses, tigetnum, "Return a numeric capability: -1 if it is absent, -2 if it is not of that kind.")
{
    return curses_require(STAGE_TERMINFO) ? PyLong_FromLong(tigetnum(args.capname)) : NULL;
}

#define curses_tigetstr_signature CAPABILITY_SIGNATURE
BUILTIN_FUNCTION(curses, tigetstr, "Return a string capability as bytes, or None.")
{
    if (!curses_require(STAGE_TERMINFO))
        return NULL;
    const char *text = tigetstr(args.capname);
    return !text || (intptr_t)text == -1 ? Py_None : PyBytes_FromString(text);
}

ARG_KIND(c_bytes, const char *)
static int arg_convert_c_bytes(PyObject *value, const char **out, arg_place place)
{
    return PyArg_Parse(value, "y", out) ? 0 : -1;
}

/* With %s or %l, tparm() would follow one of its integers as a pointer. */
static bool takes_a_string(const char *format)
{
    while ((format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, "# .0123456789");
        if (*format == ':')
            format += strspn(format, ":-# .0123456789");
        if (*format == 's' || *format == 'l')
            return true;
        format += *format == '%';
    }
    return false;
}

#define curses_tparm_signature(PARAM, MARK) \
    PARAM(c_bytes, str)                     \
    PARAM(int, i1, 0)                       \
    PARAM(int, i2, 0)                       \
    PARAM(int, i3, 0)                       \
    PARAM(int, i4, 0) PARAM(int, i5, 0) PARAM(int, i6, 0) PARAM(int, i7, 0) PARAM(int, i8, 0) PARAM(int, i9, 0) MARK(/)
BUILTIN_FUNCTION(curses, tparm, "Fill numbers into a string capability.")
{
    if (!curses_require(STAGE_TERMINFO))
        return NULL;
    const char *text = takes_a_string(args.str)
                           ? NULL
                           : tparm(args.str, (long)args.i1, (long)args.i2, (long)args.i3, (long)args.i4, (long)args.i5,
                                   (long)args.i6, (long)args.i7, (long)args.i8, (long)args.i9);
    return text ? PyBytes_FromString(text) : PyErr_Format(curses_error, "tparm() returned NULL");
}

#define curses_putp_signature(PARAM, MARK) PARAM(c_bytes, string) MARK(/)
BUILTIN_FUNCTION(curses, putp, "Write a string capability, with its padding, to the C library's stdout.")
{
    return curses_result(putp(args.string), "putp");
}

PyMethodDef curses_terminfo_functions[] = {
    BUILTIN_ROW(curses, setupterm),
    BUILTIN_ROW(curses, tigetflag),
    BUILTIN_ROW(curses, tigetnum),
    BUILTIN_ROW(curses, tigetstr),
    BUILTIN_ROW(curses, tparm),
    BUILTIN_ROW(curses, putp),
    {0},
};
