#include "walker/image/demangle.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <string.h>

/* libiberty keeps its work on the stack, in proportion to the symbol's length. */
#define MAX_SYMBOL_LENGTH 1024

struct output {
    char *buffer;
    size_t size;
    size_t used;
    bool overflowed;
};

static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (length >= output->size - output->used) {
        output->overflowed = true;
        return;
    }
    memcpy(output->buffer + output->used, text, length);
    output->used += length;
    output->buffer[output->used] = '\0';
}

const char *sf_demangle(const char *symbol, char *buffer, size_t size)
{
    /* What follows an @ is "plt", or a symbol version, which is dropped. */
    size_t length = strcspn(symbol, "@");
    char mangled[MAX_SYMBOL_LENGTH];
    if (length >= sizeof mangled)
        return symbol;
    memcpy(mangled, symbol, length);
    mangled[length] = '\0';

    struct output output = {.size = size};
    output.buffer = buffer;
    if (!cplus_demangle_v3_callback(mangled, DMGL_PARAMS | DMGL_ANSI, append, &output)) {
        output.used = 0;
        append(mangled, length, &output);
    }
    if (strcmp(symbol + length, "@plt") == 0)
        append(symbol + length, strlen(symbol + length), &output);
    return output.overflowed ? symbol : buffer;
}
