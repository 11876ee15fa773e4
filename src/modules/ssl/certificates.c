/* modules/ssl/certificates.c: X.509 certificates as Python values. */
#include "modules/ssl/ssl.h"

/* Appends and releases `item`. A failure empties *list. */
static void append(PyObject **list, PyObject *item)
{
    if (*list && (!item || PyList_Append(*list, item) < 0))
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *tuple_taking(PyObject **list)
{
    OWNED PyObject *items = ref_take(list);
    return items ? PyList_AsTuple(items) : NULL;
}

static PyObject *ascii_of(const ASN1_STRING *text)
{
    return PyUnicode_FromStringAndSize((const char *)ASN1_STRING_get0_data(text), ASN1_STRING_length(text));
}

static PyObject *object_name(const ASN1_OBJECT *object)
{
    char name[256];
    return OBJ_obj2txt(name, sizeof name, object, false) < 0 ? tls_error(NULL) : PyUnicode_FromString(name);
}

static PyObject *name_entry(const X509_NAME_ENTRY *entry)
{
    const ASN1_STRING *value = X509_NAME_ENTRY_get_data(entry);
    if (ASN1_STRING_type(value) == V_ASN1_BIT_STRING)
        return Py_BuildValue("(Ny#)", object_name(X509_NAME_ENTRY_get_object(entry)), ASN1_STRING_get0_data(value),
                             (Py_ssize_t)ASN1_STRING_length(value));
    unsigned char *utf8 = NULL;
    Py_ssize_t size = ASN1_STRING_to_UTF8(&utf8, value);
    PyObject *pair =
        size < 0 ? tls_error(NULL) : Py_BuildValue("(Ns#)", object_name(X509_NAME_ENTRY_get_object(entry)), utf8, size);
    OPENSSL_free(utf8);
    return pair;
}

/* A tuple of relative names, each a tuple of (attribute, value). */
static PyObject *distinguished_name(const X509_NAME *name)
{
    PyObject *parts = PyList_New(0);
    for (int at = 0, count = X509_NAME_entry_count(name); parts && at < count;) {
        PyObject *entries = PyList_New(0);
        for (int part = X509_NAME_ENTRY_set(X509_NAME_get_entry(name, at));
             entries && at < count && X509_NAME_ENTRY_set(X509_NAME_get_entry(name, at)) == part; at++)
            append(&entries, name_entry(X509_NAME_get_entry(name, at)));
        append(&parts, tuple_taking(&entries));
    }
    return tuple_taking(&parts);
}

static PyObject *address_text(const ASN1_OCTET_STRING *address)
{
    const uint8_t *bytes = ASN1_STRING_get0_data(address);
    int size = ASN1_STRING_length(address);
    char text[48] = "<invalid>", *end = text;
    for (int i = 0; size == 4 && i < 4; i++)
        end += sprintf(end, "%s%d", i ? "." : "", bytes[i]);
    for (int i = 0; size == 16 && i < 16; i += 2)
        end += sprintf(end, "%s%X", i ? ":" : "", bytes[i] << 8 | bytes[i + 1]);
    return PyUnicode_FromString(text);
}

static PyObject *alternative_name(const GENERAL_NAME *name)
{
    switch (name->type) {
    case GEN_DNS: return Py_BuildValue("(sN)", "DNS", ascii_of(name->d.dNSName));
    case GEN_EMAIL: return Py_BuildValue("(sN)", "email", ascii_of(name->d.rfc822Name));
    case GEN_URI: return Py_BuildValue("(sN)", "URI", ascii_of(name->d.uniformResourceIdentifier));
    case GEN_DIRNAME: return Py_BuildValue("(sN)", "DirName", distinguished_name(name->d.directoryName));
    case GEN_IPADD: return Py_BuildValue("(sN)", "IP Address", address_text(name->d.iPAddress));
    case GEN_RID: return Py_BuildValue("(sN)", "Registered ID", object_name(name->d.registeredID));
    default:
        return Py_BuildValue("(ss)",
                             name->type == GEN_OTHERNAME ? "othername"
                             : name->type == GEN_X400    ? "X400Name"
                                                         : "EdiPartyName",
                             "<unsupported>");
    }
}

static PyObject *alternative_names(X509 *certificate)
{
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    PyObject *list = PyList_New(0);
    for (int i = 0; list && i < sk_GENERAL_NAME_num(names); i++)
        append(&list, alternative_name(sk_GENERAL_NAME_value(names, i)));
    GENERAL_NAMES_free(names);
    return tuple_taking(&list);
}

static void append_uri(PyObject **list, const GENERAL_NAME *name)
{
    if (*list && name->type == GEN_URI)
        append(list, ascii_of(name->d.uniformResourceIdentifier));
}

static PyObject *authority_uris(X509 *certificate, int method)
{
    AUTHORITY_INFO_ACCESS *places = X509_get_ext_d2i(certificate, NID_info_access, NULL, NULL);
    PyObject *list = PyList_New(0);
    for (int i = 0; i < sk_ACCESS_DESCRIPTION_num(places); i++) {
        const ACCESS_DESCRIPTION *place = sk_ACCESS_DESCRIPTION_value(places, i);
        if (OBJ_obj2nid(place->method) == method)
            append_uri(&list, place->location);
    }
    AUTHORITY_INFO_ACCESS_free(places);
    return tuple_taking(&list);
}

static PyObject *revocation_uris(X509 *certificate)
{
    CRL_DIST_POINTS *points = X509_get_ext_d2i(certificate, NID_crl_distribution_points, NULL, NULL);
    PyObject *list = PyList_New(0);
    for (int i = 0; i < sk_DIST_POINT_num(points); i++) {
        const DIST_POINT_NAME *point = sk_DIST_POINT_value(points, i)->distpoint;
        for (int j = 0; point && point->type == 0 && j < sk_GENERAL_NAME_num(point->name.fullname); j++)
            append_uri(&list, sk_GENERAL_NAME_value(point->name.fullname, j));
    }
    CRL_DIST_POINTS_free(points);
    return tuple_taking(&list);
}

/* What `call` writes to `out`, as a str. */
#define PRINTED(call)                         \
    ({                                        \
        BIO *out = BIO_new(BIO_s_mem());      \
        text_taking(out, out && (call) >= 0); \
    })

static PyObject *text_taking(BIO *buffer, bool is_whole)
{
    char *data = NULL;
    long size = is_whole ? BIO_get_mem_data(buffer, &data) : 0;
    PyObject *text = is_whole ? PyUnicode_FromStringAndSize(data, size) : tls_error(NULL);
    BIO_free(buffer);
    return text;
}

/* These consume `value`, which may be NULL. */

static bool add_field(PyObject *fields, PyObject *name, PyObject *value)
{
    OWNED PyObject *held = value;
    return value && PyDict_SetItem(fields, name, value) == 0;
}

static bool add_unless_empty(PyObject *fields, PyObject *name, PyObject *value)
{
    return value && !PyTuple_GET_SIZE(value) ? (Py_DECREF(value), true) : add_field(fields, name, value);
}

PyObject *certificate_describe(X509 *certificate)
{
    OWNED PyObject *fields = PyDict_New();
    bool is_whole =
        fields && add_field(fields, STRING("subject"), distinguished_name(X509_get_subject_name(certificate))) &&
        add_field(fields, STRING("issuer"), distinguished_name(X509_get_issuer_name(certificate))) &&
        add_field(fields, STRING("version"), PyLong_FromLong(X509_get_version(certificate) + 1)) &&
        add_field(fields, STRING("serialNumber"),
                  PRINTED(i2a_ASN1_INTEGER(out, X509_get0_serialNumber(certificate)))) &&
        add_field(fields, STRING("notBefore"), PRINTED(ASN1_TIME_print(out, X509_get0_notBefore(certificate)))) &&
        add_field(fields, STRING("notAfter"), PRINTED(ASN1_TIME_print(out, X509_get0_notAfter(certificate)))) &&
        add_unless_empty(fields, STRING("subjectAltName"), alternative_names(certificate)) &&
        add_unless_empty(fields, STRING("OCSP"), authority_uris(certificate, NID_ad_OCSP)) &&
        add_unless_empty(fields, STRING("caIssuers"), authority_uris(certificate, NID_ad_ca_issuers)) &&
        add_unless_empty(fields, STRING("crlDistributionPoints"), revocation_uris(certificate));
    return is_whole ? ref_take(&fields) : NULL;
}

PyObject *certificate_der(X509 *certificate)
{
    unsigned char *data = NULL;
    int size = i2d_X509(certificate, &data);
    PyObject *bytes = size < 0 ? tls_error(NULL) : PyBytes_FromStringAndSize((char *)data, size);
    OPENSSL_free(data);
    return bytes;
}

typedef struct {
    PyObject_HEAD
    X509 *handle;
} certificate_object;

#define X509_OF(object) (((certificate_object *)(object))->handle)

PyObject *certificate_new(X509 *certificate)
{
    PyObject *self = PyType_GenericAlloc(&tls_certificate_type, 0);
    if (self)
        X509_up_ref(X509_OF(self) = certificate);
    return self;
}

static void certificate_dealloc(PyObject *self)
{
    X509_free(X509_OF(self));
    PyObject_Free(self);
}

static PyObject *certificate_repr(PyObject *self)
{
    OWNED PyObject *subject =
        PRINTED(X509_NAME_print_ex(out, X509_get_subject_name(X509_OF(self)), 0, XN_FLAG_RFC2253));
    return subject ? PyUnicode_FromFormat("<%s %R>", Py_TYPE(self)->tp_name, subject) : NULL;
}

static Py_hash_t certificate_hash(PyObject *self)
{
    return (Py_hash_t)(X509_subject_name_hash(X509_OF(self)) & UINT32_MAX);
}

static PyObject *certificate_compare(PyObject *self, PyObject *other, int op)
{
    if ((op != Py_EQ && op != Py_NE) || !Py_IS_TYPE(other, &tls_certificate_type))
        return Py_NotImplemented;
    return bool_from((X509_cmp(X509_OF(self), X509_OF(other)) == 0) == (op == Py_EQ));
}

#define Certificate_public_bytes_signature(PARAM, MARK) MARK(/) PARAM(int, format, 1)
BUILTIN_METHOD(Certificate, public_bytes, "Return the certificate as PEM text or DER bytes.")
{
    if (args.format == ENCODING_PEM)
        return PRINTED(PEM_write_bio_X509(out, X509_OF(self)) - 1);
    return args.format == ENCODING_DER ? certificate_der(X509_OF(self))
                                       : PyErr_Format(PyExc_ValueError, "Unsupported format");
}

BUILTIN_METHOD_NOARGS(Certificate, get_info, "Return the certificate's fields as a dict.")
{
    return certificate_describe(X509_OF(self));
}

PyTypeObject tls_certificate_type = {
    TYPE_HEAD("_ssl.Certificate", certificate_object),
    .tp_dealloc = certificate_dealloc,
    .tp_repr = certificate_repr,
    .tp_hash = certificate_hash,
    .tp_richcompare = certificate_compare,
    .tp_methods = (PyMethodDef[]){BUILTIN_ROW(Certificate, public_bytes), BUILTIN_ROW(Certificate, get_info), {0}},
};
