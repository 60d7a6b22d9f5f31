/* Descriptors go over Unix sockets in the abstract namespace, which leave nothing behind.
 *
 * Any process of the machine can connect to such a socket, and a descriptor gives it the memory. So
 * a caller must first say the secret, which has travelled only through the ranks' all-gather. */
#include "ranks/courier.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define FLAGS (SOCK_CLOEXEC | SOCK_NONBLOCK)

struct greeting {
    uint64_t secret[2];
    uint64_t rank;
};

union descriptor {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static gpusync_status fail(const char *doing)
{
    const bool ran_out = errno == EMFILE || errno == ETOOMANYREFS;
    return FAIL(GPUSYNC_SYSTEM_ERROR, "cannot %s: %s%s", doing, strerror(errno),
                ran_out ? "; raise the limit on open files" : "");
}

static socklen_t spell(const struct address *address, struct sockaddr_un *socket)
{
    *socket = (struct sockaddr_un){.sun_family = AF_UNIX};
    const int length = snprintf(socket->sun_path + 1, sizeof socket->sun_path - 1,
                                "gpusync-%016llx", (unsigned long long)address->name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

gpusync_status gpusync_courier_create(int32_t ranks, struct courier **courier)
{
    struct courier *created = malloc(sizeof *created + (size_t)ranks * sizeof *created->routes);
    if (!created)
        return OUT_OF_MEMORY();
    *created = (struct courier){.listener = -1, .ranks = ranks};
    for (int32_t rank = 0; rank < ranks; rank++)
        created->routes[rank] = (struct route){-1, -1};
    *courier = created;
    return GPUSYNC_OK;
}

gpusync_status gpusync_courier_listen(struct courier *courier)
{
    struct sockaddr_un own;
    if (getentropy(&courier->address, sizeof courier->address) != 0)
        return fail("draw a secret");
    const socklen_t length = spell(&courier->address, &own);
    courier->listener = socket(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0);
    if (courier->listener < 0 || bind(courier->listener, (struct sockaddr *)&own, length) != 0 ||
        listen(courier->listener, SOMAXCONN) != 0)
        return fail("open a socket for passing descriptors");
    return GPUSYNC_OK;
}

gpusync_status gpusync_courier_call(struct courier *courier, int32_t own_rank, int32_t sender,
                                    const struct address *address)
{
    const struct greeting greeting = {{address->secret[0], address->secret[1]}, (uint64_t)own_rank};
    struct sockaddr_un theirs;
    const socklen_t length = spell(address, &theirs);
    const int fd = courier->routes[sender].from = socket(AF_UNIX, SOCK_SEQPACKET | FLAGS, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&theirs, length) == 0 &&
        send(fd, &greeting, sizeof greeting, MSG_NOSIGNAL) >= 0)
        return GPUSYNC_OK;
    return errno == ECONNREFUSED
               ? FAIL(
                     GPUSYNC_UNSUPPORTED,
                     "its socket is out of reach: it has ended, or is in another network namespace")
               : fail("call its socket");
}

/* The rank that is at the other end, or -1 for a stranger. */
static int32_t identify(const struct courier *courier, int fd)
{
    struct greeting greeting;
    const bool knows_the_secret =
        recv(fd, &greeting, sizeof greeting, 0) == sizeof greeting &&
        memcmp(greeting.secret, courier->address.secret, sizeof greeting.secret) == 0;
    return knows_the_secret && greeting.rank < (uint64_t)courier->ranks ? (int32_t)greeting.rank
                                                                        : -1;
}

gpusync_status gpusync_courier_admit(struct courier *courier, const bool *expected)
{
    for (int32_t rank = 0; rank < courier->ranks; rank++) {
        while (expected[rank] && courier->routes[rank].to < 0) {
            const int fd = accept4(courier->listener, NULL, NULL, FLAGS);
            if (fd < 0)
                return errno == EAGAIN ? FAIL(GPUSYNC_SYSTEM_ERROR,
                                              "rank %d has not called for the segments", rank)
                                       : fail("accept a rank's call");
            const int32_t caller = identify(courier, fd);
            if (caller >= 0 && expected[caller] && courier->routes[caller].to < 0)
                courier->routes[caller].to = fd;
            else
                close(fd);
        }
    }
    return GPUSYNC_OK;
}

gpusync_status gpusync_courier_send(const struct courier *courier, const struct segment *segment)
{
    union descriptor control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                                           .cmsg_level = SOL_SOCKET,
                                           .cmsg_type = SCM_RIGHTS}};
    const struct msghdr message = {.msg_iov = &(struct iovec){(void *)segment, sizeof *segment},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = segment->fd >= 0 ? sizeof control : 0};
    memcpy(CMSG_DATA(&control.header), &segment->fd, sizeof segment->fd);
    for (int32_t rank = 0; rank < courier->ranks; rank++)
        if (courier->routes[rank].to >= 0 &&
            sendmsg(courier->routes[rank].to, &message, MSG_NOSIGNAL) < 0)
            return fail("send a segment");
    return GPUSYNC_OK;
}

gpusync_status gpusync_courier_receive(const struct courier *courier, int32_t sender,
                                       struct segment *segment)
{
    union descriptor control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){segment, sizeof *segment},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t size = recvmsg(courier->routes[sender].from, &message, MSG_CMSG_CLOEXEC);
    /* The kernel drops a descriptor that there is no room for. */
    if (size != sizeof *segment || (message.msg_flags & MSG_CTRUNC)) {
        errno = size < 0 ? errno : size == sizeof *segment ? EMFILE : EPIPE;
        return fail("receive a segment");
    }
    segment->fd = -1;
    if (message.msg_controllen)
        memcpy(&segment->fd, CMSG_DATA(&control.header), sizeof segment->fd);
    return GPUSYNC_OK;
}

void gpusync_courier_destroy(struct courier *courier)
{
    if (!courier)
        return;
    close_if_open(courier->listener);
    for (int32_t rank = 0; rank < courier->ranks; rank++) {
        close_if_open(courier->routes[rank].to);
        close_if_open(courier->routes[rank].from);
    }
    free(courier);
}
