#include "replay/profile/program.h"

#include "oracle/session/launch.h"
#include "oracle/session/subprocess.h"
#include "replay/profile/agent_copy.h"
#include "replay/show/message.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* JDK 8 ignores a variable of options that is this long. */
#define JDK_8_OPTIONS_SIZE 1024
#define MOST_GENERATIONS 1000

static volatile sig_atomic_t is_interrupted;
static volatile pid_t child;
static int child_status;
/* By pid. A shell leaves us a child for `2> >(tee log)`. */
static struct sf_map earlier_children;

/* Ctrl-C reaches the program from the terminal. A signal from any other sender has to be forwarded.
 */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
    (void)context;
    is_interrupted = true;
    if (child > 0 && info->si_code != SI_KERNEL)
        kill(child, number);
}

void sf_profile_catch_interrupts(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_sigaction = on_interrupt, .sa_flags = SA_SIGINFO};
    for (size_t i = 0; i < SF_COUNT_OF(signals); i++) {
        struct sigaction old;
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

bool sf_profile_is_interrupted(void)
{
    return is_interrupted;
}

/* 0 if there is no such process. The line is "pid (name) state parent ...". */
static pid_t parent_of(pid_t pid)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/%d/stat", (int)pid);
    FILE *file = fopen(line, "re");
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    const char *end = strrchr(line, ')');
    return end && strlen(end) > 4 ? (pid_t)strtol(end + 4, NULL, 10) : 0;
}

/* Whether this process has children that are not among the earlier ones, which they may join. */
static bool find_new_children(bool are_earlier)
{
    siginfo_t ignored;
    bool is_found = false;
    DIR *all = waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) ? NULL : opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0 || sf_map_find(&earlier_children, (uint64_t)pid) || parent_of(pid) != getpid())
            continue;
        is_found = true;
        if (are_earlier)
            (void)sf_map_put(&earlier_children, (uint64_t)pid, 0);
    }
    if (all)
        closedir(all);
    return is_found;
}

bool sf_program_has_survivors(void)
{
    return find_new_children(false);
}

/* The program may change its user, or have a daemon of ours start a JVM with its environment. */
bool sf_is_of_program(const struct ucred *peer, const void *unused)
{
    (void)unused;
    if (peer->uid == geteuid())
        return true;
    pid_t ancestor = peer->pid;
    for (unsigned i = 0; i < MOST_GENERATIONS && ancestor > 0 && ancestor != getpid(); i++)
        ancestor = parent_of(ancestor);
    return ancestor == getpid();
}

/* The JVM splits its variables at white space outside quotes, and knows no escapes. */
static void print_quoted(const char *text, FILE *out)
{
    for (; *text; text++) {
        if (strchr(" \t\n\v\f\r'", *text))
            fprintf(out, "\"%c\"", *text);
        else if (*text == '"')
            fputs("'\"'", out);
        else
            putc(*text, out);
    }
}

/* JAVA_TOOL_OPTIONS is read first, so the agent is ready before any Java agent runs. */
static const char *choose_variable(char *const *command, size_t added)
{
    const char *earlier = getenv("JAVA_TOOL_OPTIONS");
    bool is_usable = !earlier || strlen(earlier) + added < JDK_8_OPTIONS_SIZE;
    for (; *command; command++)
        is_usable = is_usable && !strstr(*command, "JAVA_TOOL_OPTIONS=");
    return is_usable ? "JAVA_TOOL_OPTIONS" : "_JAVA_OPTIONS";
}

static bool put_in_environment(char *const *command, const char *options, struct sf_error *error)
{
    char library[PATH_MAX];
    if (!sf_find_library(SF_AGENT_LIBRARY, library, error))
        return false;
    char *value = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&value, &size);
    if (!text)
        return sf_fail_no_memory(error);
    fputs("-agentpath:", text);
    print_quoted(library, text);
    fprintf(text, "=%s", options);
    const char *variable = choose_variable(command, (size_t)ftell(text) + 1);
    const char *earlier = getenv(variable);
    if (earlier)
        fprintf(text, " %s", earlier);
    bool is_set = fclose(text) == 0 && setenv(variable, value, true) == 0;
    free(value);
    return is_set || sf_fail_no_memory(error);
}

static bool start_any(char *const *command, const char *options, pid_t *started,
                      struct sf_error *error)
{
    if (!put_in_environment(command, options, error))
        return false;
    /* A process that daemonises then stays a descendant. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    *started = sf_subprocess_run(command, &(struct sf_subprocess_options){.input = SF_INHERIT,
                                                                          .output = SF_INHERIT,
                                                                          .errors = SF_INHERIT});
    return *started > 0 || sf_fail(error, "cannot run %s: %s", command[0], strerror(errno));
}

/* It is only there to end a poll(). */
static void on_child(int number)
{
    (void)number;
}

bool sf_program_start(char *const *command, const char *agent_options, struct sf_error *error)
{
    pid_t started = 0;
    (void)find_new_children(true);
    if (!(sf_is_launcher(command[0]) ? sf_launch_with_agent(command, SF_AGENT_LIBRARY,
                                                            agent_options, false, &started, error)
                                     : start_any(command, agent_options, &started, error)))
        return false;
    child = started;
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART}, NULL);
    return true;
}

/* False if no process has ended. */
static bool collect(int flags)
{
    int status = 0;
    pid_t ended = (pid_t)TEMP_FAILURE_RETRY(waitpid(-1, &status, flags));
    if (child > 0 && (ended == child || ended < 0)) {
        child = 0;
        child_status = status;
    }
    return ended > 0;
}

bool sf_program_is_running(void)
{
    while (collect(WNOHANG))
        continue;
    return child > 0;
}

bool sf_program_has_failed(void)
{
    return child_status != 0;
}

bool sf_program_finish(void)
{
    while (child > 0)
        (void)collect(0);
    sf_map_deinit(&earlier_children);
    if (is_interrupted || child_status == 0)
        return true;
    if (WIFSIGNALED(child_status))
        sf_print_message("the program was ended by a signal: %s",
                         strsignal(WTERMSIG(child_status)));
    else
        sf_print_message("the program exited with status %d", WEXITSTATUS(child_status));
    return false;
}
