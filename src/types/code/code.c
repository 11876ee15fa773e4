/* types/code/code.c: the code type as Python sees it. */
#include "types/code/code.h"

#include "model/signature.h"
#include "state/upcalls.h"
#include "types/exception/exception.h"
#include "types/str/str.h"
#include "types/tuple.h"

#include <math.h>

static void code_dealloc(PyObject *object)
{
    code_object *self = (code_object *)object;
    PyCodeObject *code = &self->base;
    code_notify(PY_CODE_EVENT_DESTROY, code);
    if (Py_REFCNT(object))
        return;
    if (code->co_weakreflist)
        PyObject_ClearWeakRefs(object);
    code_free_extras(code);
    if (self->unit)
        vm_unit_free(self->unit);
    PyObject *parts[] = {self->bytecode,           code->co_consts,          code->co_names,    code->co_exceptiontable,
                         code->co_localsplusnames, code->co_localspluskinds, code->co_filename, code->co_name,
                         code->co_qualname,        code->co_linetable};
    heap_free(self);
    refs_release(parts, COUNT_OF(parts));
}

static PyObject *code_repr(PyObject *self)
{
    PyCodeObject *code = (PyCodeObject *)self;
    return PyUnicode_FromFormat("<code object %U at %p, file \"%U\", line %d>", code->co_name, self, code->co_filename,
                                code->co_firstlineno ? code->co_firstlineno : -1);
}

static PyObject *keys_of_items(PyObject *collection)
{
    OWNED PyObject *items = PySequence_Tuple(collection);
    OWNED PyObject *keys = items ? PyTuple_New(PyTuple_GET_SIZE(items)) : NULL;
    if (!keys || stack_check(" while comparing constants") < 0 || poll_signals() < 0)
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(items); i++) {
        PyObject *key = code_constant_key(PyTuple_GET_ITEM(items, i));
        if (!key)
            return NULL;
        PyTuple_SET_ITEM(keys, i, key);
    }
    return PyTuple_CheckExact(collection) ? ref_take(&keys) : PyFrozenSet_New(keys);
}

/* What tells apart constants that are equal. */
static PyObject *distinction_of(PyObject *constant)
{
    if (PyBool_Check(constant) || PyBytes_CheckExact(constant))
        return Py_NewRef(Py_TYPE(constant));
    if (PyFloat_CheckExact(constant))
        return signbit(PyFloat_AS_DOUBLE(constant)) ? STRING("-") : STRING("+");
    if (PyComplex_CheckExact(constant)) {
        Py_complex value = ((PyComplexObject *)constant)->cval;
        return PyLong_FromLong(!!signbit(value.real) * 2 + !!signbit(value.imag));
    }
    if (PyTuple_CheckExact(constant) || PyFrozenSet_CheckExact(constant))
        return keys_of_items(constant);
    if (PySlice_Check(constant)) {
        const PySliceObject *slice = (PySliceObject *)constant;
        OWNED PyObject *bounds = PyTuple_Pack(3, slice->start, slice->stop, slice->step);
        return bounds ? keys_of_items(bounds) : NULL;
    }
    return PyLong_FromVoidPtr(constant);
}

PyObject *code_constant_key(PyObject *constant)
{
    if (constant == Py_None || constant == Py_Ellipsis || PyLong_CheckExact(constant) ||
        PyUnicode_CheckExact(constant) || PyCode_Check(constant))
        return Py_NewRef(constant);
    OWNED PyObject *distinction = distinction_of(constant);
    return distinction ? PyTuple_Pack(2, distinction, constant) : NULL;
}

PyObject *_PyCode_ConstantKey(PyObject *constant) { return code_constant_key(constant); }

/* A tuple of all that equal code objects share. */
static PyObject *identity_of(PyObject *self)
{
    code_parts parts;
    if (code_get_parts((PyCodeObject *)self, &parts) < 0)
        return NULL;
    int numbers[] = {parts.argcount, parts.posonlyargcount, parts.kwonlyargcount, parts.flags, parts.firstlineno};
    OWNED PyObject *packed = PyBytes_FromStringAndSize((const char *)numbers, sizeof numbers);
    OWNED PyObject *constants = packed ? code_constant_key(parts.consts) : NULL;
    return constants ? PyTuple_Pack(8, parts.name, packed, parts.bytecode, constants, parts.names,
                                    parts.localsplusnames, parts.linetable, parts.exceptiontable)
                     : NULL;
}

