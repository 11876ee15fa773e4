/* modules/xml/element.c: xml.etree.ElementTree.Element, and the iterators over a tree.
 *
 * Comparing tags can run any code, so every loop over children holds each child and looks at the list afresh.
 */
#include "base/vector.h"
#include "model/call.h"
#include "modules/xml/xml.h"
#include "runtime/interpreters.h"
#include "types/dict/dict.h"
#include "types/str/str.h"

#define SELF ((xml_element *)self)
#define TAG(element) (((xml_element *)(element))->tag ?: Py_None)

static Py_ssize_t element_length(PyObject *self) { return SELF->children ? Py_SIZE(SELF->children) : 0; }
static PyObject *child_at(PyObject *self, Py_ssize_t index)
{
    return index < element_length(self) ? Py_NewRef(PyList_GET_ITEM(SELF->children, index)) : NULL;
}

/* These two are new references. */
static PyObject *children_of(PyObject *self)
{
    return Py_XNewRef(SELF->children ?: (SELF->children = (PyObject *)list_with_capacity(0)));
}
static PyObject *attributes_of(PyObject *self)
{
    return Py_XNewRef(SELF->attributes ?: (SELF->attributes = PyDict_New()));
}

static int check_element(PyObject *object)
{
    return PyObject_TypeCheck(object, &element_type)
               ? 0
               : error_format(PyExc_TypeError, "expected an Element, not %.200s", Py_TYPE(object)->tp_name);
}

PyObject *element_new(PyObject *tag, PyObject *attributes)
{
    xml_element *self = object_alloc_gc(&element_type, sizeof *self);
    if (self)
        *self = (xml_element){self->ob_base, Py_NewRef(tag), .attributes = Py_XNewRef(attributes)};
    return (PyObject *)self;
}

int element_append(PyObject *self, PyObject *child)
{
    OWNED PyObject *children = check_element(child) < 0 ? NULL : children_of(self);
    return children ? list_append_steal(children, Py_NewRef(child)) : -1;
}

PyObject *element_attributes_from(const char *function, Py_ssize_t count, PyObject *const *argv, Py_ssize_t argc,
                                  PyObject *kwnames)
{
    if (argc < count || argc > count + 1)
        return PyErr_Format(PyExc_TypeError, "%s() takes at %s %zd argument%s (%zd given)", function,
                            argc < count ? "least" : "most", count + (argc > count),
                            count + (argc > count) == 1 ? "" : "s", argc);
    PyObject *given = argc > count ? argv[count] : NULL;
    Py_ssize_t keywords = kwnames ? Py_SIZE(kwnames) : 0, skipped = -1;
    for (Py_ssize_t i = 0; !given && i < keywords; i++) {
        if (str_equals_ascii(PyTuple_GET_ITEM(kwnames, i), "attrib"))
            given = argv[argc + (skipped = i)];
    }
    if (given && !PyDict_Check(given))
        return skipped < 0
                   ? PyErr_Format(PyExc_TypeError, "%s() argument %zd must be dict, not %T", function, count + 1, given)
                   : PyErr_Format(PyExc_TypeError, "attrib must be dict, not %T", given);
    OWNED PyObject *attributes = given ? PyDict_Copy(given) : keywords ? PyDict_New() : NULL;
    for (Py_ssize_t i = 0; attributes && i < keywords; i++) {
        if (i != skipped && PyDict_SetItem(attributes, PyTuple_GET_ITEM(kwnames, i), argv[argc + i]) < 0)
            return NULL;
    }
    return ref_take(&attributes);
}

static PyObject *initialise(PyObject *self, PyObject *const *argv, Py_ssize_t argc, PyObject *kwnames)
{
    PyObject *attributes = element_attributes_from("Element", 1, argv, argc, kwnames);
    if (error_occurred())
        return NULL;
    Py_XSETREF(SELF->attributes, attributes);
    Py_XSETREF(SELF->tag, Py_NewRef(argv[0]));
    Py_CLEAR(SELF->text);
    Py_CLEAR(SELF->tail);
    Py_RETURN_NONE;
}

