/* modules/pickle/module.c: the _pickle module: Pickler, Unpickler, their memos and the four functions. */
#include "modules/define.h"
#include "modules/pickle/pickle.h"
#include "runtime/interpreters.h"
#include "types/holder.h"

pickle_globals pickle;
PER_INTERPRETER_ONCE_IMPORTED(pickle, pickle);
static PyTypeObject pickler_type, pickler_memo_type, unpickler_memo_type;

#define PICKLER ((pickler *)self)
#define UNPICKLER ((unpickler *)self)

static int check_idle(bool running, const char *class)
{
    return running ? error_format(PyExc_RuntimeError, "%s object is already used", class) : 0;
}

static PyObject *refuse_uninitialised(PyObject *type, const char *class, PyObject *self)
{
    return PyErr_Format(type, "%s.__init__() was not called by %s.__init__()", class, Py_TYPE(self)->tp_name);
}

/* Visits or clears the references from `first` to `last`. */
static int visit_fields(PyObject **first, PyObject **last, visitproc visit, void *arg)
{
    for (; first <= last; first++)
        Py_VISIT(*first);
    return 0;
}

static void clear_fields(PyObject **first, PyObject **last)
{
    for (PyObject **field = first; field <= last; field++)
        Py_CLEAR(*field);
}

/* Pickler. */

/* `file` is NULL when pickling to bytes. */
static int pickler_start(pickler *self, PyObject *file, PyObject *protocol_object, bool fixes_imports,
                         PyObject *buffer_callback)
{
    long protocol = protocol_object == Py_None ? DEFAULT_PROTOCOL : PyLong_AsLong(protocol_object);
    if (error_occurred() || protocol > HIGHEST_PROTOCOL)
        return error_occurred() ? -1
                                : error_format(PyExc_ValueError, "pickle protocol must be <= %d", HIGHEST_PROTOCOL);
    self->protocol = protocol < 0 ? HIGHEST_PROTOCOL : (int)protocol;
    self->binary = self->protocol > 0;
    self->fixes_imports = fixes_imports && self->protocol < 3;
    self->fast = false;
    if (buffer_callback != Py_None && self->protocol < 5)
        return error_format(PyExc_ValueError, "buffer_callback needs protocol >= 5");
    Py_XSETREF(self->buffer_callback, buffer_callback == Py_None ? NULL : Py_NewRef(buffer_callback));
    PyObject *write = NULL;
    if (file && PyObject_GetOptionalAttr(file, NAME(write), &write) <= 0)
        return error_occurred() ? -1 : error_format(PyExc_TypeError, "file must have a 'write' attribute");
    Py_XSETREF(self->write, write);
    return 0;
}

#define PICKLING_OPTIONS(PARAM) PARAM(truth, fix_imports, True) PARAM(object, buffer_callback, None)
#define Pickler_init_signature(PARAM, MARK) PARAM(object, file) PARAM(object, protocol, None) PICKLING_OPTIONS(PARAM)
BUILTIN_INIT(Pickler, "Writes pickles to a binary file.")
{
    if (check_idle(PICKLER->running, "Pickler") < 0)
        return -1;
    memo_clear(&PICKLER->memo);
    PyObject *table;
    if (pickler_start(PICKLER, args.file, args.protocol, args.fix_imports, args.buffer_callback) < 0 ||
        PyObject_GetOptionalAttr(self, NAME(dispatch_table), &table) < 0)
        return -1;
    Py_XSETREF(PICKLER->dispatch_table, table);
    return 0;
}

BUILTIN_METHOD_O(Pickler, persistent_id, obj, "Give None, which means that the object is pickled as usual.")
{
    Py_RETURN_NONE;
}

BUILTIN_METHOD_O(Pickler, dump, obj, "Write the object's pickle to the file.")
{
    if (!PICKLER->write)
        return refuse_uninitialised(pickle.pickling_error, "Pickler", self);
    if (check_idle(PICKLER->running, "Pickler") < 0)
        return NULL;
    PICKLER->running = true;
    PyObject *hook = PICKLER->persistent_id = PyObject_GetAttr(self, NAME(persistent_id));
    if (hook && PyCFunction_Check(hook) && PyCFunction_GET_FUNCTION(hook) == builtin_Pickler_persistent_id_entry)
        Py_CLEAR(PICKLER->persistent_id);
    bool failed = !hook || PyObject_GetOptionalAttr(self, NAME(reducer_override), &PICKLER->reducer_override) < 0 ||
                  pickler_dump(PICKLER, obj) < 0;
    clear_fields(&PICKLER->persistent_id, &PICKLER->reducer_override);
    PICKLER->running = false;
    return failed ? NULL : Py_None;
}

