/* state/config.c: the default settings. */
#include "state/config.h"

runtime_config config = {
    .utf8_mode = -1,
    .int_max_str_digits = -1,
    .cpu_count = -1,
    .filesystem_encoding = "utf-8",
    .check_hash_pycs = "default",
    .program_name = "krait",
};
