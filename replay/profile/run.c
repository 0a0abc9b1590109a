#include "replay/profile/run.h"

#include "replay/profile/agent_link.h"
#include "replay/profile/summary.h"
#include "replay/show/markup.h"
#include "replay/show/message.h"
#include "walker/api/base.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LONGEST_PAUSE_MS 50
#define CALM_BACKLOG (256U << 10)
/* Far more than a JVM has on its way to main(), and far fewer than fill a chunk of a recording. */
#define FRAMES_OF_A_RUNNING_PROGRAM 200000
#define TIMEOUT_NS (10 * SF_NS_PER_SECOND)

static volatile sig_atomic_t is_interrupted;
static pid_t child;

/* Ctrl-C reaches the program from the terminal. A signal from any other sender has to be forwarded.
 */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
    (void)context;
    is_interrupted = true;
    if (child > 0 && info->si_code != SI_KERNEL)
        kill(child, number);
}

static void catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

/* The file is opened before the program runs, and emptied only once there is a profile for it. */
struct profile_file {
    FILE *file;
    bool is_new;
    bool has_contents;
    bool is_begun;
};

static bool open_output(const char *path, struct profile_file *output, struct sf_error *error)
{
    struct stat status = {0};
    *output = (struct profile_file){.is_new = stat(path, &status) != 0};
    output->has_contents = status.st_size > 0;
    output->file = fopen(path, "ae");
    return output->file || sf_fail(error, "%s: %s", path, strerror(errno));
}

static void begin_output(struct profile_file *output)
{
    /* A pipe has nothing to empty. */
    if (!output->is_begun && ftruncate(fileno(output->file), 0) != 0)
        errno = 0;
    output->is_begun = true;
}

struct agent_session {
    int connection;
    struct sf_channel *channel;
    struct sf_receiver *receiver;
    struct profile_file *output;
    bool has_hung_up;
};

static void begin_output_if_due(const struct agent_session *session)
{
    const struct sf_received *received = sf_receiver_totals(session->receiver);
    if (received->has_program_code || received->frames > FRAMES_OF_A_RUNNING_PROGRAM)
        begin_output(session->output);
}

/* Reads at most one queue's worth, since the agent may write faster than this reads. Once the agent
 * has gone, a half-written message is skipped. */
static bool take_messages(struct agent_session *session, bool is_agent_gone, struct sf_error *error)
{
    struct sf_queue *queue = &session->channel->queue;
    for (size_t i = 0; i < SF_QUEUE_CELLS; i++) {
        size_t size;
        const struct sf_message *message = sf_queue_front(queue, &size);
        if (message && !sf_receiver_take(session->receiver, message, size, error))
            return false;
        begin_output_if_due(session);
        if ((!message && !is_agent_gone) || !sf_queue_pop(queue))
            break;
    }
    return true;
}

/* Shutting down our side of the socket asks the agent to stop. It closes its side once it has. */
static bool receive(struct agent_session *session, uint64_t seconds, struct sf_error *error)
{
    uint64_t end_ns = seconds ? sf_os_now_ns() + seconds * SF_NS_PER_SECOND : UINT64_MAX;
    int pause_ms = LONGEST_PAUSE_MS / 4;
    for (bool is_agent_gone = false; !is_agent_gone;) {
        if (!session->has_hung_up && (is_interrupted || sf_os_now_ns() >= end_ns)) {
            shutdown(session->connection, SHUT_WR);
            session->has_hung_up = true;
            end_ns = sf_os_now_ns() + TIMEOUT_NS;
        }
        is_agent_gone =
            poll(&(struct pollfd){session->connection, POLLRDHUP, 0}, 1, pause_ms) > 0 ||
            (session->has_hung_up && sf_os_now_ns() >= end_ns);
        if (sf_queue_backlog(&session->channel->queue) > CALM_BACKLOG)
            pause_ms /= 2;
        else if (pause_ms < LONGEST_PAUSE_MS)
            pause_ms++;
        if (!take_messages(session, is_agent_gone, error))
            return false;
    }
    if (!sf_receiver_take_provisional(session->receiver, error))
        return false;
    begin_output_if_due(session);
    return session->channel->has_ended || sf_receiver_totals(session->receiver)->frames > 0 ||
           sf_fail(error, "the JVM ended before it could be sampled");
}

