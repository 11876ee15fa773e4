/* modules/syslog.c: the system log. */
#include "modules/posix/posix.h"

#include <syslog.h>

static PyObject *identity; /* the C library keeps a pointer into it; None if open without one */

static PyObject *script_name(void)
{
    PyObject *argv = sys_get(NAME(argv)),
             *script = argv && PyList_Check(argv) && PyList_GET_SIZE(argv) ? PyList_GET_ITEM(argv, 0) : NULL;
    Py_ssize_t length = script && PyUnicode_Check(script) ? PyUnicode_GET_LENGTH(script) : 0;
    return length ? PyUnicode_Substring(script, PyUnicode_FindChar(script, '/', 0, length, -1) + 1, length) : Py_None;
}

static PyObject *open_log(PyObject *given, int options, int facility)
{
    OWNED PyObject *name = given ? Py_NewRef(given) : script_name();
    const char *text;
    if (!name || !PyArg_Parse(name, "z", &text) || AUDIT("syslog.openlog", "Oii", name, options, facility) < 0)
        return NULL;
    closelog();
    openlog(text, options, facility);
    Py_XSETREF(identity, ref_take(&name));
    return Py_None;
}

#define syslog_openlog_signature(PARAM, MARK) \
    MARK(/)                                   \
    PARAM(str, ident, ABSENT)                 \
    PARAM(int, logoption, 0)                  \
    PARAM(int, facility, 8)
BUILTIN_FUNCTION(syslog, openlog, "Set the name, options and facility of later messages.")
{
    return open_log(args.ident, args.logoption, args.facility);
}

#define syslog_syslog_signature(PARAM, MARK) PARAM(object, priority_or_message) PARAM(object, message, ABSENT) MARK(/)
BUILTIN_FUNCTION(syslog, syslog, "Log a message, by default at LOG_INFO.")
{
    int priority = args.message ? PyLong_AsInt(args.priority_or_message) : LOG_INFO;
    const char *text;
    if (error_occurred() || !PyArg_Parse(args.message ?: args.priority_or_message, "s:syslog", &text) ||
        AUDIT("syslog.syslog", "is", priority, text) < 0 || (!identity && !open_log(NULL, 0, LOG_USER)))
        return NULL;
    return os_none(BLOCKING((syslog(priority, "%s", text), 0)));
}

BUILTIN_FUNCTION_NOARGS(syslog, closelog, "Close the log, and forget what openlog() set.")
{
    if (AUDIT("syslog.closelog", NULL) < 0)
        return NULL;
    closelog();
    Py_CLEAR(identity);
    return Py_None;
}

#define syslog_setlogmask_signature(PARAM, MARK) PARAM(int, maskpri) MARK(/)
BUILTIN_FUNCTION(syslog, setlogmask, "Choose which priorities are logged, and return the previous mask.")
{
    return AUDIT("syslog.setlogmask", "i", args.maskpri) < 0 ? NULL : PyLong_FromLong(setlogmask(args.maskpri));
}

#define syslog_LOG_MASK_signature(PARAM, MARK) PARAM(int, pri) MARK(/)
BUILTIN_FUNCTION(syslog, LOG_MASK, "Return the mask of one priority.")
{
    return PyLong_FromLong((long)(1UL << (args.pri & 63)));
}
#define syslog_LOG_UPTO_signature syslog_LOG_MASK_signature
BUILTIN_FUNCTION(syslog, LOG_UPTO, "Return the mask of all priorities through this one.")
{
    return PyLong_FromLong((long)((2UL << (args.pri & 63)) - 1));
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(syslog, openlog),
    BUILTIN_ROW(syslog, syslog),
    BUILTIN_ROW(syslog, closelog),
    BUILTIN_ROW(syslog, setlogmask),
    BUILTIN_ROW(syslog, LOG_MASK),
    BUILTIN_ROW(syslog, LOG_UPTO),
    {0},
};

static int syslog_exec(PyObject *module)
{
    static const int_constant constants[] = {
        CONSTANT(LOG_ALERT),  CONSTANT(LOG_AUTH),   CONSTANT(LOG_AUTHPRIV), CONSTANT(LOG_CONS),    CONSTANT(LOG_CRIT),
        CONSTANT(LOG_CRON),   CONSTANT(LOG_DAEMON), CONSTANT(LOG_DEBUG),    CONSTANT(LOG_EMERG),   CONSTANT(LOG_ERR),
        CONSTANT(LOG_FTP),    CONSTANT(LOG_INFO),   CONSTANT(LOG_KERN),     CONSTANT(LOG_LOCAL0),  CONSTANT(LOG_LOCAL1),
        CONSTANT(LOG_LOCAL2), CONSTANT(LOG_LOCAL3), CONSTANT(LOG_LOCAL4),   CONSTANT(LOG_LOCAL5),  CONSTANT(LOG_LOCAL6),
        CONSTANT(LOG_LOCAL7), CONSTANT(LOG_LPR),    CONSTANT(LOG_MAIL),     CONSTANT(LOG_NDELAY),  CONSTANT(LOG_NEWS),
        CONSTANT(LOG_NOTICE), CONSTANT(LOG_NOWAIT), CONSTANT(LOG_ODELAY),   CONSTANT(LOG_PERROR),  CONSTANT(LOG_PID),
        CONSTANT(LOG_SYSLOG), CONSTANT(LOG_USER),   CONSTANT(LOG_UUCP),     CONSTANT(LOG_WARNING),
    };
    return module_add_constants(module, constants);
}

DEFINE_MODULE(syslog, "The system log.", functions, syslog_exec);
