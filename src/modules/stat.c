/* modules/stat.c: _stat, native versions of the stat module's tests on a file mode. It keeps its own constants. */
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/str/str.h"

#include <dirent.h>
#include <sys/stat.h>

ARG_KIND(mode, mode_t)
static int arg_convert_mode(PyObject *value, mode_t *out, arg_place place)
{
    OWNED PyObject *integer = _PyNumber_Index(value);
    unsigned long number = integer ? PyLong_AsUnsignedLong(integer) : 0;
    *out = (mode_t)number;
    return error_occurred() ? -1 : *out == number ? 0 : error_format(PyExc_OverflowError, "mode out of range");
}

#define MODE_FUNCTION(name, doc, result)                                            \
    BUILTIN_FUNCTION_O(stat, name, mode, doc)                                       \
    {                                                                               \
        mode_t bits;                                                                \
        return arg_convert_mode(mode, &bits, (arg_place){0}) < 0 ? NULL : (result); \
    }

/* As ls writes it. */
static PyObject *mode_text(mode_t bits)
{
    char text[] = "?rwxrwxrwx";
    text[0] = "?pc?d?b?-?l?s???"[IFTODT(bits)];
#pragma GCC unroll 9
    for (int i = 1; i < 10; i++) {
        bool allowed = bits & 01000 >> i, special = i % 3 == 0 && bits & 010000 >> i / 3;
        text[i] = (char)(special ? (i == 9 ? "Tt" : "Ss")[allowed] : allowed ? text[i] : '-');
    }
    return str_from_ascii(text, sizeof text - 1);
}

MODE_FUNCTION(S_ISDIR, "Tell whether the mode is a folder's.", bool_from(S_ISDIR(bits)))
MODE_FUNCTION(S_ISCHR, "Tell whether the mode is a character device's.", bool_from(S_ISCHR(bits)))
MODE_FUNCTION(S_ISBLK, "Tell whether the mode is a block device's.", bool_from(S_ISBLK(bits)))
MODE_FUNCTION(S_ISREG, "Tell whether the mode is a regular file's.", bool_from(S_ISREG(bits)))
MODE_FUNCTION(S_ISFIFO, "Tell whether the mode is a named pipe's.", bool_from(S_ISFIFO(bits)))
MODE_FUNCTION(S_ISLNK, "Tell whether the mode is a symbolic link's.", bool_from(S_ISLNK(bits)))
MODE_FUNCTION(S_ISSOCK, "Tell whether the mode is a socket's.", bool_from(S_ISSOCK(bits)))
MODE_FUNCTION(S_IMODE, "Return the permission bits of the mode.", PyLong_FromLong(bits &ALLPERMS))
#undef S_IFMT /* here it names a function */
MODE_FUNCTION(S_IFMT, "Return the file-type bits of the mode.", PyLong_FromLong(DTTOIF(IFTODT(bits))))
MODE_FUNCTION(filemode, "Write the mode as in '-rwxr-xr-x'.", mode_text(bits))

static PyMethodDef functions[] = {
    BUILTIN_ROW(stat, S_ISDIR),
    BUILTIN_ROW(stat, S_ISCHR),
    BUILTIN_ROW(stat, S_ISBLK),
    BUILTIN_ROW(stat, S_ISREG),
    BUILTIN_ROW(stat, S_ISFIFO),
    BUILTIN_ROW(stat, S_ISLNK),
    BUILTIN_ROW(stat, S_ISSOCK),
    BUILTIN_ROW(stat, S_IMODE),
    BUILTIN_ROW(stat, S_IFMT),
    BUILTIN_ROW(stat, filemode),
    {0},
};

DEFINE_MODULE(_stat, "The native side of the stat module.", functions, NULL);
