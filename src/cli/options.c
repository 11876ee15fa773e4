/* cli/options.c: reads the command line into the settings. */
#include "cli/options.h"

#include "runtime/runtime.h"

#include <getopt.h>

static const char usage[] = "usage: %s [option] ... [-c cmd | -m mod | file | -] [arg] ...\n";

static const char option_help[] =
    "Krait runs Python 3.14 programs. With no program, it reads one from standard input or shows a prompt.\n"
    "\n"
    "  file     run a script, a bytecode file, or a folder or zip file that has a __main__.py\n"
    "  -c cmd   run the text cmd; ends the options\n"
    "  -m mod   run the module mod as a script; ends the options\n"
    "  -b       warn when bytes meet str or int; -bb makes it an error\n"
    "  -B       write no bytecode caches\n"
    "  -E       ignore the PYTHON* variables\n"
    "  -h       show this help; also --help, --help-env, --help-xoptions and --help-all\n"
    "  -i       show a prompt after the program, even if standard input is no terminal\n"
    "  -I       isolate from the user's set-up: -E, -P and -s together\n"
    "  -O       drop assert statements; -OO drops docstrings too\n"
    "  -P       keep the script's folder and the current folder off sys.path\n"
    "  -q       show no banner before the prompt\n"
    "  -s       keep the user's site-packages off sys.path\n"
    "  -S       do not import site\n"
    "  -u       do not buffer standard output and standard error\n"
    "  -v       trace imports; -vv shows more\n"
    "  -V       show the version; also --version; -VV shows more\n"
    "  -W arg   add a warning filter, action:message:category:module:lineno\n"
    "  -x       skip the first line of the script\n"
    "  -X opt   set a further option; see --help-xoptions\n"
    "  --check-hash-based-pycs always|default|never\n"
    "           choose when a hash-based cache is compared with its source\n";

static const char variable_help[] =
    "Environment variables:\n"
    "  PYTHONHOME        the folder that holds lib/python3.14\n"
    "  PYTHONPATH        folders, between colons, to search before the standard library\n"
    "  PYTHONSTARTUP     a script to run before the prompt\n"
    "  PYTHONHASHSEED    a number that fixes the hashes of str and bytes, or random\n"
    "  PYTHONIOENCODING  encoding[:errors] for the standard streams\n"
    "  PYTHONBREAKPOINT  the function behind breakpoint(), or 0 for none\n"
    "  PYTHONDONTWRITEBYTECODE, PYTHONINSPECT, PYTHONNOUSERSITE, PYTHONOPTIMIZE, PYTHONSAFEPATH, PYTHONUNBUFFERED,\n"
    "  PYTHONVERBOSE and PYTHONWARNINGS act as -B, -i, -s, -O, -P, -u, -v and -W do.\n";

static const char x_option_help[] =
    "-X options, each with any variable that does the same:\n"
    "  -X context_aware_warnings=0|1  PYTHON_CONTEXT_AWARE_WARNINGS  keep warning filters in a context variable\n"
    "  -X cpu_count=N                 PYTHON_CPU_COUNT               what os.cpu_count() returns\n"
    "  -X dev                         PYTHONDEVMODE                  show all warnings and make further checks\n"
    "  -X faulthandler                PYTHONFAULTHANDLER             show the Python stack after a crash\n"
    "  -X frozen_modules=on|off       PYTHON_FROZEN_MODULES          use the embedded start-up modules\n"
    "  -X importtime                  PYTHONPROFILEIMPORTTIME        show how long each import takes\n"
    "  -X int_max_str_digits=N        PYTHONINTMAXSTRDIGITS          limit conversion between int and str\n"
    "  -X jit=on|off|eager|stress     KRAIT_JIT                      choose when code is compiled\n"
    "  -X no_debug_ranges             PYTHONNODEBUGRANGES            keep no columns in code objects\n"
    "  -X perf                        PYTHONPERFSUPPORT              name compiled functions for perf\n"
    "  -X pycache_prefix=DIR          PYTHONPYCACHEPREFIX            keep bytecode caches under DIR\n"
    "  -X thread_inherit_context=0|1  PYTHON_THREAD_INHERIT_CONTEXT  start threads with the caller's context\n"
    "  -X tracemalloc[=N]             PYTHONTRACEMALLOC              note where memory is allocated, N frames deep\n"
    "  -X utf8[=0|1]                  PYTHONUTF8                     use UTF-8 whatever the locale\n"
    "  -X warn_default_encoding       PYTHONWARNDEFAULTENCODING      warn when open() is given no encoding\n";