static int element_init(PyObject *self, PyObject *args, PyObject *kwargs)
{
    return signature_call_unpacked(initialise, self, args, kwargs) ? 0 : -1;
}

static PyObject *element_call(PyObject *type, PyObject *const *argv, size_t nargsf, PyObject *kwnames)
{
    OWNED PyObject *attributes = element_attributes_from("Element", 1, argv, PyVectorcall_NARGS(nargsf), kwnames);
    return error_occurred() ? NULL : element_new(argv[0], attributes);
}

#define Element_makeelement_signature(PARAM, MARK) PARAM(object, tag) PARAM(dict, attrib) MARK(/)
BUILTIN_METHOD(Element, makeelement, "Make a new element.")
{
    return element_call(NULL, (PyObject *[]){args.tag, args.attrib}, 2, NULL);
}

/* Children. */

/* A new list of the elements that an iterable yields. */
static PyObject *list_of_elements(PyObject *iterable)
{
    OWNED PyObject *list = PySequence_List(iterable);
    for (Py_ssize_t i = 0; list && i < Py_SIZE(list); i++) {
        if (check_element(PyList_GET_ITEM(list, i)) < 0)
            return NULL;
    }
    return ref_take(&list);
}

BUILTIN_METHOD_O(Element, append, subelement, "Add a child at the end.")
{
    return element_append(self, subelement) < 0 ? NULL : Py_None;
}

BUILTIN_METHOD_O(Element, extend, elements, "Add children at the end.")
{
    OWNED PyObject *added = list_of_elements(elements);
    OWNED PyObject *children = added ? children_of(self) : NULL;
    return children && list_extend(children, added) == 0 ? Py_None : NULL;
}

#define Element_insert_signature(PARAM, MARK) PARAM(ssize, index) PARAM(object, subelement) MARK(/)
BUILTIN_METHOD(Element, insert, "Add a child before the index.")
{
    OWNED PyObject *children = check_element(args.subelement) < 0 ? NULL : children_of(self);
    return children && PyList_Insert(children, args.index, args.subelement) == 0 ? Py_None : NULL;
}

BUILTIN_METHOD_O(Element, remove, subelement, "Remove a child.")
{
    for (Py_ssize_t i = check_element(subelement); i >= 0 && i < element_length(self); i++) {
        OWNED PyObject *child = child_at(self, i);
        bool by_identity = Py_IS_TYPE(child, &element_type) && Py_IS_TYPE(subelement, &element_type);
        int equal = by_identity ? child == subelement : PyObject_RichCompareBool(child, subelement, Py_EQ);
        OWNED PyObject *children = equal > 0 ? children_of(self) : NULL;
        if (equal)
            return children && PyList_SetSlice(children, i, i + 1, NULL) == 0 ? Py_None : NULL;
    }
    return error_occurred() ? NULL : PyErr_Format(PyExc_ValueError, "Element.remove(x): element not found");
}

BUILTIN_METHOD_NOARGS(Element, clear, "Remove the children, the attributes, the text and the tail.")
{
    Py_CLEAR(SELF->children);
    Py_CLEAR(SELF->attributes);
    Py_CLEAR(SELF->text);
    Py_CLEAR(SELF->tail);
    Py_RETURN_NONE;
}

static PyObject *element_item(PyObject *self, Py_ssize_t index)
{
    return index >= 0 && index < element_length(self) ? child_at(self, index)
                                                      : PyErr_Format(PyExc_IndexError, "child index out of range");
}

static int assign_item(PyObject *self, Py_ssize_t index, PyObject *child)
{
    if (index < 0 || index >= element_length(self))
        return error_format(PyExc_IndexError, "child assignment index out of range");
    OWNED PyObject *children = children_of(self);
    return !child                     ? PySequence_DelItem(children, index)
           : check_element(child) < 0 ? -1
                                      : PySequence_SetItem(children, index, child);
}

/* Stores the index, counted from the start, for a key that is no slice. */
static int resolve_index(PyObject *self, PyObject *key, Py_ssize_t *index)
{
    if (!PyIndex_Check(key))
        return error_format(PyExc_TypeError, "element indices must be integers");
    *index = PyNumber_AsSsize_t(key, PyExc_IndexError);
    *index += *index < 0 ? element_length(self) : 0;
    return error_occurred() ? -1 : 0;
}

