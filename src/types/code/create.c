/* types/code/create.c: builds code objects from their parts, checking that the parts agree. */
#include "types/code/code.h"
#include "types/exception/exception.h"
#include "types/str/str.h"
#include "types/tuple.h"

static bool is_tuple(PyObject *object) { return object && PyTuple_Check(object); }
static bool is_bytes(PyObject *object) { return object && PyBytes_Check(object); }
static bool is_str(PyObject *object) { return object && PyUnicode_Check(object); }

static bool parts_have_right_types(const code_parts *parts)
{
    return parts->posonlyargcount >= 0 && parts->argcount >= parts->posonlyargcount && parts->kwonlyargcount >= 0 &&
           parts->stacksize >= 0 && parts->flags >= 0 && is_bytes(parts->bytecode) && is_tuple(parts->consts) &&
           is_tuple(parts->names) && is_tuple(parts->localsplusnames) && is_bytes(parts->localspluskinds) &&
           PyTuple_GET_SIZE(parts->localsplusnames) == PyBytes_GET_SIZE(parts->localspluskinds) &&
           is_str(parts->name) && is_str(parts->qualname) && is_str(parts->filename) && is_bytes(parts->linetable) &&
           is_bytes(parts->exceptiontable);
}

/* Names are immortal, so that sites and caches can compare their addresses without holding them. */
static int intern_names(PyObject *names)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) {
        PyObject **name = &_PyTuple_ITEMS(names)[i];
        if (!PyUnicode_CheckExact(*name))
            return error_format(PyExc_SystemError, "non-string found in code slot");
        if (!str_is_interned(*name) || !_Py_IsImmortal(*name))
            str_intern_immortal(name);
        if (!str_is_interned(*name)) /* the table could not grow */
            return PyErr_NoMemory(), -1;
    }
    return 0;
}

static bool looks_like_name(PyObject *text)
{
    if (!PyUnicode_IS_ASCII(text))
        return false;
    for (const char *at = PyUnicode_DATA(text), *end = at + PyUnicode_GET_LENGTH(text); at < end; at++) {
        if (!Py_ISALNUM(*at) && *at != '_')
            return false;
    }
    return true;
}

/* Interning only saves time, so it gives up after `*budget` items: tuples that share their parts may have no end. */
static void intern_constants(PyObject *constants, int *budget)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(constants) && --*budget > 0; i++) {
        PyObject **item = &_PyTuple_ITEMS(constants)[i];
        if (PyUnicode_CheckExact(*item) && !str_is_interned(*item) && looks_like_name(*item))
            PyUnicode_InternInPlace(item);
        else if (PyTuple_CheckExact(*item) && !stack_is_low())
            intern_constants(*item, budget);
    }
}

static PyObject *interned(PyObject *name)
{
    Py_INCREF(name);
    PyUnicode_InternInPlace(&name);
    return name;
}

static int check_parts(const code_parts *parts, int local_count)
{
    if (PyBytes_GET_SIZE(parts->bytecode) > INT_MAX)
        return error_format(PyExc_OverflowError, "code: co_code larger than INT_MAX");
    if (PyBytes_GET_SIZE(parts->bytecode) % 2)
        return error_format(PyExc_ValueError, "code: co_code is malformed");
    int64_t parameters = (int64_t)parts->argcount + parts->kwonlyargcount + !!(parts->flags & CO_VARARGS) +
                         !!(parts->flags & CO_VARKEYWORDS);
    if (parameters > local_count)
        return error_format(PyExc_ValueError, "code: co_varnames is too small");
    if (parts->stacksize >= INT_MAX / (int)sizeof(PyObject *) - PyTuple_GET_SIZE(parts->localsplusnames) - 16)
        return error_format(PyExc_OverflowError, "code: co_stacksize is too large");
    return 0;
}