BUILTIN_METHOD_NOARGS(Pickler, clear_memo, "Forget which objects have been written.")
{
    memo_clear(&PICKLER->memo);
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(Pickler, __sizeof__, "Give the bytes of memory that the pickler takes.")
{
    return PyLong_FromSize_t(Py_TYPE(self)->tp_basicsize + PICKLER->memo.size * sizeof(memo_entry) +
                             (PICKLER->out.block ? PICKLER->out.capacity : 0));
}

static int pickler_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (size_t i = 0; i < PICKLER->memo.size; i++)
        Py_VISIT(PICKLER->memo.entries[i].object);
    return visit_fields(&PICKLER->dict, &PICKLER->reducer_override, visit, arg);
}

static int pickler_clear(PyObject *self)
{
    clear_fields(&PICKLER->dict, &PICKLER->reducer_override);
    memo_clear(&PICKLER->memo);
    return 0;
}

static void pickler_dealloc(PyObject *self)
{
    gc_untrack(self);
    pickler_clear(self);
    builder_release(&PICKLER->out);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *dump(PyObject *object, PyObject *file, PyObject *protocol, bool fixes_imports,
                      PyObject *buffer_callback)
{
    OWNED PyObject *self = PyType_GenericAlloc(&pickler_type, 0);
    if (!self || pickler_start(PICKLER, file, protocol, fixes_imports, buffer_callback) < 0 ||
        pickler_dump(PICKLER, object) < 0)
        return NULL;
    return file ? Py_None : builder_finish(&PICKLER->out);
}

#define _pickle_dump_signature(PARAM, MARK) \
    MARK(/) PARAM(object, obj) PARAM(object, file) PARAM(object, protocol, None) MARK(*) PICKLING_OPTIONS(PARAM)
BUILTIN_FUNCTION(_pickle, dump, "Write an object's pickle to a binary file.")
{
    return dump(args.obj, args.file, args.protocol, args.fix_imports, args.buffer_callback);
}

#define _pickle_dumps_signature(PARAM, MARK) \
    MARK(/) PARAM(object, obj) PARAM(object, protocol, None) MARK(*) PICKLING_OPTIONS(PARAM)
BUILTIN_FUNCTION(_pickle, dumps, "Give an object's pickle as bytes.")
{
    return dump(args.obj, NULL, args.protocol, args.fix_imports, args.buffer_callback);
}

/* Unpickler. */

static int unpickler_clear(PyObject *self)
{
    UNPICKLER->at = UNPICKLER->end = UNPICKLER->peeked = NULL;
    clear_fields(&UNPICKLER->dict, &UNPICKLER->chunk);
    unpickler_forget_all(UNPICKLER);
    return 0;
}

/* `file` is NULL when unpickling from bytes. */
static int unpickler_start(unpickler *self, PyObject *file, bool fixes_imports, PyObject *encoding, PyObject *errors,
                           PyObject *buffers)
{
    self->at = self->end = self->peeked = NULL;
    clear_fields(&self->read, &self->chunk);
    unpickler_forget_all(self);
    self->fixes_imports = fixes_imports;
    self->encoding = Py_NewRef(encoding ?: NAME(ASCII));
    self->errors = Py_NewRef(errors ?: NAME(strict));
    if (!PyUnicode_AsUTF8(self->encoding) || !PyUnicode_AsUTF8(self->errors) ||
        (buffers && buffers != Py_None && !(self->buffers = PyObject_GetIter(buffers))))
        return -1;
    if (!file)
        return 0;
    if (PyObject_GetOptionalAttr(file, NAME(peek), &self->peek) < 0 ||
        PyObject_HasAttrWithError(file, NAME(readinto)) < 0 ||
        PyObject_GetOptionalAttr(file, NAME(read), &self->read) < 0 ||
        PyObject_GetOptionalAttr(file, NAME(readline), &self->read_line) <= 0 || !self->read) {
        Py_CLEAR(self->read);
        return error_occurred() ? -1 : error_format(PyExc_TypeError, "file must have 'read' and 'readline' attributes");
    }
    return 0;
}

#define UNPICKLING_OPTIONS(PARAM, MARK) \
    MARK(*)                             \
    PARAM(truth, fix_imports, True)     \
    PARAM(str, encoding, "ASCII", NULL) PARAM(str, errors, "strict", NULL) PARAM(object, buffers, (), NULL)
#define UNPICKLING_ARGUMENTS args.fix_imports, args.encoding, args.errors, args.buffers
#define Unpickler_init_signature(PARAM, MARK) PARAM(object, file) UNPICKLING_OPTIONS(PARAM, MARK)
BUILTIN_INIT(Unpickler,
             "Reads pickles from a binary file. A pickle can run any code, so read only those that you trust.")
{
    if (check_idle(UNPICKLER->running, "Unpickler") < 0)
        return -1;
    UNPICKLER->running = true;
    int status = unpickler_start(UNPICKLER, args.file, UNPICKLING_ARGUMENTS);
    UNPICKLER->running = false;
    return status;
}

BUILTIN_METHOD_NOARGS(Unpickler, load, "Read the next pickle, and give its object.")
{
    if (check_idle(UNPICKLER->running, "Unpickler") < 0)
        return NULL;
    if (!UNPICKLER->read)
        return refuse_uninitialised(pickle.unpickling_error, "Unpickler", self);
    UNPICKLER->running = true;
    PyObject *result = unpickler_load(UNPICKLER);
    UNPICKLER->running = false;
    return result;
}

BUILTIN_METHOD_O(Unpickler, persistent_load, pid, "Raise UnpicklingError; a subclass finds the object with this id.")
{
    return PyErr_Format(
        pickle.unpickling_error,
        "A load persistent id instruction was encountered, but no persistent_load function was specified.");
}

#define Unpickler_find_class_signature(PARAM, MARK) PARAM(object, module_name) PARAM(object, global_name) MARK(/)
BUILTIN_METHOD(Unpickler, find_class, "Import a module, and give the class or function of that name in it.")
{
    return unpickler_find_class(UNPICKLER, args.module_name, args.global_name);
}

BUILTIN_METHOD_NOARGS(Unpickler, __sizeof__, "Give the bytes of memory that the unpickler takes.")
{
    return PyLong_FromSize_t(Py_TYPE(self)->tp_basicsize + UNPICKLER->memo.capacity * sizeof(PyObject *));
}

static int unpickler_traverse(PyObject *self, visitproc visit, void *arg)
{
    VECTOR_EACH(item, &UNPICKLER->memo)
        Py_VISIT(*item);
    return visit_fields(&UNPICKLER->dict, &UNPICKLER->chunk, visit, arg);
}

static void unpickler_dealloc(PyObject *self)
{
    gc_untrack(self);
    unpickler_clear(self);
    Py_TYPE(self)->tp_free(self);
}

#define _pickle_load_signature(PARAM, MARK) MARK(/) Unpickler_init_signature(PARAM, MARK)
BUILTIN_FUNCTION(_pickle, load, "Read a trusted pickle from a binary file.")
{
    OWNED unpickler *reader = (unpickler *)PyType_GenericAlloc(&unpickler_type, 0);
    return reader && unpickler_start(reader, args.file, UNPICKLING_ARGUMENTS) == 0 ? unpickler_load(reader) : NULL;
}

#define _pickle_loads_signature(PARAM, MARK) PARAM(buffer, data) MARK(/) UNPICKLING_OPTIONS(PARAM, MARK)
BUILTIN_FUNCTION(_pickle, loads, "Read a trusted pickle from bytes.")
{
    OWNED unpickler *reader = (unpickler *)PyType_GenericAlloc(&unpickler_type, 0);
    if (!reader || unpickler_start(reader, NULL, UNPICKLING_ARGUMENTS) < 0)
        return NULL;
    reader->at = args.data.buf;
    reader->end = reader->at + args.data.len;
    return unpickler_load(reader);
}

/* The `memo` attribute of either class. As a dict it is {id: (index, object)} or {index: object}. */

typedef struct {
    PyObject_HEAD
    PyObject *owner;
} memo_proxy;

static bool is_pickler(PyObject *owner) { return PyObject_TypeCheck(owner, &pickler_type); }

static void forget_all(PyObject *self)
{
    is_pickler(self) ? memo_clear(&PICKLER->memo) : unpickler_forget_all(UNPICKLER);
}

/* Consumes the key and the value, which may be NULL. */
static int add_entry(PyObject *dict, PyObject *new_key, PyObject *new_value)
{
    OWNED PyObject *key = new_key;
    OWNED PyObject *value = new_value;
    return key && value ? PyDict_SetItem(dict, key, value) : -1;
}

static PyObject *memo_as_dict(PyObject *self)
{
    bool pickles = is_pickler(self);
    OWNED PyObject *dict = !pickles && UNPICKLER->sparse_memo ? PyDict_Copy(UNPICKLER->sparse_memo) : PyDict_New();
    for (size_t i = 0; dict && i < (pickles ? PICKLER->memo.size : UNPICKLER->memo.count); i++) {
        PyObject *object = pickles ? PICKLER->memo.entries[i].object : UNPICKLER->memo.items[i];
        if (object &&
            add_entry(dict, pickles ? PyLong_FromVoidPtr(object) : PyLong_FromSize_t(i),
                      pickles ? Py_BuildValue("nO", PICKLER->memo.entries[i].index, object) : Py_NewRef(object)) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

static int restore_entry(PyObject *self, PyObject *key, PyObject *value)
{
    bool pickles = is_pickler(self);
    if (pickles && (!PyTuple_Check(value) || Py_SIZE(value) != 2))
        return error_format(PyExc_TypeError, "'memo' values must be 2-item tuples");
    if (!pickles && !PyLong_Check(key))
        return error_format(PyExc_TypeError, "memo key must be integers");
    Py_ssize_t index = PyLong_AsSsize_t(pickles ? PyTuple_GET_ITEM(value, 0) : key);
    if (index < 0)
        return error_occurred() ? -1 : error_format(PyExc_ValueError, "memo key must be positive integers.");
    return pickles ? memo_set(&PICKLER->memo, PyTuple_GET_ITEM(value, 1), index)
                   : unpickler_remember(UNPICKLER, index, value);
}

static PyObject *get_memo(PyObject *self, void *type)
{
    memo_proxy *proxy = object_alloc_gc(type, sizeof *proxy);
    if (proxy)
        proxy->owner = Py_NewRef(self);
    return (PyObject *)proxy;
}

static int set_memo(PyObject *self, PyObject *memo, void *type)
{
    if (!memo)
        return error_format(PyExc_TypeError, "attribute deletion is not supported");
    if (!Py_IS_TYPE(memo, type) && !PyDict_Check(memo))
        return error_format(PyExc_TypeError, "'memo' attribute must be a%sicklerMemoProxy object or dict, not %.200s",
                            is_pickler(self) ? " P" : "n Unp", Py_TYPE(memo)->tp_name);
    OWNED PyObject *entries = PyDict_Check(memo) ? PyDict_Copy(memo) : memo_as_dict(((memo_proxy *)memo)->owner);
    if (!entries)
        return -1;
    forget_all(self);
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(entries, &position, &key, &value);) {
        if (restore_entry(self, key, value) < 0)
            return -1;
    }
    return 0;
}

BUILTIN_METHOD_NOARGS(MemoProxy, clear, "Empty the memo.")
{
    forget_all(((memo_proxy *)self)->owner);
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(MemoProxy, copy, "Give the memo as a dict.") { return memo_as_dict(((memo_proxy *)self)->owner); }
BUILTIN_METHOD_NOARGS(MemoProxy, __reduce__, "Pickle as a dict.")
{
    return Py_BuildValue("O(N)", &PyDict_Type, memo_as_dict(((memo_proxy *)self)->owner));
}

HOLDER_SLOTS(proxy, memo_proxy, owner, owner)
static PyMethodDef proxy_methods[] = {
    BUILTIN_ROW(MemoProxy, clear), BUILTIN_ROW(MemoProxy, copy), BUILTIN_ROW(MemoProxy, __reduce__), {0}};

#define PROXY_TYPE(name)                                                                                    \
    TYPE_HEAD(name, memo_proxy),                                                                            \
        .tp_dealloc = proxy_dealloc, .tp_hash = PyObject_HashNotImplemented, .tp_traverse = proxy_traverse, \
        .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,            \
        .tp_methods = proxy_methods, .tp_free = PyObject_GC_Del
static PyTypeObject pickler_memo_type = {PROXY_TYPE("_pickle.PicklerMemoProxy")};
static PyTypeObject unpickler_memo_type = {PROXY_TYPE("_pickle.UnpicklerMemoProxy")};

/* Both classes have a dict, so that their hooks can be set on an instance. */

static PyTypeObject pickler_type = {
    TYPE_HEAD("_pickle.Pickler", pickler),
    .tp_dealloc = pickler_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = Pickler_doc,
    .tp_traverse = pickler_traverse,
    .tp_clear = pickler_clear,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Pickler, persistent_id),
                                  BUILTIN_ROW(Pickler, dump),
                                  BUILTIN_ROW(Pickler, clear_memo),
                                  BUILTIN_ROW(Pickler, __sizeof__),
                                  {0}},
    .tp_members = (PyMemberDef[]){{"bin", Py_T_INT, offsetof(pickler, binary)},
                                  {"fast", Py_T_INT, offsetof(pickler, fast)},
                                  {"dispatch_table", Py_T_OBJECT_EX, offsetof(pickler, dispatch_table)},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"memo", get_memo, set_memo, .closure = &pickler_memo_type},
                                 {"__dict__", PyObject_GenericGetDict},
                                 {0}},
    .tp_dictoffset = offsetof(pickler, dict),
    .tp_init = Pickler_init,
    .tp_new = PyType_GenericNew,
    .tp_free = PyObject_GC_Del,
};

PyTypeObject unpickler_type = {
    TYPE_HEAD("_pickle.Unpickler", unpickler),
    .tp_dealloc = unpickler_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = Unpickler_doc,
    .tp_traverse = unpickler_traverse,
    .tp_clear = unpickler_clear,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Unpickler, persistent_load),
                                  BUILTIN_ROW(Unpickler, load),
                                  BUILTIN_ROW(Unpickler, find_class),
                                  BUILTIN_ROW(Unpickler, __sizeof__),
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"memo", get_memo, set_memo, .closure = &unpickler_memo_type},
                                 {"__dict__", PyObject_GenericGetDict},
                                 {0}},
    .tp_dictoffset = offsetof(unpickler, dict),
    .tp_init = Unpickler_init,
    .tp_new = PyType_GenericNew,
    .tp_free = PyObject_GC_Del,
};