static bool is_plain_bound(PyObject *bound) { return bound == Py_None || PyLong_CheckExact(bound); }

/* The same slice with plain ints, so that using it runs no code. */
static PyObject *settle_slice(PyObject *slice)
{
    const PySliceObject *parts = (PySliceObject *)slice;
    if (is_plain_bound(parts->start) && is_plain_bound(parts->stop) && is_plain_bound(parts->step))
        return Py_NewRef(slice);
    Py_ssize_t start, stop, step;
    return PySlice_Unpack(slice, &start, &stop, &step) < 0
               ? NULL
               : PyObject_CallFunction((PyObject *)&PySlice_Type, "nnn", start, stop, step);
}

static PyObject *element_subscript(PyObject *self, PyObject *key)
{
    Py_ssize_t index = 0;
    if (!PySlice_Check(key))
        return resolve_index(self, key, &index) < 0 ? NULL : element_item(self, index);
    OWNED PyObject *slice = settle_slice(key);
    OWNED PyObject *children = slice ? children_of(self) : NULL;
    return children ? PyObject_GetItem(children, slice) : NULL;
}

static int assign_subscript(PyObject *self, PyObject *key, PyObject *value)
{
    Py_ssize_t index = 0;
    if (!PySlice_Check(key))
        return resolve_index(self, key, &index) < 0 ? -1 : assign_item(self, index, value);
    OWNED PyObject *slice = settle_slice(key);
    OWNED PyObject *added = slice && value ? list_of_elements(value) : NULL;
    OWNED PyObject *children = error_occurred() ? NULL : children_of(self);
    return !children ? -1 : added ? PyObject_SetItem(children, slice, added) : PyObject_DelItem(children, slice);
}

static int element_truth(PyObject *self)
{
    if (PyErr_WarnEx(
            PyExc_DeprecationWarning,
            "Testing an element's truth value will always return True in future versions.  Use specific 'len(elem)' or "
            "'elem is not None' test instead.",
            1) < 0)
        return -1;
    return element_length(self) > 0;
}

/* Attributes. */

#define Element_get_signature(PARAM, MARK) MARK(/) PARAM(object, key) PARAM(object, (fallback, default), None)
BUILTIN_METHOD(Element, get, "Give an attribute's value, or the default.")
{
    OWNED PyObject *attributes = Py_XNewRef(SELF->attributes);
    PyObject *value = NULL;
    return attributes && PyDict_GetItemRef(attributes, args.key, &value) ? value : Py_NewRef(args.fallback);
}

#define Element_set_signature(PARAM, MARK) PARAM(object, key) PARAM(object, value) MARK(/)
BUILTIN_METHOD(Element, set, "Set an attribute.")
{
    OWNED PyObject *attributes = attributes_of(self);
    return attributes && PyDict_SetItem(attributes, args.key, args.value) == 0 ? Py_None : NULL;
}

BUILTIN_METHOD_NOARGS(Element, keys, "List the names of the attributes.")
{
    return SELF->attributes ? PyDict_Keys(SELF->attributes) : PyList_New(0);
}
BUILTIN_METHOD_NOARGS(Element, items, "List the attributes as pairs.")
{
    return SELF->attributes ? PyDict_Items(SELF->attributes) : PyList_New(0);
}

static PyObject *get_attributes(PyObject *self, void *closure) { return attributes_of(self); }
static PyObject *get_field(PyObject *self, void *offset)
{
    return Py_NewRef(*(PyObject **)((char *)self + (size_t)offset) ?: Py_None);
}

static int set_field(PyObject *self, PyObject *value, void *offset)
{
    if (!value)
        return error_format(PyExc_AttributeError, "can't delete element attribute");
    if ((size_t)offset == offsetof(xml_element, attributes) && !PyDict_Check(value))
        return error_format(PyExc_TypeError, "attrib must be dict, not %T", value);
    Py_XSETREF(*(PyObject **)((char *)self + (size_t)offset), Py_NewRef(value));
    return 0;
}

