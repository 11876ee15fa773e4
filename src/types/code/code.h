/* types/code/code.h: code objects, which hold a function's stack bytecode and the tables that describe it. */
#pragma once

#include "base/opcodes.h"
#include "model/object.h"

typedef struct {
    PyCodeObject base;
    PyObject *bytecode;   /* bytes: co_code */
    struct vm_unit *unit; /* the register code, made on the first call */
    bool is_deferred;     /* `bytecode` is the marshalled body, and the other tables are empty but for the docstring */
} code_object;

/* Code from a cache keeps its body marshalled until something needs it. Whatever may meet code that has never run
 * calls code_load() before it reads the bytecode, the constants, the names or the tables. */
int code_load_body(PyCodeObject *code);
ALWAYS_INLINE int code_load(PyCodeObject *code)
{
    return ((code_object *)code)->is_deferred ? code_load_body(code) : 0;
}

/* What is known of code before its body is loaded. */
typedef struct {
    int32_t argcount, posonlyargcount, kwonlyargcount, stacksize, flags, firstlineno;
    int32_t nlocalsplus, nlocals, ncellvars, nfreevars, units;
} code_outline;
enum { LABEL_FILENAME, LABEL_NAME, LABEL_QUALNAME, LABEL_DOC, CODE_LABEL_COUNT };

/* The labels are borrowed; the docstring may be None. */
void code_get_outline(PyCodeObject *code, code_outline *outline, PyObject **labels);
PyCodeObject *code_new_deferred(const code_outline *outline, PyObject *const *labels, PyObject *body);

ALWAYS_INLINE const uint8_t *code_variable_kinds(const PyCodeObject *code)
{
    return (const uint8_t *)PyBytes_AS_STRING(code->co_localspluskinds);
}

/* The parts of a code object, in marshal's order. All references are borrowed. */
typedef struct {
    int argcount, posonlyargcount, kwonlyargcount, stacksize, flags;
    PyObject *bytecode, *consts, *names, *localsplusnames, *localspluskinds;
    PyObject *filename, *name, *qualname;
    int firstlineno;
    PyObject *linetable, *exceptiontable;
} code_parts;

/* Checks the types and counts of the parts, and interns the names. The bytecode is verified when it first runs. */
PyCodeObject *code_new(const code_parts *parts);
int code_get_parts(PyCodeObject *code, code_parts *parts);

/* Renames the file of `code` and of the code nested in it, as the importer does for a cache that has moved. */
void code_set_filename(PyCodeObject *code, PyObject *filename);

/* A key that is equal for two constants only if one can stand for the other: 0.0 and -0.0 differ, as do 1 and True. */
PyObject *code_constant_key(PyObject *constant);

/* One entry of the line table, which covers the code units from start up to end. Unknown parts are -1. */
typedef struct {
    int start, end;
    int line, end_line, column, end_column;
    int base_line;
    const uint8_t *next, *limit;
} code_position;

void code_positions_begin(PyCodeObject *code, code_position *position);
bool code_positions_next(code_position *position);

/* One entry of the exception table, in code units. */
typedef struct {
    int start, end, target, depth;
    bool wants_offset;
} code_handler;

/* Decodes the entry at *cursor and steps past it. Returns false at the end of the table. */
bool code_handlers_next(const uint8_t **cursor, const uint8_t *limit, code_handler *handler);

/* The methods co_lines and co_positions. */
PyObject *code_lines(PyCodeObject *code);
PyObject *code_positions(PyCodeObject *code);
/* What co_lines and co_branches return, for a list that may be NULL after a failure. */
PyObject *code_iterate_lines(PyObject *rows);

/* Tells the C API's watchers, and frees the data that extensions have attached. */
void code_notify(PyCodeEvent event, PyCodeObject *code);
void code_free_extras(PyCodeObject *code);
