/* modules/socket/object.c: the socket type. */
#include "modules/socket/socket.h"

#include "model/type.h"

#include <poll.h>

#define SOCKET(object) ((socket_object *)(object))

PyTime_t socket_default_timeout = TIME_FOREVER;

int socket_read_timeout(PyObject *seconds, PyTime_t *timeout)
{
    PyTime_t value = TIME_FOREVER;
    if (seconds != Py_None && time_from_object(seconds, NS_PER_SECOND, &value) < 0)
        return -1;
    if (seconds != Py_None && value < 0)
        return error_format(PyExc_ValueError, "Timeout value out of range");
    *timeout = value;
    return 0;
}

int socket_await(socket_object *self, short event, PyTime_t *deadline)
{
    struct pollfd file = {self->fd, event};
    while (*deadline) {
        int ready = WAITING(poll(&file, 1, time_to_milliseconds(time_left(*deadline))));
        if (ready < 0)
            return os_error(), -1;
        if (time_left(*deadline) == 0)
            *deadline = 0;
        if (ready)
            return 0;
    }
    return error_format(PyExc_TimeoutError, "timed out");
}

/* Tries the call first, and waits only if it would block. Follow a negative result with os_error(). */
#define WHEN_READY_BY(deadline, self, event, call)                                                   \
    ({                                                                                               \
        ssize_t ready_result;                                                                        \
        while ((ready_result = WAITING(call)) < 0 && errno == EAGAIN && SOCKET(self)->timeout > 0 && \
               !error_occurred() && socket_await(SOCKET(self), event, &(deadline)) == 0)             \
            continue;                                                                                \
        ready_result;                                                                                \
    })
#define WHEN_READY(self, event, call)                    \
    ({                                                   \
        PyTime_t call_deadline = deadline_of(self);      \
        WHEN_READY_BY(call_deadline, self, event, call); \
    })

static PyTime_t deadline_of(PyObject *self)
{
    return SOCKET(self)->timeout > 0 ? time_deadline(SOCKET(self)->timeout) : TIME_FOREVER;
}

/* A duplicate of the descriptor may have made it blocking, which must not defeat the timeout. */
static int timed_flags(PyObject *self, int flags) { return SOCKET(self)->timeout > 0 ? flags | MSG_DONTWAIT : flags; }

/* Making and closing. */

static PyObject *socket_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    PyObject *self = type->tp_alloc(type, 0);
    if (self) {
        SOCKET(self)->fd = -1;
        SOCKET(self)->timeout = TIME_FOREVER;
    }
    return self;
}

static int adopt(socket_object *self, int fd, int family, int type, int protocol)
{
    self->fd = fd;
    self->family = family;
    self->type = type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    self->protocol = protocol;
    self->timeout = type & SOCK_NONBLOCK ? 0 : socket_default_timeout;
    return self->timeout >= 0 && os_set_blocking(fd, false) < 0 ? (os_error(), -1) : 0;
}

PyObject *socket_wrap(int fd, int family, int type, int protocol)
{
    OWNED PyObject *self = socket_new(&socket_type, NULL, NULL);
    if (!self)
        close(fd);
    return self && adopt(SOCKET(self), fd, family, type, protocol) == 0 ? ref_take(&self) : NULL;
}

static int get_int_option(int fd, int level, int option, int *value)
{
    return getsockopt(fd, level, option, value, &(socklen_t){sizeof *value});
}

#define socket_init_signature(PARAM, MARK) \
    PARAM(int, family, -1)                 \
    PARAM(int, type, -1)                   \
    PARAM(int, proto, -1)                  \
    PARAM(object, fileno, None)
BUILTIN_INIT(socket, "One end of a network or local connection.")
{
    if (AUDIT("socket.__new__", "Oiii", self, args.family, args.type, args.proto) < 0)
        return -1;
    int fd = -1, actual[3] = {AF_INET, SOCK_STREAM, 0};
    if (args.fileno != Py_None) {
        if ((fd = PyLong_AsInt(args.fileno)) < 0)
            return error_occurred() ? -1 : error_format(PyExc_ValueError, "negative file descriptor");
        if (get_int_option(fd, SOL_SOCKET, SO_DOMAIN, &actual[0]) < 0 ||
            get_int_option(fd, SOL_SOCKET, SO_TYPE, &actual[1]) < 0 ||
            (args.proto == -1 && get_int_option(fd, SOL_SOCKET, SO_PROTOCOL, &actual[2]) < 0))
            return os_error(), -1;
    }
    int family = args.family == -1 ? actual[0] : args.family, type = args.type == -1 ? actual[1] : args.type;
    int protocol = args.proto == -1 ? actual[2] : args.proto;
    if (args.fileno == Py_None && (fd = socket(family, type | SOCK_CLOEXEC, protocol)) < 0)
        return os_error(), -1;
    return adopt(SOCKET(self), fd, family, type, protocol);
}

