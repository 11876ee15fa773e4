/* modules/socket/addresses.c: the address of each family, between its Python form and the kernel's. */
#include "modules/socket/socket.h"

#include <net/if.h>

/* A path that is empty or begins with a NUL is in the abstract namespace, and has no terminator. */
static int local_address(PyObject *value, socket_address *address)
{
    OWNED PyObject *path = PyUnicode_Check(value) ? PyUnicode_EncodeFSDefault(value) : Py_NewRef(value);
    Py_buffer view;
    if (!path || !PyArg_Parse(path, "y*", &view))
        return -1;
    size_t size = (size_t)view.len + (view.len && *(char *)view.buf);
    *address = (socket_address){.any.sa_family = AF_UNIX,
                                .length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + size)};
    if (size <= sizeof address->local.sun_path)
        memcpy(address->local.sun_path, view.buf, (size_t)view.len);
    PyBuffer_Release(&view);
    return size <= sizeof address->local.sun_path ? 0 : error_format(PyExc_OSError, "AF_UNIX path too long");
}

static int link_address(PyObject *value, const char *caller, socket_address *address)
{
    const char *interface, *hardware = "";
    Py_ssize_t size = 0;
    int protocol;
    *address = (socket_address){.link = {AF_PACKET}, .length = sizeof address->link};
    struct sockaddr_ll *link = &address->link;
    if (!PyArg_ParseTuple(value, "si|BHy#;AF_PACKET address must be a tuple of two to five elements", &interface,
                          &protocol, &link->sll_pkttype, &link->sll_hatype, &hardware, &size))
        return -1;
    if (protocol < 0 || protocol > 0xffff)
        return error_format(PyExc_OverflowError, "%s(): proto must be 0-65535.", caller);
    if ((size_t)size > sizeof link->sll_addr)
        return error_format(PyExc_ValueError, "Hardware address must be 8 bytes or less");
    link->sll_protocol = htons((uint16_t)protocol);
    link->sll_halen = (unsigned char)size;
    memcpy(link->sll_addr, hardware, (size_t)size);
    return (link->sll_ifindex = (int)if_nametoindex(interface)) ? 0 : (os_error(), -1);
}

static int kernel_address(PyObject *value, socket_address *address)
{
    *address = (socket_address){.kernel = {AF_NETLINK}, .length = sizeof address->kernel};
    struct sockaddr_nl *kernel = &address->kernel;
    return PyArg_ParseTuple(value, "II;AF_NETLINK address must be a pair (pid, groups)", &kernel->nl_pid,
                            &kernel->nl_groups)
               ? 0
               : -1;
}

static int machine_address(PyObject *value, socket_address *address)
{
    *address = (socket_address){.machine = {AF_VSOCK}, .length = sizeof address->machine};
    struct sockaddr_vm *machine = &address->machine;
    return PyArg_ParseTuple(value, "II;AF_VSOCK address must be a pair (cid, port)", &machine->svm_cid,
                            &machine->svm_port)
               ? 0
               : -1;
}

/* What follows the interface depends on the protocol. An empty name stands for every interface. */
static int bus_address(int protocol, PyObject *value, const char *caller, socket_address *address)
{
    *address = (socket_address){.bus = {AF_CAN}, .length = sizeof address->bus};
    __auto_type parts = &address->bus.can_addr;
    OWNED PyObject *interface = NULL;
    bool parsed;
    switch (protocol) {
    case CAN_RAW:
    case CAN_BCM:
        parsed = PyArg_ParseTuple(value, "O&;AF_CAN address must be a tuple (interface, )", PyUnicode_FSConverter,
                                  &interface);
        break;
    case CAN_ISOTP:
        parsed = PyArg_ParseTuple(value, "O&II", PyUnicode_FSConverter, &interface, &parts->tp.rx_id, &parts->tp.tx_id);
        break;
    case CAN_J1939:
        parsed = PyArg_ParseTuple(value, "O&KIB", PyUnicode_FSConverter, &interface, &parts->j1939.name,
                                  &parts->j1939.pgn, &parts->j1939.addr);
        break;
    default: return error_format(PyExc_OSError, "%s(): unsupported CAN protocol", caller);
    }
    if (!parsed || !PyBytes_GET_SIZE(interface))
        return parsed ? 0 : -1;
    if (PyBytes_GET_SIZE(interface) >= IF_NAMESIZE)
        return error_format(PyExc_OSError, "AF_CAN interface name too long");
    return (address->bus.can_ifindex = (int)if_nametoindex(PyBytes_AS_STRING(interface))) ? 0 : (os_error(), -1);
}

