/* types/context.c: context variables, the contexts that give them values, and the tokens that undo an assignment.
 *
 * A context keeps its values in a dict that it shares with its copies and views until one of them writes, so copying
 * takes constant time.
 */
#include "types/context.h"

#include "model/references.h"
#include "model/signature.h"
#include "model/watchers.h"
#include "types/dict/table.h"
#include "types/exception/exception.h"

struct _pycontextobject {
    PyObject_HEAD
    PyObject *values; /* NULL stands for an empty dict */
    PyObject *outer;  /* the context to go back to */
    PyObject *weak_list;
    bool is_entered;
};

struct _pycontextvarobject {
    PyObject_HEAD
    PyObject *name, *fallback;
    Py_ssize_t position; /* where it was last found in a dict of values */
};

struct _pycontexttokenobject {
    PyObject_HEAD
    PyObject *context, *variable, *old_value;
    bool is_used;
};

static bool require(PyObject *object, PyTypeObject *type)
{
    if (!Py_IS_TYPE(object, type))
        PyErr_Format(PyExc_TypeError, "an instance of %s was expected", _PyType_Name(type));
    return Py_IS_TYPE(object, type);
}

/* Watchers. */

static watcher_table watchers = {"context"};

int PyContext_AddWatcher(PyContext_WatchCallback callback) { return watchers_add(&watchers, callback); }
int PyContext_ClearWatcher(int id) { return watchers_clear(&watchers, id); }

static void announce_switch(void)
{
    thread_current->base.context_ver++;
    EACH_WATCHER(id, &watchers, UINT8_MAX) {
        PyObject *context = thread_current->base.context ? thread_current->base.context : Py_None;
        if (((PyContext_WatchCallback)watchers.callbacks[id])(Py_CONTEXT_SWITCHED, context) < 0)
            PyErr_FormatUnraisable("Exception ignored in Py_CONTEXT_SWITCHED watcher callback for %R", context);
    }
}

/* Contexts. */

static PyObject *context_sharing(PyContext *source)
{
    PyContext *self = object_alloc_gc(&PyContext_Type, sizeof *self);
    if (self)
        *self = (PyContext){self->ob_base, source ? Py_XNewRef(source->values) : NULL};
    return (PyObject *)self;
}

PyObject *PyContext_New(void) { return context_sharing(NULL); }
PyObject *PyContext_Copy(PyObject *context)
{
    return require(context, &PyContext_Type) ? context_sharing((PyContext *)context) : NULL;
}
PyObject *PyContext_CopyCurrent(void) { return context_sharing((PyContext *)thread_current->base.context); }

int PyContext_Enter(PyObject *context)
{
    PyContext *self = (PyContext *)context;
    if (!require(context, &PyContext_Type))
        return -1;
    if (self->is_entered)
        return error_format(PyExc_RuntimeError, "cannot enter context: %R is already entered", self);
    self->is_entered = true;
    self->outer = thread_current->base.context;
    thread_current->base.context = Py_NewRef(self);
    announce_switch();
    return 0;
}

int PyContext_Exit(PyObject *context)
{
    PyContext *self = (PyContext *)context;
    if (!require(context, &PyContext_Type))
        return -1;
    if (!self->is_entered)
        return error_format(PyExc_RuntimeError, "cannot exit context: %R has not been entered", self);
    if (thread_current->base.context != context)
        return error_format(PyExc_RuntimeError,
                            "cannot exit context: thread state references a different context object");
    self->is_entered = false;
    Py_SETREF(thread_current->base.context, ref_take(&self->outer));
    announce_switch();
    return 0;
}

/* Borrowed, or NULL. Variables hash and compare by identity, so this cannot fail. */
static PyObject *value_in(PyObject *context, PyObject *variable)
{
    PyDictObject *values = context ? (PyDictObject *)((PyContext *)context)->values : NULL;
    Py_ssize_t *position = &((PyContextVar *)variable)->position;
    if (!values || (!dict_value_cell_if_key(values, *position, variable) &&
                    (*position = dict_find(values, variable, Py_HashPointer(variable))) < 0))
        return NULL;
    return *dict_value_cell(values, *position);
}

