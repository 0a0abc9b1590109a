#include "fuzz/tools/core_writer.h"

void sf_put_note(struct sf_buffer *notes, uint32_t type, const void *body, size_t size)
{
    static const char padding[8];
    sf_put_bytes(notes, &(Elf64_Nhdr){sizeof "CORE", (uint32_t)size, type}, sizeof(Elf64_Nhdr));
    sf_put_bytes(notes, "CORE\0\0\0", 8);
    sf_put_bytes(notes, body, size);
    sf_put_bytes(notes, padding, (0 - size) % 4);
}

struct sf_buffer sf_elf_core(Elf64_Phdr *segments, size_t count, const struct sf_buffer *contents)
{
    Elf64_Ehdr header = {.e_ident = ELFMAG "\2\1\1",
                         .e_type = ET_CORE,
                         .e_machine = EM_X86_64,
                         .e_version = EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof *segments,
                         .e_phnum = (uint16_t)count};
    for (size_t i = 0, offset = sizeof header + count * sizeof *segments; i < count; i++) {
        segments[i].p_offset = offset;
        offset += segments[i].p_filesz;
    }
    struct sf_buffer core = {0};
    sf_put_bytes(&core, &header, sizeof header);
    sf_put_bytes(&core, segments, count * sizeof *segments);
    sf_put_bytes(&core, contents->items, contents->count);
    return core;
}
