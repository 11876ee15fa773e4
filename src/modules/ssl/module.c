/* modules/ssl/module.c: assembles _ssl, and holds its errors, MemoryBIO and its plain functions. */
#include "modules/library.h"
#include "modules/ssl/ssl.h"

#include <openssl/rand.h>

// clang-format off
#define ssl_functions(X) \
    X(ASN1_OBJECT_free) X(ASN1_OCTET_STRING_free) X(ASN1_STRING_get0_data) X(ASN1_STRING_length) \
    X(ASN1_STRING_to_UTF8) X(ASN1_STRING_type) X(ASN1_TIME_print) X(AUTHORITY_INFO_ACCESS_free) X(BIO_clear_flags) \
    X(BIO_ctrl) X(BIO_ctrl_pending) X(BIO_free) X(BIO_new) X(BIO_new_file) X(BIO_new_fp) X(BIO_new_mem_buf) \
    X(BIO_read_ex) X(BIO_s_mem) X(BIO_set_flags) X(BIO_up_ref) X(BIO_write_ex) X(CRL_DIST_POINTS_free) \
    X(CRYPTO_free) X(ERR_clear_error) X(ERR_peek_error) X(ERR_peek_last_error) X(ERR_reason_error_string) \
    X(EVP_PKEY_free) X(GENERAL_NAMES_free) X(OBJ_nid2ln) X(OBJ_nid2obj) X(OBJ_nid2sn) X(OBJ_obj2nid) X(OBJ_obj2txt) \
    X(OBJ_sn2nid) X(OBJ_txt2obj) X(OPENSSL_sk_find) X(OPENSSL_sk_num) X(OPENSSL_sk_value) X(OpenSSL_version) \
    X(OpenSSL_version_num) X(PEM_read_bio_Parameters) X(PEM_read_bio_X509) X(PEM_write_bio_X509) X(RAND_add) \
    X(RAND_bytes) X(RAND_status) X(SSL_CIPHER_description) X(SSL_CIPHER_get_auth_nid) X(SSL_CIPHER_get_bits) \
    X(SSL_CIPHER_get_cipher_nid) X(SSL_CIPHER_get_digest_nid) X(SSL_CIPHER_get_id) X(SSL_CIPHER_get_kx_nid) \
    X(SSL_CIPHER_get_name) X(SSL_CIPHER_get_version) X(SSL_CIPHER_is_aead) X(SSL_COMP_get_name) \
    X(SSL_CTX_callback_ctrl) X(SSL_CTX_check_private_key) X(SSL_CTX_clear_options) X(SSL_CTX_ctrl) X(SSL_CTX_free) \
    X(SSL_CTX_get0_param) X(SSL_CTX_get_cert_store) X(SSL_CTX_get_ciphers) X(SSL_CTX_get_num_tickets) \
    X(SSL_CTX_get_options) X(SSL_CTX_get_security_level) X(SSL_CTX_get_verify_mode) X(SSL_CTX_load_verify_locations) \
    X(SSL_CTX_new) X(SSL_CTX_set0_tmp_dh_pkey) X(SSL_CTX_set_alpn_protos) X(SSL_CTX_set_alpn_select_cb) \
    X(SSL_CTX_set_cipher_list) X(SSL_CTX_set_default_passwd_cb) X(SSL_CTX_set_default_passwd_cb_userdata) \
    X(SSL_CTX_set_default_verify_paths) X(SSL_CTX_set_keylog_callback) X(SSL_CTX_set_msg_callback) \
    X(SSL_CTX_set_num_tickets) X(SSL_CTX_set_options) X(SSL_CTX_set_psk_client_callback) \
    X(SSL_CTX_set_psk_server_callback) X(SSL_CTX_set_verify) X(SSL_CTX_use_PrivateKey_file) \
    X(SSL_CTX_use_certificate_chain_file) X(SSL_CTX_use_psk_identity_hint) X(SSL_SESSION_free) X(SSL_SESSION_get_id) \
    X(SSL_SESSION_get_ticket_lifetime_hint) X(SSL_SESSION_get_time) X(SSL_SESSION_get_timeout) \
    X(SSL_SESSION_has_ticket) X(SSL_ctrl) X(SSL_do_handshake) X(SSL_free) X(SSL_get0_alpn_selected) \
    X(SSL_get0_param) X(SSL_get0_peer_certificate) X(SSL_get0_verified_chain) X(SSL_get1_session) X(SSL_get_ciphers) \
    X(SSL_get_client_ciphers) X(SSL_get_current_cipher) X(SSL_get_current_compression) X(SSL_get_error) \
    X(SSL_get_ex_data) X(SSL_get_finished) X(SSL_get_peer_cert_chain) X(SSL_get_peer_finished) X(SSL_get_servername) \
    X(SSL_get_session) X(SSL_get_shutdown) X(SSL_get_verify_mode) X(SSL_get_verify_result) X(SSL_get_version) \
    X(SSL_is_init_finished) X(SSL_new) X(SSL_pending) X(SSL_read_ex) X(SSL_session_reused) X(SSL_set0_rbio) \
    X(SSL_set0_wbio) X(SSL_set_SSL_CTX) X(SSL_set_accept_state) X(SSL_set_connect_state) X(SSL_set_ex_data) \
    X(SSL_set_fd) X(SSL_set_msg_callback) X(SSL_set_post_handshake_auth) X(SSL_set_session) \
    X(SSL_set_session_id_context) X(SSL_set_shutdown) X(SSL_set_verify) X(SSL_shutdown) \
    X(SSL_verify_client_post_handshake) X(SSL_write_ex) X(TLS_client_method) X(TLS_method) X(TLS_server_method) \
    X(X509_NAME_ENTRY_get_data) X(X509_NAME_ENTRY_get_object) X(X509_NAME_ENTRY_set) X(X509_NAME_entry_count) \
    X(X509_NAME_get_entry) X(X509_NAME_print_ex) X(X509_OBJECT_get0_X509) X(X509_STORE_add_cert) \
    X(X509_STORE_get0_objects) X(X509_STORE_lock) X(X509_STORE_unlock) X(X509_VERIFY_PARAM_clear_flags) \
    X(X509_VERIFY_PARAM_get_flags) X(X509_VERIFY_PARAM_get_hostflags) X(X509_VERIFY_PARAM_set1_host) \
    X(X509_VERIFY_PARAM_set1_ip_asc) X(X509_VERIFY_PARAM_set_flags) X(X509_VERIFY_PARAM_set_hostflags) \
    X(X509_check_ca) X(X509_cmp) X(X509_free) X(X509_get0_notAfter) X(X509_get0_notBefore) X(X509_get0_serialNumber) \
    X(X509_get_default_cert_dir) X(X509_get_default_cert_dir_env) X(X509_get_default_cert_file) \
    X(X509_get_default_cert_file_env) X(X509_get_ext_d2i) X(X509_get_issuer_name) X(X509_get_subject_name) \
    X(X509_get_version) X(X509_subject_name_hash) X(X509_up_ref) X(X509_verify_cert_error_string) X(a2i_IPADDRESS) \
    X(d2i_X509_bio) X(i2a_ASN1_INTEGER) X(i2d_X509)