static int take_fd(PyObject *self)
{
    int fd = SOCKET(self)->fd;
    SOCKET(self)->fd = -1;
    return fd;
}

BUILTIN_METHOD_NOARGS(socket, fileno, "Return the descriptor, or -1.") { return PyLong_FromLong(SOCKET(self)->fd); }
BUILTIN_METHOD_NOARGS(socket, detach, "Give up the descriptor without closing it, and return it.")
{
    return PyLong_FromLong(take_fd(self));
}

BUILTIN_METHOD_NOARGS(socket, close, "Close the socket.")
{
    int fd = take_fd(self);
    return fd >= 0 && BLOCKING(close(fd)) < 0 && errno != ECONNRESET ? os_error() : Py_None;
}

static void socket_finalize(PyObject *self)
{
    if (SOCKET(self)->fd < 0)
        return;
    PyObject *pending = PyErr_GetRaisedException();
    if (PyErr_ResourceWarning(self, 1, "unclosed %R", self) < 0 && PyErr_ExceptionMatches(PyExc_Warning))
        PyErr_FormatUnraisable("Exception ignored while finalizing socket %R", self);
    PyErr_Clear();
    builtin_socket_close_entry(self, NULL);
    PyErr_SetRaisedException(pending);
}

static void socket_dealloc(PyObject *self)
{
    if (PyObject_CallFinalizerFromDealloc(self) == 0)
        Py_TYPE(self)->tp_free(self);
}

static PyObject *socket_repr(PyObject *self)
{
    return PyUnicode_FromFormat("<socket object, fd=%d, family=%d, type=%d, proto=%d>", SOCKET(self)->fd,
                                SOCKET(self)->family, SOCKET(self)->type, SOCKET(self)->protocol);
}

/* Options. */

static PyObject *set_timeout(PyObject *self, PyTime_t timeout)
{
    SOCKET(self)->timeout = timeout;
    return os_none(os_set_blocking(SOCKET(self)->fd, timeout < 0));
}

static PyObject *get_timeout(PyObject *self, void *unused)
{
    return SOCKET(self)->timeout < 0 ? Py_None : PyFloat_FromDouble(PyTime_AsSecondsDouble(SOCKET(self)->timeout));
}

BUILTIN_METHOD_O(socket, settimeout, timeout, "Set how many seconds a call may wait, or None for no limit.")
{
    PyTime_t value = -1;
    return socket_read_timeout(timeout, &value) < 0 ? NULL : set_timeout(self, value);
}

BUILTIN_METHOD_NOARGS(socket, gettimeout, "Return how many seconds a call may wait, or None.")
{
    return get_timeout(self, NULL);
}
#define socket_setblocking_signature(PARAM, MARK) PARAM(truth, flag) MARK(/)
BUILTIN_METHOD(socket, setblocking, "Choose between waiting without limit and not at all.")
{
    return set_timeout(self, args.flag ? TIME_FOREVER : 0);
}
BUILTIN_METHOD_NOARGS(socket, getblocking, "Tell whether calls may wait.")
{
    return bool_from(SOCKET(self)->timeout != 0);
}

/* AF_VSOCK's own options are numbers of 64 bits. */
static bool is_wide_option(PyObject *self, int level) { return level == AF_VSOCK && SOCKET(self)->family == AF_VSOCK; }

#define socket_getsockopt_signature(PARAM, MARK) PARAM(int, level) PARAM(int, option) PARAM(int, buflen, 0) MARK(/)
BUILTIN_METHOD(socket, getsockopt, "Return an option as an int, or as up to buflen bytes.")
{
    char value[1024];
    int number = 0;
    socklen_t length = (socklen_t)args.buflen;
    unsigned long long wide = 0;
    if (length == 0 && is_wide_option(self, args.level))
        return getsockopt(SOCKET(self)->fd, args.level, args.option, &wide, &(socklen_t){sizeof wide}) < 0
                   ? os_error()
                   : PyLong_FromUnsignedLongLong(wide);
    if (length == 0)
        return get_int_option(SOCKET(self)->fd, args.level, args.option, &number) < 0 ? os_error()
                                                                                      : PyLong_FromLong(number);
    if (length > sizeof value)
        return PyErr_Format(PyExc_OSError, "getsockopt buflen out of range");
    return getsockopt(SOCKET(self)->fd, args.level, args.option, value, &length) < 0
               ? os_error()
               : PyBytes_FromStringAndSize(value, length);
}

