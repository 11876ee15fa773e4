/* runtime/paths.c: finds the executable, the library and any virtual environment.
 *
 * The base prefix is the nearest folder above the real executable with Krait's lib/python3.14. The prefix is the
 * same, unless a pyvenv.cfg lies beside or above the name that the executable was started by. A file of that name plus
 * "._pth" gives the whole search path.
 */
#include "runtime/runtime.h"

#include <dlfcn.h>

#define LIBRARY "lib/python3.14"

static bool exists(const char *folder, const char *name, int mode)
{
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path && access(path, mode) == 0;
}

static char *parent_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return startup_format("%.*s", slash ? (int)(slash - path) : 0, path);
}

char *path_absolute(const char *path)
{
    char folder[PATH_MAX];
    if (*path == '/' || !getcwd(folder, sizeof folder))
        return startup_format("%s", path);
    if (!*path || !strcmp(path, "."))
        return startup_format("%s", folder);
    return startup_format("%s/%s", folder[1] ? folder : "", path);
}

/* Absolute, with no "." or ".." parts; links are kept, since a virtual environment's executable is one. */
static char *normalise(const char *path)
{
    char *result = path_absolute(path), *end = result;
    if (*result != '/')
        return result;
    for (const char *part = result; *part;) {
        size_t length = strcspn(++part, "/");
        if (length == 2 && !strncmp(part, "..", 2)) {
            while (end > result && *--end != '/')
                continue;
        } else if (length > 1 || (length == 1 && *part != '.')) {
            *end++ = '/';
            end = (char *)memmove(end, part, length) + length;
        }
        part += length;
    }
    end[end == result] = '\0';
    return result;
}

static const char *find_executable(const char *real)
{
    if (strchr(config.program_name, '/'))
        return normalise(config.program_name);
    char *rest = startup_format("%s", getenv("PATH") ?: "");
    for (char *folder; *config.program_name && (folder = strsep(&rest, ":"));) {
        if (exists(*folder ? folder : ".", config.program_name, X_OK))
            return normalise(startup_format("%s/%s", *folder ? folder : ".", config.program_name));
    }
    return real;
}

/* CPython's library, which a program in /usr/bin may have above it, has no _sysconfig.py. */
static const char *find_prefix(const char *executable)
{
    for (char *folder = startup_format("%s", executable), *slash; (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        if (exists(folder, LIBRARY "/_sysconfig.py", F_OK))
            return *folder ? folder : "/";
    }
    return NULL;
}

/* For a program that embeds Krait and is far from it: above libkrait.so, or above a folder of the run path. */
static const char *find_prefix_of_libkrait(void)
{
    Dl_info self;
    const char *prefix = dladdr(&runtime, &self) && *self.dli_fname == '/' ? find_prefix(self.dli_fname) : NULL;
    void *program = dlopen(NULL, RTLD_LAZY);
    Dl_serinfo size, *search;
    if (dlinfo(program, RTLD_DI_SERINFOSIZE, &size) < 0 || !(search = malloc(size.dls_size)))
        return prefix;
    *search = size;
    if (dlinfo(program, RTLD_DI_SERINFO, search) == 0) {
        for (unsigned i = 0; !prefix && i < search->dls_cnt; i++)
            prefix = find_prefix(normalise(search->dls_serpath[i].dls_name));
    }
    free(search);
    return prefix;
}

static char *trim(char *text)
{
    char *end = text + strlen(text);
    while (end > text && Py_ISSPACE(end[-1]))
        *--end = '\0';
    return text + strspn(text, " \t");
}

static char *skip_bom(char *line) { return line + (strncmp(line, "\xef\xbb\xbf", 3) ? 0 : 3); }

/* Returns false if the folder has no pyvenv.cfg. */
static bool read_venv(const char *folder, runtime_paths *paths)
{
    FILE *file = fopen(startup_format("%s/pyvenv.cfg", folder), "re");
    if (!file)
        return false;
    for (char line[PATH_MAX + 16]; !paths->venv_home && fgets(line, sizeof line, file);) {
        char *value = skip_bom(line), *key = strsep(&value, "=");
        if (value && !strcasecmp(trim(key), "home"))
            paths->venv_home = startup_format("%s", trim(value));
    }
    fclose(file);
    paths->prefix = folder;
    return true;
}

/* The executable that a virtual environment was made from. `real` is this one, with links resolved. */
static const char *find_base_executable(const runtime_paths *paths, const char *real)
{
    if (strcmp(real, paths->executable) != 0 || !paths->venv_home)
        return real;
    const char *names[] = {strrchr(real, '/') + 1, "krait"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (exists(paths->venv_home, names[i], X_OK))
            return startup_format("%s/%s", paths->venv_home, names[i]);
    }
    return real;
}

/* Returns false if the executable has no ._pth file. One that it has also isolates it from the user's set-up. */
static bool read_search_path(const char *executable, runtime_paths *paths)
{
    FILE *file = fopen(startup_format("%s._pth", executable), "re");
    if (!file)
        return false;
    config.isolated = config.ignore_environment = config.safe_path = config.no_user_site = config.no_site = true;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = skip_bom(line), *entry = trim(strsep(&rest, "#"));
        if (!strcmp(entry, "import site"))
            config.no_site = false;
        else if (!strncmp(entry, "import ", 7))
            fprintf(stderr, "unsupported 'import' line in ._pth file\n");
        else if (*entry)
            string_list_add(&paths->search,
                            normalise(*entry == '/' ? entry : startup_format("%s/%s", parent_of(executable), entry)));
    }
    fclose(file);
    return true;
}

void paths_find(void)
{
    runtime_paths *paths = &runtime.paths;
    static char real[PATH_MAX];
    if (readlink("/proc/self/exe", real, sizeof real - 1) < 0 && !realpath(find_executable(""), real))
        strcpy(real, "/");
    paths->base_executable = paths->executable = config.executable ?: find_executable(real);
    const char *home = config.home ?: config_variable("PYTHONHOME"), *folder = parent_of(paths->executable),
               *base = real;
    if (!home && (read_venv(parent_of(folder), paths) || read_venv(folder, paths))) {
        paths->base_executable = find_base_executable(paths, real);
        base = realpath(paths->base_executable, NULL) ?: real;
    }
    paths->base_prefix = home ? startup_format("%.*s", (int)strcspn(home, ":"), home) : find_prefix(base);
    paths->base_prefix = paths->base_prefix ?: find_prefix_of_libkrait();
    if (!paths->base_prefix || (home && !exists(paths->base_prefix, LIBRARY "/os.py", F_OK))) {
        fprintf(stderr, "%s: cannot find the standard library: there is no " LIBRARY "/os.py %s %s\n",
                config.program_name, home ? "in PYTHONHOME," : "in any folder above", home ?: base);
        exit(1);
    }
    paths->prefix = paths->prefix ?: paths->base_prefix;
    paths->library = normalise(startup_format("%s/" LIBRARY, paths->base_prefix));

    if (config.search_path.count) {
        paths->search = config.search_path;
        return;
    }
    if (read_search_path(paths->executable, paths) ||
        (strcmp(real, paths->executable) != 0 && read_search_path(real, paths)))
        return;
    const char *extra = config.extra_path ?: config_variable("PYTHONPATH");
    char *rest = extra ? startup_format("%s", extra) : NULL;
    for (char *entry; (entry = strsep(&rest, ":"));)
        string_list_add(&paths->search, normalise(entry));
    string_list_add(&paths->search, paths->library);
    string_list_add(&paths->search, startup_format("%s/lib-dynload", paths->library));
}
