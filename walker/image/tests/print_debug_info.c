/* print_debug_info FILE: for each address on standard input, prints its sources as
 * `eu-addr2line --functions --inlines --basenames` would, less the columns. With a second argument,
 * it prints the symbol and the unwind rule instead. */
#include "walker/image/debug_info.h"
#include "walker/image/tables.h"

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

static void print_tables(const struct sf_image *image, uint64_t address)
{
    const struct sf_wanted wanted = {.addresses = &address, .count = 1};
    struct sf_symbol_table symbols = {0};
    struct sf_unwind_table unwind = {0};
    if (!sf_image_functions(image, &wanted, &symbols) ||
        !sf_image_unwind_rules(image, &wanted, &unwind))
        abort();
    const struct sf_module module = {.functions = symbols.symbols.items,
                                     .function_count = symbols.symbols.count,
                                     .rows = unwind.rows.items,
                                     .row_count = unwind.rows.count,
                                     .rules = unwind.rules.items,
                                     .rule_count = unwind.rules.count};
    const struct sf_symbol *symbol = sf_module_function(&module, address);
    const struct sf_rule *rule = sf_module_rule(&module, address);
    printf("%s %" PRId32 "\n", symbol ? symbol->name : "??", rule ? rule->caller_sp.offset : -1);
    sf_symbol_table_deinit(&symbols);
    sf_unwind_table_deinit(&unwind);
}

int main(int argc, char **argv)
{
    struct sf_error error;
    struct sf_image *image = argc > 1 ? sf_image_open(argv[1], &error) : NULL;
    if (!image)
        return 1;
    sf_image_enable_debug_info(image, "");
    sf_image_find_debug_file(image, "", argv[1]);
    for (char line[64]; fgets(line, sizeof line, stdin);)
        (argc > 2 ? print_tables : print_sources)(image, strtoull(line, NULL, 16));
    sf_image_destroy(image);
    return 0;
}
