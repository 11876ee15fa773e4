/* modules/ssl/context.c: _SSLContext, the settings, keys and trusted certificates that connections share. */
#include "modules/ssl/ssl.h"

#define HANDLE(object) (CONTEXT(object)->handle)

static int set_verification(PyObject *self, int mode)
{
    static const int flags[] = {SSL_VERIFY_NONE, SSL_VERIFY_PEER, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT};
    if (mode < CERT_NONE || mode > CERT_REQUIRED)
        return error_format(PyExc_ValueError, "invalid value for verify_mode");
    SSL_CTX_set_verify(HANDLE(self), flags[mode], NULL);
    return 0;
}

static PyObject *context_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static const char *const outdated[] = {"TLS", "TLSv1", "TLSv1_1", "TLSv1_2"};
    int protocol;
    if (!PyArg_ParseTuple(args, "i:_SSLContext", &protocol))
        return NULL;
    bool is_outdated = protocol >= PROTOCOL_TLS && protocol <= PROTOCOL_TLSv1_2,
         is_client = protocol == PROTOCOL_TLS_CLIENT;
    if (!is_outdated && !is_client && protocol != PROTOCOL_TLS_SERVER)
        return PyErr_Format(PyExc_ValueError, "invalid or unsupported protocol version %i", protocol);
    if (is_outdated && PyErr_WarnFormat(PyExc_DeprecationWarning, 2, "ssl.PROTOCOL_%s is deprecated",
                                        outdated[protocol - PROTOCOL_TLS]) < 0)
        return NULL;
    OWNED PyObject *self = type->tp_alloc(type, 0);
    SSL_CTX *handle = self ? HANDLE(self) = SSL_CTX_new(is_outdated ? TLS_method()
                                                        : is_client ? TLS_client_method()
                                                                    : TLS_server_method())
                           : NULL;
    if (!handle)
        return self ? tls_error(NULL) : NULL;
    CONTEXT(self)->protocol = protocol;
    CONTEXT(self)->checks_hostname = is_client;
    set_verification(self, is_client ? CERT_REQUIRED : CERT_NONE);
    SSL_CTX_set_options(handle, (SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS) | SSL_OP_NO_SSLv3 |
                                    SSL_OP_NO_COMPRESSION | SSL_OP_CIPHER_SERVER_PREFERENCE);
    SSL_CTX_set_mode(handle, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_AUTO_RETRY);
    int only = is_outdated && protocol != PROTOCOL_TLS ? TLS1_VERSION + protocol - PROTOCOL_TLSv1 : 0;
    if (!SSL_CTX_set_cipher_list(handle, DEFAULT_CIPHERS) ||
        !SSL_CTX_set_min_proto_version(handle, only ?: TLS1_2_VERSION) || !SSL_CTX_set_max_proto_version(handle, only))
        return tls_error(NULL);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(handle), X509_V_FLAG_TRUSTED_FIRST);
    X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(handle), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return ref_take(&self);
}

static int context_traverse(PyObject *self, visitproc visit, void *arg)
{
    for (int i = 0; i < TLS_CALLBACK_COUNT; i++)
        Py_VISIT(CONTEXT(self)->callbacks[i]);
    Py_VISIT(CONTEXT(self)->keylog_path);
    return 0;
}

static void close_keylog(PyObject *self)
{
    if (CONTEXT(self)->keylog)
        fclose(CONTEXT(self)->keylog);
    CONTEXT(self)->keylog = NULL;
    Py_CLEAR(CONTEXT(self)->keylog_path);
}

static int context_clear(PyObject *self)
{
    for (int i = 0; i < TLS_CALLBACK_COUNT; i++)
        Py_CLEAR(CONTEXT(self)->callbacks[i]);
    close_keylog(self);
    return 0;
}

static void context_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    context_clear(self);
    Py_XDECREF(CONTEXT(self)->alpn_protocols);
    SSL_CTX_free(HANDLE(self));
    Py_TYPE(self)->tp_free(self);
}

/* Connections. */

#define IS_SOCKET(value) PyObject_TypeCheck(value, &socket_type)
#define IS_BUFFER(value) Py_IS_TYPE(value, &tls_buffer_type)
ARG_KIND_CHECKED(socket, IS_SOCKET, "_socket.socket")
ARG_KIND_CHECKED(memory_bio, IS_BUFFER, "_ssl.MemoryBIO")

