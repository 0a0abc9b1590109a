#include "profile/run.h"

#include "commands/command.h"
#include "core/support/error.h"
#include "live/message.h"
#include "output/markup.h"
#include "profile/agent_link.h"
#include "profile/receiver.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 100
#define PATIENCE_NS (10 * SF_NS_PER_SECOND)

static volatile sig_atomic_t is_interrupted;
static pid_t child;

/* The terminal signals the program too; another sender does not know of it. */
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
struct output {
    FILE *file;
    bool is_new;
    bool is_begun;
};

static bool open_output(const char *path, struct output *output, struct sf_error *error)
{
    *output = (struct output){.is_new = access(path, F_OK) != 0};
    output->file = fopen(path, "ae");
    return output->file || sf_fail(error, "%s: %s", path, strerror(errno));
}

static void begin_output(struct output *output)
{
    /* A pipe has nothing to empty. */
    if (!output->is_begun && ftruncate(fileno(output->file), 0) != 0)
        errno = 0;
    output->is_begun = true;
}

/* Hanging up on one side asks the agent to stop, and to send what it still has. */
static bool receive(int connection, uint64_t seconds, struct sf_receiver *receiver,
                    struct output *output, struct sf_error *error)
{
    static char bytes[1U << 16];
    uint64_t end_ns = seconds ? sf_os_now_ns() + seconds * SF_NS_PER_SECOND : UINT64_MAX;
    bool has_hung_up = false;
    for (uint64_t heard_ns = 0; !has_hung_up || sf_os_now_ns() < heard_ns + PATIENCE_NS;) {
        if (!has_hung_up && (is_interrupted || sf_os_now_ns() >= end_ns)) {
            shutdown(connection, SHUT_WR);
            has_hung_up = true;
            heard_ns = sf_os_now_ns();
        }
        if (poll(&(struct pollfd){connection, POLLIN, 0}, 1, POLL_MS) <= 0)
            continue;
        ssize_t size = recv(connection, bytes, sizeof bytes, 0);
        if (size <= 0)
            break;
        if (!sf_receiver_take(receiver, bytes, (size_t)size, error))
            return false;
        struct surefoot_counts counts;
        if (sf_receiver_counts(receiver, &counts) || counts.requests > 0)
            begin_output(output);
        heard_ns = sf_os_now_ns();
    }
    return output->is_begun || sf_fail(error, "the JVM ended before it could be sampled");
}

/* Arguments may hold secrets, and the page may be passed on. */
static void make_title(const struct sf_profile_options *options, char *title, size_t size)
{
    const char *slash = strrchr(options->path, '/');
    const char *name = slash ? slash + 1 : options->path;
    snprintf(title, size, "CPU profile: %.*s",
             (int)(strlen(name) - strlen(options->format->extension)), name);
}

static int write_profile(int connection, const struct sf_profile_options *options,
                         struct output *output)
{
    char title[512];
    make_title(options, title, sizeof title);
    struct sf_profile_settings settings = {output->file, title, options->interval_us,
                                           options->by_thread};
    struct sf_receiver *receiver = sf_receiver_create(options->format, &settings);
    struct sf_error error;
    bool is_whole = receiver ? receive(connection, options->seconds, receiver, output, &error)
                             : sf_fail_no_memory(&error);
    close(connection);
    if (!is_whole)
        sf_message("%s", error.message);

    int status = SF_EXIT_UNUSABLE;
    if (output->is_begun && !sf_receiver_finish(receiver, &error)) {
        sf_message("%s", error.message);
    } else if (output->is_begun) {
        struct surefoot_counts counts;
        bool is_counted = sf_receiver_counts(receiver, &counts);
        sf_counts_print(&counts, "samples", stderr);
        if (is_whole && !is_counted)
            sf_message("the JVM broke off, so its last samples are missing");
        status = is_whole && is_counted ? SF_EXIT_OK : SF_EXIT_PARTIAL;
    }
    sf_receiver_destroy(receiver);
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
        sf_message("the program was ended by a signal: %s", strsignal(WTERMSIG(status)));
    else
        sf_message("the program exited with status %d", WEXITSTATUS(status));
    return false;
}

int sf_profile_run(const struct sf_profile_options *options)
{
    struct sf_error error;
    struct output output;
    if (!open_output(options->path, &output, &error))
        return sf_unusable(&error);
    catch_interrupts();
    int connection = options->command ? sf_link_by_launch(options, &child, &error)
                                      : sf_link_by_attach(options, &error);
    if (connection >= 0 && !options->command && !options->seconds)
        sf_message("sampling JVM %d until it exits, or until Ctrl-C", (int)options->pid);
    int status = connection < 0 ? sf_unusable(&error) : write_profile(connection, options, &output);

    if (!sf_report_close(output.file, options->path, &error))
        status = sf_unusable(&error);
    else if (status != SF_EXIT_UNUSABLE)
        sf_message("wrote %s", options->path);
    if (!output.is_begun && output.is_new)
        unlink(options->path);
    if (child > 0 && !wait_for_program() && status == SF_EXIT_OK)
        status = SF_EXIT_PARTIAL;
    return status;
}
