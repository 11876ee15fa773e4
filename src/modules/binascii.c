/* modules/binascii.c: the binascii module: binary data as ASCII text, and two checksums. */
#include "base/lanes.h"
#include "modules/define.h"
#include "types/bytes/bytes.h"
#include "types/int/int.h"
#include "types/text/methods.h"

static PyObject *binascii_error, *incomplete_error;

static PyObject *refuse(const char *message) { return PyErr_Format(binascii_error, "%s", message); }

ARG_KIND_BUFFER(ascii_or_buffer)
int arg_convert_ascii_or_buffer(PyObject *value, Py_buffer *out, arg_place place)
{
    if (PyUnicode_Check(value) && !PyUnicode_IS_ASCII(value))
        PyErr_SetString(PyExc_ValueError, "string argument should contain only ASCII characters");
    else if (arg_convert_str_or_buffer(value, out, place) == 0)
        return 0;
    else
        PyErr_Format(PyExc_TypeError, "argument should be bytes, buffer or ASCII string, not '%.100s'",
                     Py_TYPE(value)->tp_name);
    return -1;
}

#define EACH_BYTE(in, end, buffer) const uint8_t *in = (buffer).buf, *end = in + (buffer).len

/* Writes each three bytes, padded with zeros, as four digits of six bits. Returns the end. */
static uint8_t *write_sextets(uint8_t *out, const uint8_t *in, const uint8_t *end, const char digits[64])
{
    for (; end - in >= 8; in += 6, out += 8) {
        uint64_t groups;
        memcpy(&groups, in, sizeof groups);
        groups = __builtin_bswap64(groups);
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++)
            out[i] = digits[groups >> (58 - 6 * i) & 63];
    }
    for (; in < end; in += Py_MIN(end - in, 3)) {
        uint32_t group = in[0] << 16 | (end - in > 1 ? in[1] << 8 : 0) | (end - in > 2 ? in[2] : 0);
        *out++ = digits[group >> 18];
        *out++ = digits[group >> 12 & 63];
        *out++ = digits[group >> 6 & 63];
        *out++ = digits[group & 63];
    }
    return out;
}

/* uuencode. */

#define binascii_a2b_uu_signature(PARAM, MARK) PARAM(ascii_or_buffer, data) MARK(/)
BUILTIN_FUNCTION(binascii, a2b_uu, "Decode one uuencoded line.")
{
    EACH_BYTE(in, end, args.data);
    if (in == end)
        return refuse("Missing length byte");
    BYTES_BUILDER(out);
    for (uint32_t size = (*in++ - ' ') & 63, bits = 0, count = 0; out.length < size;) {
        /* Trailing spaces get lost in the mail. */
        uint8_t digit = in < end ? *in++ : ' ';
        if (digit == '\n' || digit == '\r')
            digit = ' ';
        if (digit < ' ' || digit > '`')
            return refuse("Illegal char");
        bits = bits << 6 | ((digit - ' ') & 63);
        if ((count += 6) >= 8)
            builder_add_character(&out, bits >> (count -= 8) & 0xff);
    }
    for (; in < end; in++) {
        if (!memchr(" `\n\r", *in, 4))
            return refuse("Trailing garbage");
    }
    return builder_finish(&out);
}

#define binascii_b2a_uu_signature(PARAM, MARK) PARAM(buffer, data) MARK(/) MARK(*) PARAM(truth, backtick, False)
BUILTIN_FUNCTION(binascii, b2a_uu, "Uuencode up to 45 bytes as one line.")
{
    enum { LONGEST = 45 };
    if (args.data.len > LONGEST)
        return refuse("At most 45 bytes at once");
    char digits[64];
    for (int value = 0; value < 64; value++)
        digits[value] = (char)(!value && args.backtick ? '`' : ' ' + value);
    EACH_BYTE(in, end, args.data);
    uint8_t line[LONGEST / 3 * 4 + 2] = {digits[args.data.len]}, *out = write_sextets(line + 1, in, end, digits);
    *out++ = '\n';
    return PyBytes_FromStringAndSize((char *)line, out - line);
}

/* Base 64. */

static const char base64_digits[64] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
static int8_t base64_values[256]; /* -1 for other bytes */