/* Searching. */

/* True unless the path is just a tag, perhaps with a namespace in braces. */
static bool needs_path_module(PyObject *path, PyObject *namespaces)
{
    if (namespaces != Py_None || (!PyUnicode_Check(path) && !PyBytes_Check(path)))
        return true;
    text_view text = text_of(path);
    if (text.length >= 3 && text_at(text, 0) == '{' &&
        (text_at(text, 1) == '}' || (text_at(text, 1) == '*' && text_at(text, 2) == '}')))
        return true;
    bool in_braces = false;
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 c = text_at(text, at);
        in_braces = c == '{' || (in_braces && c != '}');
        if (!in_braces && (c == '/' || c == '*' || c == '[' || c == '@' || c == '.'))
            return true;
    }
    return false;
}

static PyObject *path_module;
PER_INTERPRETER(element_path, path_module);

/* The last two arguments may be NULL. */
static PyObject *ask_path_module(PyObject *function, PyObject *self, PyObject *path, PyObject *third, PyObject *fourth)
{
    path_module = path_module ?: PyImport_ImportModule("xml.etree.ElementPath");
    return path_module ? PyObject_CallMethodObjArgs(path_module, function, self, path, third, fourth, NULL) : NULL;
}

static int has_tag(PyObject *element, PyObject *wanted)
{
    if (PyUnicode_CheckExact(wanted) && PyUnicode_CheckExact(TAG(element)))
        return str_equal(TAG(element), wanted);
    OWNED PyObject *tag = Py_NewRef(TAG(element));
    return PyObject_RichCompareBool(tag, wanted, Py_EQ);
}

/* The next child from *index on with the tag. NULL if there is none, or on failure. */
static PyObject *next_with_tag(PyObject *self, PyObject *tag, Py_ssize_t *index)
{
    for (;;) {
        OWNED PyObject *child = child_at(self, (*index)++);
        int matches = child ? has_tag(child, tag) : -1;
        if (matches)
            return matches > 0 ? ref_take(&child) : NULL;
    }
}

#define Element_find_signature(PARAM, MARK) MARK(/) PARAM(object, path) PARAM(object, namespaces, None)
BUILTIN_METHOD(Element, find, "Give the first element that matches a tag or a path, or None.")
{
    if (needs_path_module(args.path, args.namespaces))
        return ask_path_module(NAME(find), self, args.path, args.namespaces, NULL);
    return next_with_tag(self, args.path, &(Py_ssize_t){0}) ?: error_occurred() ? NULL : Py_None;
}

#define Element_findtext_signature(PARAM, MARK) \
    MARK(/) PARAM(object, path) PARAM(object, (fallback, default), None) PARAM(object, namespaces, None)
BUILTIN_METHOD(Element, findtext, "Give the text of the first element that matches, or the default.")
{
    if (needs_path_module(args.path, args.namespaces))
        return ask_path_module(NAME(findtext), self, args.path, args.fallback, args.namespaces);
    OWNED xml_element *found = (xml_element *)next_with_tag(self, args.path, &(Py_ssize_t){0});
    if (!found)
        return error_occurred() ? NULL : Py_NewRef(args.fallback);
    return found->text && found->text != Py_None ? Py_NewRef(found->text) : str_empty();
}

#define Element_findall_signature Element_find_signature
BUILTIN_METHOD(Element, findall, "List the elements that match a tag or a path.")
{
    if (needs_path_module(args.path, args.namespaces))
        return ask_path_module(NAME(findall), self, args.path, args.namespaces, NULL);
    OWNED PyObject *list = PyList_New(0);
    Py_ssize_t index = 0;
    for (PyObject *child;
         list && (child = next_with_tag(self, args.path, &index)) && list_append_steal(list, child) == 0;)
        continue;
    return error_occurred() ? NULL : ref_take(&list);
}

#define Element_iterfind_signature Element_find_signature
BUILTIN_METHOD(Element, iterfind, "Iterate over the elements that match a tag or a path.")
{
    return ask_path_module(NAME(iterfind), self, args.path, args.namespaces, NULL);
}