#define socket_setsockopt_signature(PARAM, MARK) \
    PARAM(int, level)                            \
    PARAM(int, option)                           \
    PARAM(object, value)                         \
    PARAM(int, optlen, -1)                       \
    MARK(/)
BUILTIN_METHOD(socket, setsockopt, "Set an option from an int, from bytes, or from None and a length.")
{
    int fd = SOCKET(self)->fd, number;
    if ((args.value == Py_None) != (args.optlen >= 0))
        return PyErr_Format(PyExc_TypeError, "setsockopt() takes a length if and only if the value is None");
    if (args.value == Py_None)
        return os_none(setsockopt(fd, args.level, args.option, NULL, (socklen_t)args.optlen));
    unsigned long long wide;
    if (PyIndex_Check(args.value) && is_wide_option(self, args.level))
        return PyArg_Parse(args.value, "K", &wide)
                   ? os_none(setsockopt(fd, args.level, args.option, &wide, sizeof wide))
                   : NULL;
    if (PyIndex_Check(args.value))
        return PyArg_Parse(args.value, "i", &number)
                   ? os_none(setsockopt(fd, args.level, args.option, &number, sizeof number))
                   : NULL;
    Py_buffer view;
    if (!PyArg_Parse(args.value, "y*", &view))
        return NULL;
    PyObject *result = os_none(setsockopt(fd, args.level, args.option, view.buf, (socklen_t)view.len));
    PyBuffer_Release(&view);
    return result;
}

/* Connecting. */

static int read_address(PyObject *self, PyObject *value, const char *caller, const char *event, socket_address *address)
{
    return address_from_object(SOCKET(self)->family, SOCKET(self)->protocol, value, caller, address) < 0
               ? -1
               : AUDIT(event, "OO", self, value);
}

BUILTIN_METHOD_O(socket, bind, address, "Give the socket a local address.")
{
    socket_address local;
    return read_address(self, address, "bind", "socket.bind", &local) < 0
               ? NULL
               : os_none(BLOCKING(bind(SOCKET(self)->fd, &local.any, local.length)));
}

#define socket_listen_signature(PARAM, MARK) PARAM(int, backlog, 128) MARK(/)
BUILTIN_METHOD(socket, listen, "Start taking connections.")
{
    return os_none(listen(SOCKET(self)->fd, Py_MAX(args.backlog, 0)));
}

BUILTIN_METHOD_NOARGS(socket, _accept, "Wait for a connection, and return its (descriptor, address).")
{
    socket_address peer = EMPTY_ADDRESS;
    PyTime_t deadline = deadline_of(self);
    /* No flag keeps accept() from blocking; see timed_flags(). */
    if (SOCKET(self)->timeout > 0 && SOCKET(self)->fd >= 0 && socket_await(SOCKET(self), POLLIN, &deadline) < 0)
        return NULL;
    int fd =
        (int)WHEN_READY_BY(deadline, self, POLLIN, accept4(SOCKET(self)->fd, &peer.any, &peer.length, SOCK_CLOEXEC));
    PyObject *result =
        fd < 0 ? os_error() : Py_BuildValue("(iN)", fd, address_to_object(&peer, SOCKET(self)->protocol));
    if (!result && fd >= 0)
        close(fd);
    return result;
}

/* Returns 0 or an errno value, or -1 with an exception. A signal does not stop the kernel from connecting. */
static int connect_to(PyObject *self, PyObject *address, const char *caller)
{
    socket_address peer;
    if (read_address(self, address, caller, "socket.connect", &peer) < 0 || poll_signals() < 0)
        return -1;
    int error = BLOCKING(connect(SOCKET(self)->fd, &peer.any, peer.length)) < 0 ? errno : 0;
    if (error == EINTR && PyErr_CheckSignals() < 0)
        return -1;
    if (!(error == EINTR && SOCKET(self)->timeout != 0) && !(error == EINPROGRESS && SOCKET(self)->timeout > 0))
        return error;
    if (socket_await(SOCKET(self), POLLOUT, &(PyTime_t){deadline_of(self)}) < 0)
        return -1;
    return get_int_option(SOCKET(self)->fd, SOL_SOCKET, SO_ERROR, &error) < 0 ? errno : error;
}

