/* modules/xml/pyexpat.c: the pyexpat module, which turns Expat's callbacks into calls of Python handlers. */
#include "model/call.h"
#include "modules/xml/xml.h"

#include <dlfcn.h>

// clang-format off
#define HANDLERS(X) \
    X(StartElementHandler) X(EndElementHandler) X(ProcessingInstructionHandler) X(CharacterDataHandler) \
    X(UnparsedEntityDeclHandler) X(NotationDeclHandler) X(StartNamespaceDeclHandler) X(EndNamespaceDeclHandler) \
    X(CommentHandler) X(StartCdataSectionHandler) X(EndCdataSectionHandler) X(DefaultHandler) X(DefaultHandlerExpand) \
    X(NotStandaloneHandler) X(ExternalEntityRefHandler) X(StartDoctypeDeclHandler) X(EndDoctypeDeclHandler) \
    X(EntityDeclHandler) X(XmlDeclHandler) X(ElementDeclHandler) X(AttlistDeclHandler) X(SkippedEntityHandler)
#define HANDLER_INDEX(name) name,
enum { HANDLERS(HANDLER_INDEX) HANDLER_COUNT };
// clang-format on

typedef struct {
    PyObject_HEAD
    PyObject *handlers[HANDLER_COUNT], *names;
    PyObject *parent; /* whose Expat parser this one's depends on; never cleared before the end */
    XML_Parser parser;
    int text_limit;
    bool buffers_text, orders_attributes, only_specified, gives_prefixes, defers, in_callback, is_parsing;
    text_builder text;
} expat_parser;

#define SELF ((expat_parser *)self)

static PyObject *expat_error;
static PyTypeObject parser_type;

/* Callbacks. */

static PyObject *plain(const char *text) { return text ? PyUnicode_FromString(text) : Py_None; }
static PyObject *sized(const char *text, int size) { return text ? PyUnicode_FromStringAndSize(text, size) : Py_None; }

static PyObject *shared(expat_parser *self, const char *text)
{
    OWNED PyObject *name = plain(text);
    return name && text && self->names ? Py_XNewRef(PyDict_SetDefault(self->names, name, name)) : ref_take(&name);
}

/* Consumes the arguments, any of which is NULL if making it failed. Returns the result as an int, where Expat wants
 * one. */
static int call_handler(expat_parser *self, int which, PyObject *const *arguments, Py_ssize_t count)
{
    OWNED PyObject *handler = Py_XNewRef(self->handlers[which]);
    bool was_in_callback = self->in_callback;
    self->in_callback = true;
    OWNED PyObject *result = error_occurred() ? NULL : handler ? call_vector(handler, arguments, count, NULL) : Py_None;
    self->in_callback = was_in_callback;
    refs_release(arguments, count);
    int answer = result && handler && (which == NotStandaloneHandler || which == ExternalEntityRefHandler)
                     ? PyLong_AsInt(result)
                     : 0;
    if (error_occurred() && self->is_parsing)
        XML_StopParser(self->parser, XML_FALSE);
    return error_occurred() ? 0 : answer;
}

static int flush_text(expat_parser *self)
{
    if (self->text.length || self->text.failed) {
        OWNED PyObject *bytes = builder_finish(&self->text);
        call_handler(self, CharacterDataHandler,
                     &(PyObject *){bytes ? sized(PyBytes_AS_STRING(bytes), (int)Py_SIZE(bytes)) : NULL}, 1);
    }
    return error_occurred() ? -1 : 0;
}

/* Evaluates the arguments only if there is a handler to call. */
#define EMIT(which, ...)                                                               \
    (!error_occurred() && SELF->handlers[which] && flush_text(self) == 0 ? ({          \
        PyObject *arguments[] = {NULL, __VA_ARGS__};                                   \
        call_handler(self, which, arguments + 1, (Py_ssize_t)COUNT_OF(arguments) - 1); \
    })                                                                                 \
                                                                         : 0)
#define SHARED(text) shared(self, text)

static PyObject *collect_attributes(expat_parser *self, const char **items)
{
    OWNED PyObject *result = self->orders_attributes ? PyList_New(0) : PyDict_New();
    int count = self->only_specified ? XML_GetSpecifiedAttributeCount(self->parser) : INT_MAX;
    for (int i = 0; result && i < count && items[i]; i += 2) {
        OWNED PyObject *name = shared(self, items[i]);
        OWNED PyObject *value = name ? plain(items[i + 1]) : NULL;
        if (!value || (PyList_Check(result) ? PyList_Append(result, name) < 0 || PyList_Append(result, value) < 0
                                            : PyDict_SetItem(result, name, value) < 0))
            return NULL;
    }
    return ref_take(&result);
}

