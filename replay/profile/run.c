#include "replay/profile/run.h"

#include "oracle/session/launch.h"
#include "replay/profile/agent_link.h"
#include "replay/profile/attach.h"
#include "replay/profile/listener.h"
#include "replay/profile/program.h"
#include "replay/profile/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_PAUSE_MS 50
#define CALM_BACKLOG (256U << 10)
#define STOP_TIMEOUT_NS (10 * SF_NS_PER_SECOND)
/* For which the processes that a command has left may take to start a JVM. */
#define PATIENCE_SECONDS 10
#define NEVER UINT64_MAX

struct run {
    const struct sf_profile_options *options;
    struct sf_output_file output;
    struct sf_receiver *host; /* it has the writer, and no JVM */
    struct sf_listener listener;
    SF_ARRAY(struct sf_agent_link) links;
    SF_ARRAY(struct pollfd) polled; /* the listener, and then the links */
    int pause_ms;
    uint64_t end_ns;      /* of --duration; once it is stopping, of the agents' time to stop */
    uint64_t patience_ns; /* until which a JVM is waited for, while there is none and no command */
    bool is_stopping;
    bool has_told_of_daemon;

    struct sf_summary summary;
    size_t connected, sampled, ended, failed, broken_off; /* JVMs */
};

static void note_failure(struct run *run, const struct sf_error *error)
{
    sf_print_message("%s", error->message);
    run->failed++;
}

static void add_jvm(struct run *run, int connection)
{
    struct sf_error error;
    if (run->connected++ == 0 && run->options->seconds)
        run->end_ns = sf_os_now_ns() + run->options->seconds * SF_NS_PER_SECOND;
    if (!sf_array_reserve(&run->links, 1) ||
        !sf_array_reserve(&run->polled, run->links.count + 2)) {
        close(connection);
        sf_fail_no_memory(&error);
    } else if (sf_link_init(&run->links.items[run->links.count], connection, run->host, &error)) {
        run->links.count++;
        return;
    }
    note_failure(run, &error);
}

static void accept_jvms(struct run *run)
{
    for (int next; (next = sf_listener_accept(&run->listener, sf_is_of_program, NULL)) >= 0;) {
        add_jvm(run, next);
        if (sf_is_launcher(run->options->command[0]))
            sf_listener_close(&run->listener);
    }
}

/* Beside others, a JVM that could not start is no failure: scripts try out options in that way. */
static void remove_jvm(struct run *run, size_t index, bool has_failed)
{
    struct sf_agent_link *link = &run->links.items[index];
    const struct sf_received *received = sf_receiver_totals(link->receiver);
    bool has_ended = !has_failed && link->channel->has_ended;
    if (has_ended || received->frames > 0) {
        sf_summary_add(&run->summary, received, link->channel);
        run->sampled += !has_failed;
        run->ended += has_ended;
        run->broken_off += !has_failed && !has_ended && received->has_program_code;
    }
    sf_link_deinit(link);
    *link = run->links.items[--run->links.count];
}

/* Waits for a JVM to come or go, or for as long as the agents' queues allow. Takes their samples.
 */
static void receive(struct run *run)
{
    struct pollfd only_listener;
    struct pollfd *polled = run->polled.items ? run->polled.items : &only_listener;
    polled[0] = (struct pollfd){run->listener.socket, POLLIN, 0};
    for (size_t i = 0; i < run->links.count; i++)
        polled[i + 1] = (struct pollfd){run->links.items[i].connection, POLLRDHUP, 0};
    (void)poll(polled, run->links.count + 1, run->pause_ms);

    bool is_overdue = run->is_stopping && sf_os_now_ns() >= run->end_ns;
    bool is_calm = true;
    for (size_t i = run->links.count; i-- > 0;) {
        struct sf_error error;
        bool is_gone = is_overdue || polled[i + 1].revents;
        is_calm = is_calm && sf_link_backlog(&run->links.items[i]) <= CALM_BACKLOG;
        bool has_failed = !sf_link_receive(&run->links.items[i], is_gone, &run->output, &error);
        if (has_failed)
            note_failure(run, &error);
        if (has_failed || is_gone)
            remove_jvm(run, i, has_failed);
    }
    if (!is_calm)
        run->pause_ms /= 2;
    else if (run->pause_ms < LONGEST_PAUSE_MS && run->links.count > 0)
        run->pause_ms++;
}

