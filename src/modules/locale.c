/* modules/locale.c: _locale, the C library's locales. */
#include "modules/posix/posix.h"

#include <langinfo.h>
#include <libintl.h>
#include <locale.h>

/* These name functions here. */
#undef gettext
#undef dgettext

static PyObject *locale_error;

static PyObject *decode(const char *text) { return PyUnicode_DecodeLocale(text, NULL); }

/* Text from one category is in that category's encoding, which need not be that of LC_CTYPE. */
static PyObject *decode_in(int category, const char *text)
{
    const char *end = text;
    while (*end && (unsigned char)*end < 0x80)
        end++;
    if (!*end) /* ASCII */
        return decode(text);
    locale_t own = newlocale(LC_CTYPE_MASK, setlocale(category, NULL), NULL), previous = uselocale(own);
    PyObject *result = decode(text);
    uselocale(previous);
    if (own)
        freelocale(own);
    return result;
}

#define locale_setlocale_signature(PARAM, MARK) PARAM(int, category) PARAM(utf8_or_none, locale, None, NULL) MARK(/)
BUILTIN_FUNCTION(locale, setlocale, "Return a category's locale, after setting it if one is given.")
{
    const char *name = setlocale(args.category, args.locale);
    return name ? decode(name)
                : PyErr_Format(locale_error, args.locale ? "unsupported locale setting" : "locale query failed");
}

/* The sizes of digit groups, with the 0 or CHAR_MAX that ends them. */
static PyObject *grouping_list(const char *sizes)
{
    OWNED PyObject *list = PyList_New(0);
    for (const char *size = sizes; list && *sizes && (size == sizes || (size[-1] && size[-1] != CHAR_MAX)); size++) {
        OWNED PyObject *number = PyLong_FromLong(*size);
        if (!number || PyList_Append(list, number) < 0)
            return NULL;
    }
    return ref_take(&list);
}

BUILTIN_FUNCTION_NOARGS(locale, localeconv, "Return the locale's conventions for numbers and money.")
{
    const struct lconv rules = *localeconv();
#define TEXT(category, field) #field, decode_in(category, rules.field)
#define NUMBER(field) #field, rules.field
    return Py_BuildValue("{sN sN sN sN sN sN sN sN sN sN si si si si si si si si}", TEXT(LC_MONETARY, int_curr_symbol),
                         TEXT(LC_MONETARY, currency_symbol), TEXT(LC_MONETARY, mon_decimal_point),
                         TEXT(LC_MONETARY, mon_thousands_sep), TEXT(LC_MONETARY, positive_sign),
                         TEXT(LC_MONETARY, negative_sign), TEXT(LC_NUMERIC, decimal_point),
                         TEXT(LC_NUMERIC, thousands_sep), "grouping", grouping_list(rules.grouping), "mon_grouping",
                         grouping_list(rules.mon_grouping), NUMBER(int_frac_digits), NUMBER(frac_digits),
                         NUMBER(p_cs_precedes), NUMBER(p_sep_by_space), NUMBER(n_cs_precedes), NUMBER(n_sep_by_space),
                         NUMBER(p_sign_posn), NUMBER(n_sign_posn));
}

ARG_KIND_RELEASED(wide, wchar_t *);
static void arg_release_wide(wchar_t **text) { PyMem_Free(*text); }
static int arg_convert_wide(PyObject *value, wchar_t **out, arg_place place)
{
    if (!PyUnicode_Check(value))
        return arg_type_error(place, "str", value);
    return (*out = PyUnicode_AsWideCharString(value, NULL)) ? 0 : -1;
}

#define locale_strcoll_signature(PARAM, MARK) PARAM(wide, os1) PARAM(wide, os2) MARK(/)
BUILTIN_FUNCTION(locale, strcoll, "Compare two strings in the locale's order.")
{
    return PyLong_FromLong(wcscoll(args.os1, args.os2));
}

