#include "oracle/session/mailbox.h"

static const char *text_at(const struct sf_mailbox *mailbox, uint32_t offset)
{
    return offset && offset < sizeof mailbox->text ? mailbox->text + offset : NULL;
}

static struct sf_answer_frame frame_of(const struct sf_mailbox *mailbox, size_t index)
{
    const struct sf_claim *claim = &mailbox->frames[index].claim;
    const char *name = text_at(mailbox, mailbox->frames[index].name);
    return (struct sf_answer_frame){name,       claim->pc,   claim->sp,
                                    claim->bci, claim->line, claim->flags};
}

void sf_mailbox_read(struct sf_received_snapshot *received, struct sf_mailbox *mailbox,
                     const struct sf_jstack *jstack)
{
    struct sf_snapshot *snapshot = &received->snapshot;
    mailbox->text[sizeof mailbox->text - 1] = '\0';
    *snapshot = (struct sf_snapshot){.thread = mailbox->thread,
                                     .stack_end = mailbox->stack_end,
                                     .tid = mailbox->tid,
                                     .thread_name = text_at(mailbox, mailbox->thread_name),
                                     .label = text_at(mailbox, mailbox->label),
                                     .answers = received->answers};
    size_t used = 0;
    bool is_suspended = false;
    for (size_t i = 0; i < mailbox->answer_count && i < SF_MAILBOX_ANSWERS; i++) {
        struct sf_mailbox_answer sent = mailbox->answers[i];
        if (sent.frame_count > SF_COUNT_OF(mailbox->frames) - used)
            break;
        received->answers[snapshot->answer_count++] =
            (struct sf_answer){sent.source,
                               sent.status,
                               sent.flags,
                               text_at(mailbox, sent.note),
                               received->frames + used,
                               sent.frame_count};
        for (size_t end = used + sent.frame_count; used < end; used++)
            received->frames[used] = frame_of(mailbox, used);
        is_suspended |= sent.source == SF_SOURCE_JVMTI;
    }
    if (is_suspended &&
        sf_jstack_answer(jstack, snapshot->tid, &received->answers[snapshot->answer_count]))
        snapshot->answer_count++;
}
