/* state/config.c: the default settings. */
#include "state/config.h"

#define DEFAULTS                                                                                \
    .utf8_mode = -1, .int_max_str_digits = -1, .cpu_count = -1, .filesystem_encoding = "utf-8", \
    .check_hash_pycs = "default"

runtime_config config = {DEFAULTS, .program_name = "krait"};

void config_reset(void)
{
    config = (runtime_config){DEFAULTS, .program_name = config.program_name, .home = config.home,
                              .search_path = config.search_path};
}
