/* types/exception/detailed.c: the exceptions that keep a few details in fields: values, names and positions. */
#include "model/signature.h"
#include "types/exception/internal.h"
#include "types/tuple.h"

/* StopIteration and SystemExit have one field, as NameError does. */

#define valued_references(X) exception_references(X) X(value)
DEFINE_REFERENCE_SLOTS(valued, PyStopIterationObject)

static int stop_iteration_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (exception_init(self, args, kwargs) < 0)
        return -1;
    Py_XSETREF(((PyStopIterationObject *)self)->value,
               PyTuple_GET_SIZE(args) ? Py_NewRef(PyTuple_GET_ITEM(args, 0)) : Py_None);
    return 0;
}

static int system_exit_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    if (exception_init(self, args, kwargs) < 0)
        return -1;
    if (PyTuple_GET_SIZE(args))
        Py_XSETREF(((PySystemExitObject *)self)->code,
                   Py_NewRef(PyTuple_GET_SIZE(args) > 1 ? args : PyTuple_GET_ITEM(args, 0)));
    return 0;
}

static PyMemberDef stop_iteration_members[] = {
    EXCEPTION_MEMBER(PyStopIterationObject, "value", value, "What the generator returned."), {0}};
static PyMemberDef system_exit_members[] = {
    EXCEPTION_MEMBER(PySystemExitObject, "code", code, "The exit status or message."), {0}};

EXCEPTION_WITH(StopIteration, &exception_type_Exception, PyStopIterationObject, "An iterator has no more items.",
               REFERENCE_SLOTS(valued), .tp_init = stop_iteration_init, .tp_members = stop_iteration_members);
EXCEPTION_WITH(SystemExit, &exception_type_BaseException, PySystemExitObject, "The program has asked to end.",
               REFERENCE_SLOTS(valued), .tp_init = system_exit_init, .tp_members = system_exit_members);

/* Exceptions whose details are given by keyword. */

/* Stores `args`, and fills up to three fields from the keywords. Those that are not given become NULL. */
static int init_with_keywords(PyObject *self, PyObject *args, PyObject *kwargs, const char *format, char **names,
                              PyObject **fields[])
{
    PyObject *values[3] = {0};
    PyException_SetArgs(self, args);
    if (kwargs &&
        !PyArg_ParseTupleAndKeywords(tuple_empty(), kwargs, format, names, &values[0], &values[1], &values[2]))
        return -1;
    for (int i = 0; names[i]; i++)
        Py_XSETREF(*fields[i], Py_XNewRef(values[i]));
    return 0;
}

/* A copy of the exception's dict, with those fields that are not NULL. Copying can run code that changes them. */
static PyObject *state_with(PyObject *self, char **names, PyObject **fields[])
{
    OWNED PyObject *dict = Py_XNewRef(as_exception(self)->dict), *state = dict ? PyDict_Copy(dict) : PyDict_New();
    for (int i = 0; state && names[i]; i++) {
        if (*fields[i] && PyDict_SetItemString(state, names[i], *fields[i]) < 0)
            return NULL;
    }
    return ref_take(&state);
}

static int name_error_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return init_with_keywords(self, args, kwargs, "|$O:NameError", (char *[]){"name", NULL},
                              (PyObject * *[]){&((PyNameErrorObject *)self)->name});
}

static PyMemberDef name_error_members[] = {
    EXCEPTION_MEMBER(PyNameErrorObject, "name", name, "The name that was not found."), {0}};

EXCEPTION_WITH(NameError, &exception_type_Exception, PyNameErrorObject, "A name is not defined.",
               REFERENCE_SLOTS(valued), .tp_init = name_error_init, .tp_members = name_error_members);
EXCEPTION_LIKE(UnboundLocalError, NameError, valued, PyNameErrorObject, "A local variable has no value yet.");

#define attribute_error_references(X) exception_references(X) X(obj) X(name)
DEFINE_REFERENCE_SLOTS(attribute_error, PyAttributeErrorObject)

static int attribute_error_init(PyObject *object, PyObject *args, PyObject *kwargs)
{
    PyAttributeErrorObject *self = (PyAttributeErrorObject *)object;
    return init_with_keywords(object, args, kwargs, "|$OO:AttributeError", (char *[]){"name", "obj", NULL},
                              (PyObject * *[]){&self->name, &self->obj});
}

/* The object is left out, since it often cannot be pickled. */
BUILTIN_METHOD_NOARGS(AttributeError, __getstate__, "Give the state that pickle saves.")
{
    return state_with(self, (char *[]){"name", "args", NULL},
                      (PyObject * *[]){&((PyAttributeErrorObject *)self)->name, &as_exception(self)->args});
}

BUILTIN_METHOD_NOARGS(AttributeError, __reduce__, "Describe the exception for pickle.")
{
    OWNED PyObject *state = builtin_AttributeError___getstate___entry(self, NULL);
    return state ? exception_reduction(self, as_exception(self)->args, state) : NULL;
}

