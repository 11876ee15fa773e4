/* modules/socket/names.c: the names of hosts, services and interfaces. */
#include "modules/socket/socket.h"

#include <net/if.h>

PyObject *socket_host_error, *socket_lookup_error;

static PyObject *raise_coded(PyObject *type, int code, const char *message)
{
    OWNED PyObject *arguments = Py_BuildValue("(iN)", code, PyUnicode_DecodeLocale(message, "surrogateescape"));
    if (arguments)
        PyErr_SetObject(type, arguments);
    return NULL;
}

static PyObject *lookup_error(int code)
{
    return code == EAI_SYSTEM ? os_error() : raise_coded(socket_lookup_error, code, gai_strerror(code));
}

/* A host's name as bytes, in IDNA form if it is not ASCII. */
static PyObject *encode_host(PyObject *host)
{
    if (!PyUnicode_Check(host) && !PyBytes_Check(host) && !PyByteArray_Check(host))
        return PyErr_Format(PyExc_TypeError, "str, bytes or bytearray expected, not %T", host);
    OWNED PyObject *bytes = PyUnicode_Check(host)
                                ? PyUnicode_AsEncodedString(host, PyUnicode_IS_ASCII(host) ? "ascii" : "idna", NULL)
                                : PyBytes_FromObject(host);
    if (bytes && strlen(PyBytes_AS_STRING(bytes)) != (size_t)PyBytes_GET_SIZE(bytes))
        return PyErr_Format(PyExc_TypeError, "host name must not contain null character");
    return ref_take(&bytes);
}

static void *host_part(socket_address *address)
{
    return address->any.sa_family == AF_INET ? (void *)&address->v4.sin_addr : &address->v6.sin6_addr;
}

int host_resolve(PyObject *host, int family, socket_address *address)
{
    OWNED PyObject *bytes = encode_host(host);
    if (!bytes)
        return -1;
    const char *name = strcmp(PyBytes_AS_STRING(bytes), "<broadcast>") ? PyBytes_AS_STRING(bytes) : "255.255.255.255";
    *address = (socket_address){.any.sa_family = family == AF_INET6 ? AF_INET6 : AF_INET,
                                .length = family == AF_INET6 ? sizeof address->v6 : sizeof address->v4};
    if (!*name || inet_pton(address->any.sa_family, name, host_part(address)) == 1)
        return 0;
    struct addrinfo hints = {.ai_family = family}, *found;
    int error = BLOCKING(getaddrinfo(name, NULL, &hints, &found));
    if (error)
        return lookup_error(error), -1;
    memcpy(&address->room, found->ai_addr, address->length = found->ai_addrlen);
    freeaddrinfo(found);
    return 0;
}

PyObject *host_to_text(int family, const void *packed)
{
    char text[INET6_ADDRSTRLEN];
    return inet_ntop(family, packed, text, sizeof text) ? PyUnicode_FromString(text) : os_error();
}

/* Hosts and services. */

/* Only getaddrinfo() has the IDNA codec refuse an ASCII name with an empty or overlong label. Other names do not pay
 * for importing the codec. */
static PyObject *encode_checked_host(PyObject *host)
{
    OWNED PyObject *bytes = encode_host(host);
    const char *name = bytes && PyUnicode_Check(host) ? PyBytes_AS_STRING(bytes) : "";
    for (size_t length; *name; name += length + (name[length] == '.')) {
        length = strcspn(name, ".");
        if (length == 0 || length > 63)
            return PyUnicode_AsEncodedString(host, "idna", NULL);
    }
    return ref_take(&bytes);
}

#define socket_getaddrinfo_signature(PARAM, MARK) \
    MARK(/)                                       \
    PARAM(object, host)                           \
    PARAM(object, port)                           \
    PARAM(int, family, 0)                         \
    PARAM(int, type, 0)                           \
    PARAM(int, proto, 0)                          \
    PARAM(int, flags, 0)
