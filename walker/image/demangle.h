#ifndef SF_IMAGE_DEMANGLE_H
#define SF_IMAGE_DEMANGLE_H

#include <stddef.h>

/* The symbol as a programmer writes it, such as "JavaThread::run()". Returns `buffer`, or `symbol`
 * itself if the result does not fit. Allocates nothing. */
const char *sf_demangle(const char *symbol, char *buffer, size_t size);

#endif
