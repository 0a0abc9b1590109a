#ifndef SF_CORE_ERROR_H
#define SF_CORE_ERROR_H

#include "surefoot.h"

/* Sets the message, which is one line with no full stop. Returns false, for `return sf_fail(…)`. */
bool sf_fail(struct sf_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

bool sf_fail_no_memory(struct sf_error *error);

#endif
