/* modules/posix/posix.h: the kinds of argument that system calls take, and the parts of the posix module. */
#pragma once

#include "modules/define.h"
#include "runtime/os.h"
#include "runtime/runtime.h"
#include "types/exception/exception.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* A path as the kernel wants it, or a descriptor where one may stand in. All zero for None. */
typedef struct {
    const char *text;
    PyObject *object;  /* owned: the str, bytes or int that an error will name */
    PyObject *encoded; /* owned: holds `text`, unless `object` does */
    int fd;
    bool is_fd;
} os_path;

#define ARG_KIND_PATH(kind)                                                 \
    ARG_KIND_RELEASED(kind, os_path);                                       \
    int arg_convert_##kind(PyObject *value, os_path *out, arg_place place); \
    ALWAYS_INLINE void arg_release_##kind(os_path *path)                    \
    {                                                                       \
        Py_XDECREF(path->object);                                           \
        Py_XDECREF(path->encoded);                                          \
    }
ARG_KIND_PATH(path)
ARG_KIND_PATH(path_or_fd)
ARG_KIND_PATH(path_or_none)
ARG_KIND_PATH(path_fd_or_none)

ARG_KIND_DECLARE(dir_fd, int); /* None gives AT_FDCWD */
ARG_KIND_DECLARE(file, int);   /* a descriptor, or an object with fileno() */
ARG_KIND_DECLARE(uid, uid_t);
ARG_KIND_DECLARE(gid, gid_t);
ARG_KIND_DECLARE(device, dev_t);

#define DIR_FD(PARAM, name) PARAM(dir_fd, name, None, AT_FDCWD)
#define FD_SIGNATURE(PARAM, MARK) PARAM(int, fd) MARK(/)

static inline bool path_is_bytes(const os_path *path) { return path->object && PyBytes_Check(path->object); }
static inline int link_flags(bool follow_symlinks) { return follow_symlinks ? 0 : AT_SYMLINK_NOFOLLOW; }
static inline int audited_dir_fd(int dir_fd) { return dir_fd == AT_FDCWD ? -1 : dir_fd; }

/* Raises OSError from errno, naming the path. Returns NULL. */
PyObject *path_error(const os_path *path);
static inline PyObject *path_none(long result, const os_path *path) { return result < 0 ? path_error(path) : Py_None; }
/* A name from the system, as bytes or as str. */
PyObject *path_result(bool as_bytes, const char *text, Py_ssize_t length);
/* Refuses the options that make no sense with a descriptor. */
int path_check_options(const char *function, const os_path *path, int dir_fd, bool follow_symlinks);

/* User and group numbers, where all ones reads as -1. */
static inline long id_value(uid_t id) { return id == (uid_t)-1 ? -1 : (long)id; }

/* A NULL-ended array of C strings, which `owner` keeps alive. */
typedef struct {
    char **items;
    PyObject *owner;
} c_strings;
#define C_STRINGS __attribute__((cleanup(c_strings_release))) c_strings
void c_strings_release(c_strings *strings);
/* Encodes each item of a sequence as a path. */
int c_strings_from(c_strings *strings, PyObject *sequence);

/* Bytes that hold an array of gid_t. */
PyObject *group_array_from(PyObject *groups);

PyObject *stat_result_from(const struct stat *status);
int sched_param_from(PyObject *parameters, struct sched_param *out);

/* Each adds one part to the module. */
int posix_add_status(PyObject *module);
int posix_add_paths(PyObject *module);
int posix_add_directories(PyObject *module);
int posix_add_descriptors(PyObject *module);
int posix_add_processes(PyObject *module);
int posix_add_scheduling(PyObject *module);
int posix_add_identity(PyObject *module);
int posix_add_system(PyObject *module);

/* modules/resource.c */
PyObject *resource_usage_from(const struct rusage *usage);
