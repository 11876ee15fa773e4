/* runtime/environment.c: completes the settings from the -X options, the PYTHON* variables and the locale. */
#include "runtime/environment.h"

#include "runtime/runtime.h"
#include "types/int/int.h"

#include <langinfo.h>
#include <locale.h>

locale_choice environment_locale;

static _Noreturn void refuse(const char *problem)
{
    fprintf(stderr, "Fatal Python error: %s\n", problem);
    exit(1);
}

void string_list_add(string_list *list, const char *text)
{
    if (!vector_push(list, text))
        refuse("out of memory");
}

char *startup_format(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        refuse("out of memory");
    return text;
}

char *Py_GETENV(const char *name) { return config.ignore_environment ? NULL : getenv(name); }

const char *config_variable(const char *name)
{
    const char *value = Py_GETENV(name);
    return value && *value ? value : NULL;
}

const char *config_x_option(const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < config.x_options.count; i++) {
        const char *option = config.x_options.items[i];
        if (!strncmp(option, name, length) && (!option[length] || option[length] == '='))
            return option + length + (option[length] == '=');
    }
    return NULL;
}

/* Returns -1 unless the text is a whole number from 0 to `most`. */
static long parse_number(const char *text, long most)
{
    char *end;
    long value = strtol(text, &end, 10);
    return end == text || *end || value < 0 || value > most ? -1 : value;
}

/* The level that a variable asks for: its number, or 1 for any other text. */
static int level_of(const char *variable)
{
    const char *text = config_variable(variable);
    long level = text ? parse_number(text, INT_MAX) : 0;
    return level < 0 ? 1 : (int)level;
}

static const char *setting(const char *option, const char *variable)
{
    return config_x_option(option) ?: config_variable(variable);
}

/* A setting that is 0 or 1, where a bare -X option means 1. Returns -1 if it is not given. */
static int switch_setting(const char *option, const char *variable)
{
    const char *text = setting(option, variable);
    if (text && *text && parse_number(text, 1) < 0)
        refuse(config_x_option(option) ? startup_format("invalid -X %s option value", option)
                                       : startup_format("invalid %s environment variable value", variable));
    return text ? *text != '0' : -1;
}

static void read_numbers(void)
{
    const char *text = config.use_hash_seed || config.has_hash_seed ? NULL : config_variable("PYTHONHASHSEED");
    config.use_hash_seed = text && strcmp(text, "random") != 0;
    if (config.use_hash_seed) {
        long seed = parse_number(text, UINT32_MAX);
        if (seed < 0)
            refuse("PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]");
        config.hash_seed = (uint32_t)seed;
    }
    config.has_hash_seed = config.use_hash_seed |= config.has_hash_seed;
    if ((text = setting("int_max_str_digits", "PYTHONINTMAXSTRDIGITS"))) {
        long digits = parse_number(text, INT_MAX);
        if (digits != 0 && digits < INT_STR_DIGITS_THRESHOLD)
            refuse(startup_format("%s: invalid limit; must be >= %d or 0 for unlimited.",
                                  config_x_option("int_max_str_digits") ? "-X int_max_str_digits"
                                                                        : "PYTHONINTMAXSTRDIGITS",
                                  INT_STR_DIGITS_THRESHOLD));
        int_max_str_digits = (int)digits;
    }
    config.int_max_str_digits = int_max_str_digits;
    if ((text = setting("importtime", "PYTHONPROFILEIMPORTTIME")) &&
        (config.import_time = Py_ISDIGIT(*text) || *text == '-' ? (int)parse_number(text, 2) : 1) < 0)
        refuse("-X importtime: values other than 1 and 2 are reserved for future use.");
    if ((text = setting("tracemalloc", "PYTHONTRACEMALLOC")) &&
        (config.tracemalloc = *text ? (int)parse_number(text, INT_MAX) : 1) < 0)
        refuse(config_x_option("tracemalloc") ? "-X tracemalloc=NFRAME: invalid number of frames"
                                              : "PYTHONTRACEMALLOC: invalid number of frames");
    if ((text = setting("cpu_count", "PYTHON_CPU_COUNT")) && strcmp(text, "default") != 0 &&
        (config.cpu_count = (int)parse_number(text, INT_MAX)) < 1)
        refuse("-X cpu_count=n option: n is missing or an invalid number, n must be greater than 0");
}

