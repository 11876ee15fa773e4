/* types/code/deferred.c: code whose body stays marshalled until it is needed, since most functions are never called.
 *
 * The body is the whole code object, marshalled with references to the labels that the outline already holds. So it
 * takes on a filename that has changed in the meantime.
 */
#include "state/upcalls.h"
#include "types/code/code.h"
#include "types/exception/exception.h"
#include "types/tuple.h"

void code_get_outline(PyCodeObject *code, code_outline *outline, PyObject **labels)
{
    *outline = (code_outline){code->co_argcount,  code->co_posonlyargcount, code->co_kwonlyargcount, code->co_stacksize,
                              code->co_flags,     code->co_firstlineno,     code->co_nlocalsplus,    code->co_nlocals,
                              code->co_ncellvars, code->co_nfreevars,       (int32_t)Py_SIZE(code)};
    labels[LABEL_FILENAME] = code->co_filename;
    labels[LABEL_NAME] = code->co_name;
    labels[LABEL_QUALNAME] = code->co_qualname;
    PyObject *first =
        code->co_flags & CO_HAS_DOCSTRING && Py_SIZE(code->co_consts) ? PyTuple_GET_ITEM(code->co_consts, 0) : Py_None;
    labels[LABEL_DOC] = PyUnicode_CheckExact(first) ? first : Py_None;
}

PyCodeObject *code_new_deferred(const code_outline *outline, PyObject *const *labels, PyObject *body)
{
    int32_t all_bits = outline->argcount | outline->posonlyargcount | outline->kwonlyargcount | outline->flags |
                       outline->nlocalsplus | outline->nlocals | outline->ncellvars | outline->nfreevars |
                       outline->units;
    if (all_bits < 0 || !PyUnicode_CheckExact(labels[LABEL_FILENAME]) || !PyUnicode_CheckExact(labels[LABEL_NAME]) ||
        !PyUnicode_CheckExact(labels[LABEL_QUALNAME]) || !PyBytes_CheckExact(body))
        return (PyCodeObject *)PyErr_Format(PyExc_ValueError, "bad marshal data (malformed deferred code)");
    PyObject *no_items = tuple_empty(), *no_bytes = Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_BYTES);
    OWNED PyObject *constants = PyUnicode_CheckExact(labels[LABEL_DOC]) ? PyTuple_Pack(1, labels[LABEL_DOC]) : no_items;
    code_object *self = constants ? object_alloc(&PyCode_Type, sizeof *self) : NULL;
    if (!self)
        return NULL;
    *self = (code_object){
        .base =
            {
                .ob_base = {self->base.ob_base.ob_base, outline->units},
                .co_consts = ref_take(&constants),
                .co_names = no_items,
                .co_exceptiontable = no_bytes,
                .co_flags = outline->flags,
                .co_argcount = outline->argcount,
                .co_posonlyargcount = outline->posonlyargcount,
                .co_kwonlyargcount = outline->kwonlyargcount,
                .co_stacksize = outline->stacksize,
                .co_firstlineno = outline->firstlineno,
                .co_nlocalsplus = outline->nlocalsplus,
                .co_nlocals = outline->nlocals,
                .co_ncellvars = outline->ncellvars,
                .co_nfreevars = outline->nfreevars,
                .co_localsplusnames = no_items,
                .co_localspluskinds = no_bytes,
                .co_filename = Py_NewRef(labels[LABEL_FILENAME]),
                .co_name = Py_NewRef(labels[LABEL_NAME]),
                .co_qualname = Py_NewRef(labels[LABEL_QUALNAME]),
                .co_linetable = no_bytes,
            },
        .bytecode = Py_NewRef(body),
        .is_deferred = true,
    };
    code_notify(PY_CODE_EVENT_CREATE, &self->base);
    return &self->base;
}

static bool has_outline(PyObject *object, const code_outline *expected)
{
    if (!PyCode_Check(object) || ((code_object *)object)->is_deferred)
        return false;
    code_outline outline;
    PyObject *labels[CODE_LABEL_COUNT];
    code_get_outline((PyCodeObject *)object, &outline, labels);
    /* mypyc adds to the flags of functions that it has not called. */
    outline.flags = expected->flags ^ ((outline.flags ^ expected->flags) & (CO_VARARGS | CO_VARKEYWORDS));
    return memcmp(&outline, expected, sizeof outline) == 0;
}

int code_load_body(PyCodeObject *code)
{
    code_object *self = (code_object *)code;
    code_outline outline;
    PyObject *labels[CODE_LABEL_COUNT];
    code_get_outline(code, &outline, labels);
    OWNED PyObject *body = Py_NewRef(self->bytecode);
    OWNED code_object *whole = (code_object *)marshal_read_body(body, labels, CODE_LABEL_COUNT);
    if (!whole || !self->is_deferred) /* a code watcher may have loaded it meanwhile */
        return whole ? 0 : -1;
    if (!has_outline((PyObject *)whole, &outline))
        return error_format(PyExc_ValueError, "bad marshal data (deferred code differs from its outline)");
    Py_SETREF(self->bytecode, Py_NewRef(whole->bytecode));
    Py_SETREF(code->co_consts, Py_NewRef(whole->base.co_consts));
    code->co_names = Py_NewRef(whole->base.co_names);
    code->co_localsplusnames = Py_NewRef(whole->base.co_localsplusnames);
    code->co_localspluskinds = Py_NewRef(whole->base.co_localspluskinds);
    code->co_linetable = Py_NewRef(whole->base.co_linetable);
    code->co_exceptiontable = Py_NewRef(whole->base.co_exceptiontable);
    self->is_deferred = false;
    return 0;
}