static PyObject *code_richcompare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !PyCode_Check(other))
        return Py_NotImplemented;
    if (self == other || ((PyCodeObject *)self)->co_firstlineno != ((PyCodeObject *)other)->co_firstlineno)
        return bool_from((self == other) == (op == Py_EQ));
    OWNED PyObject *left = identity_of(self);
    OWNED PyObject *right = left ? identity_of(other) : NULL;
    return right ? PyObject_RichCompare(left, right, op) : NULL;
}

static Py_hash_t code_hash(PyObject *self)
{
    code_parts parts;
    if (code_get_parts((PyCodeObject *)self, &parts) < 0)
        return -1;
    PyObject *hashed[] = {parts.name,  parts.bytecode,        parts.consts,
                          parts.names, parts.localsplusnames, parts.linetable};
    Py_uhash_t hash = (Py_uhash_t)parts.firstlineno << 32 ^
                      (Py_uhash_t)(parts.argcount + 31 * parts.posonlyargcount + 961 * parts.kwonlyargcount) << 12 ^
                      parts.flags;
    if (stack_check(" while hashing a code object") < 0 || poll_signals() < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(hashed); i++) {
        Py_hash_t part = PyObject_Hash(hashed[i]);
        if (part == -1)
            return -1;
        hash = (hash ^ part) * 0x9E3779B97F4A7C15u;
    }
    return (Py_hash_t)(hash >> 1);
}

static PyObject *variables_of_kind(PyCodeObject *code, int kind, int count)
{
    PyObject *names = code_load(code) < 0 ? NULL : tuple_alloc(count);
    for (int i = 0, found = 0; names && found < count; i++) {
        if (code_variable_kinds(code)[i] & kind)
            PyTuple_SET_ITEM(names, found++, Py_NewRef(PyTuple_GET_ITEM(code->co_localsplusnames, i)));
    }
    return names;
}

PyObject *PyCode_GetVarnames(PyCodeObject *code) { return variables_of_kind(code, VARIABLE_LOCAL, code->co_nlocals); }
PyObject *PyCode_GetCellvars(PyCodeObject *code) { return variables_of_kind(code, VARIABLE_CELL, code->co_ncellvars); }
PyObject *PyCode_GetFreevars(PyCodeObject *code) { return variables_of_kind(code, VARIABLE_FREE, code->co_nfreevars); }
PyObject *PyCode_GetCode(PyCodeObject *code)
{
    return code_load(code) < 0 ? NULL : Py_NewRef(((code_object *)code)->bytecode);
}

static PyObject *get_varnames(PyObject *self, void *unused) { return PyCode_GetVarnames((PyCodeObject *)self); }
static PyObject *get_cellvars(PyObject *self, void *unused) { return PyCode_GetCellvars((PyCodeObject *)self); }
static PyObject *get_freevars(PyObject *self, void *unused) { return PyCode_GetFreevars((PyCodeObject *)self); }
static PyObject *get_code(PyObject *self, void *unused) { return PyCode_GetCode((PyCodeObject *)self); }

static PyObject *get_table(PyObject *self, void *offset)
{
    return code_load((PyCodeObject *)self) < 0 ? NULL : Py_NewRef(*(PyObject **)((char *)self + (size_t)offset));
}

static PyObject *get_lnotab(PyObject *self, void *unused)
{
    if (PyErr_WarnEx(PyExc_DeprecationWarning, "co_lnotab is deprecated, use co_lines instead.", 1) < 0)
        return NULL;
    PyCodeObject *code = (PyCodeObject *)self;
    PyObject *table = code_load(code) < 0 ? NULL : PyBytes_FromStringAndSize(NULL, 0);
    code_position position;
    code_positions_begin(code, &position);
    for (int offset = 0, line = code->co_firstlineno; table && code_positions_next(&position);) {
        while (table && position.line != -1 && position.line != line) {
            int bytes = position.start * 2 - offset,
                lines = bytes > 255 ? 0 : Py_MAX(-128, Py_MIN(position.line - line, 127));
            char pair[] = {(char)Py_MIN(bytes, 255), (char)lines};
            offset += (uint8_t)pair[0];
            line += lines;
            PyBytes_ConcatAndDel(&table, PyBytes_FromStringAndSize(pair, 2));
        }
    }
    return table;
}

