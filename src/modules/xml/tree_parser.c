/* modules/xml/tree_parser.c: xml.etree.ElementTree.XMLParser, which feeds Expat's events to a target. */
#include "model/call.h"
#include "modules/xml/xml.h"
#include "types/dict/dict.h"
#include "types/str/str.h"

/* The target's methods. Those before DATA are also events that can be reported. */
enum { START, END, START_NS, END_NS, COMMENT, INSTRUCTION, DATA, DOCTYPE, CLOSE, METHOD_COUNT };
enum { NAME_SLOTS = 64 };

typedef struct {
    PyObject_HEAD
    PyObject *target, *entities, *methods[METHOD_COUNT];
    PyObject *report, *event_names[DATA]; /* the append method of the queue of events, and those wanted */
    PyObject *spellings[NAME_SLOTS], *names[NAME_SLOTS]; /* recent names as Expat's bytes, and as strs */
    XML_Parser parser;
    bool is_parsing, builds_directly;
    text_builder text; /* pending, in UTF-8 */
} tree_parser;

#define SELF ((tree_parser *)self)

/* Expat writes "uri}name", which becomes "{uri}name". */
static PyObject *name_for(tree_parser *self, const char *spelling)
{
    size_t size = strlen(spelling), slot = (size * 7 + (uint8_t)spelling[size - 1] * 3u +
                                            (uint8_t)spelling[size / 2] * 11u + (uint8_t)*spelling) %
                                           NAME_SLOTS;
    PyObject *known = self->spellings[slot];
    if (known && (size_t)Py_SIZE(known) == size && text_same_bytes(PyBytes_AS_STRING(known), spelling, size))
        return Py_NewRef(self->names[slot]);
    OWNED PyObject *name =
        strchr(spelling, '}') ? PyUnicode_FromFormat("{%s", spelling) : PyUnicode_FromString(spelling);
    PyObject *bytes = name ? PyBytes_FromString(spelling) : NULL;
    if (!bytes)
        return NULL;
    PyUnicode_InternInPlace(&name);
    Py_XSETREF(self->spellings[slot], bytes);
    Py_XSETREF(self->names[slot], Py_NewRef(name));
    return ref_take(&name);
}

/* Consumes the result of the target's method, which is NULL if it failed, and reports it if it is a wanted event. */
static void conclude(tree_parser *self, int method, PyObject *result)
{
    if (result && method < DATA && self->event_names[method]) {
        OWNED PyObject *report = Py_NewRef(self->report);
        OWNED PyObject *event = tuple_pair_steal(Py_NewRef(self->event_names[method]), result);
        result = event ? call_vector(report, &event, 1, NULL) : NULL;
    }
    if (!result && self->is_parsing)
        XML_StopParser(self->parser, XML_FALSE);
    Py_XDECREF(result);
}

/* Calls a method of the target, if it has it, consuming the arguments, any of which is NULL if making it failed. */
static void send(tree_parser *self, int method, PyObject *const *arguments, Py_ssize_t count)
{
    OWNED PyObject *callable = Py_XNewRef(self->methods[method]);
    PyObject *result = error_occurred()     ? NULL
                       : callable           ? call_vector(callable, arguments, count, NULL)
                       : method == START_NS ? tuple_from_array(arguments, count)
                                            : Py_None;
    refs_release(arguments, count);
    conclude(self, method, result);
}

#define SEND(method, ...) \
    send(self, method, (PyObject *[]){__VA_ARGS__}, sizeof(PyObject *[]){__VA_ARGS__} / sizeof(PyObject *))

/* Hands over the pending text. False if this event is to be dropped because of an error. */
static bool flush_text(tree_parser *self)
{
    if (!error_occurred() && (self->text.length || self->text.failed)) {
        OWNED PyObject *text = self->text.failed ? builder_finish(&self->text)
                                                 : PyUnicode_DecodeUTF8(self->text.data, self->text.length, NULL);
        self->text.length = 0;
        if (text && self->builds_directly)
            conclude(self, DATA, tree_builder_data(self->target, text) < 0 ? NULL : Py_None);
        else
            SEND(DATA, ref_take(&text));
    }
    return !error_occurred();
}

static void on_text(void *self, const char *text, int size) { builder_add_bytes(&SELF->text, text, size); }

static PyObject *collect_attributes(tree_parser *self, const char **items)
{
    OWNED PyObject *dict = PyDict_New();
    for (; dict && *items; items += 2) {
        OWNED PyObject *name = name_for(self, items[0]);
        PyObject *value = name ? PyUnicode_FromString(items[1]) : NULL;
        if (!value || dict_set_steal((PyDictObject *)dict, name, value) < 0)
            return NULL;
    }
    return ref_take(&dict);
}