#define WRAP_PARAMETERS(PARAM, MARK)     \
    PARAM(truth, server_side)            \
    PARAM(object, server_hostname, None) \
    MARK(*)                              \
    PARAM(object, owner, None)           \
    PARAM(object, session, None)

#define _SSLContext__wrap_socket_signature(PARAM, MARK) MARK(/) PARAM(socket, sock) WRAP_PARAMETERS(PARAM, MARK)
BUILTIN_METHOD(_SSLContext, _wrap_socket, "Make a connection over a socket.")
{
    return tls_connection_new(CONTEXT(self), args.sock, NULL, NULL, args.server_side, args.server_hostname, args.owner,
                              args.session);
}

#define _SSLContext__wrap_bio_signature(PARAM, MARK) \
    MARK(/)                                          \
    PARAM(memory_bio, incoming)                      \
    PARAM(memory_bio, outgoing)                      \
    WRAP_PARAMETERS(PARAM, MARK)
BUILTIN_METHOD(_SSLContext, _wrap_bio, "Make a connection over two buffers.")
{
    return tls_connection_new(CONTEXT(self), NULL, (tls_buffer *)args.incoming, (tls_buffer *)args.outgoing,
                              args.server_side, args.server_hostname, args.owner, args.session);
}

/* Ciphers and negotiation. */

#define _SSLContext_set_ciphers_signature(PARAM, MARK) PARAM(utf8, cipherlist) MARK(/)
BUILTIN_METHOD(_SSLContext, set_ciphers, "Choose the ciphers for TLS 1.2 and earlier.")
{
    if (SSL_CTX_set_cipher_list(HANDLE(self), args.cipherlist))
        return Py_None;
    ERR_clear_error();
    return PyErr_Format(tls_errors[TLS_ERROR], "No cipher can be selected.");
}

static const char *long_name(int nid) { return nid == NID_undef ? NULL : OBJ_nid2ln(nid); }

BUILTIN_METHOD_NOARGS(_SSLContext, get_ciphers, "Describe the ciphers that are enabled.")
{
    STACK_OF(SSL_CIPHER) *ciphers = SSL_CTX_get_ciphers(HANDLE(self));
    OWNED PyObject *list = PyList_New(sk_SSL_CIPHER_num(ciphers));
    for (int i = 0; list && i < PyList_GET_SIZE(list); i++) {
        const SSL_CIPHER *cipher = sk_SSL_CIPHER_value(ciphers, i);
        char text[512];
        int algorithm_bits, bits = SSL_CIPHER_get_bits(cipher, &algorithm_bits);
        SSL_CIPHER_description(cipher, text, sizeof text);
        if (!(PyList_GET_ITEM(list, i) = Py_BuildValue(
                  "{sI ss ss ss# si si sp ss ss ss ss}", "id", SSL_CIPHER_get_id(cipher), "name",
                  SSL_CIPHER_get_name(cipher), "protocol", SSL_CIPHER_get_version(cipher), "description", text,
                  strcspn(text, "\n"), "strength_bits", bits, "alg_bits", algorithm_bits, "aead",
                  SSL_CIPHER_is_aead(cipher), "symmetric", long_name(SSL_CIPHER_get_cipher_nid(cipher)), "digest",
                  long_name(SSL_CIPHER_get_digest_nid(cipher)), "kea", long_name(SSL_CIPHER_get_kx_nid(cipher)), "auth",
                  long_name(SSL_CIPHER_get_auth_nid(cipher)))))
            return NULL;
    }
    return ref_take(&list);
}

#define _SSLContext__set_alpn_protocols_signature(PARAM, MARK) PARAM(buffer, protos) MARK(/)
BUILTIN_METHOD(_SSLContext, _set_alpn_protocols, "Set the application protocols to offer, each after its length.")
{
    if (args.protos.len > UINT16_MAX ||
        SSL_CTX_set_alpn_protos(HANDLE(self), args.protos.buf, (unsigned)args.protos.len) != 0)
        return PyErr_Format(PyExc_ValueError, "invalid list of ALPN protocols");
    Py_XSETREF(CONTEXT(self)->alpn_protocols, PyBytes_FromStringAndSize(args.protos.buf, args.protos.len));
    SSL_CTX_set_alpn_select_cb(HANDLE(self), tls_on_alpn, NULL);
    return CONTEXT(self)->alpn_protocols ? Py_None : NULL;
}

