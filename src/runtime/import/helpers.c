/* runtime/import/helpers.c: stands in for the small functions that importlib calls many times for each module. */
#include "model/signature.h"
#include "runtime/import/stand_ins.h"
#include "runtime/os.h"
#include "state/config.h"
#include "types/int/int.h"
#include "types/str/str.h"
#include "types/tuple.h"

#include <sys/stat.h>

BUILTIN_FUNCTION_VARIADIC(importlib, _path_join, "*path_parts", "Join the parts that are not empty with slashes.")
{
    STR_BUILDER(path);
    bool is_first = true;
    for (Py_ssize_t i = 0; i < argc; i++) {
        if (!PyUnicode_CheckExact(argv[i]))
            return PyObject_Vectorcall(self, argv, argc, NULL);
        text_view part = str_view(argv[i]);
        if (!part.length)
            continue;
        if (!is_first)
            builder_add_character(&path, '/');
        is_first = false;
        while (part.length && text_at(part, part.length - 1) == '/')
            part.length--;
        builder_add_text(&path, part);
    }
    return builder_finish(&path);
}

BUILTIN_FUNCTION_O(importlib, _path_split, path, "Cut the path at its last slash.")
{
    if (!PyUnicode_CheckExact(path))
        return PyObject_CallOneArg(self, path);
    Py_ssize_t slash = text_rfind_character(str_view(path), '/');
    return tuple_pair_steal(str_slice(path, 0, Py_MAX(slash, 0)),
                            str_slice(path, slash + 1, PyUnicode_GET_LENGTH(path)));
}

BUILTIN_FUNCTION_O(importlib, _path_isfile, path, "Tell whether the path leads to a regular file.")
{
    if (!PyUnicode_CheckExact(path) || !PyUnicode_IS_COMPACT_ASCII(path) ||
        strlen(str_ascii_data(path)) != (size_t)PyUnicode_GET_LENGTH(path))
        return PyObject_CallOneArg(self, path);
    struct stat status;
    return bool_from(BLOCKING(stat(str_ascii_data(path), &status)) == 0 && S_ISREG(status.st_mode));
}

BUILTIN_FUNCTION_O(importlib, _unpack_uint32, data, "Read four bytes as a little-endian number.")
{
    uint32_t number;
    if (!PyBytes_CheckExact(data) || PyBytes_GET_SIZE(data) != sizeof number)
        return PyObject_CallOneArg(self, data);
    memcpy(&number, PyBytes_AS_STRING(data), sizeof number);
    return int_from_int64(number);
}

BUILTIN_FUNCTION_RAW(importlib, _verbose_message, "message, *args, verbosity=1", "Report a step, under -v.")
{
    return config.verbose ? PyObject_Vectorcall(self, argv, argc, kwnames) : Py_None;
}

static PyMethodDef for_files[] = {
    BUILTIN_ROW(importlib, _path_join),
    BUILTIN_ROW(importlib, _path_split),
    BUILTIN_ROW(importlib, _path_isfile),
    BUILTIN_ROW(importlib, _unpack_uint32),
    {0},
};
STAND_INS(file_helpers, "_frozen_importlib_external", for_files);

static PyMethodDef for_modules[] = {BUILTIN_ROW(importlib, _verbose_message), {0}};
STAND_INS(module_helpers, "_frozen_importlib", for_modules);
