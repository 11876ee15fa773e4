/* modules/posix/identity.c: the numbers of this process, its session, its user and its groups. */
#include "modules/posix/posix.h"

#include <grp.h>

BUILTIN_FUNCTION_NOARGS(posix, getpid, "Return this process's number.") { return PyLong_FromLong(getpid()); }
BUILTIN_FUNCTION_NOARGS(posix, getppid, "Return the parent process's number.") { return PyLong_FromLong(getppid()); }
BUILTIN_FUNCTION_NOARGS(posix, getpgrp, "Return this process's group.") { return PyLong_FromLong(getpgrp()); }
BUILTIN_FUNCTION_NOARGS(posix, setpgrp, "Make this process the leader of a new group.") { return os_none(setpgrp()); }
BUILTIN_FUNCTION_NOARGS(posix, setsid, "Make this process the leader of a new session.") { return os_none(setsid()); }
#define posix_getpgid_signature(PARAM, MARK) MARK(/) PARAM(int, pid)
BUILTIN_FUNCTION(posix, getpgid, "Return a process's group.") { return os_int(getpgid(args.pid)); }
#define posix_getsid_signature(PARAM, MARK) PARAM(int, pid) MARK(/)
BUILTIN_FUNCTION(posix, getsid, "Return a process's session.") { return os_int(getsid(args.pid)); }
#define posix_setpgid_signature(PARAM, MARK) PARAM(int, pid) PARAM(int, pgrp) MARK(/)
BUILTIN_FUNCTION(posix, setpgid, "Move a process into a group.") { return os_none(setpgid(args.pid, args.pgrp)); }

BUILTIN_FUNCTION_NOARGS(posix, getuid, "Return the real user.") { return PyLong_FromLong(id_value(getuid())); }
BUILTIN_FUNCTION_NOARGS(posix, geteuid, "Return the effective user.") { return PyLong_FromLong(id_value(geteuid())); }
BUILTIN_FUNCTION_NOARGS(posix, getgid, "Return the real group.") { return PyLong_FromLong(id_value(getgid())); }
BUILTIN_FUNCTION_NOARGS(posix, getegid, "Return the effective group.") { return PyLong_FromLong(id_value(getegid())); }

static PyObject *three_ids(int (*get)(uid_t *, uid_t *, uid_t *))
{
    uid_t real, effective, saved;
    return get(&real, &effective, &saved) < 0
               ? os_error()
               : Py_BuildValue("(lll)", id_value(real), id_value(effective), id_value(saved));
}

BUILTIN_FUNCTION_NOARGS(posix, getresuid, "Return the real, effective and saved user.") { return three_ids(getresuid); }
BUILTIN_FUNCTION_NOARGS(posix, getresgid, "Return the real, effective and saved group.")
{
    return three_ids(getresgid);
}

#define posix_setuid_signature(PARAM, MARK) PARAM(uid, uid) MARK(/)
BUILTIN_FUNCTION(posix, setuid, "Set the user.") { return os_none(setuid(args.uid)); }
#define posix_seteuid_signature(PARAM, MARK) PARAM(uid, euid) MARK(/)
BUILTIN_FUNCTION(posix, seteuid, "Set the effective user.") { return os_none(seteuid(args.euid)); }
#define posix_setreuid_signature(PARAM, MARK) PARAM(uid, ruid) PARAM(uid, euid) MARK(/)
BUILTIN_FUNCTION(posix, setreuid, "Set the real and effective user.")
{
    return os_none(setreuid(args.ruid, args.euid));
}
#define posix_setresuid_signature(PARAM, MARK) PARAM(uid, ruid) PARAM(uid, euid) PARAM(uid, suid) MARK(/)
BUILTIN_FUNCTION(posix, setresuid, "Set the real, effective and saved user.")
{
    return os_none(setresuid(args.ruid, args.euid, args.suid));
}
#define posix_setgid_signature(PARAM, MARK) PARAM(gid, gid) MARK(/)
BUILTIN_FUNCTION(posix, setgid, "Set the group.") { return os_none(setgid(args.gid)); }
#define posix_setegid_signature(PARAM, MARK) PARAM(gid, egid) MARK(/)
BUILTIN_FUNCTION(posix, setegid, "Set the effective group.") { return os_none(setegid(args.egid)); }
#define posix_setregid_signature(PARAM, MARK) PARAM(gid, rgid) PARAM(gid, egid) MARK(/)
BUILTIN_FUNCTION(posix, setregid, "Set the real and effective group.")
{
    return os_none(setregid(args.rgid, args.egid));
}
#define posix_setresgid_signature(PARAM, MARK) PARAM(gid, rgid) PARAM(gid, egid) PARAM(gid, sgid) MARK(/)
BUILTIN_FUNCTION(posix, setresgid, "Set the real, effective and saved group.")
{
    return os_none(setresgid(args.rgid, args.egid, args.sgid));
}

