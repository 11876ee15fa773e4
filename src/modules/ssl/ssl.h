/* modules/ssl/ssl.h: the parts of _ssl, TLS by OpenSSL 3.
 *
 * Only I/O on a real socket releases the GIL, so callbacks from OpenSSL take it in case.
 */
#pragma once

#include "modules/socket/socket.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

enum {
    TLS_ERROR,
    TLS_VERIFY_ERROR,
    TLS_ZERO_RETURN,
    TLS_WANT_WRITE,
    TLS_WANT_READ,
    TLS_SYSCALL,
    TLS_EOF,
    TLS_ERROR_COUNT
};
enum { SSL_ERROR_EOF = 8, SSL_ERROR_INVALID_ERROR_CODE = 10 };
enum {
    PROTOCOL_TLS = 2,
    PROTOCOL_TLSv1,
    PROTOCOL_TLSv1_1,
    PROTOCOL_TLSv1_2,
    PROTOCOL_TLS_CLIENT = 16,
    PROTOCOL_TLS_SERVER
};
enum { PROTO_MINIMUM_SUPPORTED = -2, PROTO_MAXIMUM_SUPPORTED = -1 };
enum { CERT_NONE, CERT_OPTIONAL, CERT_REQUIRED };
enum { ENCODING_PEM = 1, ENCODING_DER };
enum { ON_SERVER_NAME, ON_MESSAGE, ON_PSK_CLIENT, ON_PSK_SERVER, TLS_CALLBACK_COUNT };

#define DEFAULT_CIPHERS "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:!aNULL:!eNULL:!aDSS:!SHA1:!AESCCM"

typedef struct {
    PyObject_HEAD
    SSL_CTX *handle;
    int protocol;
    bool checks_hostname, post_handshake_auth;
    PyObject *callbacks[TLS_CALLBACK_COUNT];
    PyObject *alpn_protocols; /* bytes, in the form they are sent */
    PyObject *keylog_path;
    FILE *keylog;
} tls_context;

/* The SSL's application data points back to this. */
typedef struct {
    PyObject_HEAD
    SSL *handle;
    tls_context *context;
    PyObject *socket, *owner; /* weak references, or NULL */
    PyObject *hostname;
    PyObject *callback_error; /* raised by the call during which it happened */
    bool is_server;
} tls_connection;

typedef struct {
    PyObject_HEAD
    BIO *handle;
    bool has_ended;
} tls_buffer;

extern PyObject *tls_errors[TLS_ERROR_COUNT];
extern PyTypeObject tls_context_type, tls_connection_type, tls_buffer_type, tls_session_type, tls_certificate_type;

#define CONTEXT(object) ((tls_context *)(object))

/* errors.c */
int tls_add_errors(PyObject *module);
/* Raises from OpenSSL's error queue, and empties it. `message` may be NULL, and so may `connection`. Returns NULL. */
PyObject *tls_raise(int kind, int number, const char *message, tls_connection *connection);
static inline PyObject *tls_error(const char *message) { return tls_raise(TLS_ERROR, 0, message, NULL); }

/* connection.c: `socket` is NULL if the two buffers carry the data. */
PyObject *tls_connection_new(tls_context *context, PyObject *socket, tls_buffer *incoming, tls_buffer *outgoing,
                             bool is_server, PyObject *hostname, PyObject *owner, PyObject *session);

/* callbacks.c */
int tls_on_server_name(SSL *ssl, int *alert, void *unused);
void tls_on_message(int writing, int version, int content_type, const void *data, size_t size, SSL *ssl, void *unused);
void tls_on_key(const SSL *ssl, const char *line);
int tls_on_alpn(SSL *ssl, const uint8_t **chosen, uint8_t *chosen_size, const uint8_t *offered, unsigned size,
                void *unused);
unsigned tls_on_psk_client(SSL *ssl, const char *hint, char *identity, unsigned identity_room, uint8_t *key,
                           unsigned key_room);
unsigned tls_on_psk_server(SSL *ssl, const char *identity, uint8_t *key, unsigned key_room);

/* certificates.c */
PyObject *certificate_describe(X509 *certificate);
PyObject *certificate_der(X509 *certificate);
PyObject *certificate_new(X509 *certificate);