// clang-format on
DELAYED_LIBRARY(ssl, "libssl.so." Py_STRINGIFY(OPENSSL_SHLIB_VERSION));

PyObject *tls_errors[TLS_ERROR_COUNT];

/* Errors. */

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

static int add_errors(PyObject *module)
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

/* MemoryBIO. */

#define BIO_OF(object) (((tls_buffer *)(object))->handle)

#define MemoryBIO_new_signature(PARAM, MARK)
BUILTIN_NEW(MemoryBIO, "A buffer that carries a connection's encrypted bytes in one direction.")
{
    OWNED PyObject *self = type->tp_alloc(type, 0);
    if (!self || !(BIO_OF(self) = BIO_new(BIO_s_mem())))
        return PyErr_NoMemory();
    BIO_set_retry_read(BIO_OF(self));
    BIO_set_mem_eof_return(BIO_OF(self), -1);
    return ref_take(&self);
}

static void buffer_dealloc(PyObject *self)
{
    BIO_free(BIO_OF(self));
    PyObject_Free(self);
}

static PyObject *buffer_pending(PyObject *self, void *unused)
{
    return PyLong_FromSize_t(BIO_ctrl_pending(BIO_OF(self)));
}
static PyObject *buffer_at_end(PyObject *self, void *unused)
{
    return bool_from(!BIO_ctrl_pending(BIO_OF(self)) && ((tls_buffer *)self)->has_ended);
}

#define MemoryBIO_read_signature(PARAM, MARK) PARAM(ssize, size, -1) MARK(/)
BUILTIN_METHOD(MemoryBIO, read, "Take up to size bytes, by default all.")
{
    size_t size = Py_MIN((size_t)args.size, BIO_ctrl_pending(BIO_OF(self)));
    OWNED PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    return bytes && size && !BIO_read_ex(BIO_OF(self), PyBytes_AS_STRING(bytes), size, &size) ? tls_error(NULL)
                                                                                              : ref_take(&bytes);
}