BUILTIN_METHOD_O(socket, connect, address, "Connect to an address.")
{
    int error = connect_to(self, address, "connect");
    return error ? os_error_code(error) : Py_None;
}

BUILTIN_METHOD_O(socket, connect_ex, address, "Connect to an address, and return 0 or an error number.")
{
    int error = connect_to(self, address, "connect_ex");
    return error >= 0 ? PyLong_FromLong(error) : error_discard(PyExc_TimeoutError) ? PyLong_FromLong(EAGAIN) : NULL;
}

#define socket_shutdown_signature(PARAM, MARK) PARAM(int, how) MARK(/)
BUILTIN_METHOD(socket, shutdown, "End the reading side, the writing side or both.")
{
    return os_none(shutdown(SOCKET(self)->fd, args.how));
}

static PyObject *end_address(PyObject *self, __typeof__(getsockname) *find)
{
    socket_address address = EMPTY_ADDRESS;
    return find(SOCKET(self)->fd, &address.any, &address.length) < 0
               ? os_error()
               : address_to_object(&address, SOCKET(self)->protocol);
}

BUILTIN_METHOD_NOARGS(socket, getsockname, "Return the address of this end.") { return end_address(self, getsockname); }
BUILTIN_METHOD_NOARGS(socket, getpeername, "Return the address of the other end.")
{
    return end_address(self, getpeername);
}

/* Receiving. */

static ssize_t receive(PyObject *self, void *buffer, Py_ssize_t size, int flags, socket_address *sender)
{
    if (size == 0 && !sender)
        return 0;
    return WHEN_READY(self, POLLIN,
                      recvfrom(SOCKET(self)->fd, buffer, (size_t)size, timed_flags(self, flags),
                               sender ? &sender->any : NULL, sender ? &sender->length : NULL));
}

static PyObject *receive_bytes(PyObject *self, Py_ssize_t size, int flags, socket_address *sender)
{
    if (size < 0)
        return PyErr_Format(PyExc_ValueError, "negative buffersize in %s", sender ? "recvfrom" : "recv");
    OWNED PyObject *data = PyBytes_FromStringAndSize(NULL, size);
    ssize_t got = data ? receive(self, PyBytes_AS_STRING(data), size, flags, sender) : -1;
    if (got < 0 || _PyBytes_Resize(&data, Py_MIN(got, size)) < 0)
        return os_error();
    return sender ? Py_BuildValue("(ON)", data, address_to_object(sender, SOCKET(self)->protocol)) : ref_take(&data);
}

static PyObject *receive_into(PyObject *self, const Py_buffer *buffer, Py_ssize_t size, int flags,
                              socket_address *sender)
{
    if (size < 0)
        return PyErr_Format(PyExc_ValueError, "negative buffersize in %s", sender ? "recvfrom_into" : "recv_into");
    if (size > buffer->len)
        return PyErr_Format(PyExc_ValueError, sender ? "nbytes is greater than the length of the buffer"
                                                     : "buffer too small for requested bytes");
    ssize_t got = receive(self, buffer->buf, size ?: buffer->len, flags, sender);
    return sender && got >= 0 ? Py_BuildValue("(nN)", got, address_to_object(sender, SOCKET(self)->protocol))
                              : os_int(got);
}

#define socket_recv_signature(PARAM, MARK) PARAM(ssize, bufsize) PARAM(int, flags, 0) MARK(/)
BUILTIN_METHOD(socket, recv, "Receive up to bufsize bytes.")
{
    return receive_bytes(self, args.bufsize, args.flags, NULL);
}
#define socket_recvfrom_signature socket_recv_signature
BUILTIN_METHOD(socket, recvfrom, "Receive up to bufsize bytes, and return (data, sender).")
{
    return receive_bytes(self, args.bufsize, args.flags, &(socket_address)EMPTY_ADDRESS);
}
#define socket_recv_into_signature(PARAM, MARK) \
    MARK(/)                                     \
    PARAM(writable_buffer, buffer)              \
    PARAM(ssize, nbytes, 0)                     \
    PARAM(int, flags, 0)
