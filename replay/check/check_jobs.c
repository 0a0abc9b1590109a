#include "replay/check/check_jobs.h"

#include "oracle/session/subprocess.h"
#include "replay/show/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct pack_job {
    struct sf_check *check;
    const char *path;
    pid_t child;
    int text;   /* a memory file with the child's standard output */
    int result; /* a memory file with {"failures": [...], "error": "..."} */
};

static bool check_in_child(void *context)
{
    const struct pack_job *job = context;
    struct sf_json failures = sf_json_array();
    struct sf_json result = sf_json_object();
    struct sf_error error;
    if (!sf_check_pack(job->check, job->path, &failures, &error))
        sf_json_add_text(&result, "error", error.message);
    sf_json_add(&result, "failures", failures);
    return fflush(stdout) == 0 && !result.failed &&
           json_object_to_fd(job->result, result.value, 0) == 0;
}

static struct pack_job start(struct sf_check *check, const char *path)
{
    struct pack_job job = {check, path, -1, memfd_create("text", 0), memfd_create("result", 0)};
    if (job.text >= 0 && job.result >= 0)
        job.child = sf_subprocess_call(check_in_child, &job, job.text);
    return job;
}

static void copy_to_output(int file)
{
    char buffer[BUFSIZ];
    ssize_t size = 0;
    for (off_t at = 0; (size = pread(file, buffer, sizeof buffer, at)) > 0; at += size)
        fwrite(buffer, 1, (size_t)size, stdout);
}

static void add_test(struct sf_check_outcome *outcome, const char *path, const char *error,
                     json_object *failures)
{
    char summary[512] = "";
    size_t count = failures ? json_object_array_length(failures) : 0;
    for (size_t i = 0; i < count; i++)
        sf_json_add(&outcome->failures, NULL,
                    sf_json_share(json_object_array_get_idx(failures, i)));
    if (count) {
        json_object *first = json_object_array_get_idx(failures, 0);
        snprintf(summary, sizeof summary, "%s is %s in snapshot %" PRIu64 "%s",
                 sf_json_get_text(first, "walker"), sf_json_get_text(first, "verdict"),
                 sf_json_get_number(first, "snapshot"), count > 1 ? ", and more fail" : "");
    }
    struct sf_json test = sf_json_object();
    sf_json_add_text(&test, "name", path);
    sf_json_add_text(&test, "failure", error ? error : summary);
    sf_json_add(&outcome->tests, NULL, test);
}

static void finish(const struct pack_job *job, struct sf_check_outcome *outcome)
{
    int status = sf_subprocess_wait(job->child);
    copy_to_output(job->text);
    lseek(job->result, 0, SEEK_SET);
    json_object *result = status == 0 ? json_object_from_fd(job->result) : NULL;
    const char *error = sf_json_get_text(result, "error");
    if (error)
        sf_print_message("%s", error);
    if (!result) {
        error = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "out of memory or processes";
        sf_print_message("%s: the check did not finish: %s", job->path, error);
    }
    outcome->has_unusable_input |= error != NULL;
    add_test(outcome, job->path, error, json_object_object_get(result, "failures"));
    json_object_put(result);
    close(job->text);
    close(job->result);
}

void sf_check_packs(struct sf_check *check, char *const *paths, size_t count, size_t jobs,
                    struct sf_check_outcome *outcome)
{
    struct pack_job running[SF_MAX_JOBS] = {0};
    *outcome = (struct sf_check_outcome){sf_json_array(), sf_json_array(), false};
    for (size_t started = 0, finished = 0; finished < count; finished++) {
        for (; started < count && started - finished < jobs; started++)
            running[started % SF_MAX_JOBS] = start(check, paths[started]);
        finish(&running[finished % SF_MAX_JOBS], outcome);
        if (isatty(STDERR_FILENO) && finished + 1 < count)
            fprintf(stderr, "%zu of %zu packs\r", finished + 1, count);
    }
}