/* Walking a tree in document order. */

typedef struct {
    PyObject *element; /* owned */
    Py_ssize_t next_child;
} open_element;

typedef struct {
    PyObject_HEAD
    PyObject *root; /* until it has been visited */
    PyObject *tag;  /* the one wanted, or NULL for all */
    VECTOR(open_element) path;
    bool gives_text;
} element_iterator;

static bool is_leaf_without(PyObject *element, PyObject *tag)
{
    return !element_length(element) && PyUnicode_CheckExact(TAG(element)) && !str_equal(TAG(element), tag);
}

/* Moves to the next start or end of an element, and returns that element; NULL at the end, or on failure. With a
 * `tag`, an exact str, it may pass over leaves that have another. */
ALWAYS_INLINE PyObject *walk(element_iterator *self, PyObject *tag, bool *is_start)
{
    PyObject *element;
    if (LIKELY(self->path.count)) {
        open_element *parent = &vector_last(&self->path);
        Py_ssize_t index = parent->next_child;
        while (tag && index < element_length(parent->element) &&
               is_leaf_without(PyList_GET_ITEM(((xml_element *)parent->element)->children, index), tag))
            index++;
        if (!(element = child_at(parent->element, index))) {
            *is_start = false;
            return vector_pop(&self->path).element;
        }
        parent->next_child = index + 1;
    } else if (!(element = ref_take(&self->root))) {
        return NULL;
    }
    *is_start = true;
    if (vector_push(&self->path, (open_element){element, 0}))
        return Py_NewRef(element);
    Py_DECREF(element);
    return PyErr_NoMemory();
}

/* The text of a comment or an instruction, whose tag is a function, does not count; nor does the root's tail. */
NOINLINE static PyObject *next_text(element_iterator *self)
{
    for (bool is_start; poll_signals() == 0;) {
        OWNED xml_element *element = (xml_element *)walk(self, NULL, &is_start);
        if (!element)
            break;
        bool counts = is_start ? PyUnicode_Check(TAG(element)) || TAG(element) == Py_None : self->path.count > 0;
        OWNED PyObject *text = Py_XNewRef(!counts ? NULL : is_start ? element->text : element->tail);
        int is_wanted = text ? PyObject_IsTrue(text) : 0;
        if (is_wanted)
            return is_wanted < 0 ? NULL : ref_take(&text);
    }
    return NULL;
}

NOINLINE static PyObject *next_tagged(element_iterator *self)
{
    for (bool is_start; poll_signals() == 0;) {
        OWNED PyObject *element = walk(self, PyUnicode_CheckExact(self->tag) ? self->tag : NULL, &is_start);
        int is_wanted = !element ? -1 : is_start ? has_tag(element, self->tag) : 0;
        if (is_wanted)
            return is_wanted < 0 ? NULL : ref_take(&element);
    }
    return NULL;
}

static PyObject *iterator_next_item(PyObject *iterator)
{
    element_iterator *self = (element_iterator *)iterator;
    if (self->gives_text || self->tag)
        return self->gives_text ? next_text(self) : next_tagged(self);
    bool is_start;
    PyObject *element;
    while ((element = walk(self, NULL, &is_start)) && !is_start)
        Py_DECREF(element);
    return element;
}

static int iterator_traverse(PyObject *iterator, visitproc visit, void *arg)
{
    element_iterator *self = (element_iterator *)iterator;
    Py_VISIT(self->root);
    Py_VISIT(self->tag);
    VECTOR_EACH(open, &self->path)
        Py_VISIT(open->element);
    return 0;
}

static int iterator_clear(PyObject *iterator)
{
    element_iterator *self = (element_iterator *)iterator;
    Py_CLEAR(self->root);
    while (self->path.count)
        Py_DECREF(vector_pop(&self->path).element);
    vector_free(&self->path);
    Py_CLEAR(self->tag);
    return 0;
}

static void iterator_dealloc(PyObject *self)
{
    gc_untrack(self);
    iterator_clear(self);
    PyObject_GC_Del(self);
}

PyTypeObject element_iterator_type = {
    TYPE_HEAD("_elementtree._element_iterator", element_iterator),
    XML_GC_TYPE(iterator),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = iterator_next_item,
};