PyCodeObject *code_new(const code_parts *parts)
{
    if (!parts_have_right_types(parts)) {
        PyErr_BadInternalCall();
        return NULL;
    }
    int variable_count = (int)PyTuple_GET_SIZE(parts->localsplusnames), locals = 0, cells = 0, frees = 0;
    for (int i = 0; i < variable_count; i++) {
        uint8_t kind = PyBytes_AS_STRING(parts->localspluskinds)[i];
        locals += !!(kind & VARIABLE_LOCAL);
        cells += !!(kind & VARIABLE_CELL);
        frees += !!(kind & VARIABLE_FREE);
    }
    if (check_parts(parts, locals) < 0 || intern_names(parts->names) < 0 || intern_names(parts->localsplusnames) < 0)
        return NULL;
    intern_constants(parts->consts, &(int){1 << 22});
    code_object *self = object_alloc(&PyCode_Type, sizeof *self);
    if (!self)
        return NULL;
    self->base = (PyCodeObject){
        .ob_base = {self->base.ob_base.ob_base, PyBytes_GET_SIZE(parts->bytecode) / 2},
        .co_consts = Py_NewRef(parts->consts),
        .co_names = Py_NewRef(parts->names),
        .co_exceptiontable = Py_NewRef(parts->exceptiontable),
        .co_flags = parts->flags,
        .co_argcount = parts->argcount,
        .co_posonlyargcount = parts->posonlyargcount,
        .co_kwonlyargcount = parts->kwonlyargcount,
        .co_stacksize = Py_MAX(parts->stacksize, 1),
        .co_firstlineno = parts->firstlineno,
        .co_nlocalsplus = variable_count,
        .co_nlocals = locals,
        .co_ncellvars = cells,
        .co_nfreevars = frees,
        .co_localsplusnames = Py_NewRef(parts->localsplusnames),
        .co_localspluskinds = Py_NewRef(parts->localspluskinds),
        .co_filename = interned(parts->filename),
        .co_name = interned(parts->name),
        .co_qualname = Py_NewRef(parts->qualname),
        .co_linetable = Py_NewRef(parts->linetable),
    };
    self->bytecode = Py_NewRef(parts->bytecode);
    self->unit = NULL;
    self->is_deferred = false;
    code_notify(PY_CODE_EVENT_CREATE, &self->base);
    return &self->base;
}

int code_get_parts(PyCodeObject *code, code_parts *parts)
{
    if (code_load(code) < 0)
        return -1;
    *parts = (code_parts){
        .argcount = code->co_argcount,
        .posonlyargcount = code->co_posonlyargcount,
        .kwonlyargcount = code->co_kwonlyargcount,
        .stacksize = code->co_stacksize,
        .flags = code->co_flags,
        .bytecode = ((code_object *)code)->bytecode,
        .consts = code->co_consts,
        .names = code->co_names,
        .localsplusnames = code->co_localsplusnames,
        .localspluskinds = code->co_localspluskinds,
        .filename = code->co_filename,
        .name = code->co_name,
        .qualname = code->co_qualname,
        .firstlineno = code->co_firstlineno,
        .linetable = code->co_linetable,
        .exceptiontable = code->co_exceptiontable,
    };
    return 0;
}

void code_set_filename(PyCodeObject *code, PyObject *filename)
{
    OWNED PyObject *old = code->co_filename;
    code->co_filename = Py_NewRef(filename);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(code->co_consts) && !stack_is_low(); i++) {
        PyCodeObject *inner = (PyCodeObject *)PyTuple_GET_ITEM(code->co_consts, i);
        if (PyCode_Check(inner) && str_equal(inner->co_filename, old))
            code_set_filename(inner, filename);
    }
}

/* Adds names to the list of all variables. A cell that has the name of a local is that local. */
static int add_variables(PyObject *all, char *kinds, PyObject *names, int kind)
{
    Py_ssize_t earlier = PyList_GET_SIZE(all);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        if (!PyUnicode_Check(name))
            return error_format(PyExc_SystemError, "non-string found in code slot");
        Py_ssize_t at = kind == VARIABLE_CELL ? 0 : earlier;
        while (at < earlier && !str_equal(PyList_GET_ITEM(all, at), name))
            at++;
        kinds[at < earlier ? at : PyList_GET_SIZE(all)] |= (char)kind;
        if (at == earlier && PyList_Append(all, name) < 0)
            return -1;
    }
    return 0;
}

/* The public constructor is not told which locals belong to comprehensions inlined in a module or class body. */
static void mark_hidden_variables(PyObject *bytecode, char *kinds, size_t count)
{
    const uint8_t *units = (const uint8_t *)PyBytes_AS_STRING(bytecode);
    uint32_t arg = 0;
    for (Py_ssize_t at = 0; at + 1 < PyBytes_GET_SIZE(bytecode); at += 2) {
        arg |= units[at + 1];
        if (units[at] == OP_LOAD_FAST_AND_CLEAR && arg < count)
            kinds[arg] |= VARIABLE_HIDDEN;
        arg = units[at] == OP_EXTENDED_ARG ? arg << 8 : 0;
    }
}