#define _SSLContext_set_ecdh_curve_signature(PARAM, MARK) PARAM(path, name) MARK(/)
BUILTIN_METHOD(_SSLContext, set_ecdh_curve, "Choose the one curve for key exchange.")
{
    int nid = OBJ_sn2nid(args.name.text);
    if (nid == NID_undef)
        return PyErr_Format(PyExc_ValueError, "unknown elliptic curve name %R", args.name.object);
    return SSL_CTX_set1_groups(HANDLE(self), &nid, 1) ? Py_None : tls_error(NULL);
}

BUILTIN_METHOD_O(_SSLContext, load_dh_params, path, "Load parameters for Diffie-Hellman key exchange.")
{
    FILE *file = Py_fopen(path, "rb");
    if (!file)
        return NULL;
    BIO *source = BIO_new_fp(file, BIO_CLOSE);
    EVP_PKEY *parameters = source ? PEM_read_bio_Parameters(source, NULL) : NULL;
    BIO_free(source);
    if (parameters && SSL_CTX_set0_tmp_dh_pkey(HANDLE(self), parameters))
        return Py_None;
    EVP_PKEY_free(parameters);
    return tls_error(NULL);
}

BUILTIN_METHOD_NOARGS(_SSLContext, session_stats, "Return counts of sessions and handshakes.")
{
#define COUNT(name) #name, SSL_CTX_sess_##name(HANDLE(self))
    return Py_BuildValue("{sl sl sl sl sl sl sl sl sl sl sl}", COUNT(number), COUNT(connect), COUNT(connect_good),
                         COUNT(connect_renegotiate), COUNT(accept), COUNT(accept_good), COUNT(accept_renegotiate),
                         COUNT(hits), COUNT(misses), COUNT(timeouts), COUNT(cache_full));
}

/* Keys and certificates. */

/* A file that could not be read is an OSError. */
static PyObject *loading_error(void)
{
    unsigned long first = ERR_peek_error();
    if (!error_occurred() && !ERR_SYSTEM_ERROR(first))
        return tls_error(NULL);
    ERR_clear_error();
    return os_error_code(ERR_GET_REASON(first));
}

static bool is_password(PyObject *object)
{
    return PyUnicode_Check(object) || PyBytes_Check(object) || PyByteArray_Check(object);
}

static int on_password(char *buffer, int room, int for_writing, void *source)
{
    OWNED PyObject *password = error_occurred()      ? NULL
                               : is_password(source) ? Py_NewRef(source)
                                                     : PyObject_CallNoArgs(source);
    Py_buffer view;
    if (password && !is_password(password))
        return error_format(PyExc_TypeError, "password callback must return a string");
    if (!password || !PyArg_Parse(password, "s*", &view))
        return -1;
    Py_ssize_t size = view.len;
    memcpy(buffer, view.buf, (size_t)Py_MIN(size, room));
    PyBuffer_Release(&view);
    return size <= room ? (int)size : error_format(PyExc_ValueError, "password cannot be longer than %d bytes", room);
}

#define _SSLContext_load_cert_chain_signature(PARAM, MARK) \
    MARK(/)                                                \
    PARAM(path, certfile)                                  \
    PARAM(path_or_none, keyfile, None, 0)                  \
    PARAM(object, password, None)
BUILTIN_METHOD(_SSLContext, load_cert_chain, "Load this end's certificates and private key.")
{
    if (args.password != Py_None && !is_password(args.password) && !PyCallable_Check(args.password))
        return PyErr_Format(PyExc_TypeError, "password should be a string or callable");
    SSL_CTX *handle = HANDLE(self);
    SSL_CTX_set_default_passwd_cb(handle, args.password == Py_None ? NULL : on_password);
    SSL_CTX_set_default_passwd_cb_userdata(handle, args.password == Py_None ? NULL : args.password);
    ERR_clear_error();
    bool loaded = SSL_CTX_use_certificate_chain_file(handle, args.certfile.text) == 1 &&
                  SSL_CTX_use_PrivateKey_file(handle, args.keyfile.text ?: args.certfile.text, SSL_FILETYPE_PEM) == 1 &&
                  SSL_CTX_check_private_key(handle) == 1;
    SSL_CTX_set_default_passwd_cb(handle, NULL);
    SSL_CTX_set_default_passwd_cb_userdata(handle, NULL);
    return loaded && !error_occurred() ? Py_None : loading_error();
}

