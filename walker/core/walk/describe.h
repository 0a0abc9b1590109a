/* Variants of sf_describe() that read fewer names, or write into the caller's buffer. */
#ifndef SF_CORE_DESCRIBE_H
#define SF_CORE_DESCRIBE_H

#include "surefoot.h"

/* How much to find out about a Java frame. Each name costs reads, so ask only for those needed. */
enum sf_detail {
    SF_DETAIL_ALL,
    SF_DETAIL_NO_SOURCE, /* no file or line */
    SF_DETAIL_NAMES,     /* nor a signature */
};

/* A buffer that strings are appended to. */
struct sf_text_buffer {
    char *next, *end;
    const char *empty; /* the empty string, which is given for every unknown name */
    bool is_full;      /* something has been left out */
};

const char *sf_keep_string(const char *text, struct sf_text_buffer *buffer);

void sf_describe_in_detail(struct sf_walker *walker, const struct sf_frame *frame,
                           enum sf_detail detail, struct sf_description *description);

/* The same, with all of the text in the buffer. */
void sf_describe_into(struct sf_walker *walker, const struct sf_frame *frame, enum sf_detail detail,
                      struct sf_text_buffer *buffer, struct sf_description *description);

/* False if a read has failed, so that another try may give more. */
static inline bool sf_is_named(const struct sf_frame *frame, const struct sf_description *names,
                               enum sf_detail detail)
{
    if (!frame->method)
        return frame->kind != SF_FRAME_STUB || *names->name;
    return *names->class_name && *names->name && (*names->signature || detail == SF_DETAIL_NAMES);
}

#endif