/* A copy that the new code object may intern in place. */
static PyObject *exact_names(PyObject *names)
{
    OWNED PyObject *copy = PyTuple_New(PyTuple_GET_SIZE(names));
    for (Py_ssize_t i = 0; copy && i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        if (!PyUnicode_Check(name))
            return PyErr_Format(PyExc_TypeError, "name tuples must contain only strings, not '%.500s'",
                                Py_TYPE(name)->tp_name);
        PyTuple_SET_ITEM(copy, i, str_exact(name));
        if (!PyTuple_GET_ITEM(copy, i))
            return NULL;
    }
    return ref_take(&copy);
}

static int audit_making(const code_parts *parts, int nlocals)
{
    return PySys_Audit("code.__new__", "OOOiiiiii", parts->bytecode, parts->filename, parts->name, parts->argcount,
                       parts->posonlyargcount, parts->kwonlyargcount, nlocals, parts->stacksize, parts->flags);
}

/* What the constructor and replace() share. The variables in `parts` are ignored. */
static PyObject *build(const code_parts *parts, int nlocals, PyObject *varnames, PyObject *freevars, PyObject *cellvars)
{
    if (audit_making(parts, nlocals) < 0)
        return NULL;
    OWNED PyObject *names = exact_names(parts->names);
    OWNED PyObject *locals = names ? exact_names(varnames) : NULL;
    OWNED PyObject *frees = locals ? exact_names(freevars) : NULL;
    OWNED PyObject *cells = frees ? exact_names(cellvars) : NULL;
    if (!cells)
        return NULL;
    return (PyObject *)PyUnstable_Code_NewWithPosOnlyArgs(
        parts->argcount, parts->posonlyargcount, parts->kwonlyargcount, nlocals, parts->stacksize, parts->flags,
        parts->bytecode, parts->consts, names, locals, frees, cells, parts->filename, parts->name, parts->qualname,
        parts->firstlineno, parts->linetable, parts->exceptiontable);
}

// clang-format off
#define code_new_signature(PARAM, MARK) \
    PARAM(int, argcount) PARAM(int, posonlyargcount) PARAM(int, kwonlyargcount) PARAM(int, nlocals) \
    PARAM(int, stacksize) PARAM(int, flags) PARAM(bytes, codestring) PARAM(tuple, constants) PARAM(tuple, names) \
    PARAM(tuple, varnames) PARAM(str, filename) PARAM(str, name) PARAM(str, qualname) PARAM(int, firstlineno) \
    PARAM(bytes, linetable) PARAM(bytes, exceptiontable) PARAM(tuple, freevars, (), tuple_empty()) \
    PARAM(tuple, cellvars, (), tuple_empty()) MARK(/)

#define code_replace_signature(PARAM, MARK) \
    MARK(/) MARK(*) \
    PARAM(object, co_argcount, -1, NULL) PARAM(object, co_posonlyargcount, -1, NULL) \
    PARAM(object, co_kwonlyargcount, -1, NULL) PARAM(object, co_nlocals, -1, NULL) \
    PARAM(object, co_stacksize, -1, NULL) PARAM(object, co_flags, -1, NULL) PARAM(object, co_firstlineno, -1, NULL) \
    PARAM(bytes, co_code, ABSENT) PARAM(tuple, co_consts, ABSENT) PARAM(tuple, co_names, ABSENT) \
    PARAM(tuple, co_varnames, ABSENT) PARAM(tuple, co_freevars, ABSENT) PARAM(tuple, co_cellvars, ABSENT) \
    PARAM(str, co_filename, ABSENT) PARAM(str, co_name, ABSENT) PARAM(str, co_qualname, ABSENT) \
    PARAM(bytes, co_linetable, ABSENT) PARAM(bytes, co_exceptiontable, ABSENT)
// clang-format on

SIGNATURE_PARSER(constructor, code_new_signature, NULL, "code")

static PyObject *construct_vector(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    constructor_args args;
    if (constructor_parse(&args, argv, argc, kwnames) < 0)
        return NULL;
    const char *negative = args.argcount < 0          ? "argcount"
                           : args.posonlyargcount < 0 ? "posonlyargcount"
                           : args.kwonlyargcount < 0  ? "kwonlyargcount"
                           : args.nlocals < 0         ? "nlocals"
                                                      : NULL;
    if (negative)
        return PyErr_Format(PyExc_ValueError, "code: %s must not be negative", negative);
    code_parts parts = {args.argcount,
                        args.posonlyargcount,
                        args.kwonlyargcount,
                        args.stacksize,
                        args.flags,
                        args.codestring,
                        args.constants,
                        args.names,
                        NULL,
                        NULL,
                        args.filename,
                        args.name,
                        args.qualname,
                        args.firstlineno,
                        args.linetable,
                        args.exceptiontable};
    return build(&parts, args.nlocals, args.varnames, args.freevars, args.cellvars);
}

