/* modules/xml/tree_builder.c: the _elementtree module, with TreeBuilder, which turns a parser's events into a tree. */
#include "modules/xml/xml.h"
#include "runtime/interpreters.h"
#include "types/str/str.h"

enum { COMMENT, INSTRUCTION };

typedef struct {
    PyObject_HEAD
    PyObject *root, *open; /* `open` is the list of elements that have started and not ended */
    PyObject *last;        /* the element that pending text belongs to */
    PyObject *text;        /* pending: one piece, or a list of them if `has_pieces` */
    PyObject *element_factory, *factories[2];
    bool inserts[2], is_tail, has_pieces;
} tree_builder;

#define SELF ((tree_builder *)self)

PyObject *tree_parse_error;
static PyObject *default_factories[2];
PER_INTERPRETER(default_factories, default_factories);

int tree_builder_data(PyObject *self, PyObject *text)
{
    if (!SELF->last || !SELF->text) {
        SELF->text = SELF->last ? Py_NewRef(text) : NULL;
        return 0;
    }
    if (!SELF->has_pieces) {
        PyObject *pieces = list_from_array(&SELF->text, 1);
        if (!pieces)
            return -1;
        SELF->has_pieces = true;
        Py_SETREF(SELF->text, pieces);
    }
    return PyList_Append(SELF->text, text);
}

static int flush(PyObject *self)
{
    if (!SELF->text)
        return 0;
    bool has_pieces = SELF->has_pieces, is_tail = SELF->is_tail;
    SELF->has_pieces = false;
    OWNED PyObject *text = ref_take(&SELF->text);
    OWNED PyObject *last = Py_NewRef(SELF->last);
    if (has_pieces)
        Py_SETREF(text, PyUnicode_Join(str_empty(), text));
    if (!text)
        return -1;
    PyObject **field = !Py_IS_TYPE(last, &element_type) ? NULL
                       : is_tail                        ? &((xml_element *)last)->tail
                                                        : &((xml_element *)last)->text;
    if (field && !*field) {
        *field = ref_take(&text);
        return 0;
    }
    PyObject *name = is_tail ? NAME(tail) : NAME(text);
    OWNED PyObject *earlier = PyObject_GetAttr(last, name);
    if (earlier && earlier != Py_None)
        Py_SETREF(text, PyNumber_Add(earlier, text));
    return earlier && text ? PyObject_SetAttr(last, name, text) : -1;
}

static Py_ssize_t depth(PyObject *self) { return SELF->open ? Py_SIZE(SELF->open) : 0; }

static int add_child(PyObject *self, PyObject *child)
{
    OWNED PyObject *parent = Py_NewRef(PyList_GET_ITEM(SELF->open, depth(self) - 1));
    if (Py_IS_TYPE(parent, &element_type))
        return element_append(parent, child);
    OWNED PyObject *result = PyObject_CallMethodOneArg(parent, NAME(append), child);
    return result ? 0 : -1;
}

static void set_last(PyObject *self, PyObject *element, bool is_tail)
{
    SELF->is_tail = is_tail;
    Py_XSETREF(SELF->last, Py_NewRef(element));
}

PyObject *tree_builder_start(PyObject *self, PyObject *tag, PyObject *attributes)
{
    OWNED PyObject *factory = Py_XNewRef(SELF->element_factory);
    OWNED PyObject *element =
        flush(self) < 0 ? NULL
        : factory       ? PyObject_CallFunction(factory, "ON", tag, attributes ? Py_NewRef(attributes) : PyDict_New())
                        : element_new(tag, attributes);
    if (element && !depth(self) && SELF->root)
        return PyErr_Format(tree_parse_error, "multiple elements on top level");
    if (!element || (depth(self) && add_child(self, element) < 0) || (!SELF->open && !(SELF->open = PyList_New(0))) ||
        PyList_Append(SELF->open, element) < 0)
        return NULL;
    SELF->root = SELF->root ?: Py_NewRef(element);
    set_last(self, element, false);
    return ref_take(&element);
}

PyObject *tree_builder_end(PyObject *self)
{
    if (flush(self) < 0)
        return NULL;
    PyObject *element = depth(self) ? list_pop(SELF->open, -1) : PyErr_Format(PyExc_IndexError, "pop from empty stack");
    if (element)
        set_last(self, element, true);
    return element;
}

/* A comment or a processing instruction. `second` is NULL for a comment. */
static PyObject *add_note(PyObject *self, int sort, PyObject *first, PyObject *second)
{
    OWNED PyObject *factory = Py_XNewRef(SELF->factories[sort]);
    if (!factory)
        return second ? PyTuple_Pack(2, first, second) : Py_NewRef(first);
    OWNED PyObject *note = PyObject_CallFunctionObjArgs(factory, first, second, NULL);
    if (note && SELF->inserts[sort] && depth(self)) {
        if (flush(self) < 0 || (depth(self) && add_child(self, note) < 0))
            return NULL;
        set_last(self, note, true);
    }
    return ref_take(&note);
}

// clang-format off
#define TreeBuilder_init_signature(PARAM, MARK) \
    PARAM(object, element_factory, None) MARK(*) PARAM(object, comment_factory, None) PARAM(object, pi_factory, None) \
    PARAM(truth, insert_comments, False) PARAM(truth, insert_pis, False)