static PyObject *describe_model(const XML_Content *model)
{
    OWNED PyObject *children = stack_check(" in a content model") < 0 ? NULL : PyTuple_New(model->numchildren);
    for (unsigned i = 0; children && i < model->numchildren; i++) {
        if (!(_PyTuple_ITEMS(children)[i] = describe_model(&model->children[i])))
            return NULL;
    }
    return children ? Py_BuildValue("iizO", model->type, model->quant, model->name, children) : NULL;
}

typedef const char *string;

// clang-format off
static void on_StartElementHandler(void *self, string name, string *attributes)
{
    EMIT(StartElementHandler, SHARED(name), collect_attributes(self, attributes));
}
static void on_EndElementHandler(void *self, string name) { EMIT(EndElementHandler, SHARED(name)); }
static void on_ProcessingInstructionHandler(void *self, string target, string data)
{
    EMIT(ProcessingInstructionHandler, SHARED(target), plain(data));
}
static void on_StartNamespaceDeclHandler(void *self, string prefix, string uri)
{
    EMIT(StartNamespaceDeclHandler, SHARED(prefix), SHARED(uri));
}
static void on_EndNamespaceDeclHandler(void *self, string prefix) { EMIT(EndNamespaceDeclHandler, SHARED(prefix)); }
static void on_CommentHandler(void *self, string data) { EMIT(CommentHandler, plain(data)); }
static void on_StartCdataSectionHandler(void *self) { EMIT(StartCdataSectionHandler); }
static void on_EndCdataSectionHandler(void *self) { EMIT(EndCdataSectionHandler); }
static void on_DefaultHandler(void *self, string text, int size) { EMIT(DefaultHandler, sized(text, size)); }
static void on_DefaultHandlerExpand(void *self, string text, int size)
{
    EMIT(DefaultHandlerExpand, sized(text, size));
}
static int on_NotStandaloneHandler(void *self) { return EMIT(NotStandaloneHandler); }
static void on_EndDoctypeDeclHandler(void *self) { EMIT(EndDoctypeDeclHandler); }
static void on_SkippedEntityHandler(void *self, string name, int is_parameter)
{
    EMIT(SkippedEntityHandler, SHARED(name), int_from_int64(is_parameter));
}
// clang-format on

static void on_UnparsedEntityDeclHandler(void *self, string name, string base, string system, string public,
                                         string notation)
{
    EMIT(UnparsedEntityDeclHandler, SHARED(name), SHARED(base), SHARED(system), SHARED(public), SHARED(notation));
}

static void on_NotationDeclHandler(void *self, string name, string base, string system, string public)
{
    EMIT(NotationDeclHandler, SHARED(name), SHARED(base), SHARED(system), SHARED(public));
}

static int on_ExternalEntityRefHandler(XML_Parser parser, string context, string base, string system, string public)
{
    void *self = XML_GetUserData(parser);
    return EMIT(ExternalEntityRefHandler, plain(context), SHARED(base), SHARED(system), SHARED(public));
}

static void on_StartDoctypeDeclHandler(void *self, string name, string system, string public, int has_subset)
{
    EMIT(StartDoctypeDeclHandler, SHARED(name), SHARED(system), SHARED(public), int_from_int64(has_subset));
}

static void on_EntityDeclHandler(void *self, string name, int is_parameter, string value, int size, string base,
                                 string system, string public, string notation)
{
    EMIT(EntityDeclHandler, SHARED(name), int_from_int64(is_parameter), sized(value, size), SHARED(base),
         SHARED(system), SHARED(public), SHARED(notation));
}

static void on_XmlDeclHandler(void *self, string version, string encoding, int standalone)
{
    EMIT(XmlDeclHandler, plain(version), plain(encoding), int_from_int64(standalone));
}

static void on_ElementDeclHandler(void *self, string name, XML_Content *model)
{
    EMIT(ElementDeclHandler, SHARED(name), describe_model(model));
    XML_FreeContentModel(SELF->parser, model);
}

