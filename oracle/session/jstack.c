#include "oracle/session/jstack.h"

#include "oracle/judge/judge.h"
#include "oracle/session/attach_socket.h"
#include "oracle/session/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TIMEOUT_MS 10000
#define READ_SIZE 65536
/* By default jstack stops after this many frames, and does not say so. */
#define MAX_DEPTH 1024

void sf_jstack_clear(struct sf_jstack *jstack)
{
    free(jstack->text.items);
    free(jstack->frames.items);
    free(jstack->threads.items);
    *jstack = (struct sf_jstack){0};
}

/* JDK 8's java.home is the jre folder inside the JDK. */
static bool find_tool(const char *home, char *path, size_t size)
{
    snprintf(path, size, "%s/bin/jstack", home);
    if (access(path, X_OK) != 0)
        snprintf(path, size, "%s/../bin/jstack", home);
    return access(path, X_OK) == 0;
}

static pid_t spawn_tool(char *path, pid_t target, int output)
{
    char number[16];
    snprintf(number, sizeof number, "%d", (int)target);
    int discard = open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (discard < 0)
        return -1;
    struct sf_subprocess_options streams = {
        .input = SF_INHERIT, .output = output, .errors = discard};
    pid_t tool = sf_subprocess_run((char *[]){path, number, NULL}, &streams);
    close(discard);
    return tool;
}

static bool read_output(struct sf_jstack *jstack, int input)
{
    struct pollfd readable = {input, POLLIN, 0};
    while (sf_array_reserve(&jstack->text, READ_SIZE) && poll(&readable, 1, TIMEOUT_MS) > 0) {
        ssize_t size = read(input, jstack->text.items + jstack->text.count, READ_SIZE);
        if (size <= 0)
            return size == 0 && sf_array_push(&jstack->text, '\0');
        jstack->text.count += (size_t)size;
    }
    return false;
}

/* Left to itself, jstack signals a JVM even where that can only make it print a dump. */
static bool open_attach_socket(pid_t pid)
{
    struct sf_attach_target target;
    struct sf_error ignored;
    if (!sf_attach_find(pid, &target, &ignored))
        return false;
    int connection = sf_attach_connect(&target, &ignored);
    sf_attach_release(&target);
    return connection >= 0 && close(connection) == 0;
}

bool sf_jstack_run(struct sf_jstack *jstack, const char *home, pid_t pid)
{
    char path[PATH_MAX + 16];
    int ends[2];
    if (!find_tool(home, path, sizeof path) || !open_attach_socket(pid) || pipe2(ends, O_CLOEXEC))
        return false;
    pid_t tool = spawn_tool(path, pid, ends[1]);
    close(ends[1]);
    bool is_whole = tool > 0 && read_output(jstack, ends[0]);
    close(ends[0]);
    if (tool <= 0)
        return false;
    if (!is_whole)
        kill(tool, SIGKILL);
    return sf_subprocess_wait(tool) == 0 && is_whole && sf_jstack_parse(jstack);
}

static const struct sf_answer_frame hole = {.bci = SF_NO_BCI,
                                            .flags = SF_CLAIM_JAVA | SF_CLAIM_HOLE};

static bool add_frame(struct sf_jstack *jstack, struct sf_answer_frame frame)
{
    struct sf_jstack_thread *thread = &jstack->threads.items[jstack->threads.count - 1];
    if (thread->frame_count > MAX_DEPTH)
        return true;
    if (!sf_array_push(&jstack->frames, frame))
        return false;
    return ++thread->frame_count != MAX_DEPTH || add_frame(jstack, hole);
}

/* As in "java.lang.Object.wait(java.base@17/Object.java:338)". */
static struct sf_answer_frame parse_frame(char *name)
{
    char *place = strrchr(name, '(');
    if (!place)
        return hole;
    *place++ = '\0';
    const char *colon = strrchr(place, ':');
    const char *last_dot = strrchr(name, '.');
    for (char *dot = strchr(name, '.'); dot != last_dot; dot = strchr(dot, '.'))
        *dot = '/';
    return (struct sf_answer_frame){.name = name,
                                    .bci = SF_NO_BCI,
                                    .line = colon ? (int32_t)strtol(colon + 1, NULL, 10) : 0,
                                    .flags = SF_CLAIM_JAVA};
}

/* A thread's name may hold anything, so the id is the last one in its heading. */
static uint64_t tid_in_heading(const char *line)
{
    uint64_t tid = 0;
    for (const char *id = line; (id = strstr(id, " nid=")); id++)
        tid = strtoull(id + strlen(" nid="), NULL, 0);
    return tid;
}

bool sf_jstack_parse(struct sf_jstack *jstack)
{
    bool in_thread = false, has_room = true;
    char *rest = jstack->text.items;
    for (char *line; has_room && (line = strsep(&rest, "\n"));) {
        uint64_t tid = tid_in_heading(line);
        if (tid) {
            in_thread = true;
            has_room = sf_array_push(&jstack->threads,
                                     (struct sf_jstack_thread){tid, jstack->frames.count, 0});
        } else if (!*line || strstr(line, "Mounted virtual thread")) {
            in_thread = false;
        } else if (in_thread && strncmp(line, "\tat ", 4) == 0) {
            has_room = add_frame(jstack, parse_frame(line + 4));
        } else if (in_thread && strstr(line, "Carrying virtual thread")) {
            has_room = add_frame(jstack, hole);
        }
    }
    return has_room;
}

bool sf_jstack_answer(const struct sf_jstack *jstack, uint64_t tid, struct sf_answer *answer)
{
    for (size_t i = 0; i < jstack->threads.count; i++) {
        const struct sf_jstack_thread *thread = &jstack->threads.items[i];
        if (thread->tid != tid || !thread->frame_count)
            continue;
        *answer = (struct sf_answer){.source = SF_SOURCE_JSTACK,
                                     .flags = SF_CLAIM_JAVA,
                                     .frames = jstack->frames.items + thread->first_frame,
                                     .frame_count = thread->frame_count};
        return true;
    }
    return false;
}