#define MemoryBIO_write_signature(PARAM, MARK) PARAM(buffer, b) MARK(/)
BUILTIN_METHOD(MemoryBIO, write, "Add bytes, and return how many.")
{
    size_t written = 0;
    if (((tls_buffer *)self)->has_ended)
        return PyErr_Format(tls_errors[TLS_ERROR], "cannot write() after write_eof()");
    return args.b.len && !BIO_write_ex(BIO_OF(self), args.b.buf, (size_t)args.b.len, &written)
               ? tls_error(NULL)
               : PyLong_FromSize_t(written);
}

BUILTIN_METHOD_NOARGS(MemoryBIO, write_eof, "Say that no more bytes will come.")
{
    ((tls_buffer *)self)->has_ended = true;
    BIO_clear_retry_flags(BIO_OF(self));
    BIO_set_mem_eof_return(BIO_OF(self), 0);
    return Py_None;
}

PyTypeObject tls_buffer_type = {
    TYPE_HEAD("_ssl.MemoryBIO", tls_buffer),
    .tp_doc = MemoryBIO_doc,
    .tp_new = MemoryBIO_new,
    .tp_dealloc = buffer_dealloc,
    .tp_methods =
        (PyMethodDef[]){
            BUILTIN_ROW(MemoryBIO, read), BUILTIN_ROW(MemoryBIO, write), BUILTIN_ROW(MemoryBIO, write_eof), {0}},
    .tp_getset = (PyGetSetDef[]){{"pending", buffer_pending}, {"eof", buffer_at_end}, {0}},
};

/* Functions. */

#define ssl__test_decode_cert_signature(PARAM, MARK) PARAM(path, path) MARK(/)
BUILTIN_FUNCTION(ssl, _test_decode_cert, "Return the fields of the certificate in a PEM file.")
{
    BIO *file = BIO_new_file(args.path.text, "r");
    X509 *certificate = file ? PEM_read_bio_X509(file, NULL, NULL, NULL) : NULL;
    PyObject *fields = certificate ? certificate_describe(certificate)
                                   : tls_error(file ? "Error decoding PEM-encoded file" : "Can't open file");
    X509_free(certificate);
    BIO_free(file);
    return fields;
}

#define ssl_RAND_add_signature(PARAM, MARK) PARAM(str_or_buffer, string) PARAM(double, entropy) MARK(/)
BUILTIN_FUNCTION(ssl, RAND_add, "Mix bytes into the random generator.")
{
    return RAND_add(args.string.buf, (int)Py_MIN(args.string.len, INT_MAX), args.entropy), Py_None;
}
BUILTIN_FUNCTION_NOARGS(ssl, RAND_status, "Tell whether the random generator has been seeded.")
{
    return bool_from(RAND_status());
}

#define ssl_RAND_bytes_signature(PARAM, MARK) PARAM(int, n) MARK(/)
BUILTIN_FUNCTION(ssl, RAND_bytes, "Return random bytes that are fit for cryptography.")
{
    OWNED PyObject *bytes =
        args.n < 0 ? PyErr_Format(PyExc_ValueError, "num must be positive") : PyBytes_FromStringAndSize(NULL, args.n);
    return bytes && RAND_bytes((uint8_t *)PyBytes_AS_STRING(bytes), args.n) != 1 ? tls_error(NULL) : ref_take(&bytes);
}

BUILTIN_FUNCTION_NOARGS(ssl, get_default_verify_paths,
                        "Return the variable and default path of the system's file, then folder, of certificates.")
{
    return Py_BuildValue("(ssss)", X509_get_default_cert_file_env(), X509_get_default_cert_file(),
                         X509_get_default_cert_dir_env(), X509_get_default_cert_dir());
}

static PyObject *describe_object(ASN1_OBJECT *object)
{
    char dotted[256];
    int nid = OBJ_obj2nid(object), size = OBJ_obj2txt(dotted, sizeof dotted, object, true);
    ASN1_OBJECT_free(object);
    return nid == NID_undef ? PyErr_Format(PyExc_ValueError, "Unknown object")
                            : Py_BuildValue("(issz)", nid, OBJ_nid2sn(nid), OBJ_nid2ln(nid), size > 0 ? dotted : NULL);
}