BUILTIN_FUNCTION(socket, getaddrinfo,
                 "List the (family, type, proto, canonname, address) that reach a service on a host.")
{
    if (args.host != Py_None && !PyUnicode_Check(args.host) && !PyBytes_Check(args.host))
        return PyErr_Format(PyExc_TypeError, "getaddrinfo() argument 1 must be string or None");
    if (args.port != Py_None && !PyIndex_Check(args.port) && !PyUnicode_Check(args.port) && !PyBytes_Check(args.port))
        return PyErr_Format(PyExc_OSError, "Int or String expected");
    OWNED PyObject *host = args.host == Py_None ? Py_None : encode_checked_host(args.host);
    OWNED PyObject *port = !host                      ? NULL
                           : PyIndex_Check(args.port) ? PyNumber_ToBase(args.port, 10)
                                                      : Py_NewRef(args.port);
    const char *host_text = NULL, *port_text = NULL;
    if (!port || (host != Py_None && !PyArg_Parse(host, "y", &host_text)) ||
        !PyArg_Parse(port, PyBytes_Check(port) ? "y" : "z", &port_text) ||
        AUDIT("socket.getaddrinfo", "OOiii", args.host, args.port, args.family, args.type, args.proto) < 0)
        return NULL;
    struct addrinfo hints = {args.flags, args.family, args.type, args.proto}, *found;
    int error = BLOCKING(getaddrinfo(host_text, port_text, &hints, &found));
    if (error)
        return lookup_error(error);
    PyObject *list = PyList_New(0);
    for (struct addrinfo *entry = found; list && entry; entry = entry->ai_next) {
        socket_address address = {.length = entry->ai_addrlen};
        memcpy(&address.room, entry->ai_addr, entry->ai_addrlen);
        OWNED PyObject *item = Py_BuildValue("(iiisN)", entry->ai_family, entry->ai_socktype, entry->ai_protocol,
                                             entry->ai_canonname ?: "", address_to_object(&address, 0));
        if (!item || PyList_Append(list, item) < 0)
            Py_CLEAR(list);
    }
    freeaddrinfo(found);
    return list;
}

#define socket_getnameinfo_signature(PARAM, MARK) PARAM(tuple, sockaddr) PARAM(int, flags) MARK(/)
BUILTIN_FUNCTION(socket, getnameinfo, "Return the (host, service) of a numeric address.")
{
    const char *text;
    int port;
    unsigned flow, scope;
    if (!PyArg_ParseTuple(args.sockaddr, "si|II;getnameinfo(): illegal sockaddr argument", &text, &port, &flow,
                          &scope) ||
        AUDIT("socket.getnameinfo", "(O)", args.sockaddr) < 0)
        return NULL;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST}, *found;
    int error = getaddrinfo(text, NULL, &hints, &found);
    if (error)
        return lookup_error(error);
    int family = found->ai_family;
    freeaddrinfo(found);
    if (family == AF_INET && PyTuple_GET_SIZE(args.sockaddr) != 2)
        return PyErr_Format(PyExc_OSError, "IPv4 sockaddr must be 2 tuple");
    socket_address address;
    char host[NI_MAXHOST], service[NI_MAXSERV];
    if (address_from_object(family, 0, args.sockaddr, "getnameinfo", &address) < 0)
        return NULL;
    error = BLOCKING(getnameinfo(&address.any, address.length, host, sizeof host, service, sizeof service, args.flags));
    return error ? lookup_error(error) : Py_BuildValue("(ss)", host, service);
}

BUILTIN_FUNCTION_O(socket, gethostbyname, host, "Return a host's IPv4 address.")
{
    socket_address address;
    return AUDIT("socket.gethostbyname", "(O)", host) < 0 || host_resolve(host, AF_INET, &address) < 0
               ? NULL
               : host_to_text(AF_INET, &address.v4.sin_addr);
}

/* Lists names if `family` is AF_UNSPEC, and else packed addresses. */
static PyObject *list_of(char **items, int family)
{
    OWNED PyObject *list = PyList_New(0);
    for (; list && *items; items++) {
        OWNED PyObject *item = family == AF_UNSPEC ? PyUnicode_FromString(*items) : host_to_text(family, *items);
        if (!item || PyList_Append(list, item) < 0)
            return NULL;
    }
    return ref_take(&list);
}

static PyObject *describe_host(const char *event, PyObject *host, bool by_address)
{
    socket_address address;
    OWNED PyObject *name =
        AUDIT(event, "(O)", host) < 0 || host_resolve(host, by_address ? AF_UNSPEC : AF_INET, &address) < 0
            ? NULL
            : encode_host(host);
    if (!name)
        return NULL;
    struct hostent entry, *found;
    char room[16384];
    int error, family = address.any.sa_family;
    BLOCKING(by_address ? gethostbyaddr_r(host_part(&address), family == AF_INET ? 4 : 16, family, &entry, room,
                                          sizeof room, &found, &error)
                        : gethostbyname_r(PyBytes_AS_STRING(name), &entry, room, sizeof room, &found, &error));
    if (!found)
        return raise_coded(socket_host_error, error, hstrerror(error));
    return Py_BuildValue("(sNN)", found->h_name, list_of(found->h_aliases, AF_UNSPEC),
                         list_of(found->h_addr_list, found->h_addrtype));
}