/* Later options win, so the order is: development mode, the variable, -W, then -b. */
static void order_warning_options(void)
{
    string_list given = {0}, ordered = {0};
    if (config.dev_mode)
        string_list_add(&given, "default");
    char *rest = config_variable("PYTHONWARNINGS") ? startup_format("%s", getenv("PYTHONWARNINGS")) : NULL;
    for (char *option; (option = strsep(&rest, ","));) {
        if (*option)
            string_list_add(&given, option);
    }
    VECTOR_EACH(option, &config.warn_options)
        string_list_add(&given, *option);
    if (config.bytes_warning)
        string_list_add(&given, config.bytes_warning > 1 ? "error::BytesWarning" : "default::BytesWarning");
    VECTOR_EACH(option, &given) {
        bool repeated = false;
        VECTOR_EACH(earlier, &ordered)
            repeated |= !strcmp(*earlier, *option);
        if (!repeated)
            string_list_add(&ordered, *option);
    }
    vector_free(&given);
    vector_free(&config.warn_options);
    config.warn_options = ordered;
}

/* The C locale says ASCII only because nobody chose another, so it is taken to mean UTF-8. */
static void read_locale(void)
{
    bool may_change = environment_locale != LOCALE_AS_IT_IS;
    environment_locale = LOCALE_UNCHOSEN;
    const char *locale = setlocale(LC_CTYPE, may_change ? "" : NULL) ?: "C";
    bool unchosen = !strcmp(locale, "C") || !strcmp(locale, "POSIX");
    bool lenient = unchosen || !strcmp(locale, "C.UTF-8") || !strcmp(locale, "C.utf8");
    if (config.utf8_mode < 0)
        config.utf8_mode = switch_setting("utf8", "PYTHONUTF8");
    if (config.utf8_mode < 0)
        config.utf8_mode = unchosen;
    const char *coerce = config_variable("PYTHONCOERCECLOCALE") ?: "1", *forced = getenv("LC_ALL") ?: "";
    if (may_change && unchosen && strcmp(coerce, "0") != 0 && !*forced && setlocale(LC_CTYPE, "C.UTF-8"))
        setenv("LC_CTYPE", "C.UTF-8", 1);
    const char *codeset = config.utf8_mode ? "UTF-8" : nl_langinfo(CODESET);
    if (strcmp(codeset, "UTF-8") != 0)
        config.filesystem_encoding = !strcmp(codeset, "ANSI_X3.4-1968") ? "ascii" : startup_format("%s", codeset);
    Py_FileSystemDefaultEncoding = config.filesystem_encoding;

    char *errors = config_variable("PYTHONIOENCODING") ? startup_format("%s", getenv("PYTHONIOENCODING")) : NULL;
    char *encoding = strsep(&errors, ":");
    bool is_named = encoding && *encoding;
    if (!config.stdio_encoding)
        config.stdio_encoding = is_named ? encoding : config.filesystem_encoding;
    if (!config.stdio_errors)
        config.stdio_errors = errors && *errors                            ? errors
                              : !is_named && (lenient || config.utf8_mode) ? "surrogateescape"
                                                                           : "strict";
}

void config_complete(void)
{
    config.parser_debug = Py_MAX(config.parser_debug, level_of("PYTHONDEBUG"));
    config.verbose = Py_MAX(config.verbose, level_of("PYTHONVERBOSE"));
    config.optimize = Py_MAX(config.optimize, level_of("PYTHONOPTIMIZE"));
    config.inspect = Py_MAX(config.inspect, config_variable("PYTHONINSPECT") != NULL);
    config.dont_write_bytecode |= level_of("PYTHONDONTWRITEBYTECODE") != 0;
    config.no_user_site |= level_of("PYTHONNOUSERSITE") != 0;
    config.unbuffered |= level_of("PYTHONUNBUFFERED") != 0;
    config.safe_path |= config_variable("PYTHONSAFEPATH") != NULL;
    config.dev_mode |= setting("dev", "PYTHONDEVMODE") != NULL;
    config.faulthandler |= config.dev_mode || setting("faulthandler", "PYTHONFAULTHANDLER");
    config.warn_default_encoding |= setting("warn_default_encoding", "PYTHONWARNDEFAULTENCODING") != NULL;
    config.no_debug_ranges |= setting("no_debug_ranges", "PYTHONNODEBUGRANGES") != NULL;

    config.thread_inherit_context |= switch_setting("thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT") > 0;
    config.context_aware_warnings |= switch_setting("context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS") > 0;
    const char *text = setting("pycache_prefix", "PYTHONPYCACHEPREFIX");
    config.pycache_prefix = config.pycache_prefix ?: text && *text ? text : NULL;
    text = setting("frozen_modules", "PYTHON_FROZEN_MODULES") ?: "";
    config.no_frozen_modules |= !strcmp(text, "off");
    if (*text && strcmp(text, "off") != 0 && strcmp(text, "on") != 0)
        refuse(startup_format("bad value for %s (expected \"on\" or \"off\")", config_x_option("frozen_modules")
                                                                                   ? "option -X frozen_modules"
                                                                                   : "PYTHON_FROZEN_MODULES"));
    if (switch_setting("gil", "PYTHON_GIL") == 0)
        refuse("Disabling the GIL is not supported by this build");
    read_numbers();
    order_warning_options();
    read_locale();
}
