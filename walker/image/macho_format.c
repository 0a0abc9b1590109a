#include "walker/image/macho_format.h"

#include "walker/core/base/memory.h"
#include "walker/image/elf_format.h"

bool sf_macho_commands_init(struct sf_macho_commands *commands, const struct sf_memory *memory,
                            uint64_t address)
{
    struct sf_macho_header header;
    if (!sf_read(memory, address, &header, sizeof header) || header.magic != SF_MACHO_MAGIC ||
        (header.cpu != SF_MACHO_X86_64 && header.cpu != SF_MACHO_ARM64))
        return false;
    *commands = (struct sf_macho_commands){
        .memory = memory,
        .header = header,
        .arch = header.cpu == SF_MACHO_X86_64 ? SF_ARCH_X86_64 : SF_ARCH_AARCH64,
        .end = address + sizeof header + header.commands_size,
        .address = address + sizeof header,
    };
    return commands->end >= commands->address;
}

bool sf_macho_commands_next(struct sf_macho_commands *commands)
{
    uint32_t words[2];
    uint64_t address = commands->address + commands->size;
    if (!sf_read(commands->memory, address, words, sizeof words) || words[1] < sizeof words ||
        words[1] > commands->end - address)
        return false;
    commands->address = address;
    commands->type = words[0];
    commands->size = words[1];
    return true;
}

bool sf_macho_command_read(const struct sf_macho_commands *commands, uint64_t offset, void *out,
                           size_t size)
{
    return offset <= commands->size && size <= commands->size - offset &&
           sf_read(commands->memory, commands->address + offset, out, size);
}

bool sf_macho_command_segment(const struct sf_macho_commands *commands,
                              struct sf_macho_segment *segment)
{
    return commands->type == SF_LC_SEGMENT_64 &&
           sf_macho_command_read(commands, 0, segment, sizeof *segment);
}

uint32_t sf_macho_flags(uint32_t protection)
{
    return (protection & SF_MACHO_READ ? PF_R : 0U) | (protection & SF_MACHO_WRITE ? PF_W : 0U) |
           (protection & SF_MACHO_EXECUTE ? PF_X : 0U);
}
