/* modules/xml/expat.c: loads Expat, and makes, feeds and reports on its parsers. */
#include "base/random.h"
#include "modules/xml/xml.h"

#include <dlfcn.h>

// clang-format off
#define expat_functions(X) \
    X(XML_ErrorString) X(XML_ExpatVersion) X(XML_ExpatVersionInfo) X(XML_ExternalEntityParserCreate) \
        X(XML_FreeContentModel) \
    X(XML_GetBase) X(XML_GetCurrentByteIndex) X(XML_GetCurrentColumnNumber) X(XML_GetCurrentLineNumber) \
        X(XML_GetErrorCode) \
    X(XML_GetFeatureList) X(XML_GetInputContext) X(XML_GetSpecifiedAttributeCount) X(XML_Parse) X(XML_ParserCreate_MM) \
    X(XML_ParserFree) X(XML_SetAttlistDeclHandler) X(XML_SetBase) \
        X(XML_SetBillionLaughsAttackProtectionActivationThreshold) \
    X(XML_SetBillionLaughsAttackProtectionMaximumAmplification) X(XML_SetCharacterDataHandler) \
        X(XML_SetCommentHandler) \
    X(XML_SetDefaultHandler) X(XML_SetDefaultHandlerExpand) X(XML_SetElementDeclHandler) X(XML_SetEncoding) \
    X(XML_SetEndCdataSectionHandler) X(XML_SetEndDoctypeDeclHandler) X(XML_SetEndElementHandler) \
    X(XML_SetEndNamespaceDeclHandler) X(XML_SetEntityDeclHandler) X(XML_SetExternalEntityRefHandler) \
    X(XML_SetHashSalt) X(XML_SetNotStandaloneHandler) X(XML_SetNotationDeclHandler) X(XML_SetParamEntityParsing) \
    X(XML_SetProcessingInstructionHandler) X(XML_SetReturnNSTriplet) X(XML_SetSkippedEntityHandler) \
    X(XML_SetStartCdataSectionHandler) X(XML_SetStartDoctypeDeclHandler) X(XML_SetStartElementHandler) \
    X(XML_SetStartNamespaceDeclHandler) X(XML_SetUnknownEncodingHandler) X(XML_SetUnparsedEntityDeclHandler) \
    X(XML_SetUserData) X(XML_SetXmlDeclHandler) X(XML_StopParser) X(XML_UseForeignDTD)
// clang-format on
DELAYED_LIBRARY(expat, "libexpat.so.1");

/* What only newer versions of Expat have; NULL otherwise. */
static XML_Bool (*set_long_salt)(XML_Parser, const uint8_t salt[16]), (*set_deferral)(XML_Parser, XML_Bool);

/* The secret of the parsers' hash tables. Left to itself, each parser would ask the kernel for one. */
static unsigned long salt[2];

static int prepare_for_parsers(void)
{
    if (os_random(salt, sizeof salt) < 0)
        return PyErr_SetFromErrno(PyExc_OSError), -1;
    set_long_salt = dlsym(expat_library.handle, "XML_SetHashSalt16Bytes");
    set_deferral = dlsym(expat_library.handle, "XML_SetReparseDeferralEnabled");
    return 0;
}

static int describe_encoding(void *context, const XML_Char *name, XML_Encoding *encoding)
{
    char bytes[256];
    for (int byte = 0; byte < 256; byte++)
        bytes[byte] = (char)byte;
    OWNED PyObject *text = error_occurred() ? NULL : PyUnicode_Decode(bytes, sizeof bytes, name, "replace");
    if (text && PyUnicode_GET_LENGTH(text) != sizeof bytes)
        PyErr_SetString(PyExc_ValueError, "multi-byte encodings are not supported");
    if (error_occurred())
        return XML_STATUS_ERROR;
    *encoding = (XML_Encoding){0};
    for (int byte = 0; byte < 256; byte++) {
        Py_UCS4 c = PyUnicode_READ_CHAR(text, byte);
        encoding->map[byte] = c == Py_UNICODE_REPLACEMENT_CHARACTER ? -1 : (int)c;
    }
    return XML_STATUS_OK;
}

XML_Parser expat_create(const char *encoding, const char *separator)
{
    static const XML_Memory_Handling_Suite memory = {PyMem_Malloc, PyMem_Realloc, PyMem_Free};
    if (!salt[0] && prepare_for_parsers() < 0)
        return NULL;
    XML_Parser parser = XML_ParserCreate_MM(encoding, &memory, separator);
    if (!parser)
        return (XML_Parser)PyErr_NoMemory();
    if (set_long_salt)
        set_long_salt(parser, (const uint8_t *)salt);
    else
        XML_SetHashSalt(parser, salt[0]);
    XML_SetUnknownEncodingHandler(parser, describe_encoding, NULL);
    return parser;
}

PyObject *expat_raise(PyObject *type, XML_Parser parser, enum XML_Error code, const char *message)
{
    unsigned long line = XML_GetCurrentLineNumber(parser), column = XML_GetCurrentColumnNumber(parser);
    OWNED PyObject *error =
        PyObject_CallFunction(type, "N", PyUnicode_FromFormat("%s: line %lu, column %lu", message, line, column));
    OWNED PyObject *details = !error ? NULL
                              : type == tree_parse_error
                                  ? Py_BuildValue("{sis(kk)}", "code", code, "position", line, column)
                                  : Py_BuildValue("{sisksk}", "code", code, "offset", column, "lineno", line);
    OWNED PyObject *dict = details ? PyObject_GenericGetDict(error, NULL) : NULL;
    if (dict && PyDict_Update(dict, details) == 0)
        PyErr_SetObject(type, error);
    return NULL;
}

int expat_parse(XML_Parser parser, PyObject *data, bool is_final, PyObject *error_type)
{
    enum { PIECE = 1 << 20 };
    Py_buffer view;
    if (arg_convert_str_or_buffer(data, &view, (arg_place){0}) < 0)
        return -1;
    if (PyUnicode_Check(data))
        XML_SetEncoding(parser, "utf-8");
    Py_ssize_t done = 0;
    enum XML_Status status;
    do {
        int size = (int)Py_MIN(view.len - done, PIECE);
        status = XML_Parse(parser, (const char *)view.buf + done, size, is_final && done + size == view.len);
        done += size;
    } while (status == XML_STATUS_OK && done < view.len && !error_occurred() && poll_signals() == 0);
    PyBuffer_Release(&view);
    if (status == XML_STATUS_ERROR && !error_occurred())
        expat_raise(error_type, parser, XML_GetErrorCode(parser), XML_ErrorString(XML_GetErrorCode(parser)));
    return error_occurred() ? -1 : 0;
}

bool expat_set_deferral(XML_Parser parser, bool enabled) { return set_deferral && set_deferral(parser, enabled); }