/* The dict of values (borrowed), which with `for_writing` is the context's alone. */
static PyObject *values_of(PyObject *context, bool for_writing)
{
    PyObject **values = &((PyContext *)context)->values;
    if (*values && !(for_writing && Py_REFCNT(*values) > 1))
        return *values;
    PyObject *own = *values ? PyDict_Copy(*values) : PyDict_New();
    if (own)
        Py_XSETREF(*values, own);
    return own;
}

static PyObject *context_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    if (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError, "Context() does not accept any arguments");
    return PyContext_New();
}

static int context_contains(PyObject *self, PyObject *key)
{
    return PyContextVar_CheckExact(key) ? value_in(self, key) != NULL
                                        : error_format(PyExc_TypeError, "a ContextVar key was expected, got %R", key);
}

static PyObject *context_subscript(PyObject *self, PyObject *key)
{
    int found = context_contains(self, key);
    if (found == 0)
        _PyErr_SetKeyError(key);
    return found > 0 ? Py_NewRef(value_in(self, key)) : NULL;
}

static Py_ssize_t context_length(PyObject *self)
{
    return ((PyContext *)self)->values ? PyDict_GET_SIZE(((PyContext *)self)->values) : 0;
}
static PyObject *context_iter(PyObject *self)
{
    return values_of(self, false) ? PyObject_GetIter(values_of(self, false)) : NULL;
}
static PyObject *context_view(PyObject *self, PyTypeObject *type)
{
    return values_of(self, false) ? dict_view_new(type, values_of(self, false)) : NULL;
}

static PyObject *context_richcompare(PyObject *self, PyObject *other, int op)
{
    if (!PyContext_CheckExact(other) || (op != Py_EQ && op != Py_NE))
        return Py_NotImplemented;
    OWNED PyObject *left = Py_XNewRef(values_of(self, false)), *right = Py_XNewRef(values_of(other, false));
    return PyObject_RichCompare(left, right, op);
}

#define Context_get_signature(PARAM, MARK) PARAM(object, key) PARAM(object, (fallback, default), None) MARK(/)
BUILTIN_METHOD(Context, get, "Give the value of a variable in this context, or default.")
{
    int found = context_contains(self, args.key);
    return found < 0 ? NULL : Py_NewRef(found ? value_in(self, args.key) : args.fallback);
}

BUILTIN_METHOD_NOARGS(Context, keys, "Give the variables that have a value.")
{
    return context_view(self, &PyDictKeys_Type);
}
BUILTIN_METHOD_NOARGS(Context, values, "Give the values of the variables.")
{
    return context_view(self, &PyDictValues_Type);
}
BUILTIN_METHOD_NOARGS(Context, items, "Give each variable with its value.")
{
    return context_view(self, &PyDictItems_Type);
}
BUILTIN_METHOD_NOARGS(Context, copy, "Make a shallow copy.") { return PyContext_Copy(self); }

BUILTIN_METHOD_RAW(Context, run, "callable, /, *args, **kwargs",
                   "Call a function with this context as the current one.")
{
    if (!argc)
        return PyErr_Format(PyExc_TypeError, "run() missing 1 required positional argument");
    if (PyContext_Enter(self) < 0)
        return NULL;
    OWNED PyObject *result = PyObject_Vectorcall(argv[0], argv + 1, argc - 1, kwnames);
    return PyContext_Exit(self) < 0 ? NULL : ref_take(&result);
}

#define context_references(X) X(values) X(outer)
DEFINE_REFERENCE_SLOTS(context, PyContext)

