/* Parses any bytes as a line of /proc/PID/maps, and as a symbol to demangle. */
#include "fuzz/engine/target.h"
#include "walker/api/image.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *line = strndup((const char *)data, size);
    sf_require(line, "the fuzzer has memory");
    char name[512];
    const char *demangled = sf_demangle(line, name, sizeof name);
    sf_require(demangled == line || strlen(demangled) < sizeof name, "a name ends in its buffer");
    struct sf_mapping mapping;
    if (sf_mapping_parse(line, &mapping))
        sf_require(sf_mapping_path_length(mapping.path) <= size, "a path comes from the line");
    free(line);
    return 0;
}