static PyObject *construct(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(construct_vector, (PyObject *)type, args, kwargs);
}

static int replace_number(int *field, PyObject *value, const char *name)
{
    if (!value || (*field = PyLong_AsInt(value)) >= 0)
        return 0;
    return error_occurred() ? -1 : error_format(PyExc_ValueError, "%s must be a positive integer", name);
}

static PyObject *either(PyObject *given, PyObject *present) { return given ? given : present; }

BUILTIN_METHOD(code, replace, "A copy of the code object with some parts changed.")
{
    PyCodeObject *code = (PyCodeObject *)self;
    code_parts parts;
    if (code_get_parts(code, &parts) < 0)
        return NULL;
    int nlocals = code->co_nlocals;
    if (replace_number(&parts.argcount, args.co_argcount, "co_argcount") < 0 ||
        replace_number(&parts.posonlyargcount, args.co_posonlyargcount, "co_posonlyargcount") < 0 ||
        replace_number(&parts.kwonlyargcount, args.co_kwonlyargcount, "co_kwonlyargcount") < 0 ||
        replace_number(&nlocals, args.co_nlocals, "co_nlocals") < 0 ||
        replace_number(&parts.stacksize, args.co_stacksize, "co_stacksize") < 0 ||
        replace_number(&parts.flags, args.co_flags, "co_flags") < 0 ||
        replace_number(&parts.firstlineno, args.co_firstlineno, "co_firstlineno") < 0)
        return NULL;
    OWNED PyObject *filename = Py_NewRef(either(args.co_filename, parts.filename)); /* an audit hook may rename it */
    parts.bytecode = either(args.co_code, parts.bytecode);
    parts.consts = either(args.co_consts, parts.consts);
    parts.names = either(args.co_names, parts.names);
    parts.filename = filename;
    parts.name = either(args.co_name, parts.name);
    parts.qualname = either(args.co_qualname, parts.qualname);
    parts.linetable = either(args.co_linetable, parts.linetable);
    parts.exceptiontable = either(args.co_exceptiontable, parts.exceptiontable);
    if (!args.co_code && !args.co_flags && !args.co_names && !args.co_nlocals && !args.co_varnames &&
        !args.co_freevars && !args.co_cellvars) /* so the variables stay as they are */
        return audit_making(&parts, nlocals) < 0 ? NULL : (PyObject *)code_new(&parts);
    OWNED PyObject *locals = PyCode_GetVarnames(code);
    OWNED PyObject *frees = PyCode_GetFreevars(code);
    OWNED PyObject *cells = PyCode_GetCellvars(code);
    if (!locals || !frees || !cells)
        return NULL;
    return build(&parts, nlocals, either(args.co_varnames, locals), either(args.co_freevars, frees),
                 either(args.co_cellvars, cells));
}

BUILTIN_METHOD_RAW(code, __replace__, "/, **changes", "The same as replace().")
{
    return builtin_code_replace_entry(self, argv, argc, kwnames);
}

#define code__varname_from_oparg_signature(PARAM, MARK) MARK(/) PARAM(int, oparg)
BUILTIN_METHOD(code, _varname_from_oparg, "The name of the variable that an instruction's argument stands for.")
{
    if (code_load((PyCodeObject *)self) < 0)
        return NULL;
    return Py_XNewRef(PyTuple_GetItem(((PyCodeObject *)self)->co_localsplusnames, args.oparg));
}

