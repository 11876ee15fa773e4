/* modules/datetime/text.c: writes dates and times as text, and reads the forms of ISO 8601. */
#include "modules/datetime/civil.h"

/* Adds `prefix`, then at least `width` digits. */
static void add_number(text_builder *out, const char *prefix, int value, int width)
{
    char digits[24], *end = digits + sizeof digits, *start = uint64_write_decimal(end, (unsigned)value);
    while (end - start < width)
        *--start = '0';
    for (size_t length = strlen(prefix); length;)
        *--start = prefix[--length];
    builder_add_bytes(out, start, end - start);
}

void text_add_offset(text_builder *out, int64_t ticks, const char *colon)
{
    int seconds = (int)(Py_ABS(ticks) / TICKS_PER_SECOND), microseconds = (int)(Py_ABS(ticks) % TICKS_PER_SECOND);
    add_number(out, ticks < 0 ? "-" : "+", seconds / 3600, 2);
    add_number(out, colon, seconds / 60 % 60, 2);
    if (seconds % 60 || microseconds)
        add_number(out, colon, seconds % 60, 2);
    if (microseconds)
        add_number(out, ".", microseconds, 6);
}

static void add_date(text_builder *out, const civil *value)
{
    add_number(out, "", value->year, 4);
    add_number(out, "-", value->month, 2);
    add_number(out, "-", value->day, 2);
}

static int add_time(text_builder *out, const civil *value, const char *timespec)
{
    static const char *const names[] = {"hours", "minutes", "seconds", "milliseconds", "microseconds"};
    enum { HOURS, MINUTES, SECONDS, MILLISECONDS, MICROSECONDS };
    size_t detail = HOURS;
    if (strcmp(timespec, "auto") == 0)
        detail = value->microsecond ? MICROSECONDS : SECONDS;
    else
        while (detail < COUNT_OF(names) && strcmp(timespec, names[detail]) != 0)
            detail++;
    add_number(out, "", value->hour, 2);
    if (detail >= MINUTES)
        add_number(out, ":", value->minute, 2);
    if (detail >= SECONDS)
        add_number(out, ":", value->second, 2);
    if (detail >= MILLISECONDS)
        add_number(out, ".", detail == MILLISECONDS ? value->microsecond / 1000 : value->microsecond,
                   detail == MILLISECONDS ? 3 : 6);
    return detail < COUNT_OF(names) ? 0 : error_format(PyExc_ValueError, "Unknown timespec value");
}

PyObject *civil_to_iso(const civil *value, civil_kind kind, Py_UCS4 separator, const char *timespec, int64_t offset)
{
    STR_BUILDER(out);
    if (kind & CIVIL_DATE)
        add_date(&out, value);
    if (kind == CIVIL_DATETIME)
        builder_add_character(&out, separator);
    if (kind & CIVIL_TIME && add_time(&out, value, timespec) < 0)
        return NULL;
    if (offset != NO_OFFSET)
        text_add_offset(&out, offset, ":");
    return builder_finish(&out);
}

PyObject *civil_repr(const civil *value, civil_kind kind, const char *name)
{
    const int fields[] = {value->year,   value->month,  value->day,        value->hour,
                          value->minute, value->second, value->microsecond};
    int first = kind & CIVIL_DATE ? 0 : 3, end = kind == CIVIL_DATE   ? 3
                                                 : value->microsecond ? 7
                                                 : value->second      ? 6
                                                                      : 5;
    STR_BUILDER(out);
    if (builder_add_utf8(&out, name, strlen(name), NULL) < 0)
        return NULL;
    for (int at = first; at < end; at++)
        add_number(&out, at == first ? "(" : ", ", fields[at], 1);
    if (value->fold && kind == CIVIL_DATETIME)
        builder_add_ascii(&out, ", fold=1");
    if (value->zone != Py_None && builder_add_format(&out, ", tzinfo=%R", value->zone) < 0)
        return NULL;
    builder_add_ascii(&out, value->fold && kind == CIVIL_TIME ? ", fold=1)" : ")");
    return builder_finish(&out);
}