PyTypeObject PyContext_Type = {
    TYPE_HEAD("_contextvars.Context", PyContext),
    REFERENCE_SLOTS(context),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_weaklistoffset = offsetof(PyContext, weak_list),
    .tp_new = context_new,
    .tp_richcompare = context_richcompare,
    .tp_iter = context_iter,
    .tp_as_sequence = &(PySequenceMethods){.sq_contains = context_contains},
    .tp_as_mapping = &(PyMappingMethods){context_length, context_subscript},
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Context, get),
                                  BUILTIN_ROW(Context, items),
                                  BUILTIN_ROW(Context, keys),
                                  BUILTIN_ROW(Context, values),
                                  BUILTIN_ROW(Context, copy),
                                  BUILTIN_ROW(Context, run),
                                  {0}},
};
CORE_TYPE(PyContext_Type);

/* Variables. */

static PyObject *variable_named(PyObject *name, PyObject *fallback)
{
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "context variable name must be a str");
    PyContextVar *self = PyObject_Hash(name) == -1 ? NULL : object_alloc_gc(&PyContextVar_Type, sizeof *self);
    if (self)
        *self = (PyContextVar){self->ob_base, Py_NewRef(name), Py_XNewRef(fallback)};
    return (PyObject *)self;
}

PyObject *PyContextVar_New(const char *text, PyObject *fallback)
{
    OWNED PyObject *name = PyUnicode_FromString(text);
    return name ? variable_named(name, fallback) : NULL;
}

int PyContextVar_Get(PyObject *variable, PyObject *fallback, PyObject **value)
{
    *value = NULL;
    if (!require(variable, &PyContextVar_Type))
        return -1;
    PyObject *found = value_in(thread_current->base.context, variable);
    *value = Py_XNewRef(found ? found : fallback ? fallback : ((PyContextVar *)variable)->fallback);
    return 0;
}

PyObject *PyContextVar_Set(PyObject *variable, PyObject *value)
{
    PyObject **context = &thread_current->base.context;
    if (!require(variable, &PyContextVar_Type) || (!*context && !(*context = PyContext_New())) ||
        !values_of(*context, true))
        return NULL;
    OWNED PyContextToken *token = object_alloc_gc(&PyContextToken_Type, sizeof *token);
    if (token)
        *token = (PyContextToken){token->ob_base, Py_NewRef(*context), Py_NewRef(variable),
                                  Py_XNewRef(value_in(*context, variable))};
    return !token || PyDict_SetItem(values_of(*context, true), variable, value) < 0 ? NULL : ref_take(&token);
}

int PyContextVar_Reset(PyObject *variable, PyObject *object)
{
    PyContextToken *token = (PyContextToken *)object;
    if (!require(variable, &PyContextVar_Type) || !require(object, &PyContextToken_Type))
        return -1;
    if (token->is_used)
        return error_format(PyExc_RuntimeError, "%R has already been used once", token);
    if (token->variable != variable || token->context != thread_current->base.context)
        return error_format(PyExc_ValueError, "%R was created %s", token,
                            token->variable != variable ? "by a different ContextVar" : "in a different Context");
    PyObject *values = values_of(token->context, true);
    token->is_used = values;
    return !values            ? -1
           : token->old_value ? PyDict_SetItem(values, variable, token->old_value)
                              : PyDict_DelItem(values, variable);
}

#define ContextVar_new_signature(PARAM, MARK) \
    PARAM(object, name) MARK(/) MARK(*) PARAM(object, (fallback, default), ABSENT)
BUILTIN_NEW(ContextVar, "A variable that has its own value in each context.")
{
    return variable_named(args.name, args.fallback);
}

#define ContextVar_get_signature(PARAM, MARK) PARAM(object, (fallback, default), ABSENT) MARK(/)
BUILTIN_METHOD(ContextVar, get, "Give the value in the current context, or else a default, or raise LookupError.")
{
    PyObject *value;
    if (PyContextVar_Get(self, args.fallback, &value) == 0 && !value)
        PyErr_SetObject(PyExc_LookupError, self);
    return value;
}