PyCodeObject *PyUnstable_Code_NewWithPosOnlyArgs(int argcount, int posonlyargcount, int kwonlyargcount, int nlocals,
                                                 int stacksize, int flags, PyObject *bytecode, PyObject *consts,
                                                 PyObject *names, PyObject *varnames, PyObject *freevars,
                                                 PyObject *cellvars, PyObject *filename, PyObject *name,
                                                 PyObject *qualname, int firstlineno, PyObject *linetable,
                                                 PyObject *exceptiontable)
{
    if (!is_tuple(varnames) || !is_tuple(freevars) || !is_tuple(cellvars) || !is_bytes(bytecode)) {
        PyErr_BadInternalCall();
        return NULL;
    }
    if (nlocals != PyTuple_GET_SIZE(varnames)) {
        error_format(PyExc_ValueError, "code: co_nlocals != len(co_varnames)");
        return NULL;
    }
    OWNED PyObject *all = PyList_New(0);
    OWNED PyObject *kinds = PyBytes_FromStringAndSize(NULL, nlocals + Py_SIZE(freevars) + Py_SIZE(cellvars) + 2);
    if (!all || !kinds)
        return NULL;
    char *bits = memset(PyBytes_AS_STRING(kinds), 0, PyBytes_GET_SIZE(kinds));
    if (add_variables(all, bits, varnames, VARIABLE_LOCAL) < 0 ||
        add_variables(all, bits, cellvars, VARIABLE_CELL) < 0 || add_variables(all, bits, freevars, VARIABLE_FREE) < 0)
        return NULL;
    if (!(flags & CO_OPTIMIZED))
        mark_hidden_variables(bytecode, bits, nlocals);
    OWNED PyObject *all_names = PyList_AsTuple(all);
    OWNED PyObject *all_kinds = PyBytes_FromStringAndSize(bits, PyList_GET_SIZE(all));
    if (!all_names || !all_kinds)
        return NULL;
    return code_new(&(code_parts){argcount, posonlyargcount, kwonlyargcount, stacksize, flags, bytecode, consts, names,
                                  all_names, all_kinds, filename, name, qualname, firstlineno, linetable,
                                  exceptiontable});
}

PyCodeObject *PyUnstable_Code_New(int argcount, int kwonlyargcount, int nlocals, int stacksize, int flags,
                                  PyObject *bytecode, PyObject *consts, PyObject *names, PyObject *varnames,
                                  PyObject *freevars, PyObject *cellvars, PyObject *filename, PyObject *name,
                                  PyObject *qualname, int firstlineno, PyObject *linetable, PyObject *exceptiontable)
{
    return PyUnstable_Code_NewWithPosOnlyArgs(argcount, 0, kwonlyargcount, nlocals, stacksize, flags, bytecode, consts,
                                              names, varnames, freevars, cellvars, filename, name, qualname,
                                              firstlineno, linetable, exceptiontable);
}

PyCodeObject *PyCode_NewEmpty(const char *filename, const char *name, int firstlineno)
{
    static const char refusal[] = {(char)OP_RESUME,  0, OP_LOAD_COMMON_CONSTANT, CONSTANT_ASSERTION_ERROR,
                                   OP_RAISE_VARARGS, 1};
    static const char three_units_on_first_line[] = {(char)0xEA, 0};
    OWNED PyObject *file = PyUnicode_DecodeFSDefault(filename);
    OWNED PyObject *label = file ? PyUnicode_FromString(name) : NULL;
    OWNED PyObject *bytecode = PyBytes_FromStringAndSize(refusal, sizeof refusal);
    OWNED PyObject *lines = PyBytes_FromStringAndSize(three_units_on_first_line, sizeof three_units_on_first_line);
    if (!label || !bytecode || !lines)
        return NULL;
    PyObject *no_items = tuple_empty(), *no_bytes = Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_BYTES);
    return code_new(&(code_parts){0, 0, 0, 1, 0, bytecode, no_items, no_items, no_items, no_bytes, file, label, label,
                                  firstlineno, lines, no_bytes});
}
