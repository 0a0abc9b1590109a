#include "replay/validate/child.h"

#include "oracle/session/subprocess.h"
#include "walker/api/base.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_LOG (1 << 20)

static const struct timespec poll_period = {.tv_nsec = 50L * 1000 * 1000};
static sigset_t watched, original_mask;
static bool is_interrupted;

void sf_children_watch(void)
{
    sigemptyset(&watched);
    sigaddset(&watched, SIGCHLD);
    sigaddset(&watched, SIGHUP);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    sigprocmask(SIG_BLOCK, &watched, &original_mask);
}

bool sf_is_interrupted(void)
{
    return is_interrupted;
}

/* If a word does not fit, word_count becomes SF_MAX_WORDS, and sf_child_start() then fails. */
void sf_child_add(struct sf_child *child, const char *format, ...)
{
    char *word = child->text + child->text_size;
    size_t room = sizeof child->text - child->text_size;
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(word, room, format, arguments);
    va_end(arguments);
    if (size >= room || child->word_count >= SF_MAX_WORDS - 1) {
        child->word_count = SF_MAX_WORDS;
        return;
    }
    child->words[child->word_count++] = word;
    child->text_size += size + 1;
}

void sf_child_add_words(struct sf_child *child, const char *text)
{
    while (*(text += strspn(text, " \n"))) {
        size_t size = strcspn(text, " \n");
        sf_child_add(child, "%.*s", (int)size, text);
        text += size;
    }
}

void sf_child_add_surefoot(struct sf_child *child, const char *words)
{
    char path[PATH_MAX];
    sf_child_add(child, "%s", realpath("/proc/self/exe", path) ? path : "surefoot");
    sf_child_add_words(child, words);
}

static int open_in_folder(const struct sf_child *child, const char *name, int flags)
{
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", child->folder, name);
    return open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
}

/* The child inherits the limit on core files, so this process has it for a moment. */
static pid_t spawn_with_core_limit(const struct sf_child *child,
                                   const struct sf_subprocess_options *options)
{
    struct rlimit own;
    getrlimit(RLIMIT_CORE, &own);
    setrlimit(RLIMIT_CORE, &(struct rlimit){child->dumps_core ? own.rlim_max : 0, own.rlim_max});
    pid_t pid = sf_subprocess_run(child->words, options);
    if (pid < 0)
        dprintf(options->errors, "%s: %s\n", child->words[0], strerror(errno));
    setrlimit(RLIMIT_CORE, &own);
    return pid;
}

static pid_t spawn(const struct sf_child *child)
{
    const int files[] = {open("/dev/null", O_RDONLY | O_CLOEXEC),
                         open_in_folder(child, "out", O_TRUNC),
                         open_in_folder(child, "log", O_APPEND)};
    const struct sf_subprocess_options options = {
        files[0], files[1], files[2], child->folder, &original_mask, .has_own_group = true};
    pid_t pid = files[0] >= 0 && files[1] >= 0 && files[2] >= 0
                    ? spawn_with_core_limit(child, &options)
                    : -1;
    for (size_t i = 0; i < SF_COUNT_OF(files); i++)
        if (files[i] >= 0)
            close(files[i]);
    return pid;
}

bool sf_child_start(struct sf_child *child, const char *parent, const char *name, unsigned seconds)
{
    child->status = -1;
    if (is_interrupted || child->word_count == SF_MAX_WORDS ||
        snprintf(child->folder, sizeof child->folder, "%s/%s", parent, name) >= PATH_MAX ||
        (mkdir(child->folder, 0777) != 0 && errno != EEXIST))
        return false;
    pid_t pid = spawn(child);
    if (pid < 0)
        return false;
    /* qemu-user returns from posix_spawn before the child has its group. */
    setpgid(pid, pid);
    child->pid = pid;
    child->deadline = time(NULL) + seconds;
    return true;
}

/* The group is killed before its leader is reaped, so that its id cannot have been reused. */
static bool reap(struct sf_child *child)
{
    siginfo_t info = {0};
    waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    child->has_hung = !info.si_pid && time(NULL) > child->deadline;
    if (!info.si_pid && !child->has_hung && !is_interrupted)
        return false;
    kill(-child->pid, SIGKILL);
    int status = sf_subprocess_wait(child->pid);
    child->status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    child->pid = 0;
    return true;
}

static void await_signal(struct timespec longest)
{
    int number = sigtimedwait(&watched, NULL, &longest);
    is_interrupted |= number > 0 && number != SIGCHLD;
}

struct sf_child *sf_child_wait(struct sf_child *children, size_t count)
{
    for (;;) {
        bool any_runs = false;
        for (size_t i = 0; i < count; i++) {
            any_runs |= children[i].pid != 0;
            if (children[i].pid && reap(&children[i]))
                return &children[i];
        }
        if (!any_runs)
            return NULL;
        await_signal((struct timespec){.tv_sec = 1});
    }
}

bool sf_child_wait_for_cpu(struct sf_child *child, unsigned seconds)
{
    clockid_t clock;
    struct timespec used = {0};
    while (!reap(child)) {
        if (clock_getcpuclockid(child->pid, &clock) != 0 || clock_gettime(clock, &used) != 0 ||
            used.tv_sec >= seconds)
            return true;
        await_signal(poll_period);
    }
    return false;
}

bool sf_child_wait_for_file(struct sf_child *child, const char *name)
{
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", child->folder, name);
    for (; !reap(child); await_signal(poll_period))
        if (access(path, F_OK) == 0)
            return true;
    return false;
}

void sf_child_stop(struct sf_child *child)
{
    child->deadline = 0;
    sf_child_wait(child, 1);
}

int sf_child_run(struct sf_child *child, const char *parent, const char *name, unsigned seconds)
{
    if (sf_child_start(child, parent, name, seconds))
        sf_child_wait(child, 1);
    return child->status;
}

char *sf_read_text(const char *folder, const char *name, size_t limit)
{
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    char *text = file ? malloc(limit + 1) : NULL;
    if (text)
        text[fread(text, 1, limit, file)] = '\0';
    if (file)
        fclose(file);
    return text;
}

json_object *sf_child_json(const struct sf_child *child)
{
    char path[PATH_MAX + sizeof "/out"];
    snprintf(path, sizeof path, "%s/out", child->folder);
    return json_object_from_file(path);
}

void sf_child_last_error(const struct sf_child *child, char *out, size_t size)
{
    static const char prefix[] = "surefoot: ";
    char *log = sf_read_text(child->folder, "log", MAX_LOG);
    const char *last_error = "it said nothing";
    bool is_ours = false;
    for (char *rest = log, *line; (line = strsep(&rest, "\n"));) {
        bool has_prefix = strncmp(line, prefix, strlen(prefix)) == 0;
        if (has_prefix || (*line && !is_ours))
            last_error = has_prefix ? line + strlen(prefix) : line;
        is_ours |= has_prefix;
    }
    snprintf(out, size, "%s", last_error);
    free(log);
}

void sf_remove_folder(const char *parent, const char *name)
{
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s/%s", parent, name);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}