BUILTIN_METHOD_NOARGS(code, co_branches,
                      "Iterate over (offset, left, right) for the branches that sys.monitoring reports.")
{
    OWNED PyObject *bytecode = PyCode_GetCode((PyCodeObject *)self), *branches = bytecode ? PyList_New(0) : NULL;
    for (Py_ssize_t at = 0, arg = 0; branches && at < PyBytes_GET_SIZE(bytecode);) {
        const uint8_t *unit = (const uint8_t *)PyBytes_AS_STRING(bytecode) + at;
        Py_ssize_t from = at, distance = 2 * (arg = (arg << 8 | unit[1]) & UINT32_MAX);
        at += 2 + 2 * opcode_table[unit[0]].caches;
        arg = unit[0] == OP_EXTENDED_ARG ? arg : 0;
        OWNED PyObject *branch = NULL;
        /* Each side is named by the instruction after those that only mark it, such as NOT_TAKEN and POP_ITER. */
        if (unit[0] == OP_FOR_ITER)
            branch = Py_BuildValue("nnn", from, at, at + distance + 4);
        else if (unit[0] >= OP_POP_JUMP_IF_FALSE && unit[0] <= OP_POP_JUMP_IF_TRUE)
            branch = Py_BuildValue("nnn", from, at + 2, at + distance);
        else if (unit[0] == OP_END_ASYNC_FOR)
            branch = Py_BuildValue("nnn", at - distance, at - distance + 4, at);
        if (branch ? PyList_Append(branches, branch) < 0 : error_occurred())
            return NULL;
    }
    return code_iterate_lines(branches);
}

BUILTIN_METHOD_NOARGS(code, co_lines, "Iterate over (start, end, line) for the ranges of the bytecode.")
{
    return code_lines((PyCodeObject *)self);
}

BUILTIN_METHOD_NOARGS(code, co_positions, "Iterate over (line, end line, column, end column) for each code unit.")
{
    return code_positions((PyCodeObject *)self);
}

BUILTIN_METHOD_NOARGS(code, __sizeof__, "The size of the object and its bytecode.")
{
    return PyLong_FromSsize_t((Py_ssize_t)sizeof(code_object) + Py_SIZE(self) * 2);
}

#define MEMBER(name, type)                                     \
    {                                                          \
#name, type, offsetof(PyCodeObject, name), Py_READONLY \
    }

PyTypeObject PyCode_Type = {
    PyVarObject_HEAD_INIT(&PyType_Type, 0).tp_name = "code",
    .tp_doc = "code(" code_new_signature(SIGNATURE_DOC_PARAM, SIGNATURE_DOC_MARK) ")\n--\n\nCompiled Python code.",
    .tp_basicsize = sizeof(code_object),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = construct,
    .tp_dealloc = code_dealloc,
    .tp_repr = code_repr,
    .tp_hash = code_hash,
    .tp_richcompare = code_richcompare,
    .tp_weaklistoffset = offsetof(PyCodeObject, co_weakreflist),
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(code, replace),
                                  BUILTIN_ROW(code, __replace__),
                                  BUILTIN_ROW(code, co_lines),
                                  BUILTIN_ROW(code, co_branches),
                                  BUILTIN_ROW(code, co_positions),
                                  BUILTIN_ROW(code, _varname_from_oparg),
                                  BUILTIN_ROW(code, __sizeof__),
                                  {0}},
    .tp_members = (PyMemberDef[]){MEMBER(co_argcount, Py_T_INT),
                                  MEMBER(co_posonlyargcount, Py_T_INT),
                                  MEMBER(co_kwonlyargcount, Py_T_INT),
                                  MEMBER(co_stacksize, Py_T_INT),
                                  MEMBER(co_flags, Py_T_INT),
                                  MEMBER(co_nlocals, Py_T_INT),
                                  MEMBER(co_firstlineno, Py_T_INT),

                                  MEMBER(co_filename, Py_T_OBJECT_EX),
                                  MEMBER(co_name, Py_T_OBJECT_EX),
                                  MEMBER(co_qualname, Py_T_OBJECT_EX),

                                  {0}},
    .tp_getset =
        (PyGetSetDef[]){{"co_varnames", get_varnames},
                        {"co_cellvars", get_cellvars},
                        {"co_freevars", get_freevars},
                        {"co_code", get_code},
                        {"_co_code_adaptive", get_code},
                        {"co_lnotab", get_lnotab},
                        {"co_consts", get_table, .closure = (void *)offsetof(PyCodeObject, co_consts)},
                        {"co_names", get_table, .closure = (void *)offsetof(PyCodeObject, co_names)},
                        {"co_linetable", get_table, .closure = (void *)offsetof(PyCodeObject, co_linetable)},
                        {"co_exceptiontable", get_table, .closure = (void *)offsetof(PyCodeObject, co_exceptiontable)},
                        {0}},
};
CORE_TYPE(PyCode_Type);
