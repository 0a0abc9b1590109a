/* Mach-O cores, as macOS and lldb write them. */
#include "replay/read/base/page_cache.h"
#include "replay/read/core_file/core_formats.h"
#include "walker/api/image.h"

#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#define MAX_IMAGES 16384

enum {
    X86_THREAD_STATE64 = 4,
    ARM_THREAD_STATE64 = 6,
    X86_THREAD_STATE = 7, /* a flavour and a count, then one of the others */
};

static bool add_registers(struct sf_core_dump *core, const struct sf_macho_commands *commands,
                          uint64_t offset)
{
    const struct sf_arch_info *arch = sf_darwin_arch_info(core->arch);
    struct sf_core_thread thread = {0};
    uint64_t words[SF_REGISTER_COUNT + 1];
    if (!sf_macho_command_read(commands, offset, words,
                               (size_t)arch->signal_pc_offset + SF_WORD_SIZE))
        return true;
    for (unsigned i = 0; i < arch->register_count; i++)
        sf_register_set(&thread.registers, i,
                        words[arch->signal_register_offsets[i] / SF_WORD_SIZE]);
    thread.registers.pc = words[arch->signal_pc_offset / SF_WORD_SIZE] & arch->address_mask;
    return sf_array_push(&core->threads, thread);
}

/* A series of states, each after its flavour and its size in 32-bit words. */
static bool add_thread(struct sf_core_dump *core, const struct sf_macho_commands *commands)
{
    bool is_x86 = core->arch == SF_ARCH_X86_64;
    uint32_t state[2];
    for (uint64_t at = 8; sf_macho_command_read(commands, at, state, sizeof state);) {
        at += sizeof state;
        if (state[0] == (is_x86 ? X86_THREAD_STATE64 : ARM_THREAD_STATE64))
            return add_registers(core, commands, at);
        if (!is_x86 || state[0] != X86_THREAD_STATE)
            at += state[1] * sizeof(uint32_t);
    }
    return true;
}

static bool add_image(struct sf_core_dump *core, uint64_t address, const char *path)
{
    const struct sf_core_segment *segment = sf_core_segment_at(core, address);
    struct sf_mapping mapping = {.start = address,
                                 .end = address + SF_PAGE_SIZE,
                                 .readable = true,
                                 .executable = !segment || segment->flags & PF_X,
                                 .path = (char *)path};
    return core->mappings.count == MAX_IMAGES || mapping.end < address ||
           sf_mappings_add(&core->mappings, &mapping);
}

/* lldb's note "all image infos". Its offsets are in the file. */
static bool add_listed_images(struct sf_core_dump *core, const struct sf_memory *file,
                              uint64_t note)
{
    struct {
        uint32_t version, count;
        uint64_t entries;
        uint32_t entry_size, unused;
    } header;
    struct {
        uint64_t path;
        unsigned char uuid[SF_UUID_SIZE];
        uint64_t address;
    } entry;
    if (!sf_read(file, note, &header, sizeof header) || header.version != 1)
        return true;
    for (uint64_t i = 0;
         i < header.count && i < MAX_IMAGES &&
         sf_read(file, header.entries + i * header.entry_size, &entry, sizeof entry);
         i++) {
        char path[PATH_MAX];
        struct sf_listed_image listed = {.address = entry.address};
        memcpy(listed.uuid, entry.uuid, sizeof listed.uuid);
        if (sf_read_string(file, entry.path, path, sizeof path) &&
            !(add_image(core, entry.address, path) && sf_array_push(&core->listed, listed)))
            return false;
    }
    return true;
}

/* Writes the image's install name, such as "@rpath/libjvm.dylib", to `path`. Returns the size of
 * its __TEXT. */
static uint64_t name_image(struct sf_macho_commands commands, char path[PATH_MAX])
{
    enum {
        MAX_COMMANDS = 1024
    };
    char name[PATH_MAX - 1] = "program";
    uint64_t size = 0;
    for (int i = 0; i < MAX_COMMANDS && sf_macho_commands_next(&commands); i++) {
        struct sf_macho_segment segment;
        uint32_t offset = 0;
        if (sf_macho_command_segment(&commands, &segment) &&
            strncmp(segment.name, "__TEXT", sizeof segment.name) == 0)
            size = segment.size;
        if ((commands.type == SF_LC_ID_DYLIB || commands.type == SF_LC_ID_DYLINKER) &&
            sf_macho_command_read(&commands, 8, &offset, sizeof offset))
            (void)sf_read_string(commands.memory, commands.address + offset, name, sizeof name);
    }
    snprintf(path, PATH_MAX, "%s%s", name[0] == '/' ? "" : "/", name);
    return size;
}

/* Scans a segment for Mach-O headers. The kernel's cores have no list of images, and the layout of
 * dyld's own list changes between releases. */
static bool add_dumped_images(struct sf_core_dump *core, const struct sf_core_segment *segment,
                              uint64_t *budget)
{
    struct sf_memory memory = sf_core_dump_view(core);
    uint64_t end = segment->flags & PF_X ? segment->dumped_size : 0;
    for (uint64_t at = 0; at < end && *budget != 0; --*budget) {
        struct sf_macho_commands commands;
        char path[PATH_MAX];
        uint64_t size = 0;
        if (sf_macho_commands_init(&commands, &memory, segment->start + at)) {
            size = name_image(commands, path);
            if (!add_image(core, segment->start + at, path))
                return false;
        }
        at += size > SF_PAGE_SIZE && size <= UINT32_MAX ? size - size % SF_PAGE_SIZE : SF_PAGE_SIZE;
    }
    return true;
}

static bool add_command(struct sf_core_dump *core, const struct sf_macho_commands *commands,
                        uint64_t *image_list)
{
    struct sf_macho_segment segment;
    struct {
        char owner[16];
        uint64_t offset;
    } note;
    if (commands->type == SF_LC_NOTE && sf_macho_command_read(commands, 8, &note, sizeof note) &&
        strncmp(note.owner, "all image infos", sizeof note.owner) == 0)
        *image_list = note.offset;
    if (commands->type == SF_LC_THREAD)
        return add_thread(core, commands);
    return !sf_macho_command_segment(commands, &segment) ||
           sf_core_dump_add_segment(
               core, (struct sf_core_segment){segment.address, segment.address + segment.size,
                                              segment.file_offset, segment.file_size,
                                              sf_macho_flags(segment.protection)});
}

bool sf_read_macho_core(struct sf_core_dump *core, struct sf_error *error)
{
    struct sf_memory file = sf_file_view(&core->fd);
    struct sf_macho_commands commands;
    if (!sf_macho_commands_init(&commands, &file, 0))
        return sf_fail(error, "the Mach-O file is truncated, or not from x86-64 or AArch64");
    if (commands.header.file_type != SF_MACHO_CORE)
        return sf_fail(error, "this Mach-O file is a program or library, not a core file");
    core->arch = commands.arch;
    core->os = "macos";
    sf_core_dump_extend_size(core, 0, commands.end);

    uint64_t image_list = 0;
    bool added = true;
    while (added && sf_macho_commands_next(&commands))
        added = add_command(core, &commands, &image_list);
    sf_core_dump_sort_segments(core);
    if (added && image_list)
        added = add_listed_images(core, &file, image_list);
    bool listed = core->mappings.count > 0;
    uint64_t budget = core->file_size / SF_PAGE_SIZE + 1;
    for (size_t i = 0; added && !listed && i < core->segments.count; i++)
        added = add_dumped_images(core, &core->segments.items[i], &budget);
    return added || sf_fail_no_memory(error);
}
