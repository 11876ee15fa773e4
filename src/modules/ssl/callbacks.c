/* modules/ssl/callbacks.c: what OpenSSL calls during a handshake. */
#include "modules/ssl/ssl.h"

static tls_connection *connection_of(const SSL *ssl) { return SSL_get_app_data(ssl); }
static PyObject *callback_of(const SSL *ssl, int which)
{
    return Py_XNewRef(connection_of(ssl)->context->callbacks[which]);
}

/* The object that Python code knows the connection by. */
static PyObject *public_face(const SSL *ssl)
{
    tls_connection *connection = connection_of(ssl);
    PyObject *reference = connection->owner ?: connection->socket, *face;
    return !reference ? Py_NewRef(connection) : PyWeakref_GetRef(reference, &face) > 0 ? face : Py_None;
}

int tls_on_server_name(SSL *ssl, int *alert, void *unused)
{
    IN_PYTHON;
    OWNED PyObject *callback = callback_of(ssl, ON_SERVER_NAME);
    if (!callback)
        return SSL_TLSEXT_ERR_OK;
    OWNED PyObject *face = public_face(ssl);
    if (face == Py_None) {
        *alert = SSL_AD_INTERNAL_ERROR;
        return SSL_TLSEXT_ERR_ALERT_FATAL;
    }
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    OWNED PyObject *text = name ? PyUnicode_DecodeASCII(name, (Py_ssize_t)strlen(name), NULL) : Py_None;
    OWNED PyObject *result =
        text ? PyObject_CallFunction(callback, "OOO", face, text, connection_of(ssl)->context) : NULL;
    if (result == Py_None)
        return SSL_TLSEXT_ERR_OK;
    *alert = result ? PyLong_AsInt(result) : SSL_AD_HANDSHAKE_FAILURE;
    if (error_occurred() && (result || !text))
        *alert = SSL_AD_INTERNAL_ERROR;
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored in ssl servername callback %R", callback);
    return SSL_TLSEXT_ERR_ALERT_FATAL;
}

void tls_on_message(int writing, int version, int content_type, const void *data, size_t size, SSL *ssl, void *unused)
{
    IN_PYTHON;
    OWNED PyObject *callback = callback_of(ssl, ON_MESSAGE);
    const uint8_t *bytes = data;
    int type = content_type == SSL3_RT_CHANGE_CIPHER_SPEC ? SSL3_MT_CHANGE_CIPHER_SPEC
               : size > (content_type == SSL3_RT_ALERT)   ? bytes[content_type == SSL3_RT_ALERT]
                                                          : -1;
    if (content_type == SSL3_RT_HEADER && size >= 3)
        version = bytes[1] << 8 | bytes[2];
    OWNED PyObject *result =
        callback ? PyObject_CallFunction(callback, "Nsiiiy#", public_face(ssl), writing ? "write" : "read", version,
                                         content_type, type, data, size)
                 : NULL;
    if (error_occurred())
        Py_XSETREF(connection_of(ssl)->callback_error, PyErr_GetRaisedException());
}

void tls_on_key(const SSL *ssl, const char *line)
{
    IN_PYTHON;
    tls_connection *connection = connection_of(ssl);
    FILE *log = connection->context->keylog;
    if (log && (fprintf(log, "%s\n", line) < 0 || fflush(log) != 0)) {
        PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, connection->context->keylog_path);
        Py_XSETREF(connection->callback_error, PyErr_GetRaisedException());
    }
}

/* The server's order decides. The result points into the client's list, which outlives a change of ours. */
int tls_on_alpn(SSL *ssl, const uint8_t **chosen, uint8_t *chosen_size, const uint8_t *offered, unsigned size,
                void *unused)
{
    IN_PYTHON;
    PyObject *list = connection_of(ssl)->context->alpn_protocols;
    const uint8_t *ours = list ? (uint8_t *)PyBytes_AS_STRING(list) : NULL;
    for (Py_ssize_t at = 0; list && at + ours[at] < PyBytes_GET_SIZE(list); at += ours[at] + 1) {
        for (const uint8_t *theirs = offered; theirs < offered + size; theirs += *theirs + 1) {
            if (*theirs == ours[at] && !memcmp(theirs + 1, ours + at + 1, *theirs)) {
                *chosen = theirs + 1;
                *chosen_size = *theirs;
                return SSL_TLSEXT_ERR_OK;
            }
        }
    }
    return SSL_TLSEXT_ERR_NOACK;
}

static PyObject *ask_for_key(const SSL *ssl, int which, const char *text)
{
    OWNED PyObject *callback = callback_of(ssl, which);
    OWNED PyObject *argument = text && *text ? PyUnicode_FromString(text) : Py_None;
    error_discard(PyExc_UnicodeDecodeError); /* the peer's mistake, which only fails the handshake */
    return callback && argument ? PyObject_CallOneArg(callback, argument) : NULL;
}

static unsigned no_key(void)
{
    if (error_occurred())
        PyErr_FormatUnraisable("Exception ignored in ssl PSK callback");
    return 0;
}

unsigned tls_on_psk_client(SSL *ssl, const char *hint, char *identity, unsigned identity_room, uint8_t *key,
                           unsigned key_room)
{
    IN_PYTHON;
    OWNED PyObject *result = ask_for_key(ssl, ON_PSK_CLIENT, hint);
    const char *name, *secret;
    Py_ssize_t name_size, size;
    if (!result || !PyArg_ParseTuple(result, "z#y#", &name, &name_size, &secret, &size) || name_size >= identity_room ||
        size > key_room)
        return no_key();
    memcpy(identity, name ?: "", (size_t)name_size + 1);
    memcpy(key, secret, (size_t)size);
    return (unsigned)size;
}

unsigned tls_on_psk_server(SSL *ssl, const char *identity, uint8_t *key, unsigned key_room)
{
    IN_PYTHON;
    OWNED PyObject *result = ask_for_key(ssl, ON_PSK_SERVER, identity);
    char *secret;
    Py_ssize_t size;
    if (!result || PyBytes_AsStringAndSize(result, &secret, &size) < 0 || size > key_room)
        return no_key();
    memcpy(key, secret, (size_t)size);
    return (unsigned)size;
}