BUILTIN_METHOD(socket, recv_into, "Receive into a buffer, and return the number of bytes.")
{
    return receive_into(self, &args.buffer, args.nbytes, args.flags, NULL);
}
#define socket_recvfrom_into_signature socket_recv_into_signature
BUILTIN_METHOD(socket, recvfrom_into, "Receive into a buffer, and return (count, sender).")
{
    return receive_into(self, &args.buffer, args.nbytes, args.flags, &(socket_address)EMPTY_ADDRESS);
}

static PyObject *control_items(struct msghdr *message)
{
    OWNED PyObject *items = PyList_New(0);
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); items && header; header = CMSG_NXTHDR(message, header)) {
        Py_ssize_t room = (char *)message->msg_control + message->msg_controllen - (char *)CMSG_DATA(header);
        OWNED PyObject *item = Py_BuildValue("(iiy#)", header->cmsg_level, header->cmsg_type, CMSG_DATA(header),
                                             Py_MIN(room, (Py_ssize_t)(header->cmsg_len - CMSG_LEN(0))));
        if (!item || PyList_Append(items, item) < 0)
            return NULL;
    }
    return ref_take(&items);
}

/* Returns (count, ancillary items, flags, sender). */
static PyObject *receive_message(PyObject *self, struct iovec *parts, int count, Py_ssize_t control_size, int flags)
{
    if (control_size < 0 || control_size > INT_MAX)
        return PyErr_Format(PyExc_ValueError, "invalid ancillary data buffer length");
    OWNED PyObject *control = PyBytes_FromStringAndSize(NULL, control_size);
    if (!control)
        return NULL;
    socket_address sender = EMPTY_ADDRESS;
    struct msghdr message = {&sender.any,         sender.length, parts, (size_t)count, PyBytes_AS_STRING(control),
                             (size_t)control_size};
    ssize_t got = WHEN_READY(self, POLLIN, recvmsg(SOCKET(self)->fd, &message, timed_flags(self, flags)));
    sender.length = message.msg_namelen;
    return got < 0 ? os_error()
                   : Py_BuildValue("(nNiN)", got, control_items(&message), message.msg_flags,
                                   address_to_object(&sender, SOCKET(self)->protocol));
}

#define socket_recvmsg_signature(PARAM, MARK) \
    PARAM(ssize, bufsize)                     \
    PARAM(ssize, ancbufsize, 0)               \
    PARAM(int, flags, 0)                      \
    MARK(/)
BUILTIN_METHOD(socket, recvmsg, "Receive a message, and return (data, ancillary items, flags, sender).")
{
    OWNED PyObject *data = args.bufsize < 0 ? PyErr_Format(PyExc_ValueError, "negative buffer size in recvmsg()")
                                            : PyBytes_FromStringAndSize(NULL, args.bufsize);
    OWNED PyObject *result = data
                                 ? receive_message(self, &(struct iovec){PyBytes_AS_STRING(data), (size_t)args.bufsize},
                                                   1, args.ancbufsize, args.flags)
                                 : NULL;
    Py_ssize_t got = result ? PyLong_AsSsize_t(PyTuple_GET_ITEM(result, 0)) : -1;
    if (got < 0 || _PyBytes_Resize(&data, Py_MIN(got, args.bufsize)) < 0)
        return NULL;
    Py_SETREF(PyTuple_GET_ITEM(result, 0), ref_take(&data));
    return ref_take(&result);
}

#define socket_recvmsg_into_signature(PARAM, MARK) \
    PARAM(object, buffers)                         \
    PARAM(ssize, ancbufsize, 0)                    \
    PARAM(int, flags, 0)                           \
    MARK(/)
BUILTIN_METHOD(socket, recvmsg_into,
               "Receive a message into buffers, and return (count, ancillary items, flags, sender).")
{
    IO_VECTORS vectors = {0};
    return io_vectors_from(&vectors, args.buffers, true) < 0
               ? NULL
               : receive_message(self, vectors.parts, vectors.count, args.ancbufsize, args.flags);
}

/* Sending. */

#define socket_send_signature(PARAM, MARK) PARAM(buffer, data) PARAM(int, flags, 0) MARK(/)
BUILTIN_METHOD(socket, send, "Send bytes, and return how many were taken.")
{
    return os_int(WHEN_READY(
        self, POLLOUT, send(SOCKET(self)->fd, args.data.buf, (size_t)args.data.len, timed_flags(self, args.flags))));
}

