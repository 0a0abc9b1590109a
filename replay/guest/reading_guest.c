#include "replay/guest/reading_guest.h"

#include "oracle/session/subprocess.h"
#include "walker/api/base.h"

#include <errno.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

struct server {
    const struct sf_reading_guest *guest;
    int socket;
};

static uint64_t find_variable(const struct sf_guest_target *target, const char *name)
{
    const struct sf_module *jvm = sf_module_of_jvm(target->reserved);
    return jvm ? sf_module_variable(jvm, name) : 0;
}

static bool read_and_note_faults(void *context, uint64_t address, void *out, size_t size)
{
    const struct sf_reading_guest *guest = ((const struct server *)context)->guest;
    if (sf_read(&sf_pack_target(guest->pack)->memory, address, out, size))
        return true;
    guest->report->fault = (struct sf_failed_read){address, true};
    return false;
}

static bool serve(void *context)
{
    const struct server *server = context;
    const struct sf_reading_guest *guest = server->guest;
    struct sf_walk_report *report = guest->report;
    const struct sf_target *ours = sf_pack_target(guest->pack);
    struct sf_guest_target target = {
        ours->arch, {read_and_note_faults, context}, find_variable, ours->modules, NULL};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (char request; TEMP_FAILURE_RETRY(recv(server->socket, &request, 1, 0)) == 1;) {
        struct sf_trace trace = {.frames = report->frames, .capacity = SF_GUEST_MAX_FRAMES};
        guest->walk(&target, &sf_pack_switch(guest->pack, report->snapshot)->thread, &trace);
        report->count = trace.count;
        report->end = trace.end;
        fflush(stdout);
        TEMP_FAILURE_RETRY(send(server->socket, "", 1, MSG_NOSIGNAL));
    }
    return true;
}

static pid_t start_server(void *context, int socket)
{
    struct server *server = context;
    server->socket = socket;
    return sf_subprocess_call(serve, server, server->guest->output);
}

bool sf_reading_guest_start(const struct sf_reading_guest *guest, struct sf_guest_process *child,
                            struct sf_error *error)
{
    return sf_guest_process_start(child, start_server, &(struct server){guest, -1}, error);
}
