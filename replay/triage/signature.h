/* A short text that is the same for every incident of one bug, whatever the JDK, the addresses and
 * the tiers (docs/triage.md). */
#ifndef SF_REPLAY_TRIAGE_SIGNATURE_H
#define SF_REPLAY_TRIAGE_SIGNATURE_H

#include "replay/diagnose/cause.h"
#include "replay/read/base/json.h"

#define SF_SIGNATURE_SIZE 512
#define SF_MAX_SIGNATURES 12

/* Zero-initialise one to start. */
struct sf_signature {
    /* The first is this input's. The others are what an input that shows less would give for the
     * same incident: one without symbols, say, or without inlined frames. */
    char texts[SF_MAX_SIGNATURES][SF_SIGNATURE_SIZE];
    size_t count;
    bool is_partial; /* this input may be such a one */
};

/* Does nothing once it is full. */
void sf_signature_add(struct sf_signature *signature, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds the members `signatures` and `partial`. */
void sf_signature_to_json(const struct sf_signature *signature, struct sf_json *json);

void sf_sign_crash(const struct sf_crash *crash, const struct sf_cause *cause,
                   struct sf_signature *signature);
void sf_sign_hang(const struct sf_findings *findings, struct sf_signature *signature);

#endif
