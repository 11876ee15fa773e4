/* modules/operator.c: _operator, the operators as functions, with attrgetter, itemgetter and methodcaller. */
#include "model/call.h"
#include "model/references.h"
#include "model/result.h"
#include "modules/define.h"
#include "types/exception/exception.h"
#include "types/int/int.h"
#include "types/list/list.h"
#include "types/text/builder.h"

static PyObject *size_result(Py_ssize_t size) { return size < 0 ? NULL : PyLong_FromSsize_t(size); }

// clang-format off
/* X(name, meaning, the result in terms of a and b) */
#define EACH_UNARY(X) \
    X(truth, "bool(a)", bool_unless_failed(PyObject_IsTrue(a))) X(not_, "not a", bool_unless_failed(PyObject_Not(a))) \
    X(is_none, "a is None", bool_from(a == Py_None)) X(is_not_none, "a is not None", bool_from(a != Py_None)) \
    X(neg, "-a", PyNumber_Negative(a)) X(pos, "+a", PyNumber_Positive(a)) X(abs, "abs(a)", PyNumber_Absolute(a)) \
    X(inv, "~a", PyNumber_Invert(a)) X(invert, "~a", PyNumber_Invert(a)) X(index, "a.__index__()", PyNumber_Index(a))

#define ARITHMETIC(X, name, in_place, symbol, Name) \
    X(name, "a " symbol " b", PyNumber_##Name(a, b)) X(in_place, "a " symbol "= b", PyNumber_InPlace##Name(a, b))
#define COMPARISON(X, name, symbol, op) X(name, "a " symbol " b", PyObject_RichCompare(a, b, op))
#define EACH_BINARY(X) \
    ARITHMETIC(X, add, iadd, "+", Add) ARITHMETIC(X, sub, isub, "-", Subtract) ARITHMETIC(X, mul, imul, "*", Multiply) \
    ARITHMETIC(X, matmul, imatmul, "@", MatrixMultiply) ARITHMETIC(X, floordiv, ifloordiv, "//", FloorDivide) \
    ARITHMETIC(X, truediv, itruediv, "/", TrueDivide) ARITHMETIC(X, mod, imod, "%", Remainder) \
    ARITHMETIC(X, lshift, ilshift, "<<", Lshift) ARITHMETIC(X, rshift, irshift, ">>", Rshift) \
    ARITHMETIC(X, and_, iand, "&", And) ARITHMETIC(X, xor, ixor, "^", Xor) ARITHMETIC(X, or_, ior, "|", Or) \
    X(pow, "a ** b", PyNumber_Power(a, b, Py_None)) X(ipow, "a **= b", PyNumber_InPlacePower(a, b, Py_None)) \
    COMPARISON(X, lt, "<", Py_LT) COMPARISON(X, le, "<=", Py_LE) COMPARISON(X, eq, "==", Py_EQ) \
    COMPARISON(X, ne, "!=", Py_NE) COMPARISON(X, gt, ">", Py_GT) COMPARISON(X, ge, ">=", Py_GE) \
    X(is_, "a is b", bool_from(a == b)) X(is_not, "a is not b", bool_from(a != b)) \
    X(concat, "a + b for sequences", PySequence_Concat(a, b)) \
    X(iconcat, "a += b for sequences", PySequence_InPlaceConcat(a, b)) \
    X(contains, "b in a", bool_unless_failed(PySequence_Contains(a, b))) \
    X(countOf, "counting b in a", size_result(PySequence_Count(a, b))) \
    X(indexOf, "finding the first b in a", size_result(PySequence_Index(a, b))) \
    X(getitem, "a[b]", PyObject_GetItem(a, b)) X(delitem, "del a[b]", none_unless_failed(PyObject_DelItem(a, b)))

#define DEFINE_UNARY(name, meaning, result) BUILTIN_FUNCTION_O(_operator, name, a, "The same as " meaning ".") { return result; }
#define DEFINE_BINARY(name, meaning, result)                                                     \
    SIGNATURE_DESCRIBE(builtin__operator_##name, #name, METH_FASTCALL, "$module, a, b, /", "The same as " meaning ".") \
    static PyObject *builtin__operator_##name##_entry(PyObject *module, PyObject *const *argv, Py_ssize_t argc) \
    {                                                                                            \
        if (UNLIKELY(argc != 2))                                                                 \
            return PyErr_Format(PyExc_TypeError, "%s expected 2 arguments, got %zd", #name, argc); \
        PyObject *a = argv[0], *b = argv[1];                                                     \
        return result;                                                                           \
    }
#define ROW(name, meaning, result) BUILTIN_ROW(_operator, name),

EACH_UNARY(DEFINE_UNARY)
EACH_BINARY(DEFINE_BINARY)
// clang-format on

#define _operator_setitem_signature(PARAM, MARK) PARAM(object, a) PARAM(object, b) PARAM(object, c) MARK(/)
BUILTIN_FUNCTION(_operator, setitem, "The same as a[b] = c.")
{
    return none_unless_failed(PyObject_SetItem(args.a, args.b, args.c));
}

#define _operator_length_hint_signature(PARAM, MARK) PARAM(object, obj) PARAM(ssize, (fallback, default), 0) MARK(/)
BUILTIN_FUNCTION(_operator, length_hint, "Estimate how many items an object has.")
{
    Py_ssize_t length = PyObject_LengthHint(args.obj, args.fallback);
    return error_occurred() ? NULL : PyLong_FromSsize_t(length);
}

BUILTIN_FUNCTION_RAW(_operator, call, "obj, /, *args, **kwargs", "The same as obj(*args, **kwargs).")
{
    if (!argc)
        return PyErr_Format(PyExc_TypeError, "call expected at least 1 argument, got 0");
    return PyObject_Vectorcall(argv[0], argv + 1, argc - 1, kwnames);
}

/* The time taken depends only on the length of `b`. */
static PyObject *compare_evenly(const volatile uint8_t *a, Py_ssize_t a_size, const volatile uint8_t *b,
                                Py_ssize_t b_size)
{
    const volatile uint8_t *compared = a_size == b_size ? a : b;
    volatile uint8_t difference = a_size != b_size;
    for (Py_ssize_t i = 0; i < b_size; i++)
        difference |= compared[i] ^ b[i];
    return bool_from(!difference);
}

#define _operator__compare_digest_signature(PARAM, MARK) PARAM(object, a) PARAM(object, b) MARK(/)
BUILTIN_FUNCTION(_operator, _compare_digest, "Tell whether a == b, in a time that does not reveal where they differ.")
{
    PyObject *a = args.a, *b = args.b;
    if (PyUnicode_Check(a) && PyUnicode_Check(b)) {
        if (!PyUnicode_IS_ASCII(a) || !PyUnicode_IS_ASCII(b))
            return PyErr_Format(PyExc_TypeError, "comparing strings with non-ASCII characters is not supported");
        return compare_evenly(PyUnicode_DATA(a), PyUnicode_GET_LENGTH(a), PyUnicode_DATA(b), PyUnicode_GET_LENGTH(b));
    }
    if (!PyObject_CheckBuffer(a) && !PyObject_CheckBuffer(b))
        return PyErr_Format(PyExc_TypeError,
                            "unsupported operand types(s) or combination of types: '%.100s' and '%.100s'",
                            Py_TYPE(a)->tp_name, Py_TYPE(b)->tp_name);
    __attribute__((cleanup(PyBuffer_Release))) Py_buffer first = {0}, second = {0};
    if (PyObject_GetBuffer(a, &first, PyBUF_SIMPLE) < 0 || PyObject_GetBuffer(b, &second, PyBUF_SIMPLE) < 0)
        return NULL;
    return compare_evenly(first.buf, first.len, second.buf, second.len);
}

/* The three callable types remember the arguments that made them. */

typedef struct {
    PyObject_HEAD
    vectorcallfunc call;
    PyObject *arguments; /* a tuple: the positional ones, then the values of the keywords */
    PyObject *keywords;  /* a tuple of names, or NULL */
    PyObject *paths;     /* for attrgetter, a tuple of interned names for each argument */
} accessor;

#define accessor_references(X) X(arguments) X(keywords) X(paths)
DEFINE_REFERENCE_SLOTS(accessor, accessor)

static accessor *accessor_new(PyObject *type, vectorcallfunc call, PyObject *const *argv, Py_ssize_t argc,
                              PyObject *kwnames)
{
    PyObject *arguments = tuple_from_array(argv, argc + (kwnames ? PyTuple_GET_SIZE(kwnames) : 0));
    accessor *self = arguments ? object_alloc_gc((PyTypeObject *)type, sizeof *self) : NULL;
    if (self)
        *self = (accessor){self->ob_base, call, arguments, Py_XNewRef(kwnames)};
    else
        Py_XDECREF(arguments);
    return self;
}

COLD static PyObject *refuse_call(PyTypeObject *type, Py_ssize_t count, PyObject *kwnames)
{
    if (kwnames)
        return PyErr_Format(PyExc_TypeError, "%s() takes no keyword arguments", _PyType_Name(type));
    return PyErr_Format(PyExc_TypeError, "%s expected 1 argument, got %zd", _PyType_Name(type), count);
}

ALWAYS_INLINE bool is_one_argument(PyObject *self, size_t nargsf, PyObject *kwnames)
{
    kwnames = kwnames && PyTuple_GET_SIZE(kwnames) ? kwnames : NULL;
    if (LIKELY(PyVectorcall_NARGS(nargsf) == 1 && !kwnames))
        return stack_check(" while calling a Python object") == 0;
    return refuse_call(Py_TYPE(self), PyVectorcall_NARGS(nargsf), kwnames);
}

/* Applies `get` with each of `keys`: one result as it is, several as a tuple. */
ALWAYS_INLINE PyObject *get_each(binaryfunc get, PyObject *object, PyObject *keys)
{
    if (PyTuple_GET_SIZE(keys) == 1)
        return get(object, PyTuple_GET_ITEM(keys, 0));
    OWNED PyObject *results = PyTuple_New(PyTuple_GET_SIZE(keys));
    for (Py_ssize_t i = 0; results && i < PyTuple_GET_SIZE(keys); i++) {
        if (!(PyTuple_GET_ITEM(results, i) = get(object, PyTuple_GET_ITEM(keys, i))))
            return NULL;
    }
    return ref_take(&results);
}

/* object[key], borrowed, if it is an item of a tuple or a list; or NULL. */
ALWAYS_INLINE PyObject *item_at_hand(PyObject *object, PyObject *key)
{
    bool is_tuple = PyTuple_CheckExact(object);
    if (!(is_tuple || PyList_CheckExact(object)) || !int_is_exact_compact(key) ||
        (size_t)int_compact_value(key) >= (size_t)Py_SIZE(object))
        return NULL;
    return is_tuple ? PyTuple_GET_ITEM(object, int_compact_value(key))
                    : PyList_GET_ITEM(object, int_compact_value(key));
}

ALWAYS_INLINE PyObject *get_item(PyObject *object, PyObject *key)
{
    return Py_XNewRef(item_at_hand(object, key)) ?: PyObject_GetItem(object, key);
}

static PyObject *follow_path(PyObject *object, PyObject *path)
{
    PyObject *value = PyObject_GetAttr(object, PyTuple_GET_ITEM(path, 0));
    for (Py_ssize_t i = 1; value && i < PyTuple_GET_SIZE(path); i++)
        Py_SETREF(value, PyObject_GetAttr(value, PyTuple_GET_ITEM(path, i)));
    return value;
}

NOINLINE static PyObject *get_items(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    return is_one_argument(self, nargsf, kwnames) ? get_each(get_item, args[0], ((accessor *)self)->arguments) : NULL;
}

static PyObject *itemgetter_call(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    PyObject *keys = ((accessor *)self)->arguments;
    bool is_simple = PyVectorcall_NARGS(nargsf) == 1 && !kwnames && PyTuple_GET_SIZE(keys) == 1;
    PyObject *item = is_simple ? item_at_hand(args[0], PyTuple_GET_ITEM(keys, 0)) : NULL;
    return item ? Py_NewRef(item) : get_items(self, args, nargsf, kwnames);
}

static PyObject *attrgetter_call(PyObject *self, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    return is_one_argument(self, nargsf, kwnames) ? get_each(follow_path, args[0], ((accessor *)self)->paths) : NULL;
}

static Py_ssize_t positional_count(const accessor *self)
{
    return PyTuple_GET_SIZE(self->arguments) - (self->keywords ? PyTuple_GET_SIZE(self->keywords) : 0);
}

static PyObject *methodcaller_call(PyObject *object, PyObject *const *args, size_t nargsf, PyObject *kwnames)
{
    accessor *self = (accessor *)object;
    PyObject **saved = _PyTuple_ITEMS(self->arguments);
    OWNED PyObject *method = NULL;
    int unbound = is_one_argument(object, nargsf, kwnames) ? attribute_get_method(args[0], saved[0], &method) : -1;
    if (unbound > 0)
        return call_prepending(method, args[0], saved + 1, positional_count(self) - 1, self->keywords);
    return unbound < 0 ? NULL : PyObject_Vectorcall(method, saved + 1, positional_count(self) - 1, self->keywords);
}

static PyObject *make_itemgetter(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    return !argc || kwnames ? refuse_call((PyTypeObject *)type, 0, kwnames)
                            : (PyObject *)accessor_new(type, itemgetter_call, argv, argc, NULL);
}

static PyObject *split_path(PyObject *name)
{
    if (!PyUnicode_Check(name))
        return PyErr_Format(PyExc_TypeError, "attribute name must be a string");
    OWNED PyObject *parts = PyUnicode_Split(name, STRING("."), -1);
    for (Py_ssize_t i = 0; parts && i < PyList_GET_SIZE(parts); i++)
        PyUnicode_InternInPlace(&PyList_GET_ITEM(parts, i));
    return parts ? list_move_to_tuple(parts) : NULL;
}

static PyObject *make_attrgetter(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    if (!argc || kwnames)
        return refuse_call((PyTypeObject *)type, 0, kwnames);
    OWNED accessor *self = accessor_new(type, attrgetter_call, argv, argc, NULL);
    if (!self || !(self->paths = PyTuple_New(argc)))
        return NULL;
    for (Py_ssize_t i = 0; i < argc; i++) {
        if (!(PyTuple_GET_ITEM(self->paths, i) = split_path(argv[i])))
            return NULL;
    }
    return ref_take(&self);
}

static PyObject *make_methodcaller(PyObject *type, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    if (!argc || !PyUnicode_Check(argv[0]))
        return PyErr_Format(PyExc_TypeError, argc ? "method name must be a string"
                                                  : "methodcaller needs at least one argument, the method name");
    accessor *self = accessor_new(type, methodcaller_call, argv, argc, kwnames);
    if (self)
        PyUnicode_InternInPlace(&PyTuple_GET_ITEM(self->arguments, 0));
    return (PyObject *)self;
}

static PyObject *accessor_repr(PyObject *object)
{
    accessor *self = (accessor *)object;
    int seen = Py_ReprEnter(object);
    if (seen)
        return seen < 0 ? NULL : PyUnicode_FromFormat("%s(...)", Py_TYPE(self)->tp_name);
    STR_BUILDER(out);
    builder_add_ascii(&out, Py_TYPE(self)->tp_name);
    int status = 0;
    for (Py_ssize_t i = 0, keyword = -positional_count(self); status == 0 && i < PyTuple_GET_SIZE(self->arguments);
         i++, keyword++)
        status = builder_add_format(&out, "%s%V%s%R", i ? ", " : "(",
                                    keyword >= 0 ? PyTuple_GET_ITEM(self->keywords, keyword) : NULL, "",
                                    keyword >= 0 ? "=" : "", PyTuple_GET_ITEM(self->arguments, i));
    builder_add_character(&out, ')');
    Py_ReprLeave(object);
    return status < 0 ? NULL : builder_finish(&out);
}

BUILTIN_METHOD_NOARGS(accessor, __reduce__, "Describe the object for pickle.")
{
    accessor *caller = (accessor *)self;
    Py_ssize_t count = positional_count(caller);
    if (count == PyTuple_GET_SIZE(caller->arguments))
        return PyTuple_Pack(2, Py_TYPE(self), caller->arguments);
    PyObject **saved = _PyTuple_ITEMS(caller->arguments);
    OWNED PyObject *partial = PyImport_ImportModuleAttrString("functools", "partial");
    OWNED PyObject *keywords = partial ? _PyStack_AsDict(saved + count, caller->keywords) : NULL;
    OWNED PyObject *maker =
        keywords ? PyObject_VectorcallDict(partial, (PyObject *[]){(PyObject *)Py_TYPE(self), saved[0]}, 2, keywords)
                 : NULL;
    return maker ? tuple_pair_steal(ref_take(&maker), tuple_from_array(saved + 1, count - 1)) : NULL;
}

static PyObject *accessor_signature(PyObject *self, void *unused) { return STRING("(obj, /)"); }

static PyMethodDef accessor_methods[] = {BUILTIN_ROW(accessor, __reduce__), {0}};
static PyGetSetDef accessor_getsets[] = {{"__text_signature__", accessor_signature}, {0}};

#define ACCESSOR_TYPE(name, parameters, doc)                         \
    BUILTIN_NEW_RAW(name, make_##name)                               \
    static PyTypeObject name##_type = {                              \
        TYPE_HEAD("operator." #name, accessor),                      \
        FROZEN_REFERENCE_SLOTS(accessor),                            \
        .tp_doc = #name "(" parameters ")\n--\n\n" doc,              \
        .tp_flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL, \
        .tp_vectorcall_offset = offsetof(accessor, call),            \
        .tp_new = name##_new,                                        \
        .tp_vectorcall = name##_vectorcall,                          \
        .tp_repr = accessor_repr,                                    \
        .tp_call = PyVectorcall_Call,                                \
        .tp_methods = accessor_methods,                              \
        .tp_getset = accessor_getsets,                               \
    }

ACCESSOR_TYPE(itemgetter, "item, /, *items", "A function that takes the given items from its argument.");
ACCESSOR_TYPE(attrgetter, "attr, /, *attrs", "A function that takes the given attributes from its argument.");
ACCESSOR_TYPE(methodcaller, "name, /, *args, **kwargs", "A function that calls the given method of its argument.");

// clang-format off
static PyMethodDef functions[] = {
    EACH_UNARY(ROW) EACH_BINARY(ROW) ROW(setitem,,) ROW(length_hint,,) ROW(call,,) ROW(_compare_digest,,) {0},
};
// clang-format on

static int populate(PyObject *module)
{
    if (PyModule_AddType(module, &attrgetter_type) < 0 || PyModule_AddType(module, &itemgetter_type) < 0)
        return -1;
    return PyModule_AddType(module, &methodcaller_type);
}

DEFINE_MODULE(_operator, "The operators of the language, as functions.", functions, populate);
