/* modules/socket/module.c: assembles _socket, and holds its constants and its functions on descriptors. */
#include "modules/socket/socket.h"

#include <netinet/tcp.h>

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

static const int_constant constants[] = {
    CONSTANT(AF_INET),
    CONSTANT(AF_INET6),
    CONSTANT(AF_NETLINK),
    CONSTANT(AF_PACKET),
    CONSTANT(AF_UNIX),
    CONSTANT(AF_UNSPEC),
    CONSTANT(AI_ADDRCONFIG),
    CONSTANT(AI_ALL),
    CONSTANT(AI_CANONNAME),
    CONSTANT(AI_NUMERICHOST),
    CONSTANT(AI_NUMERICSERV),
    CONSTANT(AI_PASSIVE),
    CONSTANT(AI_V4MAPPED),
    CONSTANT(EAI_ADDRFAMILY),
    CONSTANT(EAI_AGAIN),
    CONSTANT(EAI_BADFLAGS),
    CONSTANT(EAI_FAIL),
    CONSTANT(EAI_FAMILY),
    CONSTANT(EAI_MEMORY),
    CONSTANT(EAI_NODATA),
    CONSTANT(EAI_NONAME),
    CONSTANT(EAI_OVERFLOW),
    CONSTANT(EAI_SERVICE),
    CONSTANT(EAI_SOCKTYPE),
    CONSTANT(EAI_SYSTEM),
    CONSTANT(INADDR_ALLHOSTS_GROUP),
    CONSTANT(INADDR_ANY),
    CONSTANT(INADDR_BROADCAST),
    CONSTANT(INADDR_LOOPBACK),
    CONSTANT(INADDR_MAX_LOCAL_GROUP),
    CONSTANT(INADDR_NONE),
    CONSTANT(INADDR_UNSPEC_GROUP),
    CONSTANT(IPPORT_RESERVED),
    CONSTANT(IPPORT_USERRESERVED),
    CONSTANT(IPPROTO_AH),
    CONSTANT(IPPROTO_DSTOPTS),
    CONSTANT(IPPROTO_EGP),
    CONSTANT(IPPROTO_ESP),
    CONSTANT(IPPROTO_FRAGMENT),
    CONSTANT(IPPROTO_GRE),
    CONSTANT(IPPROTO_HOPOPTS),
    CONSTANT(IPPROTO_ICMP),
    CONSTANT(IPPROTO_ICMPV6),
    CONSTANT(IPPROTO_IDP),
    CONSTANT(IPPROTO_IGMP),
    CONSTANT(IPPROTO_IP),
    CONSTANT(IPPROTO_IPIP),
    CONSTANT(IPPROTO_IPV6),
    CONSTANT(IPPROTO_NONE),
    CONSTANT(IPPROTO_PIM),
    CONSTANT(IPPROTO_PUP),
    CONSTANT(IPPROTO_RAW),
    CONSTANT(IPPROTO_ROUTING),
    CONSTANT(IPPROTO_RSVP),
    CONSTANT(IPPROTO_SCTP),
    CONSTANT(IPPROTO_TCP),
    CONSTANT(IPPROTO_TP),
    CONSTANT(IPPROTO_UDP),
    CONSTANT(IPPROTO_UDPLITE),
    CONSTANT(IPV6_CHECKSUM),
    CONSTANT(IPV6_DONTFRAG),
    CONSTANT(IPV6_DSTOPTS),
    CONSTANT(IPV6_HOPLIMIT),
    CONSTANT(IPV6_HOPOPTS),
    CONSTANT(IPV6_JOIN_GROUP),
    CONSTANT(IPV6_LEAVE_GROUP),
    CONSTANT(IPV6_MULTICAST_HOPS),
    CONSTANT(IPV6_MULTICAST_IF),
    CONSTANT(IPV6_MULTICAST_LOOP),
    CONSTANT(IPV6_NEXTHOP),
    CONSTANT(IPV6_PATHMTU),
    CONSTANT(IPV6_PKTINFO),
    CONSTANT(IPV6_RECVDSTOPTS),
    CONSTANT(IPV6_RECVERR),
    CONSTANT(IPV6_RECVHOPLIMIT),
    CONSTANT(IPV6_RECVHOPOPTS),
    CONSTANT(IPV6_RECVPATHMTU),
    CONSTANT(IPV6_RECVPKTINFO),
    CONSTANT(IPV6_RECVRTHDR),
    CONSTANT(IPV6_RECVTCLASS),
    CONSTANT(IPV6_RTHDR),
    CONSTANT(IPV6_RTHDRDSTOPTS),
    CONSTANT(IPV6_RTHDR_TYPE_0),
    CONSTANT(IPV6_TCLASS),
    CONSTANT(IPV6_UNICAST_HOPS),
    CONSTANT(IPV6_V6ONLY),
    CONSTANT(IP_ADD_MEMBERSHIP),
    CONSTANT(IP_ADD_SOURCE_MEMBERSHIP),
    CONSTANT(IP_BIND_ADDRESS_NO_PORT),
    CONSTANT(IP_BLOCK_SOURCE),
    CONSTANT(IP_DEFAULT_MULTICAST_LOOP),
    CONSTANT(IP_DEFAULT_MULTICAST_TTL),
    CONSTANT(IP_DROP_MEMBERSHIP),
    CONSTANT(IP_DROP_SOURCE_MEMBERSHIP),
    CONSTANT(IP_FREEBIND),
    CONSTANT(IP_HDRINCL),
    CONSTANT(IP_MAX_MEMBERSHIPS),
    CONSTANT(IP_MULTICAST_IF),
    CONSTANT(IP_MULTICAST_LOOP),
    CONSTANT(IP_MULTICAST_TTL),
    CONSTANT(IP_OPTIONS),
    CONSTANT(IP_PKTINFO),
    CONSTANT(IP_RECVERR),
    CONSTANT(IP_RECVOPTS),
    CONSTANT(IP_RECVORIGDSTADDR),
    CONSTANT(IP_RECVRETOPTS),
    CONSTANT(IP_RECVTOS),
    CONSTANT(IP_RECVTTL),
    CONSTANT(IP_RETOPTS),
    CONSTANT(IP_TOS),
    CONSTANT(IP_TRANSPARENT),
    CONSTANT(IP_TTL),
    CONSTANT(IP_UNBLOCK_SOURCE),
    CONSTANT(MSG_CMSG_CLOEXEC),
    CONSTANT(MSG_CONFIRM),
    CONSTANT(MSG_CTRUNC),
    CONSTANT(MSG_DONTROUTE),
    CONSTANT(MSG_DONTWAIT),
    CONSTANT(MSG_EOR),
    CONSTANT(MSG_ERRQUEUE),
    CONSTANT(MSG_FASTOPEN),
    CONSTANT(MSG_MORE),
    CONSTANT(MSG_NOSIGNAL),
    CONSTANT(MSG_OOB),
    CONSTANT(MSG_PEEK),
    CONSTANT(MSG_TRUNC),
    CONSTANT(MSG_WAITALL),
    CONSTANT(NETLINK_CRYPTO),
    CONSTANT(NETLINK_NFLOG),
    CONSTANT(NETLINK_ROUTE),
    CONSTANT(NETLINK_USERSOCK),
    CONSTANT(NETLINK_XFRM),
    CONSTANT(PACKET_BROADCAST),
    CONSTANT(PACKET_HOST),
    CONSTANT(PACKET_LOOPBACK),
    CONSTANT(PACKET_MULTICAST),
    CONSTANT(PACKET_OTHERHOST),
    CONSTANT(PACKET_OUTGOING),
    CONSTANT(PF_PACKET),
    CONSTANT(ETH_P_ALL),
    CONSTANT(ETHERTYPE_ARP),
    CONSTANT(ETHERTYPE_IP),
    CONSTANT(ETHERTYPE_IPV6),
    CONSTANT(ETHERTYPE_VLAN),
    CONSTANT(NI_DGRAM),
    CONSTANT(NI_IDN),
    CONSTANT(NI_MAXHOST),
    CONSTANT(NI_MAXSERV),
    CONSTANT(NI_NAMEREQD),
    CONSTANT(NI_NOFQDN),
    CONSTANT(NI_NUMERICHOST),
    CONSTANT(NI_NUMERICSERV),
    CONSTANT(SCM_CREDENTIALS),
    CONSTANT(SCM_RIGHTS),
    CONSTANT(SHUT_RD),
    CONSTANT(SHUT_RDWR),
    CONSTANT(SHUT_WR),
    CONSTANT(SOCK_CLOEXEC),
    CONSTANT(SOCK_DGRAM),
    CONSTANT(SOCK_NONBLOCK),
    CONSTANT(SOCK_RAW),
    CONSTANT(SOCK_RDM),
    CONSTANT(SOCK_SEQPACKET),
    CONSTANT(SOCK_STREAM),
    CONSTANT(SOL_IP),
    CONSTANT(SOL_SOCKET),
    CONSTANT(SOL_TCP),
    CONSTANT(SOMAXCONN),
    CONSTANT(SO_ACCEPTCONN),
    CONSTANT(SO_BINDTODEVICE),
    CONSTANT(SO_BROADCAST),
    CONSTANT(SO_DEBUG),
    CONSTANT(SO_DOMAIN),
    CONSTANT(SO_DONTROUTE),
    CONSTANT(SO_ERROR),
    CONSTANT(SO_KEEPALIVE),
    CONSTANT(SO_LINGER),
    CONSTANT(SO_MARK),
    CONSTANT(SO_OOBINLINE),
    CONSTANT(SO_PASSCRED),
    CONSTANT(SO_PASSSEC),
    CONSTANT(SO_PEERCRED),
    CONSTANT(SO_PEERSEC),
    CONSTANT(SO_PRIORITY),
    CONSTANT(SO_PROTOCOL),
    CONSTANT(SO_RCVBUF),
    CONSTANT(SO_RCVLOWAT),
    CONSTANT(SO_RCVTIMEO),
    CONSTANT(SO_REUSEADDR),
    CONSTANT(SO_REUSEPORT),
    CONSTANT(SO_SNDBUF),
    CONSTANT(SO_SNDLOWAT),
    CONSTANT(SO_SNDTIMEO),
    CONSTANT(SO_TYPE),
    CONSTANT(TCP_CONGESTION),
    CONSTANT(TCP_CORK),
    CONSTANT(TCP_DEFER_ACCEPT),
    CONSTANT(TCP_FASTOPEN),
    CONSTANT(TCP_INFO),
    CONSTANT(TCP_KEEPCNT),
    CONSTANT(TCP_KEEPIDLE),
    CONSTANT(TCP_KEEPINTVL),
    CONSTANT(TCP_LINGER2),
    CONSTANT(TCP_MAXSEG),
    CONSTANT(TCP_MD5SIG),
    CONSTANT(TCP_NODELAY),
    CONSTANT(TCP_QUEUE_SEQ),
    CONSTANT(TCP_QUICKACK),
    CONSTANT(TCP_REPAIR),
    CONSTANT(TCP_REPAIR_OPTIONS),
    CONSTANT(TCP_REPAIR_QUEUE),
    CONSTANT(TCP_SYNCNT),
    CONSTANT(TCP_THIN_DUPACK),
    CONSTANT(TCP_THIN_LINEAR_TIMEOUTS),
    CONSTANT(TCP_TIMESTAMP),
    CONSTANT(TCP_USER_TIMEOUT),
    CONSTANT(TCP_WINDOW_CLAMP),
    {"SOL_UDP", IPPROTO_UDP},
};

static int socket_exec(PyObject *module)
{
    if (!socket_lookup_error && (!(socket_host_error = PyErr_NewException("socket.herror", PyExc_OSError, NULL)) ||
                                 !(socket_lookup_error = PyErr_NewException("socket.gaierror", PyExc_OSError, NULL))))
        return -1;
    if (PyModule_AddType(module, &socket_type) < 0 || PyModule_AddFunctions(module, socket_name_functions) < 0 ||
        module_add_constants(module, constants) < 0)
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