/* The groups of this process if `user` is NULL. */
static PyObject *list_groups(const char *user, gid_t first)
{
    int count = NGROUPS_MAX + 1;
    gid_t *groups = PyMem_New(gid_t, count);
    if (!groups)
        return PyErr_NoMemory();
    count = user ? BLOCKING(getgrouplist(user, first, groups, &count)) : getgroups(count, groups);
    OWNED PyObject *list = count < 0 ? os_error() : PyList_New(count);
    for (int i = 0; list && i < count; i++)
        PyList_SET_ITEM(list, i, PyLong_FromLong(id_value(groups[i])));
    PyMem_Free(groups);
    return error_occurred() ? NULL : ref_take(&list);
}

BUILTIN_FUNCTION_NOARGS(posix, getgroups, "List this process's supplementary groups.") { return list_groups(NULL, 0); }
#define posix_getgrouplist_signature(PARAM, MARK) PARAM(utf8, user) PARAM(gid, group) MARK(/)
BUILTIN_FUNCTION(posix, getgrouplist, "List a user's groups, with the given one among them.")
{
    return list_groups(args.user, args.group);
}
#define posix_initgroups_signature(PARAM, MARK) PARAM(path, username) PARAM(gid, gid) MARK(/)
BUILTIN_FUNCTION(posix, initgroups, "Take on a user's supplementary groups.")
{
    return os_none(initgroups(args.username.text, args.gid));
}

PyObject *group_array_from(PyObject *groups)
{
    OWNED PyObject *items = PySequence_Check(groups)
                                ? PySequence_Tuple(groups)
                                : PyErr_Format(PyExc_TypeError, "setgroups argument must be a sequence");
    if (items && PyTuple_GET_SIZE(items) > NGROUPS_MAX)
        return PyErr_Format(PyExc_ValueError, "too many groups");
    OWNED PyObject *array =
        items ? PyBytes_FromStringAndSize(NULL, PyTuple_GET_SIZE(items) * (Py_ssize_t)sizeof(gid_t)) : NULL;
    for (Py_ssize_t i = 0; array && i < PyTuple_GET_SIZE(items); i++) {
        if (!PyLong_Check(PyTuple_GET_ITEM(items, i)))
            return PyErr_Format(PyExc_TypeError, "groups must be integers");
        if (arg_convert_gid(PyTuple_GET_ITEM(items, i), (gid_t *)PyBytes_AS_STRING(array) + i, (arg_place){0}) < 0)
            return NULL;
    }
    return ref_take(&array);
}

BUILTIN_FUNCTION_O(posix, setgroups, groups, "Set this process's supplementary groups.")
{
    OWNED PyObject *array = group_array_from(groups);
    return array
               ? os_none(setgroups((size_t)PyBytes_GET_SIZE(array) / sizeof(gid_t), (gid_t *)PyBytes_AS_STRING(array)))
               : NULL;
}

BUILTIN_FUNCTION_NOARGS(posix, getlogin, "Return the name of the user who logged in.")
{
    char name[LOGIN_NAME_MAX + 1];
    int error = getlogin_r(name, sizeof name);
    return error ? os_error_code(error) : PyUnicode_DecodeFSDefault(name);
}

#define posix_umask_signature(PARAM, MARK) PARAM(int, mask) MARK(/)
BUILTIN_FUNCTION(posix, umask, "Set the permissions that new files lack, and return the previous ones.")
{
    return PyLong_FromLong(umask((mode_t)args.mask));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(posix, getpid),
    BUILTIN_ROW(posix, getppid),
    BUILTIN_ROW(posix, getpgrp),
    BUILTIN_ROW(posix, setpgrp),
    BUILTIN_ROW(posix, setsid),
    BUILTIN_ROW(posix, getpgid),
    BUILTIN_ROW(posix, getsid),
    BUILTIN_ROW(posix, setpgid),
    BUILTIN_ROW(posix, getuid),
    BUILTIN_ROW(posix, geteuid),
    BUILTIN_ROW(posix, getgid),
    BUILTIN_ROW(posix, getegid),
    BUILTIN_ROW(posix, getresuid),
    BUILTIN_ROW(posix, getresgid),
    BUILTIN_ROW(posix, setuid),
    BUILTIN_ROW(posix, seteuid),
    BUILTIN_ROW(posix, setreuid),
    BUILTIN_ROW(posix, setresuid),
    BUILTIN_ROW(posix, setgid),
    BUILTIN_ROW(posix, setegid),
    BUILTIN_ROW(posix, setregid),
    BUILTIN_ROW(posix, setresgid),
    BUILTIN_ROW(posix, getgroups),
    BUILTIN_ROW(posix, getgrouplist),
    BUILTIN_ROW(posix, initgroups),
    BUILTIN_ROW(posix, setgroups),
    BUILTIN_ROW(posix, getlogin),
    BUILTIN_ROW(posix, umask),
    {0},
};

int posix_add_identity(PyObject *module) { return PyModule_AddFunctions(module, functions); }
