/* modules/ssl/connection.c: _SSLSocket, one TLS connection, and its sessions. */
#include "modules/ssl/ssl.h"

#include "types/tuple.h"

#include <poll.h>

#define TLS(object) ((tls_connection *)(object))
#define HANDLE(object) (TLS(object)->handle)

typedef struct {
    PyObject_HEAD
    SSL_SESSION *handle;
    tls_context *context;
} session_object;

#define SESSION(object) ((session_object *)(object))

static int set_session(PyObject *self, PyObject *session, void *unused)
{
    if (!session || !Py_IS_TYPE(session, &tls_session_type))
        return error_format(PyExc_TypeError, "Value is not a SSLSession.");
    const char *problem = SESSION(session)->context != TLS(self)->context ? "Session refers to a different SSLContext."
                          : TLS(self)->is_server               ? "Cannot set session for server-side SSLSocket."
                          : SSL_is_init_finished(HANDLE(self)) ? "Cannot set session after handshake."
                                                               : NULL;
    return problem                                                   ? error_format(PyExc_ValueError, "%s", problem)
           : SSL_set_session(HANDLE(self), SESSION(session)->handle) ? 0
                                                                     : (tls_error(NULL), -1);
}

static int set_owner(PyObject *self, PyObject *owner, void *unused)
{
    Py_XSETREF(TLS(self)->owner, owner ? PyWeakref_NewRef(owner, NULL) : NULL);
    return error_occurred() ? -1 : 0;
}

/* An address is checked against the certificate, but never sent as a server name. */
static int set_hostname(tls_connection *self, PyObject *given)
{
    char *name = NULL;
    if (!PyArg_Parse(given, "es", "ascii", &name))
        return -1;
    self->hostname = PyUnicode_FromString(name);
    PyMem_Free(name);
    if (!self->hostname || !*(name = PyUnicode_DATA(self->hostname)) || *name == '.')
        return self->hostname ? error_format(PyExc_ValueError,
                                             "server_hostname cannot be an empty string or start with a leading dot.")
                              : -1;
    ASN1_OCTET_STRING *address = a2i_IPADDRESS(name);
    ASN1_OCTET_STRING_free(address);
    ERR_clear_error();
    X509_VERIFY_PARAM *verification = SSL_get0_param(self->handle);
    if ((!address && !SSL_set_tlsext_host_name(self->handle, name)) ||
        (self->context->checks_hostname && !(address ? X509_VERIFY_PARAM_set1_ip_asc(verification, name)
                                                     : X509_VERIFY_PARAM_set1_host(verification, name, 0))))
        return tls_error(NULL), -1;
    return 0;
}

PyObject *tls_connection_new(tls_context *context, PyObject *socket, tls_buffer *incoming, tls_buffer *outgoing,
                             bool is_server, PyObject *hostname, PyObject *owner, PyObject *session)
{
    ERR_clear_error();
    if (context->protocol == (is_server ? PROTOCOL_TLS_CLIENT : PROTOCOL_TLS_SERVER))
        return tls_error(is_server ? "Cannot create a server socket with a PROTOCOL_TLS_CLIENT context"
                                   : "Cannot create a client socket with a PROTOCOL_TLS_SERVER context");
    OWNED PyObject *self = PyType_GenericAlloc(&tls_connection_type, 0);
    SSL *ssl = self ? HANDLE(self) = SSL_new(context->handle) : NULL;
    if (!ssl)
        return self ? tls_error(NULL) : NULL;
    TLS(self)->context = CONTEXT(Py_NewRef(context));
    TLS(self)->is_server = is_server;
    SSL_set_app_data(ssl, self);
    if (socket) {
        SSL_set_fd(ssl, ((socket_object *)socket)->fd);
    } else {
        BIO_up_ref(incoming->handle);
        BIO_up_ref(outgoing->handle);
        SSL_set0_rbio(ssl, incoming->handle);
        SSL_set0_wbio(ssl, outgoing->handle);
    }
    if (context->post_handshake_auth && !is_server)
        SSL_set_post_handshake_auth(ssl, true);
    if (context->post_handshake_auth && is_server && SSL_get_verify_mode(ssl) & SSL_VERIFY_PEER)
        SSL_set_verify(ssl, SSL_get_verify_mode(ssl) | SSL_VERIFY_POST_HANDSHAKE, NULL);
    if (is_server)
        SSL_set_session_id_context(ssl, (const uint8_t *)"Python", 7);
    (is_server ? SSL_set_accept_state : SSL_set_connect_state)(ssl);
    if ((socket && !(TLS(self)->socket = PyWeakref_NewRef(socket, NULL))) ||
        (hostname != Py_None && set_hostname(TLS(self), hostname) < 0) ||
        (owner != Py_None && set_owner(self, owner, NULL) < 0) ||
        (session != Py_None && set_session(self, session, NULL) < 0))
        return NULL;
    return ref_take(&self);
}

