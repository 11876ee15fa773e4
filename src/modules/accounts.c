/* modules/accounts.c: pwd and grp, the databases of users and groups.
 *
 * A lookup may ask a server, so it releases the GIL. Listing has one cursor for the whole process, and keeps it.
 */
#include "modules/posix/posix.h"

#include <grp.h>
#include <pwd.h>

static PyTypeObject *user_type, *group_type;

static PyObject *decode(const char *text) { return text ? PyUnicode_DecodeFSDefault(text) : Py_None; }

static PyObject *user_from(const struct passwd *user)
{
    return record_new(user_type, "(O&O&llO&O&O&)", decode, user->pw_name, decode, user->pw_passwd,
                      id_value(user->pw_uid), id_value(user->pw_gid), decode, user->pw_gecos, decode, user->pw_dir,
                      decode, user->pw_shell);
}

static PyObject *group_from(const struct group *group)
{
    OWNED PyObject *members = PyList_New(0);
    for (char **member = group->gr_mem; members && *member; member++) {
        OWNED PyObject *name = decode(*member);
        if (!name || PyList_Append(members, name) < 0)
            return NULL;
    }
    return record_new(group_type, "(O&O&lO)", decode, group->gr_name, decode, group->gr_passwd, id_value(group->gr_gid),
                      members);
}

/* What `describe` makes of the entry that `find`, a function like getpwnam_r, gives for the key. If there is none, NULL
 * with no exception. */
#define LOOK_UP(find, key, entry_type, describe)                                                     \
    ({                                                                                               \
        PyObject *record = NULL;                                                                     \
        for (size_t size = 1024; size;) {                                                            \
            char *room = PyMem_Malloc(size);                                                         \
            entry_type entry, *found = NULL;                                                         \
            size = room && BLOCKING(find(key, &entry, room, size, &found)) == ERANGE ? 4 * size : 0; \
            record = found ? describe(found) : room ? NULL : PyErr_NoMemory();                       \
            PyMem_Free(room);                                                                        \
        }                                                                                            \
        record;                                                                                      \
    })
#define OR_KEY_ERROR(...) (error_occurred() ? NULL : PyErr_Format(PyExc_KeyError, __VA_ARGS__))

static PyObject *next_user(void)
{
    const struct passwd *user = getpwent();
    return user ? user_from(user) : NULL;
}

static PyObject *next_group(void)
{
    const struct group *group = getgrent();
    return group ? group_from(group) : NULL;
}

static PyObject *list_all(void (*begin)(void), PyObject *(*next)(void), void (*end)(void))
{
    OWNED PyObject *records = PyList_New(0);
    begin();
    for (PyObject *record; !error_occurred() && (record = next()); Py_DECREF(record))
        PyList_Append(records, record);
    end();
    return error_occurred() ? NULL : ref_take(&records);
}

BUILTIN_FUNCTION_O(pwd, getpwuid, uid, "Return the user with this number.")
{
    uid_t number;
    if (arg_convert_uid(uid, &number, (arg_place){0}) < 0)
        return error_discard(PyExc_OverflowError) ? PyErr_Format(PyExc_KeyError, "getpwuid(): uid not found") : NULL;
    return LOOK_UP(getpwuid_r, number, struct passwd, user_from)
               ?: OR_KEY_ERROR("getpwuid(): uid not found: %ld", id_value(number));
}

#define pwd_getpwnam_signature(PARAM, MARK) PARAM(str, name) MARK(/)
BUILTIN_FUNCTION(pwd, getpwnam, "Return the user with this name.")
{
    OWNED PyObject *name = NULL;
    if (!PyUnicode_FSConverter(args.name, &name))
        return NULL;
    return LOOK_UP(getpwnam_r, PyBytes_AS_STRING(name), struct passwd, user_from)
               ?: OR_KEY_ERROR("getpwnam(): name not found: %R", args.name);
}

BUILTIN_FUNCTION_NOARGS(pwd, getpwall, "List all users.") { return list_all(setpwent, next_user, endpwent); }

#define grp_getgrgid_signature(PARAM, MARK) MARK(/) PARAM(gid, id)
BUILTIN_FUNCTION(grp, getgrgid, "Return the group with this number.")
{
    return LOOK_UP(getgrgid_r, args.id, struct group, group_from)
               ?: OR_KEY_ERROR("getgrgid(): gid not found: %ld", id_value(args.id));
}

#define grp_getgrnam_signature(PARAM, MARK) MARK(/) PARAM(str, name)
BUILTIN_FUNCTION(grp, getgrnam, "Return the group with this name.")
{
    OWNED PyObject *name = NULL;
    if (!PyUnicode_FSConverter(args.name, &name))
        return NULL;
    return LOOK_UP(getgrnam_r, PyBytes_AS_STRING(name), struct group, group_from)
               ?: OR_KEY_ERROR("getgrnam(): name not found: %R", args.name);
}

BUILTIN_FUNCTION_NOARGS(grp, getgrall, "List all groups.") { return list_all(setgrent, next_group, endgrent); }

static PyMethodDef pwd_functions[] = {
    BUILTIN_ROW(pwd, getpwuid),
    BUILTIN_ROW(pwd, getpwnam),
    BUILTIN_ROW(pwd, getpwall),
    {0},
};
static PyMethodDef grp_functions[] = {
    BUILTIN_ROW(grp, getgrgid),
    BUILTIN_ROW(grp, getgrnam),
    BUILTIN_ROW(grp, getgrall),
    {0},
};

static int pwd_exec(PyObject *module)
{
    return record_add_type(module, &user_type, "pwd.struct_passwd",
                           "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell", 0, "A user.");
}

static int grp_exec(PyObject *module)
{
    return record_add_type(module, &group_type, "grp.struct_group", "gr_name gr_passwd gr_gid gr_mem", 0, "A group.");
}

DEFINE_MODULE(pwd, "The database of users.", pwd_functions, pwd_exec);
DEFINE_MODULE(grp, "The database of groups.", grp_functions, grp_exec);