BUILTIN_FUNCTION_O(socket, gethostbyname_ex, host, "Return a host's (name, aliases, IPv4 addresses).")
{
    return describe_host("socket.gethostbyname", host, false);
}
BUILTIN_FUNCTION_O(socket, gethostbyaddr, host, "Return the (name, aliases, addresses) of the host at an address.")
{
    return describe_host("socket.gethostbyaddr", host, true);
}

BUILTIN_FUNCTION_NOARGS(socket, gethostname, "Return this machine's name.")
{
    char name[HOST_NAME_MAX + 1];
    return AUDIT("socket.gethostname", NULL) < 0 || gethostname(name, sizeof name) < 0
               ? os_error()
               : PyUnicode_DecodeFSDefault(name);
}

#define socket_sethostname_signature(PARAM, MARK) PARAM(path, name) MARK(/)
BUILTIN_FUNCTION(socket, sethostname, "Set this machine's name.")
{
    return AUDIT("socket.sethostname", "(O)", args.name.object) < 0
               ? NULL
               : os_none(sethostname(args.name.text, strlen(args.name.text)));
}

#define socket_getservbyname_signature(PARAM, MARK) PARAM(utf8, servicename) PARAM(utf8, protocolname, ABSENT) MARK(/)
BUILTIN_FUNCTION(socket, getservbyname, "Return a service's port.")
{
    if (AUDIT("socket.getservbyname", "ss", args.servicename, args.protocolname) < 0)
        return NULL;
    const struct servent *service = getservbyname(args.servicename, args.protocolname);
    return service ? PyLong_FromLong(ntohs((uint16_t)service->s_port))
                   : PyErr_Format(PyExc_OSError, "service/proto not found");
}

#define socket_getservbyport_signature(PARAM, MARK) PARAM(int, port) PARAM(utf8, protocolname, ABSENT) MARK(/)
BUILTIN_FUNCTION(socket, getservbyport, "Return the service at a port.")
{
    if (args.port < 0 || args.port > 0xffff)
        return PyErr_Format(PyExc_OverflowError, "getservbyport: port must be 0-65535.");
    if (AUDIT("socket.getservbyport", "is", args.port, args.protocolname) < 0)
        return NULL;
    const struct servent *service = getservbyport(htons((uint16_t)args.port), args.protocolname);
    return service ? PyUnicode_FromString(service->s_name) : PyErr_Format(PyExc_OSError, "port/proto not found");
}

#define socket_getprotobyname_signature(PARAM, MARK) PARAM(utf8, name) MARK(/)
BUILTIN_FUNCTION(socket, getprotobyname, "Return a protocol's number.")
{
    const struct protoent *protocol = getprotobyname(args.name);
    return protocol ? PyLong_FromLong(protocol->p_proto) : PyErr_Format(PyExc_OSError, "protocol not found");
}

/* Packed forms. */

#define socket_inet_aton_signature(PARAM, MARK) PARAM(utf8, ip_addr) MARK(/)
BUILTIN_FUNCTION(socket, inet_aton, "Pack an IPv4 address into 4 bytes.")
{
    struct in_addr packed;
    return inet_aton(args.ip_addr, &packed)
               ? PyBytes_FromStringAndSize((char *)&packed, sizeof packed)
               : PyErr_Format(PyExc_OSError, "illegal IP address string passed to inet_aton");
}

#define socket_inet_ntoa_signature(PARAM, MARK) PARAM(buffer, packed_ip) MARK(/)
BUILTIN_FUNCTION(socket, inet_ntoa, "Write a packed IPv4 address as text.")
{
    return args.packed_ip.len == 4 ? host_to_text(AF_INET, args.packed_ip.buf)
                                   : PyErr_Format(PyExc_OSError, "packed IP wrong length");
}

#define socket_inet_pton_signature(PARAM, MARK) PARAM(int, af) PARAM(utf8, ip) MARK(/)
BUILTIN_FUNCTION(socket, inet_pton, "Pack an address of either Internet family.")
{
    char packed[16];
    int result = inet_pton(args.af, args.ip, packed);
    if (result <= 0)
        return result < 0 ? os_error() : PyErr_Format(PyExc_OSError, "illegal IP address string passed to inet_pton");
    return PyBytes_FromStringAndSize(packed, args.af == AF_INET ? 4 : 16);
}

