/* types/code/code.h: code objects, which hold a function's stack bytecode and the tables that describe it. */
#pragma once

#include "model/object.h"

/* The bits of each byte of co_localspluskinds. */
enum {
    LOCAL_ARG_POSITIONAL = 0x02,
    LOCAL_ARG_KEYWORD = 0x04,
    LOCAL_ARG_VARIADIC = 0x08,
    LOCAL_HIDDEN = 0x10,
    LOCAL_FAST = 0x20,
    LOCAL_CELL = 0x40,
    LOCAL_FREE = 0x80,
};

typedef struct {
    PyCodeObject base;
    PyObject *bytecode;   /* bytes: co_code */
    struct vm_unit *unit; /* the register code, made on the first call */
    struct code_extras *extras;
} code_object;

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
void code_get_parts(PyCodeObject *code, code_parts *parts);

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