PyObject *civil_ctime(const civil *value)
{
    int weekday = weekday_of_ordinal(ordinal_of_date(value->year, value->month, value->day));
    return PyUnicode_FromFormat("%.3s %.3s %2d %02d:%02d:%02d %04d", &"MonTueWedThuFriSatSun"[3 * weekday],
                                &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (value->month - 1)], value -> day,
                                value -> hour, value -> minute, value -> second, value -> year);
}

/* strftime */

/* A zone's name is text, so any % in it is doubled. */
static int add_zone_name(text_builder *out, PyObject *zone, PyObject *moment)
{
    OWNED PyObject *name = zone_ask_name(zone, moment);
    if (!name || name == Py_None)
        return name ? 0 : -1;
    OWNED PyObject *escaped = PyObject_CallMethod(name, "replace", "ss", "%", "%%");
    if (!escaped || !PyUnicode_Check(escaped))
        return escaped ? error_format(PyExc_TypeError, "tzname.replace() did not return a string") : -1;
    builder_add_str(out, escaped);
    return 0;
}

/* Writes out the directives that the C library lacks, or does not pad. ':' stands for %:z. */
static int expand(text_builder *out, Py_UCS4 directive, const civil *value, PyObject *moment)
{
    int64_t offset;
    switch (directive) {
    case 'Z': return add_zone_name(out, value->zone, moment);
    case 'f': add_number(out, "", value->microsecond, 6); break;
    case 'Y': add_number(out, "", value->year, 4); break;
    case 'C': add_number(out, "", value->year / 100, 2); break;
    case 'G': add_number(out, "", iso_week_of(value, &(int){0}), 4); break;
    case 'F': add_date(out, value); break;
    case 'z':
    case ':':
        if (zone_ask_ticks(value->zone, NAME(utcoffset), moment, &offset) < 0)
            return -1;
        if (offset != NO_OFFSET)
            text_add_offset(out, offset, directive == ':' ? ":" : "");
        break;
    default: builder_add_character(out, '%'); builder_add_character(out, directive);
    }
    return 0;
}

PyObject *civil_strftime(const civil *value, PyObject *format, PyObject *time_tuple, PyObject *moment)
{
    text_view text = str_view(format);
    STR_BUILDER(out);
    for (Py_ssize_t at = 0; at < text.length; at++) {
        Py_UCS4 character = text_at(text, at), directive = at + 1 < text.length ? text_at(text, at + 1) : 0;
        bool with_colon = directive == ':' && at + 2 < text.length && text_at(text, at + 2) == 'z';
        if (character != '%' || !directive || (directive == ':' && !with_colon))
            builder_add_character(&out, character);
        else if (at += 1 + with_colon, expand(&out, directive, value, moment) < 0)
            return NULL;
    }
    OWNED PyObject *rest = builder_finish(&out);
    OWNED PyObject *function = rest ? PyImport_ImportModuleAttrString("time", "strftime") : NULL;
    return function ? PyObject_CallFunctionObjArgs(function, rest, time_tuple, NULL) : NULL;
}

/* ISO 8601 */

typedef struct {
    text_view text;
    Py_ssize_t at, end;
} reader;

static Py_UCS4 peek(const reader *in, Py_ssize_t ahead)
{
    return in->at + ahead < in->end ? text_at(in->text, in->at + ahead) : UINT32_MAX;
}
static bool digit_ahead(const reader *in, Py_ssize_t ahead) { return peek(in, ahead) - '0' < 10; }

static bool accept(reader *in, Py_UCS4 character)
{
    bool found = peek(in, 0) == character;
    in->at += found;
    return found;
}

static bool read_number(reader *in, int width, int *value)
{
    for (*value = 0; width && digit_ahead(in, 0); width--, in->at++)
        *value = *value * 10 + (int)(peek(in, 0) - '0');
    return !width;
}

/* How long the date at the start of a datetime is. Any character may follow it, so a week's day can be in doubt. */
static Py_ssize_t date_length(const reader *in)
{
    if (peek(in, 4) == '-')
        return peek(in, 5) != 'W' || (peek(in, 8) == '-' && !digit_ahead(in, 10)) ? 10 : 8;
    if (peek(in, 4) != 'W')
        return 8;
    Py_ssize_t digits_end = 7;
    while (digit_ahead(in, digits_end))
        digits_end++;
    return digits_end < 9 ? digits_end : 7 + digits_end % 2;
}

