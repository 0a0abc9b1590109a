#include "walker/core/base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool sf_fail(struct sf_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

bool sf_fail_no_memory(struct sf_error *error)
{
    return sf_fail(error, "out of memory");
}