#define locale_strxfrm_signature(PARAM, MARK) PARAM(wide, string) MARK(/)
BUILTIN_FUNCTION(locale, strxfrm, "Return a key that sorts as the string does in the locale.")
{
    size_t length = wcsxfrm(NULL, args.string, 0);
    wchar_t *key = PyMem_New(wchar_t, length + 1);
    PyObject *result =
        key ? PyUnicode_FromWideChar(key, (Py_ssize_t)wcsxfrm(key, args.string, length + 1)) : PyErr_NoMemory();
    PyMem_Free(key);
    return result;
}

static const int_constant items[] = {
    CONSTANT(ABDAY_1),   CONSTANT(ABDAY_2), CONSTANT(ABDAY_3),  CONSTANT(ABDAY_4),    CONSTANT(ABDAY_5),
    CONSTANT(ABDAY_6),   CONSTANT(ABDAY_7), CONSTANT(ABMON_1),  CONSTANT(ABMON_10),   CONSTANT(ABMON_11),
    CONSTANT(ABMON_12),  CONSTANT(ABMON_2), CONSTANT(ABMON_3),  CONSTANT(ABMON_4),    CONSTANT(ABMON_5),
    CONSTANT(ABMON_6),   CONSTANT(ABMON_7), CONSTANT(ABMON_8),  CONSTANT(ABMON_9),    CONSTANT(ALT_DIGITS),
    CONSTANT(AM_STR),    CONSTANT(CODESET), CONSTANT(CRNCYSTR), CONSTANT(DAY_1),      CONSTANT(DAY_2),
    CONSTANT(DAY_3),     CONSTANT(DAY_4),   CONSTANT(DAY_5),    CONSTANT(DAY_6),      CONSTANT(DAY_7),
    CONSTANT(D_FMT),     CONSTANT(D_T_FMT), CONSTANT(ERA),      CONSTANT(ERA_D_FMT),  CONSTANT(ERA_D_T_FMT),
    CONSTANT(ERA_T_FMT), CONSTANT(MON_1),   CONSTANT(MON_10),   CONSTANT(MON_11),     CONSTANT(MON_12),
    CONSTANT(MON_2),     CONSTANT(MON_3),   CONSTANT(MON_4),    CONSTANT(MON_5),      CONSTANT(MON_6),
    CONSTANT(MON_7),     CONSTANT(MON_8),   CONSTANT(MON_9),    CONSTANT(NOEXPR),     CONSTANT(PM_STR),
    CONSTANT(RADIXCHAR), CONSTANT(THOUSEP), CONSTANT(T_FMT),    CONSTANT(T_FMT_AMPM), CONSTANT(YESEXPR),
    CONSTANT(_DATE_FMT),
};

#define locale_nl_langinfo_signature(PARAM, MARK) PARAM(int, key) MARK(/)
BUILTIN_FUNCTION(locale, nl_langinfo, "Return one item of the locale's data.")
{
    size_t i = 0;
    while (i < COUNT_OF(items) && items[i].value != args.key)
        i++;
    if (i == COUNT_OF(items))
        return PyErr_Format(PyExc_ValueError, "unsupported langinfo constant");
    /* Two items are runs of strings, which Python shows between semicolons. */
    const char *text = nl_langinfo(args.key);
    if (args.key != ALT_DIGITS && args.key != ERA)
        return decode_in(_NL_ITEM_CATEGORY(args.key), text);
    unsigned count = args.key == ERA ? (unsigned)(uintptr_t)nl_langinfo(_NL_TIME_ERA_NUM_ENTRIES) : 100;
    OWNED PyObject *parts = PyList_New(0);
    for (; parts && count-- && *text; text += strlen(text) + 1) {
        OWNED PyObject *part = decode_in(_NL_ITEM_CATEGORY(args.key), text);
        if (!part || PyList_Append(parts, part) < 0)
            return NULL;
    }
    return parts ? PyUnicode_Join(STRING(";"), parts) : NULL;
}