#define ssl_txt2obj_signature(PARAM, MARK) MARK(/) PARAM(utf8, txt) PARAM(truth, name, False)
BUILTIN_FUNCTION(ssl, txt2obj, "Return the (nid, short name, long name, OID) of an OID, or of a name.")
{
    ASN1_OBJECT *object = OBJ_txt2obj(args.txt, !args.name);
    ERR_clear_error();
    return object ? describe_object(object) : PyErr_Format(PyExc_ValueError, "unknown object '%.100s'", args.txt);
}

#define ssl_nid2obj_signature(PARAM, MARK) PARAM(int, nid) MARK(/)
BUILTIN_FUNCTION(ssl, nid2obj, "Return the (nid, short name, long name, OID) of OpenSSL's number for an object.")
{
    ASN1_OBJECT *object = args.nid < 0 ? NULL : OBJ_nid2obj(args.nid);
    ERR_clear_error();
    return object ? describe_object(object)
                  : PyErr_Format(PyExc_ValueError, args.nid < 0 ? "NID must be positive." : "unknown NID %i", args.nid);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(ssl, _test_decode_cert),
    BUILTIN_ROW(ssl, RAND_add),
    BUILTIN_ROW(ssl, RAND_status),
    BUILTIN_ROW(ssl, RAND_bytes),
    BUILTIN_ROW(ssl, get_default_verify_paths),
    BUILTIN_ROW(ssl, txt2obj),
    BUILTIN_ROW(ssl, nid2obj),
    {0},
};

// clang-format off
#define RENAMED(python_prefix, c_prefix, name) {#python_prefix #name, c_prefix##name}
// clang-format on
#define ALERT(name) RENAMED(ALERT_DESCRIPTION_, SSL_AD_, name)
#define OPTION(name) RENAMED(OP_, SSL_OP_, name)
#define HOST_FLAG(name) RENAMED(HOSTFLAG_, X509_CHECK_FLAG_, name)

static const int_constant constants[] = {
    CONSTANT(CERT_NONE),
    CONSTANT(CERT_OPTIONAL),
    CONSTANT(CERT_REQUIRED),
    CONSTANT(ENCODING_DER),
    CONSTANT(ENCODING_PEM),
    CONSTANT(PROTOCOL_TLS),
    CONSTANT(PROTOCOL_TLS_CLIENT),
    CONSTANT(PROTOCOL_TLS_SERVER),
    CONSTANT(PROTOCOL_TLSv1),
    CONSTANT(PROTOCOL_TLSv1_1),
    CONSTANT(PROTOCOL_TLSv1_2),
    CONSTANT(PROTO_MAXIMUM_SUPPORTED),
    CONSTANT(PROTO_MINIMUM_SUPPORTED),
    CONSTANT(SSL_ERROR_EOF),
    CONSTANT(SSL_ERROR_INVALID_ERROR_CODE),
    CONSTANT(SSL_ERROR_SSL),
    CONSTANT(SSL_ERROR_SYSCALL),
    CONSTANT(SSL_ERROR_WANT_CONNECT),
    CONSTANT(SSL_ERROR_WANT_READ),
    CONSTANT(SSL_ERROR_WANT_WRITE),
    CONSTANT(SSL_ERROR_WANT_X509_LOOKUP),
    CONSTANT(SSL_ERROR_ZERO_RETURN),
    ALERT(ACCESS_DENIED),
    ALERT(BAD_CERTIFICATE),
    ALERT(BAD_CERTIFICATE_HASH_VALUE),
    ALERT(BAD_CERTIFICATE_STATUS_RESPONSE),
    ALERT(BAD_RECORD_MAC),
    ALERT(CERTIFICATE_EXPIRED),
    ALERT(CERTIFICATE_REVOKED),
    ALERT(CERTIFICATE_UNKNOWN),
    ALERT(CERTIFICATE_UNOBTAINABLE),
    ALERT(CLOSE_NOTIFY),
    ALERT(DECODE_ERROR),
    ALERT(DECOMPRESSION_FAILURE),
    ALERT(DECRYPT_ERROR),
    ALERT(HANDSHAKE_FAILURE),
    ALERT(ILLEGAL_PARAMETER),
    ALERT(INSUFFICIENT_SECURITY),
    ALERT(INTERNAL_ERROR),
    ALERT(NO_RENEGOTIATION),
    ALERT(PROTOCOL_VERSION),
    ALERT(RECORD_OVERFLOW),
    ALERT(UNEXPECTED_MESSAGE),
    ALERT(UNKNOWN_CA),
    ALERT(UNKNOWN_PSK_IDENTITY),
    ALERT(UNRECOGNIZED_NAME),
    ALERT(UNSUPPORTED_CERTIFICATE),
    ALERT(UNSUPPORTED_EXTENSION),
    ALERT(USER_CANCELLED),
    HOST_FLAG(ALWAYS_CHECK_SUBJECT),
    HOST_FLAG(MULTI_LABEL_WILDCARDS),
    HOST_FLAG(NEVER_CHECK_SUBJECT),
    HOST_FLAG(NO_PARTIAL_WILDCARDS),
    HOST_FLAG(NO_WILDCARDS),
    HOST_FLAG(SINGLE_LABEL_SUBDOMAINS),
    OPTION(CIPHER_SERVER_PREFERENCE),
    OPTION(ENABLE_KTLS),
    OPTION(ENABLE_MIDDLEBOX_COMPAT),
    OPTION(IGNORE_UNEXPECTED_EOF),
    OPTION(LEGACY_SERVER_CONNECT),
    OPTION(NO_COMPRESSION),
    OPTION(NO_RENEGOTIATION),
    OPTION(NO_SSLv2),
    OPTION(NO_SSLv3),
    OPTION(NO_TICKET),
    OPTION(NO_TLSv1),
    OPTION(NO_TLSv1_1),
    OPTION(NO_TLSv1_2),
    OPTION(NO_TLSv1_3),
    OPTION(SINGLE_DH_USE),
    OPTION(SINGLE_ECDH_USE),
    {"OP_ALL", SSL_OP_ALL & ~SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS},
    {"PROTOCOL_SSLv23", PROTOCOL_TLS},
    {"PROTO_SSLv3", SSL3_VERSION},
    {"PROTO_TLSv1", TLS1_VERSION},
    {"PROTO_TLSv1_1", TLS1_1_VERSION},
    {"PROTO_TLSv1_2", TLS1_2_VERSION},
    {"PROTO_TLSv1_3", TLS1_3_VERSION},
    {"VERIFY_DEFAULT", 0},
    {"VERIFY_CRL_CHECK_LEAF", X509_V_FLAG_CRL_CHECK},
    {"VERIFY_CRL_CHECK_CHAIN", X509_V_FLAG_CRL_CHECK | X509_V_FLAG_CRL_CHECK_ALL},
    {"VERIFY_X509_STRICT", X509_V_FLAG_X509_STRICT},
    {"VERIFY_ALLOW_PROXY_CERTS", X509_V_FLAG_ALLOW_PROXY_CERTS},
    {"VERIFY_X509_TRUSTED_FIRST", X509_V_FLAG_TRUSTED_FIRST},
    {"VERIFY_X509_PARTIAL_CHAIN", X509_V_FLAG_PARTIAL_CHAIN},
};