static int connection_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(TLS(self)->context);
    Py_VISIT(TLS(self)->callback_error);
    return 0;
}

static void connection_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    /* OpenSSL would not resume the session of a connection that was dropped without a goodbye. */
    if (HANDLE(self))
        SSL_set_shutdown(HANDLE(self), SSL_get_shutdown(HANDLE(self)) | SSL_SENT_SHUTDOWN);
    SSL_free(HANDLE(self));
    PyObject *held[] = {(PyObject *)TLS(self)->context, TLS(self)->socket, TLS(self)->owner, TLS(self)->hostname,
                        TLS(self)->callback_error};
    PyObject_GC_Del(self);
    refs_release(held, COUNT_OF(held));
}

/* I/O. */

typedef struct {
    enum { HANDSHAKE, READ, WRITE, SHUTDOWN } kind;
    void *data;
    size_t size, done;
} operation;

static int attempt(SSL *ssl, operation *what)
{
    ERR_clear_error();
    errno = 0;
    int result = what->kind == READ        ? SSL_read_ex(ssl, what->data, what->size, &what->done)
                 : what->kind == WRITE     ? SSL_write_ex(ssl, what->data, what->size, &what->done)
                 : what->kind == HANDSHAKE ? SSL_do_handshake(ssl)
                                           : SSL_shutdown(ssl);
    /* A first 0 from SSL_shutdown says that our goodbye is sent; the second call waits for the peer's. */
    if (what->kind == SHUTDOWN && result == 0)
        return (result = SSL_shutdown(ssl)) >= 0 ? SSL_ERROR_NONE : SSL_get_error(ssl, result);
    return result > 0 ? SSL_ERROR_NONE : SSL_get_error(ssl, result);
}

static PyObject *raise_for(tls_connection *self, int outcome, int system_error)
{
    unsigned long error = ERR_peek_last_error();
    int reason = ERR_GET_LIB(error) == ERR_LIB_SSL ? ERR_GET_REASON(error) : 0;
    if (outcome == SSL_ERROR_ZERO_RETURN)
        return tls_raise(TLS_ZERO_RETURN, outcome, "TLS/SSL connection has been closed (EOF)", NULL);
    if (outcome == SSL_ERROR_WANT_READ)
        return tls_raise(TLS_WANT_READ, outcome, "The operation did not complete (read)", NULL);
    if (outcome == SSL_ERROR_WANT_WRITE)
        return tls_raise(TLS_WANT_WRITE, outcome, "The operation did not complete (write)", NULL);
    if (ERR_SYSTEM_ERROR(error) || (!error && system_error)) {
        ERR_clear_error();
        return os_error_code(error ? ERR_GET_REASON(error) : system_error);
    }
    if (reason == SSL_R_UNEXPECTED_EOF_WHILE_READING || (outcome == SSL_ERROR_SYSCALL && !error))
        return tls_raise(TLS_EOF, SSL_ERROR_EOF, "EOF occurred in violation of protocol", NULL);
    return tls_raise(reason == SSL_R_CERTIFICATE_VERIFY_FAILED ? TLS_VERIFY_ERROR : TLS_ERROR, outcome,
                     error ? NULL : "A failure in the SSL library occurred", self);
}

/* Returns the socket, or None if there are only buffers, once the operation is complete. */
static PyObject *perform(tls_connection *self, operation *what)
{
    static const char *const names[] = {"handshake", "read", "write", "read"};
    OWNED socket_object *socket = NULL;
    if (self->socket && (PyWeakref_GetRef(self->socket, (PyObject **)&socket) <= 0 || socket->fd < 0))
        return tls_raise(TLS_ERROR, 9,
                         socket ? "Underlying socket has been closed." : "Underlying socket connection gone", NULL);
    for (PyTime_t deadline = socket && socket->timeout > 0 ? time_deadline(socket->timeout) : TIME_FOREVER;;) {
        int outcome = socket ? BLOCKING(attempt(self->handle, what)) : attempt(self->handle, what),
            system_error = errno;
        if (self->callback_error) {
            error_raise(ref_take(&self->callback_error));
            return NULL;
        }
        if (outcome == SSL_ERROR_NONE || (outcome == SSL_ERROR_ZERO_RETURN && what->kind == READ &&
                                          SSL_get_shutdown(self->handle) == SSL_RECEIVED_SHUTDOWN))
            return ref_take(&socket) ?: Py_None;
        if ((outcome != SSL_ERROR_WANT_READ && outcome != SSL_ERROR_WANT_WRITE) || !socket || socket->timeout == 0)
            return raise_for(self, outcome, system_error);
        if (poll_signals() < 0)
            return NULL;
        if (socket->fd < 0)
            return PyErr_Format(tls_errors[TLS_ERROR], "Underlying socket has been closed.");
        if (socket_await(socket, outcome == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, &deadline) < 0)
            return error_discard(PyExc_TimeoutError)
                       ? PyErr_Format(PyExc_TimeoutError, "The %s operation timed out", names[what->kind])
                       : NULL;
    }
}