static void on_start(void *self, const char *name, const char **items)
{
    if (!flush_text(self))
        return;
    OWNED PyObject *tag = name_for(self, name);
    OWNED PyObject *attributes = tag && (*items || !SELF->builds_directly) ? collect_attributes(self, items) : NULL;
    if (SELF->builds_directly)
        conclude(self, START, error_occurred() ? NULL : tree_builder_start(SELF->target, tag, attributes));
    else
        SEND(START, ref_take(&tag), ref_take(&attributes));
}

static void on_end(void *self, const char *name)
{
    if (flush_text(self))
        SELF->builds_directly ? conclude(self, END, tree_builder_end(SELF->target)) : SEND(END, name_for(self, name));
}

static PyObject *text_or(const char *text, PyObject *fallback) { return text ? PyUnicode_FromString(text) : fallback; }

static void on_start_namespace(void *self, const char *prefix, const char *uri)
{
    if (flush_text(self))
        SEND(START_NS, text_or(prefix, str_empty()), text_or(uri, str_empty()));
}

static void on_end_namespace(void *self, const char *prefix)
{
    if (flush_text(self))
        SEND(END_NS, text_or(prefix, str_empty()));
}

static void on_comment(void *self, const char *text)
{
    if (flush_text(self))
        SEND(COMMENT, PyUnicode_FromString(text));
}

static void on_instruction(void *self, const char *target, const char *text)
{
    if (flush_text(self))
        SEND(INSTRUCTION, PyUnicode_FromString(target), PyUnicode_FromString(text));
}

static void on_doctype(void *self, const char *name, const char *system, const char *public, int has_subset)
{
    if (!error_occurred() && !SELF->methods[DOCTYPE] && PyObject_HasAttrWithError(self, NAME(doctype)) > 0)
        PyErr_WarnEx(
            PyExc_RuntimeWarning,
            "The doctype() method of XMLParser is ignored.  Define doctype() method on the TreeBuilder target.", 1);
    if (flush_text(self))
        SEND(DOCTYPE, name_for(self, name), text_or(public, Py_None), text_or(system, Py_None));
}

/* An entity that the document does not define arrives here. */
static void on_other(void *self, const char *text, int size)
{
    if (size < 2 || *text != '&' || !flush_text(self))
        return;
    OWNED PyObject *name = PyUnicode_FromStringAndSize(text + 1, size - 2);
    PyObject *value = NULL;
    if (name && PyDict_GetItemRef(SELF->entities, name, &value) == 0) {
        char message[128];
        snprintf(message, sizeof message, "undefined entity %.*s", Py_MIN(size, 100), text);
        expat_raise(tree_parse_error, SELF->parser, XML_ERROR_UNDEFINED_ENTITY, message);
    }
    SEND(DATA, value);
}

static int check_idle(tree_parser *self)
{
    return self->is_parsing ? error_format(PyExc_RuntimeError, "cannot use a parser from within its target") : 0;
}

static int check_ready(tree_parser *self)
{
    return self->target ? check_idle(self) : error_format(PyExc_ValueError, "XMLParser.__init__() wasn't called");
}

static void release_parser(tree_parser *self)
{
    if (self->parser)
        XML_ParserFree(self->parser);
    self->parser = NULL;
    builder_release(&self->text);
    builder_init(&self->text, true);
}

XML_GC_SLOTS(parser, tree_parser, target, names[NAME_SLOTS - 1], release_parser(SELF))

#define XMLParser_init_signature(PARAM, MARK) \
    MARK(*) PARAM(object, target, None) PARAM(utf8_or_none, encoding, None, NULL)
