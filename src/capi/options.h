/* capi/options.h: one table that ties each field of PyConfig to its name, Krait's own setting and its place in sys. */
#pragma once

#include "runtime/runtime.h"

/* The values of _config_init. */
enum { MADE_FOR_PYTHON = 2, MADE_ISOLATED = 3 };

typedef enum { OPTION_INT, OPTION_BOOL, OPTION_SEED, OPTION_TEXT, OPTION_LIST } option_kind;

/* How Krait's setting holds the value. */
typedef enum { HELD_NOWHERE, HELD_AS_INT, HELD_AS_BOOL, HELD_NEGATED, HELD_AS_IS } option_holding;

typedef struct {
    const char *name;
    option_kind kind;
    size_t offset; /* in PyInitConfig, which starts with a PyConfig */
    option_holding holding;
    void *setting;
    const char *in_sys; /* the attribute of sys that has the current value, or NULL */
} config_option;

/* Ends with a NULL name. */
extern const config_option config_options[];

/* NULL if there is no such option. */
const config_option *option_named(const char *name);

ALWAYS_INLINE void *option_field(const config_option *option, const PyConfig *source)
{
    return (char *)source + option->offset;
}

/* Krait's setting for an option of one of the numeric kinds. */
long option_get_number(const config_option *option);
void option_set_number(const config_option *option, long value);

/* Copies a PyConfig into Krait's settings, and back. */
PyStatus options_apply(const PyConfig *source);
PyStatus options_collect(PyConfig *target);

/* The text as UTF-8, with escaped bytes restored, from malloc. Needs neither the heap nor a locale. */
char *setting_from_wide(const wchar_t *text);

void wide_list_clear(PyWideStringList *list);
/* Replaces the items of the list. */
PyStatus wide_list_decode(PyWideStringList *list, size_t count, const char *const *items);

struct PyInitConfig {
    PyConfig fields;
    PyPreConfig early;
    PyStatus status; /* the latest failure */
    char message[32];
};

/* Remembers a failure, and returns -1 for one. */
int init_config_note(PyInitConfig *self, PyStatus status);
