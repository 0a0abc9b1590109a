/* The audit of all of a JVM's generated code. */
#ifndef SF_REPLAY_AUDIT_AUDIT_H
#define SF_REPLAY_AUDIT_AUDIT_H

#include "replay/audit/findings.h"
#include "replay/audit/inventory.h"
#include "replay/read/input/input.h"

struct sf_audit {
    struct sf_input *input;
    struct sf_copy copy;
    struct sf_target target;  /* the copy */
    struct sf_walker *walker; /* of the copy */
    struct sf_inventory inventory;
    struct sf_audit_findings findings;
};

/* Copies the code, and lets a running JVM go on. The input must outlive the audit. */
struct sf_audit *sf_audit_create(struct sf_input *input, struct sf_error *error);
void sf_audit_destroy(struct sf_audit *audit);

/* Fills in the findings. `progress` may be NULL; else it is called on this thread, with how many
 * bytes of code are done. */
bool sf_audit_run(struct sf_audit *audit, unsigned jobs,
                  void (*progress)(uint64_t done, uint64_t all), struct sf_error *error);

/* Its counts pass, and no code was lost. */
bool sf_audit_passed(const struct sf_audit *audit);

#endif