static int add_error(PyObject *module, PyObject **error, const char *name, PyObject *base)
{
    *error = *error ?: PyErr_NewException(name, base, NULL);
    return PyModule_AddObjectRef(module, strchr(name, '.') + 1, *error);
}

static int take_from_copyreg(PyObject **dict, const char *name)
{
    PyObject *found = PyImport_ImportModuleAttrString("copyreg", name);
    if (found && !PyDict_CheckExact(found))
        Py_SETREF(found, PyErr_Format(PyExc_RuntimeError, "copyreg.%s should be a dict, not %T", name, found));
    if (found)
        Py_XSETREF(*dict, found);
    return found ? 0 : -1;
}

static int populate(PyObject *module)
{
    bool failed = PyModule_AddType(module, &pickler_type) < 0 || PyModule_AddType(module, &unpickler_type) < 0 ||
                  PyModule_AddType(module, &PyPickleBuffer_Type) < 0 || PyType_Ready(&pickler_memo_type) < 0 ||
                  PyType_Ready(&unpickler_memo_type) < 0 ||
                  add_error(module, &pickle.error, "_pickle.PickleError", NULL) < 0 ||
                  add_error(module, &pickle.pickling_error, "_pickle.PicklingError", pickle.error) < 0 ||
                  add_error(module, &pickle.unpickling_error, "_pickle.UnpicklingError", pickle.error) < 0 ||
                  take_from_copyreg(&pickle.dispatch_table, "dispatch_table") < 0 ||
                  take_from_copyreg(&pickle.extension_registry, "_extension_registry") < 0 ||
                  take_from_copyreg(&pickle.inverted_registry, "_inverted_registry") < 0 ||
                  take_from_copyreg(&pickle.extension_cache, "_extension_cache") < 0;
    return failed ? -1 : 0;
}

static PyMethodDef functions[] = {BUILTIN_ROW(_pickle, dump),
                                  BUILTIN_ROW(_pickle, dumps),
                                  BUILTIN_ROW(_pickle, load),
                                  BUILTIN_ROW(_pickle, loads),
                                  {0}};

DEFINE_MODULE(_pickle, "The native pickler and unpickler.", functions, populate);