static bool read_date(reader *in, civil *value)
{
    if (!read_number(in, 4, &value->year))
        return false;
    bool dashes = accept(in, '-');
    if (!accept(in, 'W'))
        return read_number(in, 2, &value->month) && (!dashes || accept(in, '-')) && read_number(in, 2, &value->day) &&
               in->at == in->end;
    int week, weekday = 1;
    if (!read_number(in, 2, &week) ||
        (in->at < in->end && !((!dashes || accept(in, '-')) && read_number(in, 1, &weekday) && in->at == in->end)))
        return false;
    return civil_from_iso_week(value, value->year, week, weekday) == 0 || (PyErr_Clear(), false);
}

/* HH[:MM[:SS[.fraction]]], with all of the colons or none. */
static bool read_clock(reader *in, civil *value)
{
    if (!read_number(in, 2, &value->hour))
        return false;
    bool colons = peek(in, 0) == ':';
    for (int *field = &value->minute, left = 2; left; left--, field = &value->second) {
        if (colons ? !accept(in, ':') : !digit_ahead(in, 0))
            return true;
        if (!read_number(in, 2, field))
            return false;
    }
    if (!accept(in, '.') && !accept(in, ','))
        return true;
    bool any = digit_ahead(in, 0);
    int place = 100000;
    for (; digit_ahead(in, 0); place /= 10, in->at++)
        value->microsecond += place * (int)(peek(in, 0) - '0');
    /* As on CPython, a space may come before the offset, but not after a fraction of fewer than six digits. */
    return any && (!place || peek(in, 0) != ' ');
}

static bool read_offset(reader *in, int64_t *offset)
{
    if (in->at == in->end)
        return true;
    civil clock = {0};
    int sign = accept(in, '-') ? -1 : accept(in, '+');
    if (sign ? !read_clock(in, &clock) : !accept(in, 'Z'))
        return false;
    *offset = sign * civil_ticks(&clock);
    return in->at == in->end;
}

static bool read_fields(text_view text, civil_kind kind, civil *value, int64_t *offset)
{
    reader in = {text, 0, text.length};
    if (kind == CIVIL_TIME) {
        accept(&in, 'T');
    } else {
        in.end = kind == CIVIL_DATE ? text.length : Py_MIN(date_length(&in), text.length);
        if (!read_date(&in, value))
            return false;
        if (in.end == text.length)
            return true;
        in = (reader){text, in.end + 1, text.length};
    }
    if (!read_clock(&in, value))
        return false;
    if (peek(&in, 1) != UINT32_MAX)
        accept(&in, ' ');
    return read_offset(&in, offset);
}

/* 24:00 is the start of the next day. */
static int resolve_end_of_day(civil *value, civil_kind kind)
{
    if (value->minute || value->second || value->microsecond)
        return error_format(PyExc_ValueError, "minute, second, and microsecond must be 0 when hour is 24");
    value->hour = 0;
    if (civil_check(value, kind) < 0)
        return -1;
    if (kind & CIVIL_DATE)
        *value = civil_from_ordinal(ordinal_of_date(value->year, value->month, value->day) + 1);
    return 0;
}

PyObject *civil_from_iso(PyObject *class, civil_kind kind, PyObject *text)
{
    if (!PyUnicode_Check(text))
        return PyErr_Format(PyExc_TypeError, "fromisoformat: argument must be str");
    civil value = {.zone = Py_None};
    int64_t offset = NO_OFFSET;
    if (!read_fields(str_view(text), kind, &value, &offset))
        return PyErr_Format(PyExc_ValueError, "Invalid isoformat string: %R", text);
    if (value.hour == 24 && resolve_end_of_day(&value, kind) < 0)
        return NULL;
    OWNED PyObject *delta = offset == NO_OFFSET ? Py_None : delta_from_ticks(offset);
    OWNED PyObject *zone = delta && delta != Py_None ? timezone_make(delta, NULL) : delta;
    value.zone = zone;
    return zone ? civil_construct(class, kind, &value) : NULL;
}
