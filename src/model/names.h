/* model/names.h: interned, immortal strings for the names that C code uses, made on first use. */
#pragma once

#include "Python.h"
#include "base/compiler.h"

/* Interns the ASCII `text`, makes it immortal, and stores it in *cache. Cannot fail and runs no Python code. */
__attribute__((cold, returns_nonnull)) PyObject *str_intern_constant(PyObject **cache, const char *text);

/* STRING("<module>") and NAME(__init__) are borrowed references that live for ever. */
#define STRING(literal)                                                                          \
    ({                                                                                           \
        static PyObject *cached_string;                                                          \
        LIKELY(cached_string) ? cached_string : str_intern_constant(&cached_string, "" literal); \
    })
#define NAME(identifier) STRING(#identifier)
