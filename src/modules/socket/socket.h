/* modules/socket/socket.h: the parts of the _socket module. */
#pragma once

#include "modules/posix/posix.h"
#include "runtime/clock.h"

#include <arpa/inet.h>
#include <linux/can.h>
#include <linux/if_alg.h>
#include <linux/netlink.h>
#include <linux/tipc.h>
#include <linux/vm_sockets.h>
#include <net/ethernet.h>
#include <netdb.h>
#include <netpacket/packet.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    PyObject_HEAD
    int fd, family, type, protocol;
    PyTime_t timeout; /* TIME_FOREVER blocks; with any other, the descriptor itself does not */
} socket_object;

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_ll link;
        struct sockaddr_nl kernel;
        struct sockaddr_vm machine;
        struct sockaddr_can bus;
        struct sockaddr_tipc cluster;
        struct sockaddr_alg algorithm;
        struct sockaddr_storage room;
    };
    socklen_t length;
} socket_address;

#define EMPTY_ADDRESS                             \
    {                                             \
        .length = sizeof(struct sockaddr_storage) \
    }

extern PyTypeObject socket_type;
extern PyTime_t socket_default_timeout;
extern PyObject *socket_host_error, *socket_lookup_error;
extern PyMethodDef socket_name_functions[];

/* Takes over the descriptor, even on failure. */
PyObject *socket_wrap(int fd, int family, int type, int protocol);
/* Returns -1 with TimeoutError or OSError set unless the socket becomes ready in time. A socket can look ready for ever
 * to a call that would still block, so a wait that ends past the deadline zeroes it, and the next one fails. */
int socket_await(socket_object *self, short event, PyTime_t *deadline);
int socket_read_timeout(PyObject *seconds, PyTime_t *timeout);

/* `caller` names the method in messages. */
int address_from_object(int family, int protocol, PyObject *value, const char *caller, socket_address *address);
PyObject *address_to_object(const socket_address *address, int protocol);

/* "" is the wildcard. `family` may be AF_UNSPEC. */
int host_resolve(PyObject *host, int family, socket_address *address);
PyObject *host_to_text(int family, const void *packed);

int socket_add_constants(PyObject *module);
