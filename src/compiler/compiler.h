/* compiler/compiler.h: the ways into the compiler.
 *
 *     text -> tokens -> AST -> scopes -> flow graph -> code object
 *
 * In every function here:
 *  - `filename` is a str, and `mode` is Py_file_input, Py_eval_input, Py_single_input or Py_func_type_input.
 *  - `flags` may be NULL. With PyCF_ONLY_AST the result is an AST object and not a code object. The future
 *    features that the source turns on are added to flags->cf_flags.
 *  - `optimize` is 0, 1 or 2, or -1 for the interpreter's level.
 *  - The "compile" audit event is raised here.
 *
 * Py_CompileString and its variants are defined beside these.
 */
#pragma once

#include "Python.h"

/* Compiles a str, a bytes-like object or an AST object. For anything else the TypeError reads
 * "<caller>() arg 1 must be a <expected> object", as in ("exec", "string, bytes or code").
 * AST objects are accepted only with COMPILE_ACCEPT_AST; COMPILE_STRIP_INDENT drops leading blanks, for eval(). */
enum { COMPILE_ACCEPT_AST = 1, COMPILE_STRIP_INDENT = 2 };
PyObject *compile_object(PyObject *source, PyObject *filename, int mode, PyCompilerFlags *flags, int optimize,
                         int options, const char *caller, const char *expected);

/* Compiles the contents of a source file. They are UTF-8 if flags has PyCF_IGNORE_COOKIE; otherwise a BOM or an
 * encoding declaration is honoured. */
PyObject *compile_bytes(const char *source, Py_ssize_t length, PyObject *filename, int mode, PyCompilerFlags *flags,
                        int optimize);

/* Like compile_bytes, for the script named on the command line: errors in its encoding are worded for a file. */
PyObject *compile_script(const char *source, Py_ssize_t length, PyObject *filename, int mode, PyCompilerFlags *flags,
                         int optimize);

/* Returns the name in a comment like `# coding: name` on one of the first two lines, before any code, or NULL. */
const char *compile_find_encoding(const char *line, size_t *length);

/* Returns the tables of scopes behind the symtable module. */
PyObject *compile_symbol_table(PyObject *source, PyObject *filename, int mode);
