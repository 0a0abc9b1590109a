#include "live/agent/capstone_hooks.h"

#include <capstone/capstone.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* While it decodes, Capstone allocates only a copy of an alias's short template. Each handle also
 * keeps a block or two for good. All that is larger is allocated when a handle is opened. */
#define BLOCK_SIZE 256
#define BLOCK_COUNT 512

static _Alignas(max_align_t) char blocks[BLOCK_COUNT][BLOCK_SIZE];
static _Atomic bool is_used[BLOCK_COUNT];

static void *allocate(size_t size)
{
    for (size_t i = 0; size <= BLOCK_SIZE && i < BLOCK_COUNT; i++)
        if (!is_used[i] && !atomic_exchange(&is_used[i], true))
            return blocks[i];
    return malloc(size);
}

static void release(void *memory)
{
    uintptr_t offset = (uintptr_t)memory - (uintptr_t)blocks;
    if (offset < sizeof blocks)
        is_used[offset / BLOCK_SIZE] = false;
    else
        free(memory);
}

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
        const char *argument = strchr("efg", conversion) ? NULL : va_arg(arguments, const char *);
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

/* Only cs_disasm() reallocates, and the walker decodes with cs_disasm_iter(). */
void sf_capstone_hooks_install(void)
{
    cs_opt_mem hooks = {allocate, calloc, realloc, release, format_words};
    cs_option(0, CS_OPT_MEM, (size_t)&hooks);
}