#define socket_sendall_signature socket_send_signature
BUILTIN_METHOD(socket, sendall, "Send all the bytes, within one timeout.")
{
    PyTime_t deadline = deadline_of(self);
    Py_ssize_t done = 0;
    do {
        ssize_t sent = WHEN_READY_BY(deadline, self, POLLOUT,
                                     send(SOCKET(self)->fd, (char *)args.data.buf + done,
                                          (size_t)(args.data.len - done), timed_flags(self, args.flags)));
        if (sent < 0 || poll_signals() < 0)
            return os_error();
        done += sent;
    } while (done < args.data.len);
    return Py_None;
}

#define socket_sendto_signature(PARAM, MARK) \
    PARAM(buffer, data)                      \
    PARAM(object, flags_or_address)          \
    PARAM(object, address, ABSENT)           \
    MARK(/)
BUILTIN_METHOD(socket, sendto, "Send bytes to an address, and return how many were taken.")
{
    socket_address peer;
    int flags = args.address ? PyLong_AsInt(args.flags_or_address) : 0;
    if (error_occurred() ||
        read_address(self, args.address ?: args.flags_or_address, "sendto", "socket.sendto", &peer) < 0)
        return NULL;
    return os_int(WHEN_READY(self, POLLOUT,
                             sendto(SOCKET(self)->fd, args.data.buf, (size_t)args.data.len, timed_flags(self, flags),
                                    &peer.any, peer.length)));
}

/* Lays out a sequence of (level, type, data) in a bytearray. */
static PyObject *control_buffer(PyObject *ancillary)
{
    OWNED PyObject *items = ancillary ? PySequence_Tuple(ancillary) : PyTuple_New(0);
    OWNED PyObject *buffer = items ? PyByteArray_FromStringAndSize(NULL, 0) : NULL;
    for (Py_ssize_t i = 0; buffer && i < PyTuple_GET_SIZE(items); i++) {
        struct cmsghdr header;
        Py_buffer data;
        if (!PyArg_Parse(PyTuple_GET_ITEM(items, i), "(iiy*):[sendmsg ancillary data items]", &header.cmsg_level,
                         &header.cmsg_type, &data))
            return NULL;
        Py_ssize_t start = PyByteArray_GET_SIZE(buffer);
        size_t size = (size_t)data.len;
        header.cmsg_len = CMSG_LEN(size);
        if (PyByteArray_Resize(buffer, start + (Py_ssize_t)CMSG_SPACE(size)) == 0)
            memcpy(mempcpy(memset(PyByteArray_AS_STRING(buffer) + start, 0, CMSG_SPACE(size)), &header, sizeof header),
                   data.buf, size);
        else
            Py_CLEAR(buffer);
        PyBuffer_Release(&data);
    }
    return ref_take(&buffer);
}

static PyObject *send_message(PyObject *self, PyObject *buffers, PyObject *ancillary, int flags, socket_address *peer)
{
    IO_VECTORS vectors = {0};
    OWNED PyObject *control =
        buffers && io_vectors_from(&vectors, buffers, false) < 0 ? NULL : control_buffer(ancillary);
    if (!control)
        return NULL;
    struct msghdr message = {peer->length ? &peer->any : NULL,
                             peer->length,
                             vectors.parts,
                             (size_t)vectors.count,
                             PyByteArray_AS_STRING(control),
                             (size_t)PyByteArray_GET_SIZE(control)};
    return os_int(WHEN_READY(self, POLLOUT, sendmsg(SOCKET(self)->fd, &message, timed_flags(self, flags))));
}

#define socket_sendmsg_signature(PARAM, MARK) \
    PARAM(object, buffers)                    \
    PARAM(object, ancdata, ABSENT)            \
    PARAM(int, flags, 0)                      \
    PARAM(object, address, None)              \
    MARK(/)
BUILTIN_METHOD(socket, sendmsg,
               "Send buffers and ancillary items as one message, and return how many bytes were taken.")
{
    socket_address peer = {0};
    if ((args.address == Py_None ? AUDIT("socket.sendmsg", "OO", self, Py_None)
                                 : read_address(self, args.address, "sendmsg", "socket.sendmsg", &peer)) < 0)
        return NULL;
    return send_message(self, args.buffers, args.ancdata, args.flags, &peer);
}