/* What strict mode has against a byte that comes after `digits` of a group of four and `pads` signs of padding. */
static const char *strict_objection(uint8_t byte, int digits, Py_ssize_t pads, bool is_first)
{
    if (byte == '=')
        return is_first                        ? "Leading padding not allowed"
               : !digits || digits + pads >= 4 ? "Excess padding not allowed"
                                               : NULL;
    if (base64_values[byte] < 0)
        return "Only base64 data is allowed";
    return !pads ? NULL : digits + pads >= 4 ? "Excess data after padding" : "Discontinuous padding not allowed";
}

#define binascii_a2b_base64_signature(PARAM, MARK) \
    PARAM(ascii_or_buffer, data) MARK(/) MARK(*) PARAM(truth, strict_mode, False)
BUILTIN_FUNCTION(binascii, a2b_base64, "Decode base 64. Other characters are skipped, unless in strict mode.")
{
    OWNED PyObject *result = PyBytes_FromStringAndSize(NULL, args.data.len / 4 * 3 + 3);
    if (!result)
        return NULL;
    uint8_t *start = (uint8_t *)PyBytes_AS_STRING(result), *out = start;
    int digits = 0;
    uint32_t bits = 0;
    Py_ssize_t pads = 0;
    for (EACH_BYTE(in, end, args.data); in < end; in++) {
        for (; !digits && !pads && end - in > 4; in += 4, out += 3) {
            int32_t group = base64_values[in[0]] * (1 << 18) | base64_values[in[1]] * (1 << 12) |
                            base64_values[in[2]] * (1 << 6) | base64_values[in[3]];
            if (group < 0)
                break;
            out[0] = (uint8_t)(group >> 16);
            out[1] = (uint8_t)(group >> 8);
            out[2] = (uint8_t)group;
        }
        if (args.strict_mode && *in == '=' && digits == 1)
            break;
        const char *objection = args.strict_mode ? strict_objection(*in, digits, pads, in == args.data.buf) : NULL;
        if (objection)
            return refuse(objection);
        pads += *in == '=';
        if (base64_values[*in] < 0)
            continue;
        pads = 0;
        bits = bits << 6 | base64_values[*in];
        if (digits)
            *out++ = (uint8_t)(bits >> (6 - 2 * digits));
        digits = (digits + 1) % 4;
    }
    if (digits == 1)
        return PyErr_Format(
            binascii_error,
            "Invalid base64-encoded string: number of data characters (%zd) cannot be 1 more than a multiple of 4",
            (out - start) / 3 * 4 + 1);
    if (digits && digits + pads < 4)
        return refuse("Incorrect padding");
    return _PyBytes_Resize(&result, out - start) < 0 ? NULL : ref_take(&result);
}

#define binascii_b2a_base64_signature(PARAM, MARK) PARAM(buffer, data) MARK(/) MARK(*) PARAM(truth, newline, True)
BUILTIN_FUNCTION(binascii, b2a_base64, "Encode as one line of base 64.")
{
    PyObject *result = PyBytes_FromStringAndSize(NULL, (args.data.len + 2) / 3 * 4 + args.newline);
    if (!result)
        return NULL;
    EACH_BYTE(in, end, args.data);
    uint8_t *out = write_sextets((uint8_t *)PyBytes_AS_STRING(result), in, end, base64_digits);
    size_t pads = (3 - args.data.len % 3) % 3;
    memset(out - pads, '=', pads);
    if (args.newline)
        *out = '\n';
    return result;
}

/* Hexadecimal. */

#define binascii_b2a_hex_signature(PARAM, MARK) \
    MARK(/) PARAM(buffer, data) PARAM(object, sep, ABSENT) PARAM(int, bytes_per_sep, 1)
BUILTIN_FUNCTION(binascii, b2a_hex, "Write each byte as two hexadecimal digits.")
{
    return bytes_to_hex_bytes(args.data.buf, args.data.len, args.sep, args.bytes_per_sep);
}

/* This and unhexlify are not aliases, which would equal the functions that they call. */
#define binascii_hexlify_signature binascii_b2a_hex_signature
BUILTIN_FUNCTION(binascii, hexlify, "Write each byte as two hexadecimal digits.")
{
    return bytes_to_hex_bytes(args.data.buf, args.data.len, args.sep, args.bytes_per_sep);
}

static int8_t hex_values[256]; /* -1 for other bytes */