/* PEM in a str, or DER in bytes. */
static int trust_data(PyObject *self, PyObject *data)
{
    bool is_pem = PyUnicode_Check(data);
    if (is_pem ? !PyUnicode_IS_ASCII(data) : !PyObject_CheckBuffer(data))
        return error_format(PyExc_TypeError, "cadata should be an ASCII string or a bytes-like object");
    OWNED PyObject *bytes = is_pem ? PyUnicode_AsASCIIString(data) : PyBytes_FromObject(data);
    if (!bytes || PyBytes_GET_SIZE(bytes) == 0 || PyBytes_GET_SIZE(bytes) > INT_MAX)
        return bytes ? error_format(PyExc_ValueError, PyBytes_GET_SIZE(bytes) ? "Certificate data is too long."
                                                                              : "Empty certificate data")
                     : -1;
    BIO *source = BIO_new_mem_buf(PyBytes_AS_STRING(bytes), (int)PyBytes_GET_SIZE(bytes));
    int count = 0;
    bool added = source;
    for (X509 *certificate;
         added && !BIO_eof(source) &&
         (certificate = is_pem ? PEM_read_bio_X509(source, NULL, NULL, "") : d2i_X509_bio(source, NULL));
         count++) {
        added = X509_STORE_add_cert(SSL_CTX_get_cert_store(HANDLE(self)), certificate);
        X509_free(certificate);
    }
    BIO_free(source);
    unsigned long error = ERR_peek_last_error();
    if (count == 0)
        return tls_error(is_pem ? "no start line: cadata does not contain a certificate"
                                : "not enough data: cadata does not contain a certificate"),
               -1;
    if (error && !(is_pem && ERR_GET_LIB(error) == ERR_LIB_PEM && ERR_GET_REASON(error) == PEM_R_NO_START_LINE))
        return tls_error(NULL), -1;
    ERR_clear_error();
    return 0;
}

#define _SSLContext_load_verify_locations_signature(PARAM, MARK) \
    MARK(/)                                                      \
    PARAM(path_or_none, cafile, None, 0)                         \
    PARAM(path_or_none, capath, None, 0)                         \
    PARAM(object, cadata, None)
BUILTIN_METHOD(_SSLContext, load_verify_locations, "Trust the certificates in a file, in a folder or in data.")
{
    bool has_path = args.cafile.text || args.capath.text;
    if (!has_path && args.cadata == Py_None)
        return PyErr_Format(PyExc_TypeError, "cafile, capath and cadata cannot be all omitted");
    ERR_clear_error();
    if (args.cadata != Py_None && trust_data(self, args.cadata) < 0)
        return NULL;
    return !has_path || BLOCKING(SSL_CTX_load_verify_locations(HANDLE(self), args.cafile.text, args.capath.text))
               ? Py_None
               : loading_error();
}

BUILTIN_METHOD_NOARGS(_SSLContext, set_default_verify_paths, "Trust the system's certificates.")
{
    return BLOCKING(SSL_CTX_set_default_verify_paths(HANDLE(self))) ? Py_None : tls_error(NULL);
}

BUILTIN_METHOD_NOARGS(_SSLContext, cert_store_stats, "Count the certificates and revocation lists that are loaded.")
{
    X509_STORE *store = SSL_CTX_get_cert_store(HANDLE(self));
    int certificates = 0, lists = 0, authorities = 0;
    X509_STORE_lock(store);
    for (int i = 0; i < sk_X509_OBJECT_num(X509_STORE_get0_objects(store)); i++) {
        X509 *certificate = X509_OBJECT_get0_X509(sk_X509_OBJECT_value(X509_STORE_get0_objects(store), i));
        ++*(certificate ? &certificates : &lists);
        authorities += certificate && X509_check_ca(certificate);
    }
    X509_STORE_unlock(store);
    return Py_BuildValue("{si si si}", "x509", certificates, "crl", lists, "x509_ca", authorities);
}