static void on_AttlistDeclHandler(void *self, string element, string name, string type, string fallback,
                                  int is_required)
{
    EMIT(AttlistDeclHandler, SHARED(element), SHARED(name), plain(type), plain(fallback), int_from_int64(is_required));
}

static void on_CharacterDataHandler(void *self, string text, int size)
{
    if (error_occurred() || (SELF->text.length + size > SELF->text_limit && flush_text(self) < 0))
        return;
    if (SELF->buffers_text && size <= SELF->text_limit)
        builder_add_bytes(&SELF->text, text, size);
    else
        EMIT(CharacterDataHandler, sized(text, size));
}

/* Expat hands over long text in pieces, and does not look again between them whether it has a handler. */
static void install(expat_parser *self, int which)
{
    bool takes_text = which == CharacterDataHandler || which == DefaultHandler || which == DefaultHandlerExpand;
    bool is_wanted = self->handlers[which] || (takes_text && self->is_parsing);
#define INSTALL(name) \
    case name: XML_Set##name(self->parser, is_wanted ? on_##name : NULL); break;
    switch (which) {
        HANDLERS(INSTALL)
    }
}

/* Methods. */

static PyObject *parse(expat_parser *self, PyObject *data, bool is_final)
{
    if (self->is_parsing)
        return PyErr_Format(PyExc_RuntimeError, "cannot call Parse() from within a handler");
    self->is_parsing = true;
    int status = expat_parse(self->parser, data, is_final, expat_error);
    self->is_parsing = false;
    return status < 0 ? NULL : int_small(XML_STATUS_OK);
}

#define xmlparser_Parse_signature(PARAM, MARK) PARAM(object, data) PARAM(truth, isfinal, False) MARK(/)
BUILTIN_METHOD(xmlparser, Parse, "Parse the next part of the document.")
{
    PyObject *result = parse(SELF, args.data, args.isfinal);
    return result && flush_text(SELF) == 0 ? result : NULL;
}

BUILTIN_METHOD_O(xmlparser, ParseFile, file, "Parse the whole document from a binary file.")
{
    enum { READ_SIZE = 16 * 1024 };
    OWNED PyObject *read = NULL;
    if (PyObject_GetOptionalAttr(file, NAME(read), &read) == 0)
        return PyErr_Format(PyExc_TypeError, "argument must have 'read' attribute");
    while (read) {
        OWNED PyObject *data = PyObject_CallFunction(read, "i", READ_SIZE);
        if (data && !PyBytes_Check(data) && !PyByteArray_Check(data))
            return PyErr_Format(PyExc_TypeError, "read() did not return a bytes object (type=%.400s)",
                                Py_TYPE(data)->tp_name);
        bool is_final = data && !Py_SIZE(data);
        if (!data || !parse(SELF, data, is_final) || poll_signals() < 0)
            break;
        if (is_final)
            return flush_text(SELF) < 0 ? NULL : int_small(XML_STATUS_OK);
    }
    return NULL;
}

#define xmlparser_SetBase_signature(PARAM, MARK) PARAM(utf8, base) MARK(/)
BUILTIN_METHOD(xmlparser, SetBase, "Set the base of relative URIs.")
{
    return XML_SetBase(SELF->parser, args.base) ? Py_None : PyErr_NoMemory();
}
BUILTIN_METHOD_NOARGS(xmlparser, GetBase, "Give the base of relative URIs.")
{
    return plain(XML_GetBase(SELF->parser));
}

BUILTIN_METHOD_NOARGS(xmlparser, GetInputContext, "In a handler, give the input from the current event on.")
{
    int offset, size;
    const char *input = SELF->in_callback ? XML_GetInputContext(SELF->parser, &offset, &size) : NULL;
    return input ? PyBytes_FromStringAndSize(input + offset, size - offset) : Py_None;
}

/* Takes over `parser`, which is NULL if making it failed. */
static expat_parser *wrap(XML_Parser parser, PyObject *names)
{
    expat_parser *self = parser ? (expat_parser *)PyType_GenericAlloc(&parser_type, 0) : NULL;
    if (!self) {
        XML_ParserFree(parser);
        return (expat_parser *)PyErr_NoMemory();
    }
    XML_SetUserData(self->parser = parser, self);
    builder_init(&self->text, true);
    self->names = Py_XNewRef(names);
    self->text_limit = 8192;
    return self;
}

