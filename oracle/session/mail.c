#include "oracle/session/mail.h"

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

void sf_mail_read(struct sf_mail *mail, struct sf_mailbox *mailbox, const struct sf_jstack *jstack)
{
    struct sf_snapshot *snapshot = &mail->snapshot;
    mailbox->text[sizeof mailbox->text - 1] = '\0';
    *snapshot = (struct sf_snapshot){.thread = mailbox->thread,
                                     .stack_end = mailbox->stack_end,
                                     .tid = mailbox->tid,
                                     .thread_name = text_at(mailbox, mailbox->thread_name),
                                     .label = text_at(mailbox, mailbox->label),
                                     .answers = mail->answers};
    size_t used = 0;
    bool is_stopped = false;
    for (size_t i = 0; i < mailbox->answer_count && i < SF_MAILBOX_ANSWERS; i++) {
        struct sf_mailed_answer mailed = mailbox->answers[i];
        if (mailed.frame_count > SF_COUNT_OF(mailbox->frames) - used)
            break;
        mail->answers[snapshot->answer_count++] = (struct sf_answer){
            mailed.source,       mailed.status,     mailed.flags, text_at(mailbox, mailed.note),
            mail->frames + used, mailed.frame_count};
        for (size_t end = used + mailed.frame_count; used < end; used++)
            mail->frames[used] = frame_of(mailbox, used);
        is_stopped |= mailed.source == SF_SOURCE_JVMTI;
    }
    if (is_stopped &&
        sf_jstack_answer(jstack, snapshot->tid, &mail->answers[snapshot->answer_count]))
        snapshot->answer_count++;
}
