/* modules/posix/status.c: reading and changing what the system records about a file. */
#include "modules/posix/posix.h"
#include "runtime/clock.h"

#include <sys/statvfs.h>
#include <sys/xattr.h>

static PyTypeObject *stat_type, *statvfs_type;
static newfunc plain_stat_new;

/* Each time appears three times: whole seconds as a tuple item, then float seconds and nanoseconds as attributes. */
enum { WHOLE_TIMES = 7, FLOAT_TIMES = 10, EXACT_TIMES = 13, AFTER_TIMES = 16, STAT_FIELDS = 19 };

static PyObject *nanoseconds_of(struct timespec time)
{
    long total;
    if (!__builtin_mul_overflow(time.tv_sec, NS_PER_SECOND, &total) &&
        !__builtin_add_overflow(total, time.tv_nsec, &total))
        return PyLong_FromLong(total);
    __int128 wide = (__int128)time.tv_sec * NS_PER_SECOND + time.tv_nsec;
    return PyLong_FromNativeBytes(&wide, sizeof wide, Py_ASNATIVEBYTES_NATIVE_ENDIAN);
}

PyObject *stat_result_from(const struct stat *status)
{
    OWNED PyObject *result = PyStructSequence_New(stat_type);
    if (!result)
        return NULL;
    PyObject **field = _PyTuple_ITEMS(result);
    field[0] = PyLong_FromLong(status->st_mode);
    field[1] = PyLong_FromUnsignedLong(status->st_ino);
    field[2] = PyLong_FromUnsignedLong(status->st_dev);
    field[3] = PyLong_FromUnsignedLong(status->st_nlink);
    field[4] = PyLong_FromLong(id_value(status->st_uid));
    field[5] = PyLong_FromLong(id_value(status->st_gid));
    field[6] = PyLong_FromLong(status->st_size);
    const struct timespec times[] = {status->st_atim, status->st_mtim, status->st_ctim};
    for (int i = 0; i < 3; i++) {
        field[WHOLE_TIMES + i] = PyLong_FromLong(times[i].tv_sec);
        field[FLOAT_TIMES + i] = PyFloat_FromDouble(timespec_seconds(times[i]));
        field[EXACT_TIMES + i] = nanoseconds_of(times[i]);
    }
    field[AFTER_TIMES] = PyLong_FromLong(status->st_blksize);
    field[AFTER_TIMES + 1] = PyLong_FromLong(status->st_blocks);
    field[AFTER_TIMES + 2] = PyLong_FromUnsignedLong(status->st_rdev);
    return error_occurred() ? NULL : ref_take(&result);
}

/* A result built from a plain tuple takes its float times from the whole ones. */
static PyObject *stat_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    PyObject *result = plain_stat_new(type, args, kwargs);
    for (int i = 0; result && i < 3; i++) {
        if (PyTuple_GET_ITEM(result, FLOAT_TIMES + i) == Py_None)
            PyTuple_SET_ITEM(result, FLOAT_TIMES + i, Py_NewRef(PyTuple_GET_ITEM(result, WHOLE_TIMES + i)));
    }
    return result;
}

static PyObject *stat_path(const os_path *path, int dir_fd, bool follow_symlinks)
{
    struct stat status;
    if (path_check_options("stat", path, dir_fd, follow_symlinks) < 0)
        return NULL;
    int result = BLOCKING(path->is_fd ? fstat(path->fd, &status)
                                      : fstatat(dir_fd, path->text, &status, link_flags(follow_symlinks)));
    return result < 0 ? path_error(path) : stat_result_from(&status);
}

#define posix_stat_signature(PARAM, MARK) \
    MARK(/)                               \
    PARAM(path_or_fd, path)               \
    MARK(*)                               \
    DIR_FD(PARAM, dir_fd)                 \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, stat, "Return the status of a file.")
{
    return stat_path(&args.path, args.dir_fd, args.follow_symlinks);
}

#define posix_lstat_signature(PARAM, MARK) MARK(/) PARAM(path, path) MARK(*) DIR_FD(PARAM, dir_fd)
BUILTIN_FUNCTION(posix, lstat, "Return the status of a file, or of the link if it is one.")
{
    return stat_path(&args.path, args.dir_fd, false);
}

