/* state/config.h: the settings of this process, as the command line and the environment give them.
 *
 * They are filled in before the first object exists, so the strings are the operating system's bytes.
 */
#pragma once

#include "base/vector.h"

typedef VECTOR(const char *) string_list;

typedef struct {
    int optimize, verbose, quiet, bytes_warning, parser_debug, inspect, interactive, import_time;
    bool isolated, ignore_environment, safe_path, no_site, no_user_site, dont_write_bytecode, unbuffered;
    bool dev_mode, faulthandler, warn_default_encoding, no_debug_ranges, no_frozen_modules, skip_first_line;
    bool thread_inherit_context, context_aware_warnings, install_signal_handlers;
    int utf8_mode; /* -1 until decided */
    bool use_hash_seed;
    bool has_hash_seed; /* an embedding program has chosen hash_seed */
    uint32_t hash_seed;
    int int_max_str_digits; /* -1 if not given */
    int tracemalloc;        /* how many frames to keep; 0 for off */
    int cpu_count;          /* -1 if not given */
    const char *filesystem_encoding, *stdio_encoding, *stdio_errors;
    const char *check_hash_pycs, *pycache_prefix;
    const char *program_name, *command, *module, *script;
    string_list original_argv, argv, warn_options, x_options;
    /* An embedding program's choices, in place of PYTHONHOME, PYTHONPATH, argv[0] and the whole of sys.path. */
    const char *home, *extra_path, *executable;
    string_list search_path;
} runtime_config;

extern runtime_config config;

/* Brings back the defaults for another start, except in what says where Krait is. */
void config_reset(void);
