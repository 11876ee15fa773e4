/* runtime/old_flags.c: the global variables through which programs chose settings before there was PyConfig. */
#include "runtime/old_flags.h"

#include "runtime/runtime.h"

#include "krait/uncommon.h"

#define OLD_FLAGS(X)                              \
    X(BytesWarningFlag, bytes_warning)            \
    X(DebugFlag, parser_debug)                    \
    X(DontWriteBytecodeFlag, dont_write_bytecode) \
    X(IgnoreEnvironmentFlag, ignore_environment)  \
    X(InspectFlag, inspect)                       \
    X(InteractiveFlag, interactive)               \
    X(IsolatedFlag, isolated)                     \
    X(NoSiteFlag, no_site)                        \
    X(NoUserSiteDirectory, no_user_site)          \
    X(OptimizeFlag, optimize)                     \
    X(QuietFlag, quiet)                           \
    X(UnbufferedStdioFlag, unbuffered)            \
    X(VerboseFlag, verbose)

#define X(flag, setting) int Py_##flag;
OLD_FLAGS(X)
#undef X
int Py_FrozenFlag, Py_HashRandomizationFlag, Py_UTF8Mode;

void old_flags_adopt(void)
{
#define X(flag, setting) config.setting = Py_MAX(config.setting, Py_##flag);
    OLD_FLAGS(X)
#undef X
    if (Py_IsolatedFlag)
        config.ignore_environment = config.safe_path = config.no_user_site = true;
    if (Py_UTF8Mode > 0)
        config.utf8_mode = true;
}

void old_flags_publish(void)
{
#define X(flag, setting) Py_##flag = config.setting;
    OLD_FLAGS(X)
#undef X
    Py_HashRandomizationFlag = !config.use_hash_seed || config.hash_seed;
    Py_UTF8Mode = config.utf8_mode;
}
