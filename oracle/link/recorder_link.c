#include "oracle/link/recorder_link.h"

#include "oracle/jvm/loader_lock.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/threads.h"
#include "oracle/link/frame_listings.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static struct sf_shared *shared;
static int recorder;
static _Atomic bool is_up;
static sem_t mailbox_lock; /* also guards the socket */

bool sf_link_open(const char *descriptors)
{
    char *rest = NULL;
    int memory = (int)strtol(descriptors, &rest, 10);
    struct stat status;
    if (*rest != ',' || fstat(memory, &status) || status.st_size != sizeof *shared)
        return false;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    close(memory);
    recorder = (int)strtol(rest + 1, NULL, 10);
    is_up = shared != MAP_FAILED && !fcntl(recorder, F_SETFD, FD_CLOEXEC) &&
            !sem_init(&mailbox_lock, 0, 1);
    return is_up;
}

struct sf_shared *sf_link_shared(void)
{
    return shared;
}

const struct sf_probe_options *sf_link_options(void)
{
    return &shared->options;
}

bool sf_link_is_up(void)
{
    return is_up;
}

static void lock_mailbox(void)
{
    while (sem_wait(&mailbox_lock) && errno == EINTR)
        continue;
}

static bool exchange_and_unlock(enum sf_request request)
{
    uint8_t byte = (uint8_t)request;
    if (is_up)
        is_up = TEMP_FAILURE_RETRY(send(recorder, &byte, 1, MSG_NOSIGNAL)) == 1 &&
                TEMP_FAILURE_RETRY(recv(recorder, &byte, 1, 0)) == 1;
    sem_post(&mailbox_lock);
    return is_up;
}

bool sf_link_request(enum sf_request request)
{
    lock_mailbox();
    return exchange_and_unlock(request);
}

struct mailbox_writer {
    struct sf_mailbox *mailbox;
    uint32_t text_size;
    uint32_t frame_count;
};

static uint32_t add_text(struct mailbox_writer *writer, const char *text)
{
    size_t size = text && *text ? strlen(text) + 1 : 0;
    if (!size || size > sizeof writer->mailbox->text - writer->text_size)
        return 0;
    uint32_t offset = writer->text_size;
    memcpy(writer->mailbox->text + offset, text, size);
    writer->text_size += (uint32_t)size;
    return offset;
}

/* The VM makes a linker method for each signature, and gives them all the same jmethodID. */
static const char *name_of(uint64_t id)
{
    const struct sf_probe_method *method = sf_methods_find((jmethodID)id);
    bool is_linker =
        method && !method->bytecodes && strstr(method->name, "java/lang/invoke/MethodHandle.");
    return method && !is_linker ? method->name : NULL;
}

/* False if there is no room for it, and then its frames must not follow. */
static bool start_answer(struct mailbox_writer *writer, const struct sf_answer *answer)
{
    struct sf_mailbox *mailbox = writer->mailbox;
    if (mailbox->answer_count == SF_MAILBOX_ANSWERS ||
        answer->frame_count > SF_MAILBOX_FRAMES - writer->frame_count)
        return false;
    mailbox->answers[mailbox->answer_count++] =
        (struct sf_mailbox_answer){answer->source, answer->status, answer->flags,
                                   add_text(writer, answer->note), (uint32_t)answer->frame_count};
    return true;
}

static void add_frame(struct mailbox_writer *writer, struct sf_claim claim, const char *name)
{
    writer->mailbox->frames[writer->frame_count++] =
        (struct sf_mailbox_frame){claim, add_text(writer, name)};
}

static void add_answer(struct mailbox_writer *writer, const struct sf_probe_answer *answer)
{
    const struct sf_account *account = &answer->account;
    if (!start_answer(writer, &(struct sf_answer){account->source, answer->status,
                                                  answer->flags | account->lists, account->cause,
                                                  NULL, account->count}))
        return;
    for (size_t i = 0; i < account->count; i++)
        add_frame(writer, account->claims[i], name_of(account->claims[i].method));
}

static void add_listings(struct mailbox_writer *writer, struct sf_answer listings)
{
    if (!start_answer(writer, &listings))
        return;
    for (size_t i = 0; i < listings.frame_count; i++) {
        const struct sf_answer_frame *frame = &listings.frames[i];
        add_frame(writer,
                  (struct sf_claim){.pc = frame->pc,
                                    .sp = frame->sp,
                                    .bci = frame->bci,
                                    .line = frame->line,
                                    .flags = frame->flags},
                  frame->name);
    }
}

static int count_loader_changes(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(uint64_t *)count = library->dlpi_adds + library->dlpi_subs;
    return 1;
}

/* glibc puts a thread's descriptor just above its stack, except in the process's first thread. */
static uint64_t end_of_stack(uint64_t sp)
{
    uint64_t descriptor = (uint64_t)pthread_self();
    return gettid() != getpid() && descriptor > sp ? descriptor : 0;
}

bool sf_probe_submit(const ucontext_t *context, const struct sf_probe_answer *answers, size_t count,
                     const char *label)
{
    uint64_t loader_changes = 0;
    if (sf_loader_try_lock()) {
        dl_iterate_phdr(count_loader_changes, &loader_changes);
        sf_loader_unlock();
    }
    lock_mailbox();
    struct sf_mailbox *mailbox = &shared->mailbox;
    struct mailbox_writer writer = {mailbox, 1, 0};
    sf_probe_thread_state(context, &mailbox->thread);
    mailbox->stack_end = end_of_stack(mailbox->thread.registers.value[sf_machine.sp]);
    mailbox->tid = (uint64_t)gettid();
    if (loader_changes)
        mailbox->loader_changes = loader_changes;
    mailbox->thread_name = add_text(&writer, sf_probe_thread()->name);
    mailbox->label = add_text(&writer, label);
    mailbox->answer_count = 0;
    for (size_t i = 0; i < count; i++)
        add_answer(&writer, &answers[i]);
    add_listings(&writer, sf_list_frames(mailbox->thread.registers.pc, answers, count));
    return exchange_and_unlock(SF_REQUEST_SNAPSHOT);
}