BUILTIN_INIT(XMLParser, "Parses XML into calls on a target, by default a TreeBuilder.")
{
    static const char *const method_names[] = {"start", "end",  "start_ns", "end_ns", "comment",
                                               "pi",    "data", "doctype",  "close"};
    if (check_idle(SELF) < 0)
        return -1;
    parser_clear(self);
    OWNED PyObject *target =
        args.target == Py_None ? PyObject_CallNoArgs((PyObject *)&tree_builder_type) : Py_NewRef(args.target);
    for (int i = 0; target && i < METHOD_COUNT; i++) {
        PyObject *method;
        if (PyObject_GetOptionalAttrString(target, method_names[i], &method) < 0)
            return -1;
        Py_XSETREF(SELF->methods[i], method);
    }
    release_parser(SELF);
    Py_XSETREF(SELF->entities, target ? PyDict_New() : NULL);
    XML_Parser parser = SELF->parser = SELF->entities ? expat_create(args.encoding, "}") : NULL;
    if (!parser)
        return -1;
    SELF->builds_directly = Py_IS_TYPE(target, &tree_builder_type);
    Py_XSETREF(SELF->target, ref_take(&target));
    XML_SetUserData(parser, self);
    XML_SetStartElementHandler(parser, on_start);
    XML_SetEndElementHandler(parser, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetStartNamespaceDeclHandler(parser, on_start_namespace);
    XML_SetEndNamespaceDeclHandler(parser, on_end_namespace);
    XML_SetCommentHandler(parser, on_comment);
    XML_SetProcessingInstructionHandler(parser, on_instruction);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetDefaultHandlerExpand(parser, on_other);
    return 0;
}

static PyObject *feed(tree_parser *self, PyObject *data, bool is_final)
{
    if (check_ready(self) < 0)
        return NULL;
    self->is_parsing = true;
    expat_parse(self->parser, data, is_final, tree_parse_error);
    self->is_parsing = false;
    /* The target still gets the text that came before a mistake in the document. */
    bool is_malformed = PyErr_ExceptionMatches(tree_parse_error) && XML_GetErrorCode(self->parser) != XML_ERROR_ABORTED;
    OWNED PyObject *mistake = is_malformed ? PyErr_GetRaisedException() : NULL;
    if (flush_text(self) && mistake)
        PyErr_SetRaisedException(ref_take(&mistake));
    return error_occurred() ? NULL : Py_None;
}

BUILTIN_METHOD_O(XMLParser, feed, data, "Parse the next part of the document.") { return feed(SELF, data, false); }

BUILTIN_METHOD_NOARGS(XMLParser, close, "End the document, and give what the target's close() gives.")
{
    OWNED PyObject *close =
        feed(SELF, PyBytes_FromStringAndSize(NULL, 0), true) ? Py_NewRef(SELF->methods[CLOSE] ?: Py_None) : NULL;
    return close && close != Py_None ? PyObject_CallNoArgs(close) : ref_take(&close);
}

BUILTIN_METHOD_NOARGS(XMLParser, flush, "Parse whatever input Expat has put off.")
{
    if (check_ready(SELF) < 0 || !expat_set_deferral(SELF->parser, false))
        return error_occurred() ? NULL : Py_None;
    PyObject *result = feed(SELF, PyBytes_FromStringAndSize(NULL, 0), false);
    if (SELF->parser)
        expat_set_deferral(SELF->parser, true);
    return result;
}

#define XMLParser__setevents_signature(PARAM, MARK) \
    PARAM(object, events_queue) PARAM(object, events_to_report, None) MARK(/)
BUILTIN_METHOD(XMLParser, _setevents, "Have the named events appended to a queue.")
{
    static const char *const event_names[] = {"start", "end", "start-ns", "end-ns", "comment", "pi"};
    OWNED PyObject *wanted = check_ready(SELF) < 0              ? NULL
                             : args.events_to_report == Py_None ? PyTuple_Pack(1, NAME(end))
                                                                : PySequence_Tuple(args.events_to_report);
    PyObject *report = wanted ? PyObject_GetAttr(args.events_queue, NAME(append)) : NULL;
    if (!report)
        return NULL;
    Py_XSETREF(SELF->report, report);
    for (int event = 0; event < DATA; event++)
        Py_CLEAR(SELF->event_names[event]);
    for (Py_ssize_t i = 0; i < Py_SIZE(wanted); i++) {
        PyObject *name = PyTuple_GET_ITEM(wanted, i);
        if (!PyUnicode_Check(name))
            return PyErr_Format(PyExc_ValueError, "invalid events sequence");
        int event = 0;
        while (event < DATA && !str_equals_ascii(name, event_names[event]))
            event++;
        if (event == DATA)
            return PyErr_Format(PyExc_ValueError, "unknown event '%U'", name);
        Py_XSETREF(SELF->event_names[event], Py_NewRef(name));
    }
    Py_RETURN_NONE;
}

static PyObject *get_version(PyObject *self, void *closure)
{
    XML_Expat_Version version = XML_ExpatVersionInfo();
    return PyUnicode_FromFormat("Expat %d.%d.%d", version.major, version.minor, version.micro);
}

#define ROW(name) BUILTIN_ROW(XMLParser, name)
PyTypeObject tree_parser_type = {
    TYPE_HEAD("xml.etree.ElementTree.XMLParser", tree_parser),
    XML_GC_TYPE(parser),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_doc = XMLParser_doc,
    .tp_methods = (PyMethodDef[]){ROW(feed), ROW(close), ROW(flush), ROW(_setevents), {0}},
    .tp_members = (PyMemberDef[]){{"entity", _Py_T_OBJECT, offsetof(tree_parser, entities), Py_READONLY},
                                  {"target", _Py_T_OBJECT, offsetof(tree_parser, target), Py_READONLY},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"version", get_version}, {0}},
    .tp_init = XMLParser_init,
    .tp_new = PyType_GenericNew,
};
