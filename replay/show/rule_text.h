#ifndef SF_REPLAY_SHOW_RULE_TEXT_H
#define SF_REPLAY_SHOW_RULE_TEXT_H

#include "walker/api/inspection.h"

#include <stdio.h>

/* "rsp+16" or "[cfa-8]", where cfa is the caller's sp. */
void sf_print_location(FILE *stream, const struct sf_arch_info *arch, struct sf_location location);

/* "cfa=rsp+16 ra=[cfa-8] rbp=[cfa-16]". Leaves out registers that are unchanged or unknown. */
void sf_print_rule(FILE *stream, const struct sf_arch_info *arch, const struct sf_rule *rule);

/* The same, and then "method=[rbp-24]" if that is known. */
void sf_print_inspected_rule(FILE *stream, const struct sf_arch_info *arch,
                             const struct sf_inspection *inspection);

#endif