#define posix_fstat_signature(PARAM, MARK) MARK(/) PARAM(int, fd)
BUILTIN_FUNCTION(posix, fstat, "Return the status of an open file.")
{
    struct stat status;
    return RETRYING(fstat(args.fd, &status)) < 0 ? os_error() : stat_result_from(&status);
}

static PyObject *statvfs_path(const os_path *path)
{
    struct statvfs info;
    if (RETRYING(path->is_fd ? fstatvfs(path->fd, &info) : statvfs(path->text, &info)) < 0)
        return path_error(path);
    return record_new(statvfs_type, "(llllllllllk)", info.f_bsize, info.f_frsize, info.f_blocks, info.f_bfree,
                      info.f_bavail, info.f_files, info.f_ffree, info.f_favail, info.f_flag, info.f_namemax,
                      info.f_fsid);
}

#define posix_statvfs_signature(PARAM, MARK) MARK(/) PARAM(path_or_fd, path)
BUILTIN_FUNCTION(posix, statvfs, "Return the status of the file system that holds a path.")
{
    return statvfs_path(&args.path);
}
#define posix_fstatvfs_signature FD_SIGNATURE
BUILTIN_FUNCTION(posix, fstatvfs, "Return the status of the file system that holds an open file.")
{
    return statvfs_path(&(os_path){.fd = args.fd, .is_fd = true});
}

#define posix_access_signature(PARAM, MARK) \
    MARK(/)                                 \
    PARAM(path, path)                       \
    PARAM(int, mode)                        \
    MARK(*)                                 \
    DIR_FD(PARAM, dir_fd)                   \
    PARAM(truth, effective_ids, False)      \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, access, "Tell whether the user may use the file in the given ways.")
{
    int flags = link_flags(args.follow_symlinks) | (args.effective_ids ? AT_EACCESS : 0);
    return bool_from(BLOCKING(faccessat(args.dir_fd, args.path.text, args.mode, flags)) == 0);
}

#define posix_chmod_signature(PARAM, MARK) \
    MARK(/)                                \
    PARAM(path_or_fd, path)                \
    PARAM(int, mode)                       \
    MARK(*)                                \
    DIR_FD(PARAM, dir_fd)                  \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, chmod, "Set the permissions of a file.")
{
    if (AUDIT("os.chmod", "Oii", args.path.object, args.mode, audited_dir_fd(args.dir_fd)) < 0)
        return NULL;
    mode_t mode = (mode_t)args.mode;
    int result =
        BLOCKING(args.path.is_fd ? fchmod(args.path.fd, mode)
                                 : fchmodat(args.dir_fd, args.path.text, mode, link_flags(args.follow_symlinks)));
    if (result < 0 && errno == ENOTSUP && !args.follow_symlinks)
        return PyErr_Format(PyExc_NotImplementedError, "chmod: follow_symlinks unavailable on this platform");
    return path_none(result, &args.path);
}

#define posix_fchmod_signature(PARAM, MARK) MARK(/) PARAM(int, fd) PARAM(int, mode)
BUILTIN_FUNCTION(posix, fchmod, "Set the permissions of an open file.")
{
    return AUDIT("os.chmod", "iii", args.fd, args.mode, -1) < 0 ? NULL
                                                                : os_none(RETRYING(fchmod(args.fd, (mode_t)args.mode)));
}

static PyObject *change_owner(const os_path *path, uid_t user, gid_t group, int dir_fd, bool follow_symlinks)
{
    if (path_check_options("chown", path, dir_fd, follow_symlinks) < 0 ||
        AUDIT("os.chown", "OIIi", path->object, user, group, audited_dir_fd(dir_fd)) < 0)
        return NULL;
    return path_none(BLOCKING(path->is_fd ? fchown(path->fd, user, group)
                                          : fchownat(dir_fd, path->text, user, group, link_flags(follow_symlinks))),
                     path);
}

#define posix_chown_signature(PARAM, MARK) \
    MARK(/)                                \
    PARAM(path_or_fd, path)                \
    PARAM(uid, uid)                        \
    PARAM(gid, gid)                        \
    MARK(*)                                \
    DIR_FD(PARAM, dir_fd)                  \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, chown, "Set the owner and group of a file; -1 leaves one as it is.")
{
    return change_owner(&args.path, args.uid, args.gid, args.dir_fd, args.follow_symlinks);
}

