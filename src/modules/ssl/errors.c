/* modules/ssl/errors.c: SSLError and its subclasses, raised from OpenSSL's queue of errors. */
#include "modules/ssl/ssl.h"

PyObject *tls_errors[TLS_ERROR_COUNT];

/* OpenSSL's name for a reason is its message in capitals. */
static PyObject *reason_name(unsigned long error)
{
    const char *text = ERR_reason_error_string(error);
    if (!text)
        return Py_None;
    char name[128], *end = name;
    if (!strncmp(text, "ssl/tls ", 8)) {
        end = stpcpy(end, "SSLV3");
        text += 7;
    }
    for (; *text && end < name + sizeof name; text++)
        *end++ = (char)(Py_ISALNUM(*text) ? Py_TOUPPER(*text) : '_');
    return PyUnicode_FromStringAndSize(name, end - name);
}

static const char *library_name(unsigned long error)
{
#define LIBRARY(name) [ERR_LIB_##name] = #name
    static const char *const names[] = {LIBRARY(SYS),  LIBRARY(BN),   LIBRARY(RSA),         LIBRARY(DH),
                                        LIBRARY(EVP),  LIBRARY(OBJ),  LIBRARY(PEM),         LIBRARY(DSA),
                                        LIBRARY(X509), LIBRARY(ASN1), LIBRARY(CRYPTO),      LIBRARY(EC),
                                        LIBRARY(SSL),  LIBRARY(BIO),  LIBRARY(X509V3),      LIBRARY(PKCS12),
                                        LIBRARY(RAND), LIBRARY(PROV), LIBRARY(OSSL_DECODER)};
    return (size_t)ERR_GET_LIB(error) < COUNT_OF(names) ? names[ERR_GET_LIB(error)] : NULL;
}

static PyObject *verify_message(tls_connection *connection, long code)
{
    if (code == X509_V_ERR_HOSTNAME_MISMATCH || code == X509_V_ERR_IP_ADDRESS_MISMATCH)
        return PyUnicode_FromFormat("%s mismatch, certificate is not valid for '%S'.",
                                    code == X509_V_ERR_HOSTNAME_MISMATCH ? "Hostname" : "IP address",
                                    connection->hostname);
    return PyUnicode_FromString(X509_verify_cert_error_string(code));
}

PyObject *tls_raise(int kind, int number, const char *message, tls_connection *connection)
{
    unsigned long error = message && !number ? 0 : ERR_peek_last_error();
    ERR_clear_error();
    const char *library = library_name(error);
    long code = kind == TLS_VERIFY_ERROR ? SSL_get_verify_result(connection->handle) : 0;
    OWNED PyObject *reason = error ? reason_name(error) : Py_None;
    OWNED PyObject *why = kind == TLS_VERIFY_ERROR ? verify_message(connection, code) : STRING("");
    if (!reason || !why)
        return NULL;
    OWNED PyObject *label =
        !library ? STRING("") : PyUnicode_FromFormat(reason == Py_None ? "[%s] " : "[%s: %U] ", library, reason);
    OWNED PyObject *text = label ? PyUnicode_FromFormat("%U%s%s%U", label, message ?: ERR_reason_error_string(error) ?: "unknown error", kind == TLS_VERIFY_ERROR ? ": " : "", why) : NULL;
    OWNED PyObject *exception =
        text ? PyObject_CallFunction(tls_errors[kind], "iO", number ?: ERR_GET_REASON(error), text) : NULL;
    OWNED PyObject *details =
        exception ? Py_BuildValue(kind == TLS_VERIFY_ERROR ? "{sO sz sO sl}" : "{sO sz}", "reason", reason, "library",
                                  library, "verify_message", why, "verify_code", code)
                  : NULL;
    if (details && PyObject_GenericSetDict(exception, details, NULL) == 0)
        error_raise(ref_take(&exception));
    return NULL;
}

static PyObject *error_text(PyObject *self)
{
    PyOSErrorObject *error = (PyOSErrorObject *)self;
    return PyObject_Str(error->strerror && PyUnicode_Check(error->strerror) ? error->strerror : error->args);
}

int tls_add_errors(PyObject *module)
{
    static const char *const names[] = {
        "ssl.SSLError",         "ssl.SSLCertVerificationError", "ssl.SSLZeroReturnError", "ssl.SSLWantWriteError",
        "ssl.SSLWantReadError", "ssl.SSLSyscallError",          "ssl.SSLEOFError"};
    PyType_Spec root = {names[TLS_ERROR], .flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE,
                        .slots = (PyType_Slot[]){{Py_tp_str, error_text}, {0}}};
    for (int i = 0; i < TLS_ERROR_COUNT; i++) {
        OWNED PyObject *bases =
            i == TLS_ERROR ? NULL
                           : PyTuple_Pack(i == TLS_VERIFY_ERROR ? 2 : 1, tls_errors[TLS_ERROR], PyExc_ValueError);
        if (!tls_errors[i] && !error_occurred())
            tls_errors[i] =
                bases ? PyErr_NewException(names[i], bases, NULL) : PyType_FromSpecWithBases(&root, PyExc_OSError);
        if (error_occurred() || PyModule_AddType(module, (PyTypeObject *)tls_errors[i]) < 0)
            return -1;
    }
    return 0;
}
