/* as_macho_core IN OUT: rewrites an AArch64 ELF core as a Mach-O core. */
#include "replay/tests/macho_writer.h"

int main(int argc, char **argv)
{
    struct sf_core_dump core;
    struct sf_error error;
    struct sf_memory memory = sf_core_dump_view(&core);
    if (argc != 3)
        return 1;
    bool written =
        sf_core_dump_init(&core, argv[1], &error) && write_macho_core(argv[2], &core, &memory);
    sf_core_dump_deinit(&core);
    return !written;
}