enum { HELP_VARIABLES = 256, HELP_X_OPTIONS, HELP_ALL, CHECK_HASH_PYCS };

static const struct option long_options[] = {
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {"help-env", no_argument, NULL, HELP_VARIABLES},
    {"help-xoptions", no_argument, NULL, HELP_X_OPTIONS},
    {"help-all", no_argument, NULL, HELP_ALL},
    {"check-hash-based-pycs", required_argument, NULL, CHECK_HASH_PYCS},
    {0},
};

static int show_help(int which)
{
    if (which == 'h' || which == HELP_ALL) {
        printf(usage, config.program_name);
        fputs(option_help, stdout);
    }
    if (which == HELP_VARIABLES || which == HELP_ALL)
        printf("%s%s", which == HELP_ALL ? "\n" : "", variable_help);
    if (which == HELP_X_OPTIONS || which == HELP_ALL)
        printf("%s%s", which == HELP_ALL ? "\n" : "", x_option_help);
    return 0;
}

static int mistake(const char *problem)
{
    fprintf(stderr, "%s\n", problem);
    fprintf(stderr, usage, config.program_name);
    fprintf(stderr, "Try `%s -h' for more information.\n", config.program_name);
    return 2;
}

int options_parse(int argc, char **argv)
{
    for (int i = 0; i < argc; i++)
        string_list_add(&config.original_argv, argv[i]);
    if (argc)
        config.program_name = argv[0];
    optind = 0; /* an embedding program may have used getopt, or been here before */
    int version = 0, option;
    while (!config.command && !config.module &&
           (option = getopt_long(argc, argv, "+:bBc:dEhiIm:OPqRsStuvVW:xX:", long_options, NULL)) != -1) {
        switch (option) {
        case 'b': config.bytes_warning++; break;
        case 'B': config.dont_write_bytecode = true; break;
        case 'c': config.command = optarg; break;
        case 'd': config.parser_debug++; break;
        case 'E': config.ignore_environment = true; break;
        case 'i': config.interactive = ++config.inspect; break;
        case 'I': config.isolated = config.ignore_environment = config.safe_path = config.no_user_site = true; break;
        case 'm': config.module = optarg; break;
        case 'O': config.optimize++; break;
        case 'P': config.safe_path = true; break;
        case 'q': config.quiet++; break;
        case 'R': config.use_hash_seed = true; break; /* tells config_complete to pass over the variable */
        case 's': config.no_user_site = true; break;
        case 'S': config.no_site = true; break;
        case 't': break;
        case 'u': config.unbuffered = true; break;
        case 'v': config.verbose++; break;
        case 'V': version++; break;
        case 'W': string_list_add(&config.warn_options, optarg); break;
        case 'x': config.skip_first_line = true; break;
        case 'X': string_list_add(&config.x_options, optarg); break;
        case CHECK_HASH_PYCS:
            config.check_hash_pycs = optarg;
            if (strcmp(optarg, "always") != 0 && strcmp(optarg, "never") != 0 && strcmp(optarg, "default") != 0)
                return mistake("--check-hash-based-pycs must be one of 'default', 'always', or 'never'");
            break;
        case ':':
            return mistake(startup_format("Argument expected for the %s option",
                                          optopt < 256 ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]));
        case '?':
            if (optopt == '?')
                return show_help('h');
            return mistake(startup_format("Unknown option: %s",
                                          optopt && optopt < 256 ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]));
        default: return show_help(option);
        }
    }
    if (version) {
        printf("Python %s\n", version > 1 ? Py_GetVersion() : PY_VERSION);
        return 0;
    }
    if (config.command || config.module)
        string_list_add(&config.argv, config.command ? "-c" : "-m");
    else if (optind < argc && strcmp(argv[optind], "-") != 0)
        config.script = path_absolute(argv[optind]);
    for (int i = optind; i < argc; i++)
        string_list_add(&config.argv, argv[i]);
    return -1;
}