#define _SSLContext_get_ca_certs_signature(PARAM, MARK) MARK(/) PARAM(truth, binary_form, False)
BUILTIN_METHOD(_SSLContext, get_ca_certs, "List the authorities' certificates that are loaded.")
{
    X509_STORE *store = SSL_CTX_get_cert_store(HANDLE(self));
    PyObject *list = PyList_New(0);
    X509_STORE_lock(store);
    for (int i = 0; list && i < sk_X509_OBJECT_num(X509_STORE_get0_objects(store)); i++) {
        X509 *certificate = X509_OBJECT_get0_X509(sk_X509_OBJECT_value(X509_STORE_get0_objects(store), i));
        if (!certificate || !X509_check_ca(certificate))
            continue;
        OWNED PyObject *item = (args.binary_form ? certificate_der : certificate_describe)(certificate);
        if (!item || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
    }
    X509_STORE_unlock(store);
    return list;
}

/* Callbacks. */

static int keep_callback(PyObject *self, int which, PyObject *callback)
{
    if (callback != Py_None && !PyCallable_Check(callback))
        return error_format(PyExc_TypeError,
                            which == ON_SERVER_NAME ? "not a callable object" : "callback must be callable.");
    Py_XSETREF(CONTEXT(self)->callbacks[which], callback == Py_None ? NULL : Py_NewRef(callback));
    return 0;
}

#define _SSLContext_set_psk_client_callback_signature(PARAM, MARK) MARK(/) PARAM(object, callback)
BUILTIN_METHOD(_SSLContext, set_psk_client_callback,
               "Set the function that gives a client its identity and pre-shared key.")
{
    if (CONTEXT(self)->protocol == PROTOCOL_TLS_SERVER)
        return tls_error("Cannot add PSK client callback to a PROTOCOL_TLS_SERVER context");
    SSL_CTX_set_psk_client_callback(HANDLE(self), args.callback == Py_None ? NULL : tls_on_psk_client);
    return keep_callback(self, ON_PSK_CLIENT, args.callback) < 0 ? NULL : Py_None;
}

#define _SSLContext_set_psk_server_callback_signature(PARAM, MARK) \
    MARK(/)                                                        \
    PARAM(object, callback)                                        \
    PARAM(utf8_or_none, identity_hint, None, NULL)
BUILTIN_METHOD(_SSLContext, set_psk_server_callback, "Set the function that gives a server a client's pre-shared key.")
{
    if (CONTEXT(self)->protocol == PROTOCOL_TLS_CLIENT)
        return tls_error("Cannot add PSK server callback to a PROTOCOL_TLS_CLIENT context");
    if (!SSL_CTX_use_psk_identity_hint(HANDLE(self), args.identity_hint))
        return PyErr_Format(PyExc_ValueError, "failed to set server identity hint");
    SSL_CTX_set_psk_server_callback(HANDLE(self), args.callback == Py_None ? NULL : tls_on_psk_server);
    return keep_callback(self, ON_PSK_SERVER, args.callback) < 0 ? NULL : Py_None;
}

/* Properties. One getter and one setter serve them all, and the closure says which is meant. */

enum {
    CHECK_HOSTNAME,
    HOST_FLAGS,
    MINIMUM_VERSION,
    MAXIMUM_VERSION,
    KEYLOG,
    MESSAGE_CALLBACK,
    SNI_CALLBACK,
    TICKETS,
    OPTIONS,
    POST_HANDSHAKE_AUTH,
    PROTOCOL,
    VERIFY_FLAGS,
    VERIFY_MODE,
    SECURITY_LEVEL
};

static PyObject *get_property(PyObject *self, void *which)
{
    SSL_CTX *handle = HANDLE(self);
    switch ((intptr_t)which) {
    case CHECK_HOSTNAME: return bool_from(CONTEXT(self)->checks_hostname);
    case HOST_FLAGS: return PyLong_FromLong(X509_VERIFY_PARAM_get_hostflags(SSL_CTX_get0_param(handle)));
    case MINIMUM_VERSION: return PyLong_FromLong(SSL_CTX_get_min_proto_version(handle) ?: PROTO_MINIMUM_SUPPORTED);
    case MAXIMUM_VERSION: return PyLong_FromLong(SSL_CTX_get_max_proto_version(handle) ?: PROTO_MAXIMUM_SUPPORTED);
    case KEYLOG: return Py_NewRef(CONTEXT(self)->keylog_path ?: Py_None);
    case MESSAGE_CALLBACK: return Py_NewRef(CONTEXT(self)->callbacks[ON_MESSAGE] ?: Py_None);
    case SNI_CALLBACK: return Py_NewRef(CONTEXT(self)->callbacks[ON_SERVER_NAME] ?: Py_None);
    case TICKETS: return PyLong_FromSize_t(SSL_CTX_get_num_tickets(handle));
    case OPTIONS: return PyLong_FromUnsignedLong(SSL_CTX_get_options(handle));
    case POST_HANDSHAKE_AUTH: return bool_from(CONTEXT(self)->post_handshake_auth);
    case PROTOCOL: return PyLong_FromLong(CONTEXT(self)->protocol);
    case VERIFY_FLAGS: return PyLong_FromUnsignedLong(X509_VERIFY_PARAM_get_flags(SSL_CTX_get0_param(handle)));
    case VERIFY_MODE:
        return PyLong_FromLong(__builtin_popcount((unsigned)SSL_CTX_get_verify_mode(handle) &
                                                  (SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT)));
    default: return PyLong_FromLong(SSL_CTX_get_security_level(handle));
    }
}

static int set_version(PyObject *self, long version, bool is_minimum)
{
    static const char *const outdated[] = {"SSLv3", "TLSv1", "TLSv1_1"};
    if (CONTEXT(self)->protocol > PROTOCOL_TLS && CONTEXT(self)->protocol <= PROTOCOL_TLSv1_2)
        return error_format(PyExc_ValueError,
                            "The context's protocol doesn't support modification of highest and lowest version.");
    if (version >= SSL3_VERSION && version < TLS1_2_VERSION &&
        PyErr_WarnFormat(PyExc_DeprecationWarning, 2, "ssl.TLSVersion.%s is deprecated",
                         outdated[version - SSL3_VERSION]) < 0)
        return -1;
    if (version == PROTO_MINIMUM_SUPPORTED)
        version = is_minimum ? 0 : TLS1_VERSION;
    else if (version == PROTO_MAXIMUM_SUPPORTED)
        version = is_minimum ? TLS1_3_VERSION : 0;
    else if (version < SSL3_VERSION || version > TLS1_3_VERSION)
        return error_format(PyExc_ValueError, "Unsupported TLS/SSL version 0x%lx", version);
    long accepted = is_minimum ? SSL_CTX_set_min_proto_version(HANDLE(self), version)
                               : SSL_CTX_set_max_proto_version(HANDLE(self), version);
    return accepted ? 0 : error_format(PyExc_ValueError, "Unsupported protocol version 0x%lx", version);
}

static int set_keylog(PyObject *self, PyObject *path)
{
    FILE *log = path == Py_None ? NULL : Py_fopen(path, "ab");
    if (error_occurred())
        return -1;
    close_keylog(self);
    CONTEXT(self)->keylog = log;
    Py_XSETREF(CONTEXT(self)->keylog_path, Py_NewRef(path));
    SSL_CTX_set_keylog_callback(HANDLE(self), log ? tls_on_key : NULL);
    if (log && ftell(log) == 0 && fputs("# TLS secrets log file, generated by OpenSSL / Python\n", log) >= 0)
        fflush(log);
    return 0;
}

static int set_options(SSL_CTX *handle, PyObject *value)
{
    const uint64_t outdated =
        SSL_OP_NO_SSLv3 | SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_TLSv1_2 | SSL_OP_NO_TLSv1_3;
    uint64_t wanted;
    if (PyLong_AsUInt64(value, &wanted) < 0 ||
        (wanted & ~SSL_CTX_get_options(handle) & outdated &&
         PyErr_WarnEx(PyExc_DeprecationWarning, "ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are deprecated", 2) < 0))
        return -1;
    SSL_CTX_clear_options(handle, ~wanted);
    SSL_CTX_set_options(handle, wanted);
    return 0;
}

static int set_number(PyObject *self, intptr_t which, long number)
{
    X509_VERIFY_PARAM *verification = SSL_CTX_get0_param(HANDLE(self));
    switch (which) {
    case HOST_FLAGS: return X509_VERIFY_PARAM_set_hostflags(verification, (unsigned)number), 0;
    case VERIFY_FLAGS:
        X509_VERIFY_PARAM_clear_flags(verification, ~(unsigned long)number);
        return X509_VERIFY_PARAM_set_flags(verification, (unsigned long)number), 0;
    case VERIFY_MODE:
        if (number == CERT_NONE && CONTEXT(self)->checks_hostname)
            return error_format(PyExc_ValueError,
                                "Cannot set verify_mode to CERT_NONE when check_hostname is enabled.");
        return set_verification(self, number == (int)number ? (int)number : -1);
    case TICKETS:
        if (number < 0 || CONTEXT(self)->protocol != PROTOCOL_TLS_SERVER)
            return error_format(PyExc_ValueError,
                                number < 0 ? "value must be non-negative" : "SSLContext is not a server context.");
        return SSL_CTX_set_num_tickets(HANDLE(self), (size_t)number), 0;
    default: return set_version(self, number, which == MINIMUM_VERSION);
    }
}

static int set_property(PyObject *self, PyObject *value, void *which)
{
    if (!value)
        return error_format(PyExc_AttributeError, "cannot delete attribute");
    long number;
    switch ((intptr_t)which) {
    case CHECK_HOSTNAME:
    case POST_HANDSHAKE_AUTH:
        if ((number = PyObject_IsTrue(value)) < 0)
            return -1;
        *(which == (void *)CHECK_HOSTNAME ? &CONTEXT(self)->checks_hostname : &CONTEXT(self)->post_handshake_auth) =
            number;
        return CONTEXT(self)->checks_hostname && SSL_CTX_get_verify_mode(HANDLE(self)) == SSL_VERIFY_NONE
                   ? set_verification(self, CERT_REQUIRED)
                   : 0;
    case KEYLOG: return set_keylog(self, value);
    case OPTIONS: return set_options(HANDLE(self), value);
    case MESSAGE_CALLBACK:
        SSL_CTX_set_msg_callback(HANDLE(self), value == Py_None ? NULL : tls_on_message);
        return keep_callback(self, ON_MESSAGE, value);
    case SNI_CALLBACK:
        if (CONTEXT(self)->protocol == PROTOCOL_TLS_CLIENT)
            return error_format(PyExc_ValueError, "sni_callback cannot be set on TLS_CLIENT context");
        SSL_CTX_set_tlsext_servername_callback(HANDLE(self), tls_on_server_name);
        return keep_callback(self, ON_SERVER_NAME, value);
    default:
        return (number = PyLong_AsLong(value)) == -1 && error_occurred() ? -1
                                                                         : set_number(self, (intptr_t)which, number);
    }
}

// clang-format off
#define PROPERTY(name, which) {name, get_property, set_property, .closure = (void *)(which)}
// clang-format on
static PyGetSetDef properties[] = {
    PROPERTY("check_hostname", CHECK_HOSTNAME),
    PROPERTY("_host_flags", HOST_FLAGS),
    PROPERTY("minimum_version", MINIMUM_VERSION),
    PROPERTY("maximum_version", MAXIMUM_VERSION),
    PROPERTY("keylog_filename", KEYLOG),
    PROPERTY("_msg_callback", MESSAGE_CALLBACK),
    PROPERTY("sni_callback", SNI_CALLBACK),
    PROPERTY("num_tickets", TICKETS),
    PROPERTY("options", OPTIONS),
    PROPERTY("post_handshake_auth", POST_HANDSHAKE_AUTH),
    PROPERTY("verify_flags", VERIFY_FLAGS),
    PROPERTY("verify_mode", VERIFY_MODE),
    {"protocol", get_property, .closure = (void *)PROTOCOL},
    {"security_level", get_property, .closure = (void *)SECURITY_LEVEL},
    {0},
};

static PyMethodDef methods[] = {
    BUILTIN_ROW(_SSLContext, _wrap_socket),
    BUILTIN_ROW(_SSLContext, _wrap_bio),
    BUILTIN_ROW(_SSLContext, set_ciphers),
    BUILTIN_ROW(_SSLContext, get_ciphers),
    BUILTIN_ROW(_SSLContext, _set_alpn_protocols),
    BUILTIN_ROW(_SSLContext, set_ecdh_curve),
    BUILTIN_ROW(_SSLContext, load_dh_params),
    BUILTIN_ROW(_SSLContext, session_stats),
    BUILTIN_ROW(_SSLContext, load_cert_chain),
    BUILTIN_ROW(_SSLContext, load_verify_locations),
    BUILTIN_ROW(_SSLContext, set_default_verify_paths),
    BUILTIN_ROW(_SSLContext, cert_store_stats),
    BUILTIN_ROW(_SSLContext, get_ca_certs),
    BUILTIN_ROW(_SSLContext, set_psk_client_callback),
    BUILTIN_ROW(_SSLContext, set_psk_server_callback),
    {0},
};

PyTypeObject tls_context_type = {
    TYPE_HEAD("_ssl._SSLContext", tls_context),
    .tp_flags = Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = context_new,
    .tp_dealloc = context_dealloc,
    .tp_traverse = context_traverse,
    .tp_clear = context_clear,
    .tp_methods = methods,
    .tp_getset = properties,
};
