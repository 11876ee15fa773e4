/* runtime/c_text.c: the helpers for plain C strings that the public interface offers. */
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

/* Steps over a 0x, 0o or 0b that suits the base, and settles a base of 0. */
static const char *skip_prefix(const char *text, int *base)
{
    int letter = *text == '0' ? Py_TOLOWER(text[1]) : 0, named = letter == 'x'   ? 16
                                                                 : letter == 'o' ? 8
                                                                 : letter == 'b' ? 2
                                                                                 : 0;
    if (named && (*base == 0 || *base == named) && Py_ISXDIGIT(text[2]) && (named == 16 || text[2] - '0' < named)) {
        *base = named;
        return text + 2;
    }
    if (*base == 0)
        *base = *text == '0' ? 1 : 10; /* after a leading 0, only more of them may follow */
    return text;
}

unsigned long PyOS_strtoul(const char *text, char **end, int base)
{
    while (Py_ISSPACE(*text))
        text++;
    const char *digits = skip_prefix(text, &base);
    if (base != 1 && Py_ISALNUM(*digits) && !(digits[0] == '0' && Py_TOLOWER(digits[1]) == 'x' && base == 16))
        return strtoul(digits, end, base);
    if (end)
        *end = (char *)digits + strspn(digits, "0");
    return 0;
}

long PyOS_strtol(const char *text, char **end, int base)
{
    while (Py_ISSPACE(*text))
        text++;
    int negative = *text == '-';
    unsigned long size = PyOS_strtoul(text + (negative || *text == '+'), end, base);
    if (size <= (unsigned long)LONG_MAX + (unsigned)negative)
        return (long)(negative ? -size : size);
    errno = ERANGE;
    return LONG_MAX;
}