static Py_ssize_t transfer(PyObject *self, operation what)
{
    OWNED PyObject *socket = perform(TLS(self), &what);
    return socket ? (Py_ssize_t)what.done : -1;
}

BUILTIN_METHOD_NOARGS(_SSLSocket, do_handshake, "Complete the handshake.")
{
    return transfer(self, (operation){HANDSHAKE}) < 0 ? NULL : Py_None;
}
BUILTIN_METHOD_NOARGS(_SSLSocket, shutdown, "Exchange goodbyes, and return the socket.")
{
    return perform(TLS(self), &(operation){SHUTDOWN});
}
BUILTIN_METHOD_NOARGS(_SSLSocket, pending, "Return how many bytes are decrypted and waiting.")
{
    return PyLong_FromLong(SSL_pending(HANDLE(self)));
}

#define _SSLSocket_write_signature(PARAM, MARK) PARAM(buffer, b) MARK(/)
BUILTIN_METHOD(_SSLSocket, write, "Send bytes, and return how many.")
{
    return os_int(transfer(self, (operation){WRITE, args.b.buf, (size_t)args.b.len}));
}

#define _SSLSocket_read_signature(PARAM, MARK) PARAM(ssize, size) PARAM(writable_buffer, buffer, ABSENT) MARK(/)
BUILTIN_METHOD(_SSLSocket, read, "Return up to size bytes; with a buffer, put them there and return how many.")
{
    if (args.buffer.obj) {
        Py_ssize_t size = args.size > 0 ? Py_MIN(args.size, args.buffer.len) : args.buffer.len;
        return os_int(size ? transfer(self, (operation){READ, args.buffer.buf, (size_t)size}) : 0);
    }
    if (args.size < 0)
        return PyErr_Format(PyExc_ValueError, "size should not be negative");
    /* One read never gives more than one record. */
    Py_ssize_t size = Py_MIN(args.size, SSL3_RT_MAX_PLAIN_LENGTH);
    OWNED PyObject *record = PyBytes_FromStringAndSize(NULL, size);
    if (!record || !size)
        return ref_take(&record);
    Py_ssize_t got = transfer(self, (operation){READ, PyBytes_AS_STRING(record), (size_t)size});
    return got < 0 || _PyBytes_Resize(&record, got) < 0 ? NULL : ref_take(&record);
}

/* What was negotiated. */

#define _SSLSocket_getpeercert_signature(PARAM, MARK) PARAM(truth, der, False) MARK(/)
BUILTIN_METHOD(_SSLSocket, getpeercert, "Return the peer's certificate; its fields are given only if it was verified.")
{
    if (!SSL_is_init_finished(HANDLE(self)))
        return PyErr_Format(PyExc_ValueError, "handshake not done yet");
    X509 *certificate = SSL_get0_peer_certificate(HANDLE(self));
    if (!certificate || args.der)
        return certificate ? certificate_der(certificate) : Py_None;
    return SSL_get_verify_mode(HANDLE(self)) & SSL_VERIFY_PEER ? certificate_describe(certificate) : PyDict_New();
}

static PyObject *chain_list(STACK_OF(X509) * chain, X509 *first)
{
    OWNED PyObject *list = chain ? PyList_New(0) : Py_None;
    for (int i = first ? -1 : 0; chain && list && i < sk_X509_num(chain); i++) {
        OWNED PyObject *certificate = certificate_new(i < 0 ? first : sk_X509_value(chain, i));
        if (!certificate || PyList_Append(list, certificate) < 0)
            return NULL;
    }
    return ref_take(&list);
}

BUILTIN_METHOD_NOARGS(_SSLSocket, get_verified_chain, "List the certificates from the peer's to a trusted one.")
{
    return chain_list(SSL_get0_verified_chain(HANDLE(self)), NULL);
}