BUILTIN_FUNCTION_NOARGS(locale, getencoding, "Return the locale's encoding.")
{
    return PyUnicode_FromString(nl_langinfo(CODESET));
}

/* The C library's message catalogues, which C code in the process reads too. */

#define locale_gettext_signature(PARAM, MARK) PARAM(utf8, msg) MARK(/)
BUILTIN_FUNCTION(locale, gettext, "Translate a message.") { return decode(gettext(args.msg)); }

#define locale_dgettext_signature(PARAM, MARK) PARAM(utf8_or_none, domain) PARAM(utf8, msg) MARK(/)
BUILTIN_FUNCTION(locale, dgettext, "Translate a message of a domain.")
{
    return decode(dgettext(args.domain, args.msg));
}

#define locale_dcgettext_signature(PARAM, MARK) \
    PARAM(utf8_or_none, domain) PARAM(utf8, msg) PARAM(int, category) MARK(/)
BUILTIN_FUNCTION(locale, dcgettext, "Translate a message of a domain, in a category's locale.")
{
    return decode(dcgettext(args.domain, args.msg, args.category));
}

#define locale_textdomain_signature(PARAM, MARK) PARAM(utf8_or_none, domain) MARK(/)
BUILTIN_FUNCTION(locale, textdomain, "Return the default domain, after setting it unless given None.")
{
    const char *domain = textdomain(args.domain);
    return domain ? decode(domain) : os_error();
}

#define locale_bindtextdomain_signature(PARAM, MARK) PARAM(utf8, domain) PARAM(path_or_none, dir) MARK(/)
BUILTIN_FUNCTION(locale, bindtextdomain,
                 "Return the folder of a domain's catalogues, after setting it unless given None.")
{
    if (!*args.domain)
        return PyErr_Format(PyExc_ValueError, "domain must be a non-empty string");
    const char *folder = bindtextdomain(args.domain, args.dir.text);
    return folder ? decode(folder) : os_error();
}

#define locale_bind_textdomain_codeset_signature(PARAM, MARK) MARK(/) PARAM(utf8, domain) PARAM(utf8_or_none, codeset)
BUILTIN_FUNCTION(locale, bind_textdomain_codeset,
                 "Return the encoding of a domain's messages, after setting it unless given None.")
{
    const char *codeset = bind_textdomain_codeset(args.domain, args.codeset);
    return codeset ? decode(codeset) : Py_None;
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(locale, gettext),
    BUILTIN_ROW(locale, dgettext),
    BUILTIN_ROW(locale, dcgettext),
    BUILTIN_ROW(locale, textdomain),
    BUILTIN_ROW(locale, bindtextdomain),
    BUILTIN_ROW(locale, bind_textdomain_codeset),
    BUILTIN_ROW(locale, setlocale),
    BUILTIN_ROW(locale, localeconv),
    BUILTIN_ROW(locale, strcoll),
    BUILTIN_ROW(locale, strxfrm),
    BUILTIN_ROW(locale, nl_langinfo),
    BUILTIN_ROW(locale, getencoding),
    {0},
};

static int locale_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(CHAR_MAX),    CONSTANT(LC_ALL),      CONSTANT(LC_COLLATE), CONSTANT(LC_CTYPE),
        CONSTANT(LC_MESSAGES), CONSTANT(LC_MONETARY), CONSTANT(LC_NUMERIC), CONSTANT(LC_TIME),
    };
    if ((!locale_error && !(locale_error = PyErr_NewException("locale.Error", NULL, NULL))) ||
        module_add_constants(module, constants) < 0 || module_add_constants(module, items) < 0)
        return -1;
    return PyModule_AddObjectRef(module, "Error", locale_error);
}

DEFINE_MODULE(_locale, "The native side of the locale module.", functions, locale_exec);