#define xmlparser_ExternalEntityParserCreate_signature(PARAM, MARK) \
    PARAM(utf8_or_none, context) PARAM(utf8, encoding, ABSENT) MARK(/)
BUILTIN_METHOD(xmlparser, ExternalEntityParserCreate,
               "Make a parser for an external entity, with the same settings and handlers.")
{
    expat_parser *child = wrap(XML_ExternalEntityParserCreate(SELF->parser, args.context, args.encoding), SELF->names);
    if (!child)
        return NULL;
    child->parent = Py_NewRef(self);
    memcpy(&child->text_limit, &SELF->text_limit,
           offsetof(expat_parser, in_callback) - offsetof(expat_parser, text_limit));
    for (int which = 0; which < HANDLER_COUNT; which++)
        child->handlers[which] = Py_XNewRef(SELF->handlers[which]);
    return (PyObject *)child;
}

#define xmlparser_SetParamEntityParsing_signature(PARAM, MARK) PARAM(int, flag) MARK(/)
BUILTIN_METHOD(xmlparser, SetParamEntityParsing,
               "Choose when parameter entities are parsed, and give 1 if that took effect.")
{
    return int_small(XML_SetParamEntityParsing(SELF->parser, args.flag) != 0);
}

#define xmlparser_UseForeignDTD_signature(PARAM, MARK) PARAM(truth, flag, True) MARK(/)
BUILTIN_METHOD(xmlparser, UseForeignDTD, "Ask for an external subset even if the document names none.")
{
    enum XML_Error code = XML_UseForeignDTD(SELF->parser, args.flag);
    return code ? expat_raise(expat_error, SELF->parser, code, XML_ErrorString(code)) : Py_None;
}

#define xmlparser_SetReparseDeferralEnabled_signature(PARAM, MARK) PARAM(truth, flag) MARK(/)
BUILTIN_METHOD(xmlparser, SetReparseDeferralEnabled, "Choose whether an unfinished token waits for much more input.")
{
    SELF->defers = expat_set_deferral(SELF->parser, args.flag) && args.flag;
    Py_RETURN_NONE;
}

BUILTIN_METHOD_NOARGS(xmlparser, GetReparseDeferralEnabled,
                      "Tell whether an unfinished token waits for much more input.")
{
    return bool_from(SELF->defers);
}

static PyObject *refuse_limit(expat_parser *self, const char *message)
{
    return expat_raise(expat_error, self->parser, XML_ERROR_INVALID_ARGUMENT,
                       message ?: "parser must be a root parser");
}

static PyObject *set_threshold(PyObject *self, PyObject *threshold, XML_Bool (*set)(XML_Parser, unsigned long long))
{
    uint64_t bytes;
    return PyLong_AsUInt64(threshold, &bytes) < 0 ? NULL
           : set(SELF->parser, bytes)             ? Py_None
                                                  : refuse_limit(SELF, NULL);
}

static PyObject *set_amplification(PyObject *self, double factor, XML_Bool (*set)(XML_Parser, float))
{
    return set(SELF->parser, (float)factor)
               ? Py_None
               : refuse_limit(SELF, factor >= 1 ? NULL : "'max_factor' must be at least 1.0");
}

#define FACTOR_SIGNATURE(PARAM, MARK) PARAM(double, max_factor) MARK(/)

BUILTIN_METHOD_O(xmlparser, SetBillionLaughsAttackProtectionActivationThreshold, threshold,
                 "Set how many bytes entities may expand to freely.")
{
    return set_threshold(self, threshold, XML_SetBillionLaughsAttackProtectionActivationThreshold);
}

#define xmlparser_SetBillionLaughsAttackProtectionMaximumAmplification_signature FACTOR_SIGNATURE
BUILTIN_METHOD(xmlparser, SetBillionLaughsAttackProtectionMaximumAmplification,
               "Set how many times larger entities may make the document.")
{
    return set_amplification(self, args.max_factor, XML_SetBillionLaughsAttackProtectionMaximumAmplification);
}

/* A parser has these two methods only if the library has the functions, from Expat 2.7.2 on. */

#define ALLOCATION_SETTER(what) dlsym(expat_library.handle, "XML_SetAllocTracker" what)

BUILTIN_METHOD_O(xmlparser, SetAllocTrackerActivationThreshold, threshold,
                 "Set how many bytes the parser may allocate freely.")
{
    return set_threshold(self, threshold, ALLOCATION_SETTER("ActivationThreshold"));
}