static PyMethodDef attribute_error_methods[] = {
    BUILTIN_ROW(AttributeError, __getstate__), BUILTIN_ROW(AttributeError, __reduce__), {0}};
static PyMemberDef attribute_error_members[] = {
    EXCEPTION_MEMBER(PyAttributeErrorObject, "name", name, "The name that was not found."),
    EXCEPTION_MEMBER(PyAttributeErrorObject, "obj", obj, "The object that lacks it."),
    {0},
};

EXCEPTION_WITH(AttributeError, &exception_type_Exception, PyAttributeErrorObject, "An object lacks an attribute.",
               REFERENCE_SLOTS(attribute_error), .tp_init = attribute_error_init, .tp_methods = attribute_error_methods,
               .tp_members = attribute_error_members);

#define import_error_references(X) exception_references(X) X(msg) X(name) X(path) X(name_from)
DEFINE_REFERENCE_SLOTS(import_error, PyImportErrorObject)

static char *import_error_details[] = {"name", "path", "name_from", NULL};

static int import_error_init(PyObject *object, PyObject *args, PyObject *kwargs)
{
    PyImportErrorObject *self = (PyImportErrorObject *)object;
    Py_XSETREF(self->msg, PyTuple_GET_SIZE(args) == 1 ? Py_NewRef(PyTuple_GET_ITEM(args, 0)) : NULL);
    return init_with_keywords(object, args, kwargs, "|$OOO:ImportError", import_error_details,
                              (PyObject * *[]){&self->name, &self->path, &self->name_from});
}

static PyObject *import_error_str(PyObject *self)
{
    PyObject *message = ((PyImportErrorObject *)self)->msg;
    return message && PyUnicode_CheckExact(message) ? Py_NewRef(message) : exception_str(self);
}

BUILTIN_METHOD_NOARGS(ImportError, __reduce__, "Describe the exception for pickle.")
{
    PyImportErrorObject *error = (PyImportErrorObject *)self;
    OWNED PyObject *state =
        state_with(self, import_error_details, (PyObject * *[]){&error->name, &error->path, &error->name_from});
    return state ? exception_reduction(self, error->args, error->dict || PyDict_GET_SIZE(state) ? state : NULL) : NULL;
}

static PyMethodDef import_error_methods[] = {BUILTIN_ROW(ImportError, __reduce__), {0}};
static PyMemberDef import_error_members[] = {
    EXCEPTION_MEMBER(PyImportErrorObject, "msg", msg, "The message."),
    EXCEPTION_MEMBER(PyImportErrorObject, "name", name, "The name of the module."),
    EXCEPTION_MEMBER(PyImportErrorObject, "path", path, "The file of the module."),
    EXCEPTION_MEMBER(PyImportErrorObject, "name_from", name_from, "The name that was wanted from the module."),
    {0},
};

EXCEPTION_WITH(ImportError, &exception_type_Exception, PyImportErrorObject,
               "A module, or a name in one, cannot be imported.", REFERENCE_SLOTS(import_error),
               .tp_init = import_error_init, .tp_str = import_error_str, .tp_methods = import_error_methods,
               .tp_members = import_error_members);
EXCEPTION_LIKE(ModuleNotFoundError, ImportError, import_error, PyImportErrorObject, "There is no such module.");

/* SyntaxError. */

#define syntax_error_references(X)                                                                     \
    exception_references(X) X(msg) X(filename) X(lineno) X(offset) X(end_lineno) X(end_offset) X(text) \
        X(print_file_and_line) X(metadata)
DEFINE_REFERENCE_SLOTS(syntax_error, PySyntaxErrorObject)

static int syntax_error_init(PyObject *object, PyObject *args, PyObject *kwargs)
{
    PySyntaxErrorObject *self = (PySyntaxErrorObject *)object;
    if (exception_init(object, args, kwargs) < 0)
        return -1;
    if (PyTuple_GET_SIZE(args) >= 1)
        Py_XSETREF(self->msg, Py_NewRef(PyTuple_GET_ITEM(args, 0)));
    if (PyTuple_GET_SIZE(args) != 2)
        return 0;
    PyObject **fields[] = {&self->filename,   &self->lineno,     &self->offset,  &self->text,
                           &self->end_lineno, &self->end_offset, &self->metadata};
    PyObject *parts[COUNT_OF(fields)] = {0};
    OWNED PyObject *place = PySequence_Tuple(PyTuple_GET_ITEM(args, 1));
    if (!place ||
        !PyArg_ParseTuple(place, "OOOO|OOO", parts, parts + 1, parts + 2, parts + 3, parts + 4, parts + 5, parts + 6))
        return -1;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        Py_XSETREF(*fields[i], Py_XNewRef(parts[i]));
    return parts[4] && !parts[5]
               ? error_format(PyExc_TypeError, "end_offset must be provided when end_lineno is provided")
               : 0;
}