BUILTIN_METHOD_NOARGS(_SSLSocket, get_unverified_chain, "List the certificates that the peer sent.")
{
    return chain_list(SSL_get_peer_cert_chain(HANDLE(self)),
                      TLS(self)->is_server ? SSL_get0_peer_certificate(HANDLE(self)) : NULL);
}

static PyObject *cipher_summary(const SSL_CIPHER *cipher)
{
    return cipher ? Py_BuildValue("(ssi)", SSL_CIPHER_get_name(cipher), SSL_CIPHER_get_version(cipher),
                                  SSL_CIPHER_get_bits(cipher, NULL))
                  : Py_None;
}

BUILTIN_METHOD_NOARGS(_SSLSocket, cipher, "Return the (name, protocol, bits) of the cipher in use.")
{
    return cipher_summary(SSL_get_current_cipher(HANDLE(self)));
}

BUILTIN_METHOD_NOARGS(_SSLSocket, shared_ciphers, "On a server, list the ciphers that both ends have.")
{
    STACK_OF(SSL_CIPHER) *ours = SSL_get_ciphers(HANDLE(self)), *theirs = SSL_get_client_ciphers(HANDLE(self));
    OWNED PyObject *list = theirs ? PyList_New(0) : Py_None;
    for (int i = 0; theirs && list && i < sk_SSL_CIPHER_num(ours); i++) {
        OWNED PyObject *summary = cipher_summary(sk_SSL_CIPHER_value(ours, i));
        if (!summary ||
            (sk_SSL_CIPHER_find(theirs, sk_SSL_CIPHER_value(ours, i)) >= 0 && PyList_Append(list, summary) < 0))
            return NULL;
    }
    return ref_take(&list);
}

BUILTIN_METHOD_NOARGS(_SSLSocket, version, "Return the protocol version, or None before the handshake.")
{
    return SSL_is_init_finished(HANDLE(self)) ? PyUnicode_FromString(SSL_get_version(HANDLE(self))) : Py_None;
}

BUILTIN_METHOD_NOARGS(_SSLSocket, compression, "Return the compression in use, or None.")
{
    const COMP_METHOD *method = SSL_get_current_compression(HANDLE(self));
    return Py_BuildValue("z", method ? SSL_COMP_get_name(method) : NULL);
}

BUILTIN_METHOD_NOARGS(_SSLSocket, selected_alpn_protocol, "Return the application protocol that was chosen, or None.")
{
    const uint8_t *name;
    unsigned size;
    SSL_get0_alpn_selected(HANDLE(self), &name, &size);
    return Py_BuildValue("z#", name, (Py_ssize_t)size);
}

#define _SSLSocket_get_channel_binding_signature(PARAM, MARK) MARK(/) PARAM(utf8, cb_type, "tls-unique")
BUILTIN_METHOD(_SSLSocket, get_channel_binding, "Return the first Finished message of the handshake, or None.")
{
    if (strcmp(args.cb_type, "tls-unique") != 0)
        return PyErr_Format(PyExc_ValueError, "'%s' channel binding type not implemented", args.cb_type);
    char message[128];
    size_t size = (SSL_session_reused(HANDLE(self)) == TLS(self)->is_server ? SSL_get_finished : SSL_get_peer_finished)(
        HANDLE(self), message, sizeof message);
    return size ? PyBytes_FromStringAndSize(message, (Py_ssize_t)Py_MIN(size, sizeof message)) : Py_None;
}

BUILTIN_METHOD_NOARGS(_SSLSocket, verify_client_post_handshake, "Ask a TLS 1.3 client for its certificate.")
{
    return SSL_verify_client_post_handshake(HANDLE(self)) ? Py_None : tls_error(NULL);
}

static PyObject *get_context(PyObject *self, void *unused) { return Py_NewRef(TLS(self)->context); }
static PyObject *get_session_reused(PyObject *self, void *unused)
{
    return bool_from(SSL_session_reused(HANDLE(self)));
}

static int set_context(PyObject *self, PyObject *context, void *unused)
{
    if (!context || !PyObject_TypeCheck(context, &tls_context_type))
        return error_format(PyExc_TypeError, "The value must be a SSLContext");
    SSL_set_SSL_CTX(HANDLE(self), CONTEXT(context)->handle);
    SSL_set_msg_callback(HANDLE(self), CONTEXT(context)->callbacks[ON_MESSAGE] ? tls_on_message : NULL);
    Py_SETREF(TLS(self)->context, CONTEXT(Py_NewRef(context)));
    return 0;
}