static void stop(struct run *run)
{
    sf_listener_close(&run->listener);
    for (size_t i = 0; i < run->links.count; i++)
        sf_link_ask_to_stop(&run->links.items[i]);
    run->is_stopping = true;
    run->end_ns = sf_os_now_ns() + STOP_TIMEOUT_NS;
}

static void tell_of_daemon(struct run *run)
{
    sf_print_message("%s has ended; sampling JVM %d until it exits, or %s",
                     run->options->command[0], (int)run->links.items[0].pid,
                     run->options->seconds ? "the time is up" : "until Ctrl-C");
    run->has_told_of_daemon = true;
}

/* A script that starts a daemon may end before that JVM has loaded the agent. */
static bool is_out_of_patience(struct run *run)
{
    if (run->patience_ns == NEVER)
        run->patience_ns = sf_os_now_ns() + PATIENCE_SECONDS * SF_NS_PER_SECOND;
    return run->listener.socket < 0 || sf_os_now_ns() >= run->patience_ns;
}

/* It looks for processes before it looks for connections, so as to miss no JVM that has just ended.
 */
static bool is_over(struct run *run)
{
    bool is_running = run->options->command && sf_program_is_running();
    bool is_daemon_known = run->has_told_of_daemon && run->links.count > 0;
    bool has_survivors =
        run->options->command && !is_running && (is_daemon_known || sf_program_has_survivors());
    accept_jvms(run);
    if (!run->is_stopping && (sf_profile_is_interrupted() || sf_os_now_ns() >= run->end_ns))
        stop(run);
    if (run->is_stopping || !run->options->command)
        return run->links.count == 0;
    if (!is_running && run->links.count == 0)
        return !has_survivors || is_out_of_patience(run);
    run->patience_ns = NEVER;
    if (has_survivors && !run->has_told_of_daemon)
        tell_of_daemon(run);
    return false;
}

static bool fail_without_jvm(char *const *command, struct sf_error *error)
{
    return sf_fail(error, "%s did not start a JVM with the agent in it%s", command[0],
                   sf_is_launcher(command[0]) ? "" : ", or did not pass JAVA_TOOL_OPTIONS on");
}

/* A JVM starts, and is sampled, before it finds that there is no such main class. */
static bool decide_on_output(struct run *run, struct sf_error *error)
{
    struct sf_output_file *output = &run->output;
    if (run->connected == 0)
        return fail_without_jvm(run->options->command, error);
    if (run->sampled == 0)
        return run->failed > 0 || sf_fail(error, "the JVM ended before it could be sampled");
    if (!output->is_begun && output->has_contents && !run->is_stopping && sf_program_has_failed())
        return sf_fail(error, "the program failed before any of its code was sampled, "
                              "so the output file is left as it was");
    sf_output_begin(output);
    return true;
}

static enum sf_result write_profile(struct run *run)
{
    struct sf_error error;
    if (!decide_on_output(run, &error))
        return sf_report_unusable(&error);
    if (!run->output.is_begun)
        return SF_RESULT_UNUSABLE;
    if (!sf_receiver_finish(run->host, &error))
        return sf_report_unusable(&error);
    sf_summary_print(&run->summary, run->options->interval_us, stderr);
    bool is_broken_off = run->broken_off > 0 || (run->sampled > 0 && run->ended == 0);
    if (is_broken_off)
        sf_print_message("%s JVM broke off; the profile has its samples up to then",
                         run->summary.jvms > 1 ? "a" : "the");
    return run->failed > 0 || is_broken_off ? SF_RESULT_PARTIAL : SF_RESULT_OK;
}