static PyObject *syntax_error_str(PyObject *object)
{
    PySyntaxErrorObject *self = (PySyntaxErrorObject *)object;
    OWNED PyObject *message = Py_NewRef(self->msg ? self->msg : Py_None), *file = NULL;
    if (self->filename && PyUnicode_Check(self->filename)) {
        Py_ssize_t length = PyUnicode_GET_LENGTH(self->filename);
        if (!(file = PyUnicode_Substring(self->filename, PyUnicode_FindChar(self->filename, '/', 0, length, -1) + 1,
                                         length)))
            return NULL;
    }
    if (!self->lineno || !PyLong_CheckExact(self->lineno))
        return file ? PyUnicode_FromFormat("%S (%U)", message, file) : PyObject_Str(message);
    int overflow;
    long line = PyLong_AsLongAndOverflow(self->lineno, &overflow);
    return PyUnicode_FromFormat("%S (%V%sline %ld)", message, file, "", file ? ", " : "", line);
}

#define SYNTAX_MEMBER(field, doc) EXCEPTION_MEMBER(PySyntaxErrorObject, #field, field, doc)
static PyMemberDef syntax_error_members[] = {
    SYNTAX_MEMBER(msg, "The message."),
    SYNTAX_MEMBER(filename, "The file of the source."),
    SYNTAX_MEMBER(lineno, "The line where the fault starts."),
    SYNTAX_MEMBER(offset, "The column where it starts, from 1."),
    SYNTAX_MEMBER(text, "The source of the line."),
    SYNTAX_MEMBER(end_lineno, "The line where the fault ends."),
    SYNTAX_MEMBER(end_offset, "The column where it ends, from 1."),
    SYNTAX_MEMBER(print_file_and_line, "Marks an error that has a position."),
    EXCEPTION_MEMBER(PySyntaxErrorObject, "_metadata", metadata, "Details for the traceback module."),
    {0},
};

EXCEPTION_WITH(SyntaxError, &exception_type_Exception, PySyntaxErrorObject, "The source is not valid Python.",
               REFERENCE_SLOTS(syntax_error), .tp_init = syntax_error_init, .tp_str = syntax_error_str,
               .tp_members = syntax_error_members);
EXCEPTION_LIKE(IndentationError, SyntaxError, syntax_error, PySyntaxErrorObject, "The source is wrongly indented.");
EXCEPTION_LIKE(TabError, IndentationError, syntax_error, PySyntaxErrorObject, "The indentation mixes tabs and spaces.");
EXCEPTION_LIKE(_IncompleteInputError, SyntaxError, syntax_error, PySyntaxErrorObject, "The source stops too early.");
PyObject *exception_incomplete_input = (PyObject *)&exception_type__IncompleteInputError;

/* Consumes `value`. A failure is ignored, since the error being described matters more. */
static void describe(PyObject *error, PyObject *name, PyObject *value)
{
    if (!value || PyObject_SetAttr(error, name, value) < 0)
        PyErr_Clear();
    Py_XDECREF(value);
}

static PyObject *number_or_none(int number) { return number < 0 ? Py_None : PyLong_FromLong(number); }

void PyErr_RangedSyntaxLocationObject(PyObject *filename, int line, int column, int end_line, int end_column)
{
    PyObject *error = PyErr_GetRaisedException();
    if (!error)
        return;
    describe(error, NAME(lineno), PyLong_FromLong(line));
    describe(error, NAME(offset), number_or_none(column));
    describe(error, NAME(end_lineno), number_or_none(end_line));
    describe(error, NAME(end_offset), number_or_none(end_column));
    if (filename) {
        describe(error, NAME(filename), Py_NewRef(filename));
        describe(error, NAME(text), PyErr_ProgramTextObject(filename, line));
    }
    if (!PyObject_HasAttr(error, NAME(msg)))
        describe(error, NAME(msg), PyObject_Str(error));
    if (!PyObject_HasAttr(error, NAME(print_file_and_line)))
        describe(error, NAME(print_file_and_line), Py_None);
    PyErr_SetRaisedException(error);
}

void PyErr_SyntaxLocationObject(PyObject *filename, int line, int column)
{
    PyErr_RangedSyntaxLocationObject(filename, line, column, line, -1);
}
void PyErr_SyntaxLocation(const char *filename, int line) { PyErr_SyntaxLocationEx(filename, line, -1); }

void PyErr_SyntaxLocationEx(const char *filename, int line, int column)
{
    PyObject *error = PyErr_GetRaisedException();
    OWNED PyObject *name = filename ? PyUnicode_DecodeFSDefault(filename) : NULL;
    PyErr_SetRaisedException(error);
    PyErr_SyntaxLocationObject(name, line, column);
}