static PyObject *iterator_new(PyObject *root, PyObject *tag, bool gives_text)
{
    element_iterator *self = object_alloc_gc(&element_iterator_type, sizeof *self);
    if (self)
        *self = (element_iterator){self->ob_base, Py_NewRef(root), Py_XNewRef(tag), .gives_text = gives_text};
    return (PyObject *)self;
}

#define Element_iter_signature(PARAM, MARK) MARK(/) PARAM(object, tag, None)
BUILTIN_METHOD(Element, iter, "Iterate over this element and all below it, or over those with the tag.")
{
    bool is_star = (PyUnicode_Check(args.tag) || PyBytes_Check(args.tag)) && text_length(args.tag) == 1 &&
                   text_at(text_of(args.tag), 0) == '*';
    return iterator_new(self, is_star || args.tag == Py_None ? NULL : args.tag, false);
}

BUILTIN_METHOD_NOARGS(Element, itertext, "Iterate over all the text within this element.")
{
    return iterator_new(self, NULL, true);
}

/* Copying and pickling. */

BUILTIN_METHOD_NOARGS(Element, __copy__, "Make an element with the same parts and the same children.")
{
    OWNED xml_element *copy = (xml_element *)element_new(TAG(self), SELF->attributes);
    if (!copy || (SELF->children && !(copy->children = PySequence_List(SELF->children))))
        return NULL;
    copy->text = Py_XNewRef(SELF->text);
    copy->tail = Py_XNewRef(SELF->tail);
    return ref_take(&copy);
}

static PyObject *copy_tree(PyObject *self, PyObject *memo);

static bool holds_only_strs(PyObject *dict)
{
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);) {
        if (!PyUnicode_CheckExact(key) || !PyUnicode_CheckExact(value))
            return false;
    }
    return true;
}

/* Copies *from, if it is not NULL, into *to. What has one reference cannot be in the memo. */
static int copy_part(PyObject **to, PyObject *const *from, PyObject *memo)
{
    bool is_private = *from && Py_REFCNT(*from) == 1;
    OWNED PyObject *part = Py_XNewRef(*from);
    if (!part || part == Py_None || PyUnicode_CheckExact(part)) {
        Py_XSETREF(*to, ref_take(&part));
        return 0;
    }
    if (is_private && PyDict_CheckExact(part) && holds_only_strs(part)) {
        Py_XSETREF(*to, PyDict_Copy(part));
    } else if (is_private && Py_IS_TYPE(part, &element_type)) {
        Py_XSETREF(*to, copy_tree(part, memo));
    } else {
        OWNED PyObject *deepcopy = PyImport_ImportModuleAttr(NAME(copy), NAME(deepcopy));
        Py_XSETREF(*to, deepcopy ? PyObject_CallFunctionObjArgs(deepcopy, part, memo, NULL) : NULL);
    }
    return *to ? 0 : -1;
}

static PyObject *copy_tree(PyObject *self, PyObject *memo)
{
    OWNED xml_element *copy =
        stack_check(" in Element.__deepcopy__") < 0 ? NULL : (xml_element *)element_new(Py_None, NULL);
    OWNED PyObject *attributes = NULL;
    if (!copy || copy_part(&copy->tag, &SELF->tag, memo) < 0 || copy_part(&attributes, &SELF->attributes, memo) < 0 ||
        (attributes && set_field((PyObject *)copy, attributes, (void *)offsetof(xml_element, attributes)) < 0) ||
        copy_part(&copy->text, &SELF->text, memo) < 0 || copy_part(&copy->tail, &SELF->tail, memo) < 0)
        return NULL;
    for (Py_ssize_t i = 0; i < element_length(self); i++) {
        OWNED PyObject *child = NULL;
        if (copy_part(&child, &PyList_GET_ITEM(SELF->children, i), memo) < 0 ||
            element_append((PyObject *)copy, child) < 0)
            return NULL;
    }
    return ref_take(&copy);
}

