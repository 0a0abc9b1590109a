#include "replay/batch/jobs.h"

#include "oracle/session/subprocess.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* How far the other children may get ahead of a slow one. Each holds two descriptors. */
#define WINDOW 256

struct job {
    const struct sf_jobs *jobs;
    size_t index;
    pid_t child; /* 0 once it has ended */
    int status;
    int text, result; /* memory files with its standard output and its JSON */
};

static bool work_in_child(void *context)
{
    const struct job *job = context;
    struct sf_json result = job->jobs->work(job->jobs->context, job->index);
    return fflush(stdout) == 0 && !result.failed &&
           json_object_to_fd(job->result, result.value, 0) == 0;
}

/* False if no child was started. */
static bool start(struct job *job, const struct sf_jobs *jobs, size_t index)
{
    *job = (struct job){jobs, index, 0, -1, memfd_create("text", 0), memfd_create("result", 0)};
    pid_t child =
        job->text >= 0 && job->result >= 0 ? sf_subprocess_call(work_in_child, job, job->text) : -1;
    job->child = child > 0 ? child : 0;
    return job->child;
}

/* Returns how many jobs have ended: all of them if there is no child to wait for. */
static size_t wait_for_any(struct job *window)
{
    int status = -1;
    pid_t child = (pid_t)TEMP_FAILURE_RETRY(wait(&status));
    size_t ended = 0;
    for (struct job *job = window; job < window + WINDOW; job++) {
        if (job->child && (job->child == child || child < 0)) {
            job->child = 0;
            job->status = status;
            ended++;
        }
    }
    return ended;
}

static void copy_to_output(int file)
{
    char buffer[BUFSIZ];
    ssize_t size = 0;
    for (off_t at = 0; (size = pread(file, buffer, sizeof buffer, at)) > 0; at += size)
        fwrite(buffer, 1, (size_t)size, stdout);
}

static void finish(const struct sf_jobs *jobs, const struct job *job)
{
    copy_to_output(job->text);
    lseek(job->result, 0, SEEK_SET);
    json_object *result = job->status == 0 ? json_object_from_fd(job->result) : NULL;
    const char *trouble =
        WIFSIGNALED(job->status) ? strsignal(WTERMSIG(job->status)) : "out of memory or processes";
    jobs->finish(jobs->context, job->index, result, result ? NULL : trouble);
    json_object_put(result);
    close(job->text);
    close(job->result);
    if (isatty(STDERR_FILENO) && job->index + 1 < jobs->count)
        fprintf(stderr, "%zu of %zu %s\r", job->index + 1, jobs->count, jobs->unit);
}

void sf_jobs_run(const struct sf_jobs *jobs)
{
    struct job window[WINDOW] = {0};
    for (size_t started = 0, running = 0, finished = 0; finished < jobs->count;) {
        for (; started < jobs->count && running < jobs->parallel && started - finished < WINDOW;
             started++)
            running += start(&window[started % WINDOW], jobs, started);
        if (window[finished % WINDOW].child)
            running -= wait_for_any(window);
        else
            finish(jobs, &window[finished++ % WINDOW]);
    }
}