static int cluster_address(PyObject *value, socket_address *address)
{
    unsigned kind, first, second, third, scope = TIPC_CLUSTER_SCOPE;
    if (!PyArg_ParseTuple(value, "IIII|I;AF_TIPC address must be a tuple (addr_type, v1, v2, v3[, scope])", &kind,
                          &first, &second, &third, &scope))
        return -1;
    *address = (socket_address){.cluster = {AF_TIPC, (unsigned char)kind, (signed char)scope},
                                .length = sizeof address->cluster};
    switch (kind) {
    case TIPC_ADDR_NAMESEQ: address->cluster.addr.nameseq = (struct tipc_service_range){first, second, third}; return 0;
    case TIPC_ADDR_NAME: address->cluster.addr.name.name = (struct tipc_service_addr){first, second}; return 0;
    case TIPC_ADDR_ID: address->cluster.addr.id = (struct tipc_socket_addr){.node = first, .ref = second}; return 0;
    default: return error_format(PyExc_TypeError, "Invalid address type");
    }
}

static int algorithm_address(PyObject *value, socket_address *address)
{
    *address = (socket_address){.algorithm = {AF_ALG}, .length = sizeof address->algorithm};
    struct sockaddr_alg *algorithm = &address->algorithm;
    const char *type, *name;
    if (!PyArg_ParseTuple(value, "ss|II;AF_ALG address must be a tuple (type, name[, feat[, mask]])", &type, &name,
                          &algorithm->salg_feat, &algorithm->salg_mask))
        return -1;
    if (!memccpy(algorithm->salg_type, type, 0, sizeof algorithm->salg_type))
        return error_format(PyExc_ValueError, "AF_ALG type too long.");
    return memccpy(algorithm->salg_name, name, 0, sizeof algorithm->salg_name)
               ? 0
               : error_format(PyExc_ValueError, "AF_ALG name too long.");
}

static int internet_address(int family, PyObject *value, const char *caller, socket_address *address)
{
    PyObject *host;
    int port;
    unsigned flow = 0, scope = 0;
    if (!PyArg_ParseTuple(value,
                          family == AF_INET
                              ? "Oi;AF_INET address must be a pair (host, port)"
                              : "Oi|II;AF_INET6 address must be a tuple (host, port[, flowinfo[, scopeid]])",
                          &host, &port, &flow, &scope)) {
        if (!error_discard(PyExc_OverflowError))
            return -1;
        port = -1;
    }
    if (port < 0 || port > 0xffff)
        return error_format(PyExc_OverflowError, "%s(): port must be 0-65535.", caller);
    if (flow > 0xfffff)
        return error_format(PyExc_OverflowError, "%s(): flowinfo must be 0-1048575.", caller);
    if (host_resolve(host, family, address) < 0)
        return -1;
    address->v4.sin_port = htons((uint16_t)port);
    if (family == AF_INET6) {
        address->v6.sin6_flowinfo = htonl(flow);
        address->v6.sin6_scope_id = scope ?: address->v6.sin6_scope_id;
    }
    return 0;
}