static PyObject *version_fields(unsigned long number)
{
    return Py_BuildValue("(kkkkk)", number >> 28, number >> 20 & 0xff, number >> 12 & 0xff, number >> 4 & 0xff,
                         number & 0xf);
}

static int ssl_exec(PyObject *module)
{
    static const char *const present[] = {"HAS_SNI",     "HAS_TLS_UNIQUE", "HAS_ECDH",    "HAS_ALPN", "HAS_TLSv1",
                                          "HAS_TLSv1_1", "HAS_TLSv1_2",    "HAS_TLSv1_3", "HAS_PSK",  "HAS_PHA"};
    PyTypeObject *types[] = {&tls_context_type, &tls_connection_type, &tls_buffer_type, &tls_session_type,
                             &tls_certificate_type};
    if (library_load(&ssl_library) < 0 || add_errors(module) < 0 || module_add_constants(module, constants) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (PyModule_AddType(module, types[i]) < 0)
            return -1;
    }
    for (size_t i = 0; i < COUNT_OF(present); i++) {
        if (PyModule_AddObjectRef(module, present[i], Py_True) < 0)
            return -1;
    }
    OWNED PyObject *rest = Py_BuildValue(
        "{sp sp sp ss ss sk sN sN}", "HAS_NPN", false, "HAS_SSLv2", false, "HAS_SSLv3", false, "_DEFAULT_CIPHERS",
        DEFAULT_CIPHERS, "OPENSSL_VERSION", OpenSSL_version(OPENSSL_VERSION), "OPENSSL_VERSION_NUMBER",
        OpenSSL_version_num(), "OPENSSL_VERSION_INFO", version_fields(OpenSSL_version_num()), "_OPENSSL_API_VERSION",
        version_fields(OPENSSL_VERSION_NUMBER));
    return rest ? PyDict_Update(PyModule_GetDict(module), rest) : -1;
}

DEFINE_MODULE(_ssl, "The native side of the ssl module.", functions, ssl_exec);