#define posix_lchown_signature(PARAM, MARK) MARK(/) PARAM(path, path) PARAM(uid, uid) PARAM(gid, gid)
BUILTIN_FUNCTION(posix, lchown, "Set the owner and group of a file, or of the link if it is one.")
{
    return change_owner(&args.path, args.uid, args.gid, AT_FDCWD, false);
}

#define posix_fchown_signature(PARAM, MARK) MARK(/) PARAM(int, fd) PARAM(uid, uid) PARAM(gid, gid)
BUILTIN_FUNCTION(posix, fchown, "Set the owner and group of an open file.")
{
    return AUDIT("os.chown", "iIIi", args.fd, args.uid, args.gid, -1) < 0
               ? NULL
               : os_none(RETRYING(fchown(args.fd, args.uid, args.gid)));
}

static int split_nanoseconds(PyObject *total, struct timespec *out)
{
    OWNED PyObject *second = PyLong_FromLong(NS_PER_SECOND);
    OWNED PyObject *parts = second ? PyNumber_Divmod(total, second) : NULL;
    if (parts && (!PyTuple_Check(parts) || PyTuple_GET_SIZE(parts) != 2))
        return error_format(PyExc_TypeError, "%T.__divmod__() must return a 2-tuple, not %T", total, parts);
    return parts && PyArg_ParseTuple(parts, "ll", &out->tv_sec, &out->tv_nsec) ? 0 : -1;
}

#define posix_utime_signature(PARAM, MARK) \
    MARK(/)                                \
    PARAM(path_or_fd, path)                \
    PARAM(object, times, None)             \
    MARK(*)                                \
    PARAM(object, ns, ABSENT)              \
    DIR_FD(PARAM, dir_fd)                  \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, utime, "Set the access and modification times of a file, by default to now.")
{
    struct timespec times[2];
    PyObject *given = args.ns ?: args.times == Py_None ? NULL : args.times;
    if (args.ns && args.times != Py_None)
        return PyErr_Format(PyExc_ValueError, "utime: you may specify either 'times' or 'ns' but not both");
    if (given && (!PyTuple_CheckExact(given) || PyTuple_GET_SIZE(given) != 2))
        return PyErr_Format(PyExc_TypeError, args.ns ? "utime: 'ns' must be a tuple of two ints"
                                                     : "utime: 'times' must be either a tuple of two ints or None");
    for (int i = 0; given && i < 2; i++) {
        if ((args.ns ? split_nanoseconds : timespec_from_object)(PyTuple_GET_ITEM(given, i), &times[i]) < 0)
            return NULL;
    }
    if (path_check_options("utime", &args.path, args.dir_fd, args.follow_symlinks) < 0 ||
        AUDIT("os.utime", "OOOi", args.path.object, args.times, args.ns ?: Py_None, audited_dir_fd(args.dir_fd)) < 0)
        return NULL;
    struct timespec *chosen = given ? times : NULL;
    return path_none(BLOCKING(args.path.is_fd
                                  ? futimens(args.path.fd, chosen)
                                  : utimensat(args.dir_fd, args.path.text, chosen, link_flags(args.follow_symlinks))),
                     &args.path);
}

/* Extended attributes. Each call comes in three forms: by descriptor, by path, and by path without following. */