BUILTIN_METHOD_O(ContextVar, set, value, "Assign in the current context, and give a token that undoes it.")
{
    return PyContextVar_Set(self, value);
}

BUILTIN_METHOD_O(ContextVar, reset, token, "Undo the assignment that made the token.")
{
    if (!PyContextToken_CheckExact(token))
        return PyErr_Format(PyExc_TypeError, "expected an instance of Token, got %R", token);
    return PyContextVar_Reset(self, token) < 0 ? NULL : Py_None;
}

static PyObject *variable_repr(PyObject *object)
{
    PyContextVar *self = (PyContextVar *)object;
    if (self->fallback)
        return PyUnicode_FromFormat("<ContextVar name=%R default=%R at %p>", self->name, self->fallback, self);
    return PyUnicode_FromFormat("<ContextVar name=%R at %p>", self->name, self);
}

#define variable_references(X) X(name) X(fallback)
DEFINE_REFERENCE_SLOTS(variable, PyContextVar)

PyTypeObject PyContextVar_Type = {
    TYPE_HEAD("_contextvars.ContextVar", PyContextVar),
    FROZEN_REFERENCE_SLOTS(variable),
    .tp_doc = ContextVar_doc,
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_new = ContextVar_new,
    .tp_repr = variable_repr,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(ContextVar, get),
                                  BUILTIN_ROW(ContextVar, set),
                                  BUILTIN_ROW(ContextVar, reset),
                                  CLASS_GETITEM_ROW,
                                  {0}},
    .tp_members = (PyMemberDef[]){{"name", _Py_T_OBJECT, offsetof(PyContextVar, name), Py_READONLY}, {0}},
};
CORE_TYPE(PyContextVar_Type);

/* Tokens. */

static PyObject *missing_repr(PyObject *self) { return STRING("<Token.MISSING>"); }
static PyTypeObject missing_type = {TYPE_HEAD("Token.MISSING", PyObject), .tp_repr = missing_repr};
CORE_TYPE(missing_type);
PyObject context_no_value = {{_Py_STATIC_IMMORTAL_INITIAL_REFCNT}, &missing_type};

static PyObject *token_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    return PyErr_Format(PyExc_RuntimeError, "Tokens can only be created by ContextVars");
}

static PyObject *token_variable(PyObject *self, void *unused) { return Py_NewRef(((PyContextToken *)self)->variable); }

static PyObject *token_old_value(PyObject *self, void *unused)
{
    PyObject *value = ((PyContextToken *)self)->old_value;
    return Py_NewRef(value ? value : &context_no_value);
}

static PyObject *token_repr(PyObject *object)
{
    PyContextToken *self = (PyContextToken *)object;
    return PyUnicode_FromFormat("<Token%s var=%R at %p>", self->is_used ? " used" : "", self->variable, self);
}

BUILTIN_METHOD_NOARGS(Token, __enter__, "Give the token.") { return Py_NewRef(self); }

#define Token___exit___signature(PARAM, MARK) PARAM(object, type) PARAM(object, val) PARAM(object, tb) MARK(/)
BUILTIN_METHOD(Token, __exit__, "Undo the assignment.")
{
    return PyContextVar_Reset(((PyContextToken *)self)->variable, self) < 0 ? NULL : Py_None;
}

#define token_references(X) X(context) X(variable) X(old_value)
DEFINE_REFERENCE_SLOTS(token, PyContextToken)

PyTypeObject PyContextToken_Type = {
    TYPE_HEAD("_contextvars.Token", PyContextToken),
    FROZEN_REFERENCE_SLOTS(token),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_new = token_new,
    .tp_repr = token_repr,
    .tp_hash = PyObject_HashNotImplemented,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Token, __enter__), BUILTIN_ROW(Token, __exit__), CLASS_GETITEM_ROW, {0}},
    .tp_getset = (PyGetSetDef[]){{"var", token_variable}, {"old_value", token_old_value}, {0}},
};
CORE_TYPE(PyContextToken_Type);