/* Leaves the child to be waited for. */
static bool program_fails(void)
{
    siginfo_t info = {0};
    return child > 0 &&
           TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT)) == 0 &&
           info.si_status != 0;
}

/* A JVM starts, and is sampled, before it finds that there is no such main class. */
static bool decide_on_output(const struct agent_session *session, struct sf_error *error)
{
    struct profile_file *output = session->output;
    if (!output->is_begun && output->has_contents && !session->has_hung_up && program_fails())
        return sf_fail(error, "the program failed before any of its code was sampled, "
                              "so the output file is left as it was");
    begin_output(output);
    return true;
}

/* The title comes from the file's name, not the command line, which may hold secrets. */
static void make_title(const struct sf_profile_options *options, char *title, size_t size)
{
    const char *slash = strrchr(options->path, '/');
    const char *name = slash ? slash + 1 : options->path;
    snprintf(title, size, "CPU profile: %.*s",
             (int)(strlen(name) - strlen(options->format->extension)), name);
}

static enum sf_result write_profile(struct agent_session *session,
                                    const struct sf_profile_options *options)
{
    struct sf_error error;
    bool is_whole = receive(session, options->seconds, &error) && decide_on_output(session, &error);
    sf_os_hang_up(session->connection);
    if (!is_whole)
        sf_print_message("%s", error.message);
    if (!session->output->is_begun)
        return SF_RESULT_UNUSABLE;
    if (!sf_receiver_finish(session->receiver, &error))
        return sf_report_unusable(&error);
    sf_profile_print_summary(sf_receiver_totals(session->receiver), session->channel,
                             options->interval_us, stderr);
    if (is_whole && !session->channel->has_ended)
        sf_print_message("the JVM broke off; the profile has its samples up to then");
    return is_whole && session->channel->has_ended ? SF_RESULT_OK : SF_RESULT_PARTIAL;
}

static enum sf_result profile(int connection, const struct sf_profile_options *options,
                              struct profile_file *output)
{
    char title[512];
    make_title(options, title, sizeof title);
    struct sf_profile_settings settings = {output->file, title, options->interval_us,
                                           options->by_thread};
    struct agent_session session = {connection,
                                    sf_os_accept_memory(connection, sizeof *session.channel),
                                    sf_receiver_create(options->format, &settings), output, false};
    enum sf_result status = SF_RESULT_UNUSABLE;
    if (!session.channel)
        sf_print_message(
            "the agent shares no memory for its samples. The JVM's own output may say why, "
            "or it holds another version of Surefoot");
    else if (!session.receiver)
        sf_print_message("out of memory");
    else
        status = write_profile(&session, options);
    if (session.channel)
        sf_os_unmap(session.channel, sizeof *session.channel);
    sf_receiver_destroy(session.receiver);
    close(connection);
    return status;
}

static bool wait_for_program(void)
{
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    child = 0;
    if (is_interrupted || status == 0)
        return true;
    if (WIFSIGNALED(status))
        sf_print_message("the program was ended by a signal: %s", strsignal(WTERMSIG(status)));
    else
        sf_print_message("the program exited with status %d", WEXITSTATUS(status));
    return false;
}

enum sf_result sf_profile_run(const struct sf_profile_options *options)
{
    struct sf_error error;
    struct profile_file output;
    if (!open_output(options->path, &output, &error))
        return sf_report_unusable(&error);
    catch_interrupts();
    int connection = options->command ? sf_launch_and_connect(options, &child, &error)
                                      : sf_attach_and_connect(options, &error);
    if (connection >= 0 && !options->command && !options->seconds)
        sf_print_message("sampling JVM %d until it exits, or until Ctrl-C", (int)options->pid);
    enum sf_result status =
        connection < 0 ? sf_report_unusable(&error) : profile(connection, options, &output);

    if (!sf_report_close(output.file, options->path, &error))
        status = sf_report_unusable(&error);
    else if (status != SF_RESULT_UNUSABLE)
        sf_print_message("wrote %s", options->path);
    if (!output.is_begun && output.is_new)
        unlink(options->path);
    if (child > 0 && !wait_for_program() && status == SF_RESULT_OK)
        status = SF_RESULT_PARTIAL;
    return status;
}