#define Element___deepcopy___signature(PARAM, MARK) PARAM(dict, memo) MARK(/)
BUILTIN_METHOD(Element, __deepcopy__, "Copy the whole tree.") { return copy_tree(self, args.memo); }

BUILTIN_METHOD_NOARGS(Element, __getstate__, "Give the parts as a dict.")
{
    return Py_BuildValue("{sOsNsNsOsO}", "tag", TAG(self), "_children",
                         SELF->children ? PySequence_List(SELF->children) : PyList_New(0), "attrib",
                         attributes_of(self), "text", SELF->text ?: Py_None, "tail", SELF->tail ?: Py_None);
}

BUILTIN_METHOD_O(Element, __setstate__, state, "Restore what __getstate__() gave.")
{
    if (!PyDict_CheckExact(state))
        return PyErr_Format(PyExc_TypeError, "Don't know how to unpickle \"%.200R\" as an Element", state);
    PyObject *parts[5] = {0};
    char *keywords[] = {"tag", "text", "tail", "attrib", "_children", NULL};
    OWNED PyObject *held = PyDict_Copy(state);
    if (!held || !PyArg_ParseTupleAndKeywords(tuple_empty(), held, "O|OOO!O!", keywords, parts, parts + 1, parts + 2,
                                              &PyDict_Type, parts + 3, &PyList_Type, parts + 4))
        return NULL;
    OWNED PyObject *children = parts[4] ? list_of_elements(parts[4]) : NULL;
    if (error_occurred())
        return NULL;
    parts[4] = children;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        PyObject **field = (PyObject **)((char *)self + offsetof(xml_element, tag)) + i;
        if (parts[i] || i < 3)
            Py_XSETREF(*field, Py_XNewRef(parts[i]));
    }
    Py_RETURN_NONE;
}

static PyObject *element_repr(PyObject *self)
{
    int entered = Py_ReprEnter(self);
    if (entered)
        return entered < 0
                   ? NULL
                   : PyErr_Format(PyExc_RuntimeError, "reentrant call inside %s.__repr__", Py_TYPE(self)->tp_name);
    OWNED PyObject *tag = Py_NewRef(TAG(self));
    PyObject *text = PyUnicode_FromFormat("<Element %R at %p>", tag, self);
    Py_ReprLeave(self);
    return text;
}

XML_GC_SLOTS(element, xml_element, tag, children, SELF->weak_list ? PyObject_ClearWeakRefs(self) : (void)0)

#define ROW(name) BUILTIN_ROW(Element, name)
#define FIELD(name, field, getter)                                               \
    {                                                                            \
        name, getter, set_field, .closure = (void *)offsetof(xml_element, field) \
    }
PyTypeObject element_type = {
    TYPE_HEAD("xml.etree.ElementTree.Element", xml_element),
    XML_GC_TYPE(element),
    .tp_repr = element_repr,
    .tp_as_number = &(PyNumberMethods){.nb_bool = element_truth},
    .tp_as_sequence =
        &(PySequenceMethods){.sq_length = element_length, .sq_item = element_item, .sq_ass_item = assign_item},
    .tp_as_mapping = &(PyMappingMethods){element_length, element_subscript, assign_subscript},
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = "An XML element: a tag, attributes, text and a sequence of children.",
    .tp_weaklistoffset = offsetof(xml_element, weak_list),
    .tp_methods =
        (PyMethodDef[]){
            ROW(clear),        ROW(get),          ROW(set),    ROW(find),        ROW(findtext), ROW(findall),
            ROW(append),       ROW(extend),       ROW(insert), ROW(remove),      ROW(iter),     ROW(itertext),
            ROW(iterfind),     ROW(items),        ROW(keys),   ROW(makeelement), ROW(__copy__), ROW(__deepcopy__),
            ROW(__getstate__), ROW(__setstate__), {0}},
    .tp_getset = (PyGetSetDef[]){FIELD("tag", tag, get_field),
                                 FIELD("text", text, get_field),
                                 FIELD("tail", tail, get_field),
                                 FIELD("attrib", attributes, get_attributes),
                                 {0}},
    .tp_init = element_init,
    .tp_new = PyType_GenericNew,
    .tp_vectorcall = element_call,
};
