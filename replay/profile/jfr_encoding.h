/* Flight Recorder's numbers and strings, and the types that Surefoot's recordings declare. */
#ifndef SF_REPLAY_PROFILE_JFR_ENCODING_H
#define SF_REPLAY_PROFILE_JFR_ENCODING_H

#include "corpus/pack/codec.h"

/* Their fields, in the order in which they are written, are in jfr_encoding.c. */
enum sf_jfr_type {
    SF_JFR_METADATA,
    SF_JFR_CHECKPOINT,
    SF_JFR_BOOLEAN,
    SF_JFR_INT,
    SF_JFR_LONG,
    SF_JFR_STRING,
    SF_JFR_CATEGORY,
    SF_JFR_LABEL,
    SF_JFR_TIMESTAMP,
    SF_JFR_EXECUTION_SAMPLE,
    SF_JFR_ASYNC_STACK_TRACE,
    SF_JFR_ACTIVE_SETTING,
    SF_JFR_STACK_FRAME,
    /* These are kept in constant pools, and referred to by key. */
    SF_JFR_CLASS,
    SF_JFR_CLASS_LOADER,
    SF_JFR_FRAME_TYPE,
    SF_JFR_METHOD,
    SF_JFR_MODULE,
    SF_JFR_PACKAGE,
    SF_JFR_STACK_TRACE,
    SF_JFR_SYMBOL,
    SF_JFR_THREAD,
    SF_JFR_THREAD_GROUP,
    SF_JFR_THREAD_STATE,
    SF_JFR_TYPE_COUNT,
};

#define SF_JFR_FIRST_POOLED SF_JFR_CLASS

/* For every integer, boolean, key and count. */
void sf_jfr_put_number(struct sf_buffer *out, uint64_t number);

/* Cleans the text, which may be NULL. */
void sf_jfr_put_string(struct sf_buffer *out, const char *text);

/* What comes before an event's body of this size. */
void sf_jfr_put_event_size(struct sf_buffer *out, size_t body_size);

/* Appends `body` after its size, and empties it. */
void sf_jfr_put_event(struct sf_buffer *out, struct sf_buffer *body);

void sf_jfr_put_metadata(struct sf_buffer *out);

#endif
