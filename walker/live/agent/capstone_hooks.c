#include "walker/live/agent/capstone_hooks.h"

#include "walker/core/analysis/capstone_memory.h"

#include <string.h>

/* Every conversion that Capstone uses takes one integer or pointer, apart from a few of floating
 * point, which come last in their format. */
static int format_words(char *out, size_t size, const char *format, va_list arguments)
{
    size_t length = 0;
    while (*format && length + 1 < size) {
        if (*format != '%' || *++format == '%') {
            out[length++] = *format++;
            continue;
        }
        format += strspn(format, "0123456789#.+-hlz");
        char conversion = *format;
        format += conversion != '\0';
        const char *argument = strchr("efg", conversion) ? "" : va_arg(arguments, const char *);
        if (conversion == 'c') {
            out[length++] = (char)(uintptr_t)argument;
            continue;
        }
        for (const char *text = conversion == 's' ? argument : "0"; *text && length + 1 < size;)
            out[length++] = *text++;
    }
    if (size > 0)
        out[length] = '\0';
    return (int)length;
}

void sf_capstone_hooks_install(void)
{
    sf_capstone_memory_install(format_words);
}