#define socket_inet_ntop_signature(PARAM, MARK) PARAM(int, af) PARAM(buffer, packed_ip) MARK(/)
BUILTIN_FUNCTION(socket, inet_ntop, "Write a packed address of either Internet family as text.")
{
    if (args.af != AF_INET && args.af != AF_INET6)
        return PyErr_Format(PyExc_ValueError, "unknown address family %d", args.af);
    if (args.packed_ip.len != (args.af == AF_INET ? 4 : 16))
        return PyErr_Format(PyExc_ValueError, "invalid length of packed IP address string");
    return host_to_text(args.af, args.packed_ip.buf);
}

BUILTIN_FUNCTION_O(socket, htonl, integer, "Swap a 32-bit number between host and network order.")
{
    uint32_t number;
    return PyLong_AsUInt32(integer, &number) < 0 ? NULL : PyLong_FromLong(htonl(number));
}

BUILTIN_FUNCTION_O(socket, htons, integer, "Swap a 16-bit number between host and network order.")
{
    uint32_t number;
    if (PyLong_AsUInt32(integer, &number) < 0)
        return NULL;
    return number > 0xffff ? PyErr_Format(PyExc_OverflowError, "Python int too large for C uint16_t")
                           : PyLong_FromLong(htons((uint16_t)number));
}

/* Not aliases, which would equal the functions above. */
BUILTIN_FUNCTION_O(socket, ntohl, integer, "Swap a 32-bit number from network to host order.")
{
    return builtin_socket_htonl_entry(self, integer);
}

BUILTIN_FUNCTION_O(socket, ntohs, integer, "Swap a 16-bit number from network to host order.")
{
    return builtin_socket_htons_entry(self, integer);
}

/* Interfaces. */

BUILTIN_FUNCTION_NOARGS(socket, if_nameindex, "List the (index, name) of the network interfaces.")
{
    struct if_nameindex *interfaces = if_nameindex();
    if (!interfaces)
        return os_error();
    PyObject *list = PyList_New(0);
    for (struct if_nameindex *interface = interfaces; list && interface->if_index; interface++) {
        OWNED PyObject *pair =
            Py_BuildValue("(IN)", interface->if_index, PyUnicode_DecodeFSDefault(interface->if_name));
        if (!pair || PyList_Append(list, pair) < 0)
            Py_CLEAR(list);
    }
    if_freenameindex(interfaces);
    return list;
}

#define socket_if_nametoindex_signature(PARAM, MARK) PARAM(path, oname) MARK(/)
BUILTIN_FUNCTION(socket, if_nametoindex, "Return an interface's index.")
{
    unsigned index = if_nametoindex(args.oname.text);
    return index ? PyLong_FromLong(index) : os_error();
}

BUILTIN_FUNCTION_O(socket, if_indextoname, if_index, "Return an interface's name.")
{
    uint32_t index;
    char name[IF_NAMESIZE];
    return PyLong_AsUInt32(if_index, &index) == 0 && if_indextoname(index, name) ? PyUnicode_DecodeFSDefault(name)
                                                                                 : os_error();
}

PyMethodDef socket_name_functions[] = {
    BUILTIN_ROW(socket, ntohl),          BUILTIN_ROW(socket, ntohs),
    BUILTIN_ROW(socket, getaddrinfo),    BUILTIN_ROW(socket, getnameinfo),
    BUILTIN_ROW(socket, gethostbyname),  BUILTIN_ROW(socket, gethostbyname_ex),
    BUILTIN_ROW(socket, gethostbyaddr),  BUILTIN_ROW(socket, gethostname),
    BUILTIN_ROW(socket, sethostname),    BUILTIN_ROW(socket, getservbyname),
    BUILTIN_ROW(socket, getservbyport),  BUILTIN_ROW(socket, getprotobyname),
    BUILTIN_ROW(socket, inet_aton),      BUILTIN_ROW(socket, inet_ntoa),
    BUILTIN_ROW(socket, inet_pton),      BUILTIN_ROW(socket, inet_ntop),
    BUILTIN_ROW(socket, htonl),          BUILTIN_ROW(socket, htons),
    BUILTIN_ROW(socket, if_nameindex),   BUILTIN_ROW(socket, if_nametoindex),
    BUILTIN_ROW(socket, if_indextoname), {0},
};
