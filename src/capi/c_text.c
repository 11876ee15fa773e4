/* capi/c_text.c: the helpers for plain C strings that the public interface offers. */
#include "Python.h"

int PyOS_vsnprintf(char *text, size_t size, const char *format, va_list values)
{
    return vsnprintf(text, size, format, values);
}

int PyOS_snprintf(char *text, size_t size, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = vsnprintf(text, size, format, values);
    va_end(values);
    return length;
}

/* Unlike strncasecmp, this ignores the locale. */
int PyOS_mystrnicmp(const char *a, const char *b, Py_ssize_t size)
{
    for (; size > 1 && *a && Py_TOLOWER(*a) == Py_TOLOWER(*b); size--)
        a++, b++;
    return size > 0 ? Py_TOLOWER(*a) - Py_TOLOWER(*b) : 0;
}

int PyOS_mystricmp(const char *a, const char *b) { return PyOS_mystrnicmp(a, b, PY_SSIZE_T_MAX); }
