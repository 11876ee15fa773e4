/* modules/socket/module.c: assembles _socket, and holds its functions on descriptors. */
#include "modules/socket/socket.h"

#define socket_socketpair_signature(PARAM, MARK) \
    PARAM(int, family, AF_UNIX)                  \
    PARAM(int, type, SOCK_STREAM)                \
    PARAM(int, proto, 0)                         \
    MARK(/)
BUILTIN_FUNCTION(socket, socketpair, "Return two sockets that are connected to each other.")
{
    int ends[2];
    if (socketpair(args.family, args.type | SOCK_CLOEXEC, args.proto, ends) < 0)
        return os_error();
    return Py_BuildValue("(NN)", socket_wrap(ends[0], args.family, args.type, args.proto),
                         socket_wrap(ends[1], args.family, args.type, args.proto));
}

#define socket_close_signature FD_SIGNATURE
BUILTIN_FUNCTION(socket, close, "Close a socket's descriptor.")
{
    return BLOCKING(close(args.fd)) < 0 && errno != ECONNRESET ? os_error() : Py_None;
}
#define socket_dup_signature FD_SIGNATURE
BUILTIN_FUNCTION(socket, dup, "Return a copy of a socket's descriptor.")
{
    return os_int(fcntl(args.fd, F_DUPFD_CLOEXEC, 0));
}

BUILTIN_FUNCTION_NOARGS(socket, getdefaulttimeout, "Return the timeout that new sockets get.")
{
    return socket_default_timeout < 0 ? Py_None : PyFloat_FromDouble(PyTime_AsSecondsDouble(socket_default_timeout));
}

BUILTIN_FUNCTION_O(socket, setdefaulttimeout, timeout, "Set the timeout that new sockets get.")
{
    return socket_read_timeout(timeout, &socket_default_timeout) < 0 ? NULL : Py_None;
}

static PyObject *control_size(Py_ssize_t length, size_t size, const char *function)
{
    return length < 0 || size > INT_MAX ? PyErr_Format(PyExc_OverflowError, "%s() argument out of range", function)
                                        : PyLong_FromSize_t(size);
}

#define socket_CMSG_LEN_signature(PARAM, MARK) PARAM(ssize, length) MARK(/)
BUILTIN_FUNCTION(socket, CMSG_LEN, "Return the length of an ancillary item with this much data.")
{
    return control_size(args.length, CMSG_LEN((size_t)args.length), "CMSG_LEN");
}
#define socket_CMSG_SPACE_signature socket_CMSG_LEN_signature
BUILTIN_FUNCTION(socket, CMSG_SPACE, "Return the room that an ancillary item with this much data takes.")
{
    if (args.length > INT_MAX - (Py_ssize_t)CMSG_SPACE(1)) /* which leaves room for the padding of any length */
        return PyErr_Format(PyExc_OverflowError, "CMSG_SPACE() argument out of range");
    return control_size(args.length, CMSG_SPACE((size_t)args.length), "CMSG_SPACE");
}

static PyMethodDef functions[] = {
    BUILTIN_ROW(socket, socketpair),
    BUILTIN_ROW(socket, close),
    BUILTIN_ROW(socket, dup),
    BUILTIN_ROW(socket, getdefaulttimeout),
    BUILTIN_ROW(socket, setdefaulttimeout),
    BUILTIN_ROW(socket, CMSG_LEN),
    BUILTIN_ROW(socket, CMSG_SPACE),
    {0},
};

static int socket_exec(PyObject *module)
{
    if (!socket_lookup_error && (!(socket_host_error = PyErr_NewException("socket.herror", PyExc_OSError, NULL)) ||
                                 !(socket_lookup_error = PyErr_NewException("socket.gaierror", PyExc_OSError, NULL))))
        return -1;
    if (PyModule_AddType(module, &socket_type) < 0 || PyModule_AddFunctions(module, socket_name_functions) < 0 ||
        socket_add_constants(module) < 0)
        return -1;
    static void *interface[3];
    memcpy(interface, (void *[]){&socket_type, PyExc_OSError, PyExc_TimeoutError}, sizeof interface);
    if (PyModule_Add(module, "CAPI", PyCapsule_New(interface, "_socket.CAPI", NULL)) < 0)
        return -1;
    OWNED PyObject *rest =
        Py_BuildValue("{sO sO sO sO sO sO}", "herror", socket_host_error, "gaierror", socket_lookup_error, "error",
                      PyExc_OSError, "timeout", PyExc_TimeoutError, "SocketType", &socket_type, "has_ipv6", Py_True);
    return rest ? PyDict_Update(PyModule_GetDict(module), rest) : -1;
}

DEFINE_MODULE(_socket, "The native side of the socket module.", functions, socket_exec);