#define binascii_a2b_hex_signature(PARAM, MARK) PARAM(ascii_or_buffer, hexstr) MARK(/)
BUILTIN_FUNCTION(binascii, a2b_hex, "Read pairs of hexadecimal digits.")
{
    if (args.hexstr.len % 2)
        return refuse("Odd-length string");
    OWNED PyObject *result = PyBytes_FromStringAndSize(NULL, args.hexstr.len / 2);
    if (!result)
        return NULL;
    char *out = PyBytes_AS_STRING(result);
    for (EACH_BYTE(in, end, args.hexstr); in < end; in += 2) {
        int high = hex_values[in[0]], low = hex_values[in[1]];
        if ((high | low) < 0)
            return refuse("Non-hexadecimal digit found");
        *out++ = (char)(high << 4 | low);
    }
    return ref_take(&result);
}

#define binascii_unhexlify_signature binascii_a2b_hex_signature
BUILTIN_FUNCTION(binascii, unhexlify, "Read pairs of hexadecimal digits.")
{
    return builtin_binascii_a2b_hex_body(self, (builtin_binascii_a2b_hex_args){args.hexstr});
}

/* Checksums. */

ARG_KIND(low_bits, uint32_t)
static int arg_convert_low_bits(PyObject *value, uint32_t *out, arg_place place)
{
    *out = (uint32_t)PyLong_AsUnsignedLongMask(value);
    return error_occurred() ? -1 : 0;
}

#define binascii_crc_hqx_signature(PARAM, MARK) PARAM(buffer, data) PARAM(low_bits, crc) MARK(/)
BUILTIN_FUNCTION(binascii, crc_hqx, "Continue a CRC-CCITT.")
{
    uint16_t crc = (uint16_t)args.crc;
    for (EACH_BYTE(in, end, args.data); in < end; in++) {
        /* A whole byte's division by x^16 + x^12 + x^5 + 1. */
        unsigned quotient = crc >> 8 ^ *in;
        quotient ^= quotient >> 4;
        crc = (uint16_t)(crc << 8 ^ quotient << 12 ^ quotient << 5 ^ quotient);
    }
    return int_from_int64(crc);
}

enum { CRC_STRIDE = 16 };

/* Row n gives the remainder of a byte that n more bytes follow. */
static const uint32_t (*crc_table(void))[256]
{
    static uint32_t table[CRC_STRIDE][256];
    for (uint32_t byte = 0; !table[0][255] && byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8 * CRC_STRIDE; bit++)
            table[bit / 8][byte] = remainder = remainder >> 1 ^ (remainder & 1 ? 0xedb88320 : 0);
    }
    return table;
}

#define binascii_crc32_signature(PARAM, MARK) PARAM(buffer, data) PARAM(low_bits, crc, 0) MARK(/)
BUILTIN_FUNCTION(binascii, crc32, "Compute or continue a CRC-32.")
{
    const uint32_t(*table)[256] = crc_table();
    uint32_t crc = ~args.crc;
    EACH_BYTE(in, end, args.data);
    for (; end - in >= CRC_STRIDE; in += CRC_STRIDE) {
        uint32_t carried = crc;
        crc = 0;
#pragma GCC unroll 16
        for (int i = 0; i < CRC_STRIDE; i++)
            crc ^= table[CRC_STRIDE - 1 - i][in[i] ^ (i < 4 ? carried >> 8 * i & 0xff : 0)];
    }
    for (; in < end; in++)
        crc = crc >> 8 ^ table[0][(crc ^ *in) & 0xff];
    return int_from_int64(~crc);
}

/* Quoted-printable (RFC 2045). */

#define binascii_a2b_qp_signature(PARAM, MARK) MARK(/) PARAM(ascii_or_buffer, data) PARAM(truth, header, False)
BUILTIN_FUNCTION(binascii, a2b_qp, "Decode quoted-printable. In a header, an underscore is a space.")
{
    OWNED PyObject *result = PyBytes_FromStringAndSize(NULL, args.data.len);
    if (!result)
        return NULL;
    char *start = PyBytes_AS_STRING(result), *out = start;
    for (EACH_BYTE(in, end, args.data); in < end;) {
        uint8_t byte = *in++;
        if (byte != '=') {
            *out++ = (char)(args.header && byte == '_' ? ' ' : byte);
        } else if (end - in >= 2 && (hex_values[in[0]] | hex_values[in[1]]) >= 0) {
            *out++ = (char)(hex_values[in[0]] << 4 | hex_values[in[1]]);
            in += 2;
        } else if (in == end || *in == '\n' || *in == '\r') {
            const uint8_t *line_end = memchr(in, '\n', end - in);
            in = line_end ? line_end + 1 : end;
        } else {
            *out++ = '=';
            in += *in == '=';
        }
    }
    return _PyBytes_Resize(&result, out - start) < 0 ? NULL : ref_take(&result);
}