#define xmlparser_SetAllocTrackerMaximumAmplification_signature FACTOR_SIGNATURE
BUILTIN_METHOD(xmlparser, SetAllocTrackerMaximumAmplification,
               "Set how many times the document's size the parser may allocate.")
{
    return set_amplification(self, args.max_factor, ALLOCATION_SETTER("MaximumAmplification"));
}

static PyMethodDef allocation_methods[] = {BUILTIN_ROW(xmlparser, SetAllocTrackerActivationThreshold),
                                           BUILTIN_ROW(xmlparser, SetAllocTrackerMaximumAmplification),
                                           {0}};

/* Attributes. */

static int refuse_deletion(void) { return error_format(PyExc_RuntimeError, "Cannot delete attribute"); }
static PyObject *get_handler(PyObject *self, void *which)
{
    return Py_NewRef(SELF->handlers[(size_t)which] ?: Py_None);
}

static int set_handler(PyObject *self, PyObject *value, void *which)
{
    if (!value || ((size_t)which == CharacterDataHandler && flush_text(SELF) < 0))
        return value ? -1 : refuse_deletion();
    Py_XSETREF(SELF->handlers[(size_t)which], value == Py_None ? NULL : Py_NewRef(value));
    install(SELF, (int)(size_t)which);
    return 0;
}

static PyObject *get_flag(PyObject *self, void *offset) { return bool_from(*((bool *)self + (size_t)offset)); }

static int set_flag(PyObject *self, PyObject *value, void *offset)
{
    if (!value || arg_convert_truth(value, (bool *)self + (size_t)offset, (arg_place){0}) < 0)
        return value ? -1 : refuse_deletion();
    XML_SetReturnNSTriplet(SELF->parser, SELF->gives_prefixes);
    return SELF->buffers_text ? 0 : flush_text(SELF);
}

static int set_buffer_size(PyObject *self, PyObject *value, void *closure)
{
    if (!value || !PyLong_Check(value))
        return value ? error_format(PyExc_TypeError, "buffer_size must be an integer") : refuse_deletion();
    long size = PyLong_AsLong(value);
    if (size <= 0 || size > INT_MAX)
        return error_occurred() ? -1
                                : error_format(PyExc_ValueError,
                                               size <= 0 ? "buffer_size must be greater than zero"
                                                         : "buffer_size must not be greater than %i",
                                               INT_MAX);
    if (size != SELF->text_limit && flush_text(SELF) < 0)
        return -1;
    SELF->text_limit = (int)size;
    return 0;
}

// clang-format off
#define NUMBER_GETTER(name, value) static PyObject *name(PyObject *self, void *closure) \
    { return int_from_int64((int64_t)(value)); }
NUMBER_GETTER(get_code, XML_GetErrorCode(SELF->parser))
NUMBER_GETTER(get_line, XML_GetCurrentLineNumber(SELF->parser))
NUMBER_GETTER(get_column, XML_GetCurrentColumnNumber(SELF->parser))
NUMBER_GETTER(get_index, XML_GetCurrentByteIndex(SELF->parser))
NUMBER_GETTER(get_buffer_size, SELF->text_limit)
NUMBER_GETTER(get_buffer_used, SELF->text.length)

#define HANDLER_ATTRIBUTE(name) {#name, get_handler, set_handler, .closure = (void *)name},
#define FLAG(name, field) {name, get_flag, set_flag, .closure = (void *)offsetof(expat_parser, field)}
static PyGetSetDef attributes[] = {
    HANDLERS(HANDLER_ATTRIBUTE)
    {"ErrorCode", get_code}, {"ErrorLineNumber", get_line}, {"ErrorColumnNumber", get_column}, {"ErrorByteIndex",
        get_index},
    {"CurrentLineNumber", get_line}, {"CurrentColumnNumber", get_column}, {"CurrentByteIndex", get_index},
    {"buffer_size", get_buffer_size, set_buffer_size}, {"buffer_used", get_buffer_used},
    FLAG("buffer_text", buffers_text), FLAG("namespace_prefixes", gives_prefixes),
    FLAG("ordered_attributes", orders_attributes), FLAG("specified_attributes", only_specified), {0},
};
// clang-format on

