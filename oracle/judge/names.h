/* Keys for method names, which the VM, JVMTI and jstack each spell in their own way. */
#ifndef SF_ORACLE_JUDGE_NAMES_H
#define SF_ORACLE_JUDGE_NAMES_H

#include "surefoot.h"

enum sf_name_detail {
    SF_NAME_FULL,
    /* What jstack shows: no signature. A hidden class's suffix is ignored too, since it may be an
     * address or a hash. */
    SF_NAME_SHORT,
};

/* `name` is as in struct sf_answer_frame. For SF_NAME_SHORT the signature may be absent. */
uint64_t sf_key_of_name(const char *name, enum sf_name_detail detail);

uint64_t sf_key_of_description(const struct sf_description *names, enum sf_name_detail detail);

#endif
