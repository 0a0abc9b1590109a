/* The parts of the 64-bit little-endian Mach-O format that images and cores share. */
#ifndef SF_IMAGE_MACHO_FORMAT_H
#define SF_IMAGE_MACHO_FORMAT_H

#include "surefoot.h"

#define SF_MACHO_MAGIC 0xfeedfacfU
#define SF_MACHO_IN_SHARED_CACHE 0x80000000U

enum {
    SF_MACHO_X86_64 = 0x01000007,
    SF_MACHO_ARM64 = 0x0100000c,
};

enum {
    SF_MACHO_CORE = 4,
    SF_MACHO_LOADER = 7,
};

enum {
    SF_LC_SYMTAB = 0x2,
    SF_LC_THREAD = 0x4,
    SF_LC_ID_DYLIB = 0xd,
    SF_LC_ID_DYLINKER = 0xf,
    SF_LC_SEGMENT_64 = 0x19,
    SF_LC_UUID = 0x1b,
    SF_LC_FUNCTION_STARTS = 0x26,
    SF_LC_NOTE = 0x31,
};

enum {
    SF_MACHO_READ = 1,
    SF_MACHO_WRITE = 2,
    SF_MACHO_EXECUTE = 4,
};

#define SF_UUID_SIZE 16

struct sf_macho_header {
    uint32_t magic, cpu, cpu_subtype, file_type, command_count, commands_size, flags, reserved;
};

struct sf_macho_segment {
    uint32_t command, command_size;
    char name[16];
    uint64_t address, size, file_offset, file_size;
    uint32_t max_protection, protection, section_count, flags;
};

/* Steps through the load commands after a header. */
struct sf_macho_commands {
    const struct sf_memory *memory;
    struct sf_macho_header header;
    enum sf_arch arch;
    uint64_t end;
    /* The current one. */
    uint64_t address;
    uint32_t type, size;
};

/* False unless there is a Mach-O header for x86-64 or AArch64 at `address`. */
bool sf_macho_commands_init(struct sf_macho_commands *commands, const struct sf_memory *memory,
                            uint64_t address);
bool sf_macho_commands_next(struct sf_macho_commands *commands);

/* Reads from within the current command. */
bool sf_macho_command_read(const struct sf_macho_commands *commands, uint64_t offset, void *out,
                           size_t size);

/* sf_macho_command_read() of a whole segment command. False for any other. */
bool sf_macho_command_segment(const struct sf_macho_commands *commands,
                              struct sf_macho_segment *segment);

/* A Mach-O protection as ELF's PF_R, PF_W and PF_X. */
uint32_t sf_macho_flags(uint32_t protection);

#endif