XML_GC_SLOTS(parser, expat_parser, handlers, names,
             (XML_ParserFree(SELF->parser), builder_release(&SELF->text), Py_XDECREF(SELF->parent)))

static int traverse_with_parent(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(SELF->parent);
    return parser_traverse(self, visit, arg);
}

#define ROW(name) BUILTIN_ROW(xmlparser, name)
static PyTypeObject parser_type = {
    TYPE_HEAD("pyexpat.xmlparser", expat_parser),
    .tp_dealloc = parser_dealloc,
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_doc = "An XML parser that calls its handlers as it goes.",
    .tp_traverse = traverse_with_parent,
    .tp_clear = parser_clear,
    .tp_methods = (PyMethodDef[]){ROW(Parse),
                                  ROW(ParseFile),
                                  ROW(SetBase),
                                  ROW(GetBase),
                                  ROW(GetInputContext),
                                  ROW(ExternalEntityParserCreate),
                                  ROW(SetParamEntityParsing),
                                  ROW(UseForeignDTD),
                                  ROW(SetReparseDeferralEnabled),
                                  ROW(GetReparseDeferralEnabled),
                                  ROW(SetBillionLaughsAttackProtectionActivationThreshold),
                                  ROW(SetBillionLaughsAttackProtectionMaximumAmplification),
                                  {0}},
    .tp_members = (PyMemberDef[]){{"intern", _Py_T_OBJECT, offsetof(expat_parser, names), Py_READONLY}, {0}},
    .tp_getset = attributes,
    .tp_free = PyObject_GC_Del,
};

/* The module. */

#define pyexpat_ParserCreate_signature(PARAM, MARK)      \
    MARK(/)                                              \
    PARAM(utf8_or_none, encoding, None, NULL)            \
    PARAM(utf8_or_none, namespace_separator, None, NULL) \
    PARAM(object, intern, ABSENT)
BUILTIN_FUNCTION(pyexpat, ParserCreate, "Make a parser, which resolves namespaces if it is given a separator.")
{
    if (args.namespace_separator && strlen(args.namespace_separator) > 1)
        return PyErr_Format(PyExc_ValueError, "namespace_separator must be at most one character, omitted, or None");
    if (args.intern && args.intern != Py_None && !PyDict_Check(args.intern))
        return PyErr_Format(PyExc_TypeError, "intern must be a dictionary");
    OWNED PyObject *names = args.intern ? Py_NewRef(args.intern) : PyDict_New();
    expat_parser *parser =
        names ? wrap(expat_create(args.encoding, args.namespace_separator), names == Py_None ? NULL : names) : NULL;
    if (parser)
        parser->defers = expat_set_deferral(parser->parser, true);
    return (PyObject *)parser;
}

#define pyexpat_ErrorString_signature(PARAM, MARK) PARAM(int, code) MARK(/)
BUILTIN_FUNCTION(pyexpat, ErrorString, "Describe an error code.") { return plain(XML_ErrorString(args.code)); }

/* Borrowed. */
static PyObject *add_submodule(PyObject *module, const char *full_name)
{
    OWNED PyObject *submodule = PyImport_AddModuleRef(full_name);
    return PyModule_AddObjectRef(module, strchr(full_name, '.') + 1, submodule) < 0 ? NULL : submodule;
}