// clang-format on
BUILTIN_INIT(TreeBuilder, "Builds a tree of elements from calls of start(), data() and end().")
{
    Py_XSETREF(SELF->element_factory, args.element_factory == Py_None ? NULL : Py_NewRef(args.element_factory));
    Py_XSETREF(SELF->factories[COMMENT],
               Py_XNewRef(args.comment_factory == Py_None ? default_factories[COMMENT] : args.comment_factory));
    Py_XSETREF(SELF->factories[INSTRUCTION],
               Py_XNewRef(args.pi_factory == Py_None ? default_factories[INSTRUCTION] : args.pi_factory));
    SELF->inserts[COMMENT] = args.insert_comments;
    SELF->inserts[INSTRUCTION] = args.insert_pis;
    return 0;
}

#define TreeBuilder_start_signature(PARAM, MARK) PARAM(object, tag) PARAM(dict, attrs) MARK(/)
#define TreeBuilder_pi_signature(PARAM, MARK) PARAM(object, target) PARAM(object, text, None) MARK(/)
BUILTIN_METHOD(TreeBuilder, start, "Open an element, and give it.")
{
    return tree_builder_start(self, args.tag, args.attrs);
}
BUILTIN_METHOD_O(TreeBuilder, end, tag, "Close the latest open element, and give it.")
{
    return tree_builder_end(self);
}
BUILTIN_METHOD_O(TreeBuilder, data, data, "Add text.") { return tree_builder_data(self, data) < 0 ? NULL : Py_None; }
BUILTIN_METHOD_O(TreeBuilder, comment, comment, "Make a comment, and give it.")
{
    return add_note(self, COMMENT, comment, NULL);
}
BUILTIN_METHOD(TreeBuilder, pi, "Make a processing instruction, and give it.")
{
    return add_note(self, INSTRUCTION, args.target, args.text);
}
BUILTIN_METHOD_NOARGS(TreeBuilder, close, "Give the root element.") { return Py_NewRef(SELF->root ?: Py_None); }

XML_GC_SLOTS(tree, tree_builder, root, factories[INSTRUCTION], (void)0)

#define ROW(name) BUILTIN_ROW(TreeBuilder, name)
PyTypeObject tree_builder_type = {
    TYPE_HEAD("xml.etree.ElementTree.TreeBuilder", tree_builder),
    XML_GC_TYPE(tree),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = TreeBuilder_doc,
    .tp_methods = (PyMethodDef[]){ROW(data), ROW(start), ROW(end), ROW(comment), ROW(pi), ROW(close), {0}},
    .tp_init = TreeBuilder_init,
    .tp_new = PyType_GenericNew,
};

BUILTIN_FUNCTION_RAW(_elementtree, SubElement, "parent, tag, /, attrib={}, **extra",
                     "Make an element as the last child of another.")
{
    OWNED PyObject *attributes = element_attributes_from("SubElement", 2, argv, argc, kwnames);
    if (error_occurred())
        return NULL;
    if (!PyObject_TypeCheck(argv[0], &element_type))
        return PyErr_Format(PyExc_TypeError, "SubElement() argument 1 must be xml.etree.ElementTree.Element, not %T",
                            argv[0]);
    OWNED PyObject *element = element_new(argv[1], attributes);
    return element && element_append(argv[0], element) == 0 ? ref_take(&element) : NULL;
}

#define _elementtree__set_factories_signature(PARAM, MARK) \
    PARAM(object, comment_factory) PARAM(object, pi_factory) MARK(/)
BUILTIN_FUNCTION(_elementtree, _set_factories,
                 "Set the default makers of comments and instructions, and give the old ones.")
{
    PyObject *given[] = {args.comment_factory, args.pi_factory};
    for (int sort = COMMENT; sort <= INSTRUCTION; sort++) {
        if (given[sort] != Py_None && !PyCallable_Check(given[sort]))
            return PyErr_Format(PyExc_TypeError, "%s factory must be callable, not %T",
                                sort == COMMENT ? "Comment" : "PI", given[sort]);
    }
    PyObject *old = PyTuple_Pack(2, default_factories[COMMENT] ?: Py_None, default_factories[INSTRUCTION] ?: Py_None);
    for (int sort = COMMENT; old && sort <= INSTRUCTION; sort++)
        Py_XSETREF(default_factories[sort], given[sort] == Py_None ? NULL : Py_NewRef(given[sort]));
    return old;
}

static int populate(PyObject *module)
{
    bool failed = library_load(&expat_library) < 0 || PyType_Ready(&element_iterator_type) < 0 ||
                  PyModule_AddType(module, &element_type) < 0 || PyModule_AddType(module, &tree_builder_type) < 0 ||
                  PyModule_AddType(module, &tree_parser_type) < 0;
    if (!failed && !tree_parse_error)
        tree_parse_error = PyErr_NewException("xml.etree.ElementTree.ParseError", PyExc_SyntaxError, NULL);
    return failed ? -1 : PyModule_AddObjectRef(module, "ParseError", tree_parse_error);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(_elementtree, SubElement), BUILTIN_ROW(_elementtree, _set_factories), {0}};

DEFINE_MODULE(_elementtree, "The native elements, tree builder and parser of xml.etree.", functions, populate);