/* Appends an ancillary item for the kernel's ciphers: a number, then `size` bytes. */
static int add_cipher_item(PyObject *items, int type, int number, const void *data, Py_ssize_t size)
{
    OWNED PyObject *payload = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)sizeof number + size);
    if (payload)
        memcpy(mempcpy(PyBytes_AS_STRING(payload), &number, sizeof number), data ?: "", (size_t)size);
    OWNED PyObject *item = payload ? Py_BuildValue("(iiO)", SOL_ALG, type, payload) : NULL;
    return item ? PyList_Append(items, item) : -1;
}

#define socket_sendmsg_afalg_signature(PARAM, MARK) \
    MARK(/)                                         \
    PARAM(object, msg, ABSENT)                      \
    MARK(*) PARAM(int, op, -1) PARAM(buffer, iv, ABSENT) PARAM(object, assoclen, ABSENT) PARAM(int, flags, 0)
BUILTIN_METHOD(socket, sendmsg_afalg, "Give an AF_ALG socket its operation, its initial vector and data.")
{
    if (SOCKET(self)->family != AF_ALG)
        return PyErr_Format(PyExc_OSError, "algset is only supported for AF_ALG");
    if (args.op < 0)
        return PyErr_Format(PyExc_TypeError, "Invalid or missing argument 'op'");
    int associated = args.assoclen ? PyLong_AsInt(args.assoclen) : 0;
    if (associated < 0)
        return error_occurred() ? NULL : PyErr_Format(PyExc_TypeError, "assoclen must be positive");
    OWNED PyObject *items = PyList_New(0);
    if (!items || add_cipher_item(items, ALG_SET_OP, args.op, NULL, 0) < 0 ||
        (args.iv.obj && add_cipher_item(items, ALG_SET_IV, (int)args.iv.len, args.iv.buf, args.iv.len) < 0) ||
        (args.assoclen && add_cipher_item(items, ALG_SET_AEAD_ASSOCLEN, associated, NULL, 0) < 0))
        return NULL;
    return send_message(self, args.msg, items, args.flags, &(socket_address){0});
}

static PyMethodDef methods[] = {
    BUILTIN_ROW(socket, fileno),
    BUILTIN_ROW(socket, detach),
    BUILTIN_ROW(socket, close),
    BUILTIN_ROW(socket, settimeout),
    BUILTIN_ROW(socket, gettimeout),
    BUILTIN_ROW(socket, setblocking),
    BUILTIN_ROW(socket, getblocking),
    BUILTIN_ROW(socket, getsockopt),
    BUILTIN_ROW(socket, setsockopt),
    BUILTIN_ROW(socket, bind),
    BUILTIN_ROW(socket, listen),
    BUILTIN_ROW(socket, _accept),
    BUILTIN_ROW(socket, connect),
    BUILTIN_ROW(socket, connect_ex),
    BUILTIN_ROW(socket, shutdown),
    BUILTIN_ROW(socket, getsockname),
    BUILTIN_ROW(socket, getpeername),
    BUILTIN_ROW(socket, recv),
    BUILTIN_ROW(socket, recvfrom),
    BUILTIN_ROW(socket, recv_into),
    BUILTIN_ROW(socket, recvfrom_into),
    BUILTIN_ROW(socket, recvmsg),
    BUILTIN_ROW(socket, recvmsg_into),
    BUILTIN_ROW(socket, send),
    BUILTIN_ROW(socket, sendall),
    BUILTIN_ROW(socket, sendto),
    BUILTIN_ROW(socket, sendmsg),
    BUILTIN_ROW(socket, sendmsg_afalg),
    {0},
};
static PyMemberDef members[] = {
    {"family", Py_T_INT, offsetof(socket_object, family), Py_READONLY},
    {"type", Py_T_INT, offsetof(socket_object, type), Py_READONLY},
    {"proto", Py_T_INT, offsetof(socket_object, protocol), Py_READONLY},
    {0},
};
static PyGetSetDef getsets[] = {{"timeout", get_timeout}, {0}};

PyTypeObject socket_type = {
    TYPE_HEAD("_socket.socket", socket_object),
    .tp_doc = socket_doc,
    .tp_flags = Py_TPFLAGS_BASETYPE,
    .tp_new = socket_new,
    .tp_init = socket_init,
    .tp_finalize = socket_finalize,
    ._tp_traits = TYPE_CLOSES_LAST,
    .tp_dealloc = socket_dealloc,
    .tp_repr = socket_repr,
    .tp_methods = methods,
    .tp_members = members,
    .tp_getset = getsets,
};