int address_from_object(int family, int protocol, PyObject *value, const char *caller, socket_address *address)
{
    static const char *const names[] = {[AF_ALG] = "AF_ALG",     [AF_CAN] = "AF_CAN",         [AF_INET] = "AF_INET",
                                        [AF_INET6] = "AF_INET6", [AF_NETLINK] = "AF_NETLINK", [AF_PACKET] = "AF_PACKET",
                                        [AF_RDS] = "AF_INET",    [AF_TIPC] = "AF_TIPC",       [AF_VSOCK] = "AF_VSOCK"};
    if (family == AF_UNIX)
        return local_address(value, address);
    if ((size_t)family >= COUNT_OF(names) || !names[family])
        return error_format(PyExc_OSError, "%s(): bad family", caller);
    if (!PyTuple_Check(value))
        return error_format(PyExc_TypeError, "%s(): %s address must be tuple, not %T", caller, names[family], value);
    switch (family) {
    case AF_ALG: return algorithm_address(value, address);
    case AF_CAN: return bus_address(protocol, value, caller, address);
    case AF_NETLINK: return kernel_address(value, address);
    case AF_PACKET: return link_address(value, caller, address);
    case AF_TIPC: return cluster_address(value, address);
    case AF_VSOCK: return machine_address(value, address);
    default: return internet_address(family == AF_RDS ? AF_INET : family, value, caller, address);
    }
}

static PyObject *bus_address_object(const struct sockaddr_can *bus, int protocol)
{
    char room[IF_NAMESIZE];
    PyObject *name = PyUnicode_DecodeFSDefault(if_indextoname((unsigned)bus->can_ifindex, room) ?: "");
    __auto_type parts = &bus->can_addr;
    return protocol == CAN_ISOTP ? Py_BuildValue("(NII)", name, parts->tp.rx_id, parts->tp.tx_id)
           : protocol == CAN_J1939
               ? Py_BuildValue("(NKIB)", name, parts->j1939.name, parts->j1939.pgn, parts->j1939.addr)
               : Py_BuildValue("(N)", name);
}

static PyObject *cluster_address_object(const struct sockaddr_tipc *cluster)
{
    struct tipc_service_range parts = cluster->addr.nameseq;
    if (cluster->addrtype == TIPC_ADDR_NAME)
        parts.upper = parts.lower;
    else if (cluster->addrtype == TIPC_ADDR_ID)
        parts = (struct tipc_service_range){cluster->addr.id.node, cluster->addr.id.ref, 0};
    return Py_BuildValue("(IIIII)", cluster->addrtype, parts.type, parts.lower, parts.upper, cluster->scope);
}

PyObject *address_to_object(const socket_address *address, int protocol)
{
    if (address->length == 0)
        return Py_None;
    switch (address->any.sa_family) {
    case AF_INET:
        return Py_BuildValue("(Ni)", host_to_text(AF_INET, &address->v4.sin_addr), ntohs(address->v4.sin_port));
    case AF_INET6:
        return Py_BuildValue("(NiII)", host_to_text(AF_INET6, &address->v6.sin6_addr), ntohs(address->v6.sin6_port),
                             ntohl(address->v6.sin6_flowinfo), address->v6.sin6_scope_id);
    case AF_NETLINK: return Py_BuildValue("(II)", address->kernel.nl_pid, address->kernel.nl_groups);
    case AF_VSOCK: return Py_BuildValue("(II)", address->machine.svm_cid, address->machine.svm_port);
    case AF_CAN: return bus_address_object(&address->bus, protocol);
    case AF_TIPC: return cluster_address_object(&address->cluster);
    case AF_PACKET: {
        const struct sockaddr_ll *link = &address->link;
        char name[IF_NAMESIZE];
        return Py_BuildValue("(siiiy#)", if_indextoname((unsigned)link->sll_ifindex, name) ?: "",
                             ntohs(link->sll_protocol), link->sll_pkttype, link->sll_hatype, link->sll_addr,
                             (Py_ssize_t)Py_MIN(link->sll_halen, sizeof link->sll_addr));
    }
    case AF_UNIX: {
        const char *path = address->local.sun_path;
        size_t size = address->length - offsetof(struct sockaddr_un, sun_path);
        return size && !*path ? path_result(true, path, (Py_ssize_t)size)
                              : path_result(false, path, (Py_ssize_t)strnlen(path, size));
    }
    default: return Py_BuildValue("(iy#)", address->any.sa_family, address->any.sa_data, sizeof address->any.sa_data);
    }
}
