/* print_debug_info FILE: for each address on standard input, prints its sources as
 * `eu-addr2line --functions --inlines --basenames` would, less the columns. With a second argument,
 * it prints the symbol and the unwind rule instead. */
#include "walker/core/unwind/unwind.h"
#include "walker/image/debug_info.h"
#include "walker/image/library.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_sources(const struct sf_image *image, uint64_t address)
{
    struct sf_source sources[SF_MAX_SOURCES];
    size_t count = sf_image_sources(image, address, sources);
    for (size_t i = 0; i < count; i++)
        printf("%s\n%s:%" PRId32 "\n", sources[i].function ? sources[i].function : "??",
               sources[i].file ? sources[i].file : "??", sources[i].line);
}

static void print_tables(struct sf_library *library, uint64_t address)
{
    if (!sf_library_cover(library, &(struct sf_wanted){.addresses = &address, .count = 1}))
        abort();
    const struct sf_symbol *symbol = sf_module_function(&library->module, address);
    struct sf_rule rule = sf_module_row(&library->module, NULL, address).rule;
    printf("%s %" PRId32 "\n", symbol ? symbol->name : "??",
           rule.kind == SF_RULE_NONE ? -1 : rule.caller_sp.offset);
}

int main(int argc, char **argv)
{
    struct sf_error error;
    struct sf_image *image = argc > 1 ? sf_image_open(argv[1], &error) : NULL;
    if (!image)
        return 1;
    sf_image_enable_debug_info(image, "");
    sf_image_find_debug_file(image, "", argv[1]);
    struct sf_library library;
    if (!sf_library_init(&library, image, "", 0, sf_image_layout(image)->start))
        abort();
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        if (argc > 2)
            print_tables(&library, strtoull(line, NULL, 16));
        else
            print_sources(image, strtoull(line, NULL, 16));
    }
    sf_library_deinit(&library);
    return 0;
}