static int add_errors(PyObject *errors)
{
    /* In the order of their codes, from 1. */
    static const char names[] =
        "NO_MEMORY SYNTAX NO_ELEMENTS INVALID_TOKEN UNCLOSED_TOKEN PARTIAL_CHAR TAG_MISMATCH DUPLICATE_ATTRIBUTE "
        "JUNK_AFTER_DOC_ELEMENT PARAM_ENTITY_REF UNDEFINED_ENTITY RECURSIVE_ENTITY_REF ASYNC_ENTITY BAD_CHAR_REF "
        "BINARY_ENTITY_REF ATTRIBUTE_EXTERNAL_ENTITY_REF MISPLACED_XML_PI UNKNOWN_ENCODING INCORRECT_ENCODING "
        "UNCLOSED_CDATA_SECTION EXTERNAL_ENTITY_HANDLING NOT_STANDALONE UNEXPECTED_STATE ENTITY_DECLARED_IN_PE "
        "FEATURE_REQUIRES_XML_DTD CANT_CHANGE_FEATURE_ONCE_PARSING UNBOUND_PREFIX UNDECLARING_PREFIX INCOMPLETE_PE "
        "XML_DECL TEXT_DECL PUBLICID SUSPENDED NOT_SUSPENDED ABORTED FINISHED SUSPEND_PE RESERVED_PREFIX_XML "
        "RESERVED_PREFIX_XMLNS RESERVED_NAMESPACE_URI INVALID_ARGUMENT NO_BUFFER AMPLIFICATION_LIMIT_BREACH "
        "NOT_STARTED ";
    OWNED PyObject *codes = PyDict_New();
    OWNED PyObject *messages = PyDict_New();
    if (!errors || PyModule_AddObjectRef(errors, "codes", codes) < 0 ||
        PyModule_AddObjectRef(errors, "messages", messages) < 0)
        return -1;
    int code = 1;
    for (const char *name = names, *end; (end = strchr(name, ' ')); name = end + 1, code++) {
        OWNED PyObject *key = PyUnicode_FromFormat("XML_ERROR_%.*s", (int)(end - name), name);
        /* Only the last can be unknown to the library. */
        OWNED PyObject *message = plain(XML_ErrorString(code) ?: "parser not started");
        if (!key || !message || PyObject_SetAttr(errors, key, message) < 0 ||
            PyDict_SetItem(codes, message, int_small(code)) < 0 ||
            PyDict_SetItem(messages, int_small(code), message) < 0)
            return -1;
    }
    return 0;
}

static PyObject *list_features(void)
{
    OWNED PyObject *list = PyList_New(0);
    for (const XML_Feature *feature = XML_GetFeatureList(); list && feature->feature != XML_FEATURE_END; feature++) {
        PyObject *item = Py_BuildValue("sl", feature->name, feature->value);
        if (!item || list_append_steal(list, item) < 0)
            return NULL;
    }
    return ref_take(&list);
}

static int populate(PyObject *module)
{
    static const int_constant choices[] = {CONSTANT(XML_PARAM_ENTITY_PARSING_NEVER),
                                           CONSTANT(XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE),
                                           CONSTANT(XML_PARAM_ENTITY_PARSING_ALWAYS)};
    static const int_constant kinds[] = {
        CONSTANT(XML_CTYPE_EMPTY),  CONSTANT(XML_CTYPE_ANY),   CONSTANT(XML_CTYPE_MIXED), CONSTANT(XML_CTYPE_NAME),
        CONSTANT(XML_CTYPE_CHOICE), CONSTANT(XML_CTYPE_SEQ),   CONSTANT(XML_CQUANT_NONE), CONSTANT(XML_CQUANT_OPT),
        CONSTANT(XML_CQUANT_REP),   CONSTANT(XML_CQUANT_PLUS),
    };
    PyObject *model = library_load(&expat_library) < 0 ? NULL : add_submodule(module, "pyexpat.model");
    if (!model || PyType_Ready(&parser_type) < 0 ||
        (ALLOCATION_SETTER("MaximumAmplification") && type_add_methods(&parser_type, allocation_methods) < 0))
        return -1;
    XML_Expat_Version version = XML_ExpatVersionInfo();
    bool failed =
        module_add_constants(model, kinds) < 0 || module_add_constants(module, choices) < 0 ||
        add_errors(add_submodule(module, "pyexpat.errors")) < 0 ||
        PyModule_AddObjectRef(module, "error",
                              expat_error =
                                  expat_error ?: PyErr_NewException("xml.parsers.expat.ExpatError", NULL, NULL)) < 0 ||
        PyModule_AddObjectRef(module, "ExpatError", expat_error) < 0 ||
        PyModule_AddObjectRef(module, "XMLParserType", (PyObject *)&parser_type) < 0 ||
        PyModule_Add(module, "features", list_features()) < 0 ||
        PyModule_AddStringConstant(module, "EXPAT_VERSION", XML_ExpatVersion()) < 0 ||
        PyModule_AddStringConstant(module, "native_encoding", "UTF-8") < 0 ||
        PyModule_Add(module, "version_info", Py_BuildValue("iii", version.major, version.minor, version.micro)) < 0;
    return failed ? -1 : 0;
}

static PyMethodDef functions[] = {BUILTIN_ROW(pyexpat, ParserCreate), BUILTIN_ROW(pyexpat, ErrorString), {0}};

DEFINE_MODULE(pyexpat, "The Expat XML parser.", functions, populate);