static void add_quoted(text_builder *out, uint8_t byte)
{
    builder_add_bytes(out, (char[]){'=', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}, 3);
}

#define binascii_b2a_qp_signature(PARAM, MARK) \
    MARK(/) PARAM(buffer, data) PARAM(truth, quotetabs, False) PARAM(truth, istext, True) PARAM(truth, header, False)
BUILTIN_FUNCTION(binascii, b2a_qp, "Encode as quoted-printable. The first line end sets the style of all.")
{
    enum { LINE_LENGTH = 76 };
    EACH_BYTE(in, end, args.data);
    const uint8_t *first_end = in < end ? memchr(in, '\n', end - in) : NULL;
    const char *line_end = first_end && first_end > in && first_end[-1] == '\r' ? "\r\n" : "\n";
    uint8_t lowest = args.quotetabs || args.header ? '!' : ' ';
    BYTES_BUILDER(out);
    for (int column = 0; in < end; in++) {
        /* Within a line and short of its limit, most bytes stand for themselves. */
        if (column && end - in > LANES_SIZE && builder_reserve(&out, LANES_SIZE, 0)) {
            lanes block = lanes_load(in);
            lanes others = (lanes)((block < lowest) | (block > '~') | (block == '=') | (block == '_'));
            int plain =
                Py_MIN(__builtin_ctz(lanes_mask(others) | 1 << LANES_SIZE), Py_MAX(LINE_LENGTH - 1 - column, 0));
            lanes_store(builder_end(&out), block);
            out.length += plain;
            column += plain;
            in += plain;
        }
        bool is_last = in + 1 == end, is_blank = *in == ' ' || *in == '\t', is_break = *in == '\r' || *in == '\n';
        bool is_lone_dot = *in == '.' && !column && (is_last || memchr("\n\r", in[1], 3));
        bool quotes = is_blank   ? is_last || args.quotetabs
                      : is_break ? !args.istext
                                 : *in < ' ' || *in > '~' || *in == '=' || (args.header && *in == '_') || is_lone_dot;
        if (!quotes && (*in == '\n' || (*in == '\r' && !is_last && in[1] == '\n'))) {
            uint8_t before = out.length ? ((uint8_t *)out.data)[out.length - 1] : 0;
            if (before == ' ' || before == '\t') {
                out.length--;
                add_quoted(&out, before);
            }
            builder_add_ascii(&out, line_end);
            in += *in == '\r';
            column = 0;
            continue;
        }
        if (column + (quotes ? 3 : 1) >= LINE_LENGTH && (quotes || (!is_last && in[1] != '\n'))) {
            builder_add_character(&out, '=');
            builder_add_ascii(&out, line_end);
            column = 0;
        }
        column += quotes ? 3 : 1;
        if (quotes)
            add_quoted(&out, *in);
        else
            builder_add_character(&out, args.header && *in == ' ' ? '_' : *in);
    }
    return builder_finish(&out);
}

#define ROW(name) BUILTIN_ROW(binascii, name)
static PyMethodDef functions[] = {
    ROW(a2b_uu),
    ROW(b2a_uu),
    ROW(a2b_base64),
    ROW(b2a_base64),
    ROW(a2b_hex),
    ROW(b2a_hex),
    BUILTIN_ROW(binascii, hexlify),
    BUILTIN_ROW(binascii, unhexlify),
    ROW(crc_hqx),
    ROW(crc32),
    ROW(a2b_qp),
    ROW(b2a_qp),
    {0},
};

static int populate(PyObject *module)
{
    for (int byte = 0; byte < 256; byte++)
        hex_values[byte] = (int8_t)(Py_ISXDIGIT(byte) ? hex_digit_value(byte) : -1);
    memset(base64_values, -1, sizeof base64_values);
    for (int8_t value = 0; value < 64; value++)
        base64_values[(int)base64_digits[value]] = value;
    binascii_error = binascii_error ?: PyErr_NewException("binascii.Error", PyExc_ValueError, NULL);
    if (PyModule_AddObjectRef(module, "Error", binascii_error) < 0)
        return -1;
    incomplete_error = incomplete_error ?: PyErr_NewException("binascii.Incomplete", NULL, NULL);
    return PyModule_AddObjectRef(module, "Incomplete", incomplete_error);
}

DEFINE_MODULE(binascii, "Conversions between binary data and ASCII text.", functions, populate);
