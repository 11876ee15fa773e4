/* modules/json/json.h: what the parts of the _json module share. */
#pragma once

#include "base/lanes.h"
#include "model/call.h"
#include "model/signature.h"
#include "types/dict/dict.h"
#include "types/exception/exception.h"
#include "types/float/float.h"
#include "types/holder.h"
#include "types/int/int.h"
#include "types/list/list.h"
#include "types/str/str.h"

extern PyTypeObject json_scanner_type, json_encoder_type;

/* Reads a string whose opening quote is just before *at, and moves past its closing one. */
PyObject *json_read_string(PyObject *document, Py_ssize_t *at, bool strict);

/* encode_basestring and encode_basestring_ascii. */
PyObject *json_quote(PyObject *module, PyObject *text);
PyObject *json_quote_ascii(PyObject *module, PyObject *text);

ALWAYS_INLINE bool json_is_special(Py_UCS4 c, bool ascii_only)
{
    return c == '"' || c == '\\' || c < ' ' || (ascii_only && c > '~');
}

/* The first index from `at` of a special character, or the length. */
TEXT_GENERIC Py_ssize_t json_find_special(text_kind kind, text_view text, Py_ssize_t at, bool ascii_only)
{
    for (; kind == TEXT_UCS1 && at + LANES_SIZE <= text.length; at += LANES_SIZE) {
        lanes block = lanes_load((const char *)text.data + at);
        lanes special = (lanes)((block == '"') | (block == '\\') | (block < ' '));
        unsigned mask = lanes_mask(ascii_only ? special | (lanes)(block > '~') : special);
        if (mask)
            return at + __builtin_ctz(mask);
    }
    while (at < text.length && !json_is_special(text_read(kind, text.data, at), ascii_only))
        at++;
    return at;
}