static bool launch(struct run *run, const char *terms, struct sf_error *error)
{
    int tmp = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (tmp < 0)
        return sf_fail(error, "/tmp: %s", strerror(errno));
    bool is_listening = sf_listener_open(&run->listener, tmp, terms, error);
    close(tmp);
    return is_listening &&
           sf_program_start(run->options->command, run->listener.agent_options, error);
}

static bool attach(struct run *run, const char *terms, struct sf_error *error)
{
    int connection = sf_attach_agent(run->options->pid, terms, error);
    if (connection < 0)
        return false;
    add_jvm(run, connection);
    if (!run->options->seconds)
        sf_print_message("sampling JVM %d until it exits, or until Ctrl-C", (int)run->options->pid);
    return true;
}

static bool start(struct run *run, struct sf_error *error)
{
    const struct sf_profile_options *options = run->options;
    char terms[96];
    snprintf(terms, sizeof terms, "ns=%" PRIu64 "%s", options->interval_us * UINT64_C(1000),
             options->format->shows_only_names ? ",only-names" : "");
    if (!options->is_for_agent)
        return options->command ? launch(run, terms, error) : attach(run, terms, error);
    add_jvm(run, STDIN_FILENO);
    return dprintf(STDOUT_FILENO, "%s", terms) > 0 || sf_fail(error, "the JVM has gone");
}

/* The title comes from the file's name, not the command line, which may hold secrets. */
static void make_title(const struct run *run, char *title, size_t size)
{
    const char *slash = strrchr(run->output.path, '/');
    const char *name = slash ? slash + 1 : run->output.path;
    snprintf(title, size, "CPU profile: %.*s",
             (int)(strlen(name) - strlen(run->options->format->extension)), name);
}

static enum sf_result profile(struct run *run)
{
    const struct sf_profile_options *options = run->options;
    struct sf_error error;
    char title[512];
    make_title(run, title, sizeof title);
    run->host = sf_receiver_create(
        options->format, &(struct sf_profile_settings){run->output.file, title,
                                                       options->interval_us, options->by_thread});
    bool is_started = run->host ? start(run, &error) : sf_fail_no_memory(&error);
    while (is_started && !is_over(run))
        receive(run);
    sf_listener_close(&run->listener);
    enum sf_result status = is_started ? write_profile(run) : sf_report_unusable(&error);
    while (run->links.count > 0)
        sf_link_deinit(&run->links.items[--run->links.count]);
    sf_receiver_destroy(run->host);
    free(run->links.items);
    free(run->polled.items);
    return status;
}

/* The JVM must not find a child that it did not start, or share its signals or files with one. */
static bool leave_jvm(struct sf_error *error)
{
    pid_t copy = fork();
    if (copy > 0)
        _exit(EXIT_SUCCESS);
    setsid();
    closefrom(STDERR_FILENO + 1);
    signal(SIGPIPE, SIG_IGN);
    return copy == 0 || sf_fail(error, "cannot start a process: %s", strerror(errno));
}

static bool open_output(struct run *run, struct sf_error *error)
{
    const char *path = run->options->path;
    if (!run->options->is_for_agent)
        return sf_output_open(&run->output, path, error);
    pid_t jvm = sf_peer_of(STDIN_FILENO);
    return (jvm || sf_fail(error, "--for-agent is for the agent to give")) && leave_jvm(error) &&
           sf_output_open_new(&run->output, path, jvm, error);
}

enum sf_result sf_profile_run(const struct sf_profile_options *options)
{
    struct sf_error error;
    struct run run = {.options = options,
                      .listener.socket = -1,
                      .pause_ms = LONGEST_PAUSE_MS / 4,
                      .end_ns = NEVER,
                      .patience_ns = NEVER};
    if (!open_output(&run, &error))
        return sf_report_unusable(&error);
    sf_profile_catch_interrupts();
    enum sf_result status = profile(&run);
    if (!sf_output_close(&run.output, &error))
        status = sf_report_unusable(&error);
    else if (status != SF_RESULT_UNUSABLE)
        sf_print_message("wrote %s", run.output.path);
    return !sf_program_finish() && status == SF_RESULT_OK ? SF_RESULT_PARTIAL : status;
}
