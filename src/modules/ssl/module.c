/* modules/ssl/module.c: assembles _ssl, and holds its constants and plain functions. */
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
    if (library_load(&ssl_library) < 0 || tls_add_errors(module) < 0 || module_add_constants(module, constants) < 0)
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
