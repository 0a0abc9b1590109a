#include "oracle/session/session.h"

#include "oracle/session/launch.h"
#include "oracle/session/mailbox.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define IDLE_MS 50
#define POLLS_BEFORE_KILL 100

struct sf_session {
    struct sf_shared *shared;
    int socket;
    pid_t child; /* 0 once it has been waited for */
    int status;
    bool owes_reply;
    struct sf_jstack jstack;
    struct sf_received_snapshot received;
};

/* Returns a descriptor for the child to inherit, or -1. */
static int share_memory(struct sf_session *session)
{
    int memory = memfd_create("surefoot", 0);
    void *shared = MAP_FAILED;
    if (memory >= 0 && ftruncate(memory, sizeof *session->shared) == 0)
        shared = mmap(NULL, sizeof *session->shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (shared == MAP_FAILED) {
        if (memory >= 0)
            close(memory);
        return -1;
    }
    session->shared = shared;
    return memory;
}

static bool start(struct sf_session *session, const struct sf_session_options *options,
                  struct sf_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
        return sf_fail(error, "cannot create a socket: %s", strerror(errno));
    session->socket = ends[0];
    fcntl(session->socket, F_SETFD, FD_CLOEXEC);
    int memory = share_memory(session);
    bool started = memory >= 0 || sf_fail(error, "cannot share memory: %s", strerror(errno));
    if (memory >= 0) {
        char descriptors[32];
        snprintf(descriptors, sizeof descriptors, "%d,%d", memory, ends[1]);
        session->shared->options = options->probe;
        started = sf_launch_with_agent(options->command, "libsurefoot-probe.so", descriptors,
                                       options->output_to_stderr, &session->child, error);
        close(memory);
    }
    close(ends[1]);
    return started;
}

struct sf_session *sf_session_create(const struct sf_session_options *options,
                                     struct sf_error *error)
{
    struct sf_session *session = calloc(1, sizeof *session);
    if (!session) {
        sf_fail_no_memory(error);
        return NULL;
    }
    session->socket = -1;
    if (start(session, options, error))
        return session;
    sf_session_destroy(session);
    return NULL;
}

void sf_session_destroy(struct sf_session *session)
{
    if (!session)
        return;
    sf_session_finish(session, true);
    if (session->shared)
        munmap(session->shared, sizeof *session->shared);
    sf_jstack_clear(&session->jstack);
    free(session);
}

static bool has_exited(struct sf_session *session, int how)
{
    if (session->child && waitpid(session->child, &session->status, how) == session->child)
        session->child = 0;
    return !session->child;
}

static enum sf_session_event serve(struct sf_session *session, uint8_t request)
{
    struct sf_vm_facts *vm = &session->shared->vm;
    vm->name[sizeof vm->name - 1] = '\0';
    vm->version[sizeof vm->version - 1] = '\0';
    vm->home[sizeof vm->home - 1] = '\0';
    if (request == SF_REQUEST_STARTED)
        return SF_SESSION_STARTED;
    if (request == SF_REQUEST_SNAPSHOT) {
        sf_mailbox_read(&session->received, &session->shared->mailbox, &session->jstack);
        return SF_SESSION_SNAPSHOT;
    }
    if (request != SF_REQUEST_JSTACK || !sf_jstack_run(&session->jstack, vm->home, vm->pid))
        sf_jstack_clear(&session->jstack);
    return SF_SESSION_IDLE;
}

enum sf_session_event sf_session_next(struct sf_session *session)
{
    uint8_t byte = 0;
    if (session->owes_reply)
        TEMP_FAILURE_RETRY(send(session->socket, &byte, 1, MSG_NOSIGNAL));
    session->owes_reply = false;

    struct pollfd readable = {session->socket, POLLIN, 0};
    if (poll(&readable, 1, IDLE_MS) <= 0)
        return has_exited(session, WNOHANG) ? SF_SESSION_ENDED : SF_SESSION_IDLE;
    if (TEMP_FAILURE_RETRY(recv(session->socket, &byte, 1, 0)) != 1)
        return SF_SESSION_ENDED;
    session->owes_reply = true;
    return serve(session, byte);
}

const struct sf_snapshot *sf_session_snapshot(const struct sf_session *session)
{
    return &session->received.snapshot;
}

struct sf_shared *sf_session_shared(const struct sf_session *session)
{
    return session->shared;
}

int sf_session_finish(struct sf_session *session, bool end_program)
{
    if (session->socket >= 0)
        close(session->socket);
    session->socket = -1;
    if (end_program && !has_exited(session, WNOHANG)) {
        kill(session->child, SIGTERM);
        for (int i = 0; i < POLLS_BEFORE_KILL && !has_exited(session, WNOHANG); i++)
            poll(NULL, 0, IDLE_MS);
        if (session->child)
            kill(session->child, SIGKILL);
    }
    while (!has_exited(session, 0) && errno == EINTR)
        continue;
    return session->status;
}