static PyObject *get_owner(PyObject *self, void *unused)
{
    PyObject *owner;
    return TLS(self)->owner && PyWeakref_GetRef(TLS(self)->owner, &owner) > 0 ? owner : Py_None;
}

static PyObject *get_session(PyObject *self, void *unused)
{
    PyObject *session = SSL_get_session(HANDLE(self)) ? PyType_GenericAlloc(&tls_session_type, 0) : Py_None;
    if (session && session != Py_None) {
        SESSION(session)->handle = SSL_get1_session(HANDLE(self));
        SESSION(session)->context = CONTEXT(Py_NewRef(TLS(self)->context));
    }
    return session;
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(_SSLSocket, do_handshake),
    BUILTIN_ROW(_SSLSocket, shutdown),
    BUILTIN_ROW(_SSLSocket, pending),
    BUILTIN_ROW(_SSLSocket, write),
    BUILTIN_ROW(_SSLSocket, read),
    BUILTIN_ROW(_SSLSocket, getpeercert),
    BUILTIN_ROW(_SSLSocket, get_verified_chain),
    BUILTIN_ROW(_SSLSocket, get_unverified_chain),
    BUILTIN_ROW(_SSLSocket, cipher),
    BUILTIN_ROW(_SSLSocket, shared_ciphers),
    BUILTIN_ROW(_SSLSocket, version),
    BUILTIN_ROW(_SSLSocket, compression),
    BUILTIN_ROW(_SSLSocket, selected_alpn_protocol),
    BUILTIN_ROW(_SSLSocket, get_channel_binding),
    BUILTIN_ROW(_SSLSocket, verify_client_post_handshake),
    {0},
};

PyTypeObject tls_connection_type = {
    TYPE_HEAD("_ssl._SSLSocket", tls_connection),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = connection_dealloc,
    .tp_traverse = connection_traverse,
    .tp_methods = methods,
    .tp_members = (PyMemberDef[]){{"server_side", Py_T_BOOL, offsetof(tls_connection, is_server), Py_READONLY},
                                  {"server_hostname", _Py_T_OBJECT, offsetof(tls_connection, hostname), Py_READONLY},
                                  {0}},
    .tp_getset = (PyGetSetDef[]){{"context", get_context, set_context},
                                 {"owner", get_owner, set_owner},
                                 {"session", get_session, set_session},
                                 {"session_reused", get_session_reused},
                                 {0}},
};

/* Sessions. */

static int session_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(SESSION(self)->context);
    return 0;
}

static void session_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    SSL_SESSION_free(SESSION(self)->handle);
    Py_XDECREF(SESSION(self)->context);
    PyObject_GC_Del(self);
}

static PyObject *session_id(PyObject *self, void *unused)
{
    unsigned size;
    const uint8_t *id = SSL_SESSION_get_id(SESSION(self)->handle, &size);
    return PyBytes_FromStringAndSize((const char *)id, size);
}

static PyObject *session_time(PyObject *self, void *unused)
{
    return PyLong_FromLong(SSL_SESSION_get_time(SESSION(self)->handle));
}
static PyObject *session_timeout(PyObject *self, void *unused)
{
    return PyLong_FromLong(SSL_SESSION_get_timeout(SESSION(self)->handle));
}
static PyObject *session_hint(PyObject *self, void *unused)
{
    return PyLong_FromUnsignedLong(SSL_SESSION_get_ticket_lifetime_hint(SESSION(self)->handle));
}
static PyObject *session_has_ticket(PyObject *self, void *unused)
{
    return bool_from(SSL_SESSION_has_ticket(SESSION(self)->handle));
}

static PyObject *session_compare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !Py_IS_TYPE(other, &tls_session_type))
        return Py_NotImplemented;
    OWNED PyObject *left = session_id(self, NULL);
    OWNED PyObject *right = left ? session_id(other, NULL) : NULL;
    return right ? PyObject_RichCompare(left, right, op) : NULL;
}

PyTypeObject tls_session_type = {
    TYPE_HEAD("_ssl.SSLSession", session_object),
    .tp_flags = Py_TPFLAGS_HAVE_GC,
    .tp_dealloc = session_dealloc,
    .tp_traverse = session_traverse,
    .tp_richcompare = session_compare,
    .tp_getset = (PyGetSetDef[]){{"id", session_id},
                                 {"time", session_time},
                                 {"timeout", session_timeout},
                                 {"ticket_lifetime_hint", session_hint},
                                 {"has_ticket", session_has_ticket},
                                 {0}},
};
