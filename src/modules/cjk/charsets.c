/* modules/cjk/charsets.c: builds the tables of a character set from iconv, and looks characters up in them. */
#include "modules/cjk/cjk.h"
#include "types/exception/exception.h"

#include <iconv.h>

/* The table entry for a sequence of bytes. */
static uint32_t ask(iconv_t converter, const uint8_t *bytes, size_t size)
{
    uint32_t answer[3] = {0};
    char *in = (char *)bytes, *out = (char *)answer;
    size_t room = sizeof answer;
    iconv(converter, NULL, NULL, NULL, NULL);
    if (iconv(converter, &in, &size, &out, &room) == (size_t)-1)
        return 0;
    iconv(converter, NULL, NULL, &out, &room);
    return answer[1] ? answer[0] << 16 | answer[1] : answer[0];
}

/* Fills the entries that are still empty: those of three-byte codes, and if `all`, the others too. */
static int survey(cjk_charset *self, const char *name, bool all)
{
    iconv_t converter = iconv_open("UTF-32LE", name);
    if (converter == (iconv_t)-1)
        return error_format(PyExc_LookupError, "the C library's iconv lacks the character set %s", name);
    for (unsigned first = 0; all && first < 256; first++) {
        self->characters[first] = ask(converter, &(uint8_t){(uint8_t)first}, 1);
        for (unsigned second = '0'; first >= 0x80 && !self->characters[first] && second < 256; second++)
            self->characters[first << 8 | second] = ask(converter, (uint8_t[]){(uint8_t)first, (uint8_t)second}, 2);
    }
    for (unsigned code = 0x2121; self->has_three_bytes && code <= 0x7e7e; code++) {
        if (!(code & 0x80) && !self->characters[code])
            self->characters[code] =
                ask(converter, (uint8_t[]){0x8f, (uint8_t)(code >> 8 | 0x80), (uint8_t)(code | 0x80)}, 3);
    }
    iconv_close(converter);
    return 0;
}

static void amend(cjk_charset *self)
{
    for (const cjk_amendment *row = self->amendments; row && row->count; row++) {
        for (unsigned i = 0; i < row->count; i++)
            self->characters[row->code + i] = row->character ? row->character + i : 0;
    }
}

/* Gives each character that has no code yet the lowest that reads as it, with three-byte codes last. */
static void invert(cjk_charset *self)
{
    self->pair_count = 0;
    for (unsigned i = 1; i < 0x10000; i++) {
        unsigned code = i < 0x100 ? i : i < 0x8100 ? i + 0x7f00 : i - 0x8000;
        uint32_t entry = self->characters[code];
        if (entry > TEXT_MAX_CHARACTER && self->pair_count < CJK_MOST_PAIRS)
            self->pairs[self->pair_count++] = (cjk_code)code;
        else if (entry && entry < CJK_CHARACTER_LIMIT && !self->codes[entry])
            self->codes[entry] = (cjk_code)code;
    }
}

static int fill(cjk_charset *self)
{
    if (!self->characters || !self->codes)
        return PyErr_NoMemory(), -1;
    if (survey(self, self->iconv_name, true) < 0)
        return -1;
    amend(self);
    invert(self);
    if (self->iconv_supplement) {
        if (survey(self, self->iconv_supplement, false) < 0)
            return -1;
        amend(self);
        invert(self);
    }
    for (const cjk_preference *row = self->preferences; row && row->character; row++)
        self->codes[row->character] = row->code;
    return 0;
}

int cjk_charset_load(cjk_charset *self)
{
    if (self->codes)
        return 0;
    self->characters = calloc(0x10000, sizeof *self->characters);
    self->codes = calloc(CJK_CHARACTER_LIMIT, sizeof *self->codes);
    if (fill(self) == 0)
        return 0;
    free(self->characters);
    free(self->codes);
    self->codes = NULL;
    return -1;
}

void cjk_add_entry(text_builder *out, uint32_t entry)
{
    if (UNLIKELY(entry > TEXT_MAX_CHARACTER)) {
        builder_add_character(out, entry >> 16);
        entry &= 0xffff;
    }
    builder_add_character(out, entry);
}

int cjk_find_code(const cjk_charset *self, text_view text, bool final, cjk_code *code)
{
    Py_UCS4 c = text_at(text, 0);
    for (int i = 0; c < CJK_FIRST_IDEOGRAPH && i < self->pair_count; i++) {
        uint32_t pair = self->characters[ *code = self->pairs[i]];
        if (pair >> 16 == c && (text.length > 1 ? text_at(text, 1) == (pair & 0xffff) : !final))
            return text.length > 1 ? 2 : CJK_INCOMPLETE;
    }
    *code = c < CJK_CHARACTER_LIMIT ? self->codes[c] : 0;
    return *code || !c ? 1 : -1;
}