#define XATTR_CALL(call, ...)                                                  \
    (path_check_options(#call, &args.path, AT_FDCWD, args.follow_symlinks) < 0 \
         ? -1                                                                  \
         : BLOCKING(args.path.is_fd ? f##call(args.path.fd, __VA_ARGS__)       \
                                    : (args.follow_symlinks ? call : l##call)(args.path.text ?: ".", __VA_ARGS__)))

#define posix_getxattr_signature(PARAM, MARK) \
    MARK(/)                                   \
    PARAM(path_or_fd, path)                   \
    PARAM(path, attribute)                    \
    MARK(*)                                   \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, getxattr, "Return the value of an extended attribute.")
{
    OWNED PyObject *value = AUDIT("os.getxattr", "OO", args.path.object, args.attribute.object) < 0
                                ? NULL
                                : PyBytes_FromStringAndSize(NULL, XATTR_SIZE_MAX);
    ssize_t length = value ? XATTR_CALL(getxattr, args.attribute.text, PyBytes_AS_STRING(value), XATTR_SIZE_MAX) : -1;
    return length < 0 ? path_error(&args.path) : PyBytes_FromStringAndSize(PyBytes_AS_STRING(value), length);
}

#define posix_setxattr_signature(PARAM, MARK) \
    MARK(/)                                   \
    PARAM(path_or_fd, path)                   \
    PARAM(path, attribute)                    \
    PARAM(buffer, value)                      \
    PARAM(int, flags, 0)                      \
    MARK(*)                                   \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, setxattr, "Set an extended attribute.")
{
    if (AUDIT("os.setxattr", "OOy#i", args.path.object, args.attribute.object, args.value.buf, args.value.len,
              args.flags) < 0)
        return NULL;
    return path_none(XATTR_CALL(setxattr, args.attribute.text, args.value.buf, (size_t)args.value.len, args.flags),
                     &args.path);
}

#define posix_removexattr_signature posix_getxattr_signature
BUILTIN_FUNCTION(posix, removexattr, "Remove an extended attribute.")
{
    return AUDIT("os.removexattr", "OO", args.path.object, args.attribute.object) < 0
               ? NULL
               : path_none(XATTR_CALL(removexattr, args.attribute.text), &args.path);
}

#define posix_listxattr_signature(PARAM, MARK) \
    MARK(/)                                    \
    PARAM(path_fd_or_none, path, None, 0)      \
    MARK(*)                                    \
    PARAM(truth, follow_symlinks, True)
BUILTIN_FUNCTION(posix, listxattr, "List the extended attributes of a file.")
{
    OWNED PyObject *buffer = AUDIT("os.listxattr", "(O)", args.path.object ?: Py_None) < 0
                                 ? NULL
                                 : PyBytes_FromStringAndSize(NULL, XATTR_LIST_MAX);
    ssize_t length = buffer ? XATTR_CALL(listxattr, PyBytes_AS_STRING(buffer), XATTR_LIST_MAX) : -1;
    OWNED PyObject *names = length < 0 ? path_error(&args.path) : PyList_New(0);
    for (ssize_t at = 0; names && at < length; at += (ssize_t)strlen(PyBytes_AS_STRING(buffer) + at) + 1) {
        OWNED PyObject *name = PyUnicode_DecodeFSDefault(PyBytes_AS_STRING(buffer) + at);
        if (!name || PyList_Append(names, name) < 0)
            return NULL;
    }
    return ref_take(&names);
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, stat),
    BUILTIN_ROW(posix, lstat),
    BUILTIN_ROW(posix, fstat),
    BUILTIN_ROW(posix, statvfs),
    BUILTIN_ROW(posix, fstatvfs),
    BUILTIN_ROW(posix, access),
    BUILTIN_ROW(posix, chmod),
    BUILTIN_ROW(posix, fchmod),
    BUILTIN_ROW(posix, chown),
    BUILTIN_ROW(posix, lchown),
    BUILTIN_ROW(posix, fchown),
    BUILTIN_ROW(posix, utime),
    BUILTIN_ROW(posix, getxattr),
    BUILTIN_ROW(posix, setxattr),
    BUILTIN_ROW(posix, removexattr),
    BUILTIN_ROW(posix, listxattr),
    {0},
};

int posix_add_status(PyObject *module)
{
    if (record_add_type(module, &stat_type, "os.stat_result",
                        "st_mode st_ino st_dev st_nlink st_uid st_gid st_size _ _ _ st_atime st_mtime st_ctime "
                        "st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev",
                        STAT_FIELDS - FLOAT_TIMES, "The status of a file.") < 0 ||
        record_add_type(module, &statvfs_type, "os.statvfs_result",
                        "f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax f_fsid",
                        1, "The status of a file system.") < 0)
        return -1;
    plain_stat_new = plain_stat_new ?: stat_type->tp_new;
    stat_type->tp_new = stat_new;
    stat_type->tp_vectorcall = NULL;
    return PyModule_AddFunctions(module, functions);
}
