/* An audit's report (docs/audit.md). The text is made from the JSON. */
#ifndef SF_REPLAY_AUDIT_REPORT_H
#define SF_REPLAY_AUDIT_REPORT_H

#include "replay/audit/audit.h"
#include "replay/read/base/json.h"

#include <stdio.h>

struct sf_json sf_audit_to_json(const struct sf_audit *audit);

void sf_print_audit(FILE *stream, json_object *report);

/* One item of the report's `findings`, with its code. */
void sf_print_audit_finding(FILE *stream, json_object *finding);

struct sf_finding_words {
    const char *name; /* in JSON */
    const char *meaning;
};

/* By enum sf_finding_type. */
extern const struct sf_finding_words sf_finding_words[SF_FINDING_TYPE_COUNT];

#endif
