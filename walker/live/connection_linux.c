#include "walker/core/base/error.h"
#include "walker/live/os.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

int sf_os_connect(const char *path, struct sf_error *error)
{
    const struct timeval patience = {.tv_sec = 10};
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection >= 0 &&
        setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
        connect(connection, (const struct sockaddr *)&address, sizeof address) == 0)
        return connection;
    sf_fail(error, "cannot connect to %s: %s", path, strerror(errno));
    if (connection >= 0)
        close(connection);
    return -1;
}

bool sf_os_send(int connection, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(connection, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += sent < 0 ? 0 : (size_t)sent;
    }
    return true;
}

#define SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

/* One byte, with a descriptor. */
struct parcel {
    struct msghdr message;
    struct iovec piece;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *wrap(struct parcel *parcel)
{
    *parcel = (struct parcel){.message = {.msg_iov = &parcel->piece,
                                          .msg_iovlen = 1,
                                          .msg_control = parcel->control,
                                          .msg_controllen = CMSG_LEN(sizeof(int))},
                              .piece = {&parcel->byte, 1}};
    return (struct cmsghdr *)(void *)parcel->control;
}

static bool send_descriptor(int connection, int descriptor)
{
    struct parcel parcel;
    struct cmsghdr *header = wrap(&parcel);
    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return sendmsg(connection, &parcel.message, MSG_NOSIGNAL) == 1;
}

static int receive_descriptor(int connection)
{
    struct parcel parcel;
    struct cmsghdr *header = wrap(&parcel);
    int descriptor = -1;
    if (recvmsg(connection, &parcel.message, MSG_CMSG_CLOEXEC) == 1 &&
        header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
        memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return descriptor;
}

static void *map_shared(int file, size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

/* Going past the limit on a file's size would raise SIGXFSZ. */
static bool resize(int file, size_t size)
{
    struct rlimit limit;
    bool is_allowed = getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= size;
    errno = EFBIG;
    return is_allowed && ftruncate(file, (off_t)size) == 0;
}

void *sf_os_share_memory(int connection, size_t size, struct sf_error *error)
{
    int file = (int)syscall(SYS_memfd_create, "surefoot", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    void *memory = file >= 0 && resize(file, size) && fcntl(file, F_ADD_SEALS, SEALS) == 0 &&
                           send_descriptor(connection, file)
                       ? map_shared(file, size)
                       : NULL;
    if (!memory)
        sf_fail(error, "cannot share memory for the samples: %s", strerror(errno));
    if (file >= 0)
        close(file);
    return memory;
}

void *sf_os_accept_memory(int connection, size_t size)
{
    int file = receive_descriptor(connection);
    if (file < 0)
        return NULL;
    struct stat status;
    int seals = fcntl(file, F_GET_SEALS);
    bool is_safe = seals >= 0 && (seals & SEALS) == SEALS && fstat(file, &status) == 0 &&
                   status.st_size == (off_t)size;
    void *memory = is_safe ? map_shared(file, size) : NULL;
    close(file);
    return memory;
}

void sf_os_await_hang_up(int connection)
{
    /* recv() would be woken whenever the peer has read something. */
    while (poll(&(struct pollfd){connection, POLLRDHUP, 0}, 1, -1) < 0 && errno == EINTR)
        continue;
}

void sf_os_hang_up(int connection)
{
    shutdown(connection, SHUT_RDWR);
}

void sf_os_disconnect(int connection)
{
    close(connection);
}
