/* ELF cores, as Linux, gdb and qemu write them. */
#include "replay/read/core_file/core_formats.h"
#include "replay/read/core_file/link_map.h"
#include "replay/read/stopped/kernel_registers.h"
#include "walker/api/image.h"

#include <gelf.h>
#include <string.h>

/* Each thread takes up to 12 KiB of notes, mostly for its vector registers. */
#define MAX_NOTES_SIZE (UINT64_C(1) << 31)

/* Offsets in the 64-bit struct elf_prstatus and struct elf_prpsinfo. */
enum {
    STATUS_SIGNAL = 12,
    STATUS_TID = 32,
    STATUS_REGISTERS = 112,
    INFO_PID = 24,
    INFO_PROGRAM = 40,
};

/* The index of a word in struct user_pac_mask. */
#define PAC_INSTRUCTION_MASK 1

struct note {
    char *bytes;
    size_t size;
};

/* Little-endian, and 0 beyond the note's end. */
static uint64_t number_at(struct note note, size_t offset, size_t width)
{
    uint64_t number = 0;
    if (offset <= note.size && width <= note.size - offset)
        memcpy(&number, note.bytes + offset, width);
    return number;
}

static uint64_t word_at(struct note note, size_t index)
{
    return number_at(note, index * sizeof(uint64_t), sizeof(uint64_t));
}

static bool is_text(struct note note, const char *text)
{
    return note.size == strlen(text) + 1 && memcmp(note.bytes, text, note.size) == 0;
}

static bool add_thread(struct sf_core_dump *core, struct note note)
{
    struct sf_core_thread thread = {.tid = number_at(note, STATUS_TID, 4),
                                    .signal = (int)number_at(note, STATUS_SIGNAL, 2)};
    if (note.size < STATUS_REGISTERS ||
        !sf_registers_from_kernel(core->arch, note.bytes + STATUS_REGISTERS,
                                  note.size - STATUS_REGISTERS, &thread.registers))
        return true;
    return sf_array_push(&core->threads, thread);
}

static bool add_mapping(struct sf_core_dump *core, struct sf_mapping mapping)
{
    /* gcore has no segment at all for a mapping that it leaves out, so that may be code. */
    const struct sf_core_segment *segment = sf_core_segment_at(core, mapping.start);
    mapping.executable = !segment || segment->flags & PF_X;
    mapping.writable = segment && segment->flags & PF_W;
    mapping.readable = !segment || segment->flags & PF_R;
    return mapping.end <= mapping.start || sf_mappings_add(&core->mappings, &mapping);
}

/* NT_FILE: a count, a page size, (start, end, page) for each mapping, then their paths. */
static bool add_files(struct sf_core_dump *core, struct note note)
{
    uint64_t count = word_at(note, 0);
    if (count > note.size / (3 * sizeof count))
        return true;
    size_t next_path = (2 + 3 * count) * sizeof count;
    for (size_t i = 0; i < count && next_path < note.size; i++) {
        char *path = note.bytes + next_path;
        next_path += strnlen(path, note.size - next_path) + 1;
        struct sf_mapping mapping = {.start = word_at(note, 2 + 3 * i),
                                     .end = word_at(note, 3 + 3 * i),
                                     .offset = word_at(note, 4 + 3 * i) * word_at(note, 1),
                                     .path = path};
        if (next_path <= note.size && !add_mapping(core, mapping))
            return false;
    }
    return true;
}

static uint64_t auxiliary_value(struct note note, uint64_t type)
{
    for (size_t i = 0; word_at(note, i) != AT_NULL; i += 2) {
        if (word_at(note, i) == type)
            return word_at(note, i + 1);
    }
    return 0;
}

static bool add_note(struct sf_core_dump *core, uint32_t type, struct note note)
{
    if (type == NT_PRSTATUS)
        return add_thread(core, note);
    if (type == NT_FILE)
        return add_files(core, note);
    if (type == NT_SIGINFO && core->threads.count == 1 && note.size >= sizeof core->signal)
        memcpy(&core->signal, note.bytes, sizeof core->signal);
    if (type == NT_PRPSINFO && note.size >= INFO_PROGRAM + sizeof core->program) {
        core->pid = number_at(note, INFO_PID, 4);
        memcpy(core->program, note.bytes + INFO_PROGRAM, sizeof core->program - 1);
    }
    if (type == NT_AUXV) {
        core->vdso = auxiliary_value(note, AT_SYSINFO_EHDR);
        core->loader = auxiliary_value(note, AT_BASE);
        core->program_headers = auxiliary_value(note, AT_PHDR);
        core->program_path = auxiliary_value(note, AT_EXECFN);
    }
    return true;
}

static bool read_notes(struct sf_core_dump *core, Elf *elf, const GElf_Phdr *header,
                       struct sf_error *error)
{
    if (header->p_offset >= core->file_size)
        return true;
    uint64_t size = core->file_size - header->p_offset;
    if (size > header->p_filesz)
        size = header->p_filesz;
    if (size > MAX_NOTES_SIZE)
        return sf_fail(error, "its notes are larger than the limit of 2 GiB");
    Elf_Data *data = elf_getdata_rawchunk(elf, (int64_t)header->p_offset, size, ELF_T_NHDR);
    if (!data)
        return sf_fail(error, "cannot read its notes: %s", elf_errmsg(-1));

    GElf_Nhdr note;
    size_t name = 0;
    size_t body = 0;
    char *bytes = data->d_buf;
    for (size_t next = gelf_getnote(data, 0, &note, &name, &body); next > 0;
         next = gelf_getnote(data, next, &note, &name, &body)) {
        struct note owner = {bytes + name, note.n_namesz};
        struct note content = {bytes + body, note.n_descsz};
        if (is_text(owner, "LINUX") && note.n_type == NT_ARM_PAC_MASK)
            core->address_bits = sf_address_bits_below(word_at(content, PAC_INSTRUCTION_MASK));
        if (is_text(owner, "CORE") && !add_note(core, note.n_type, content))
            return sf_fail_no_memory(error);
    }
    return true;
}

static bool read_segments(struct sf_core_dump *core, Elf *elf, struct sf_error *error)
{
    size_t count = 0;
    GElf_Phdr header;
    GElf_Phdr notes = {0};
    if (elf_getphdrnum(elf, &count) != 0 || count > INT32_MAX || !gelf_getphdr(elf, 0, &header))
        return sf_fail(error, "the core file is truncated or damaged in its headers");
    for (int i = 0; i < (int)count && gelf_getphdr(elf, i, &header); i++) {
        struct sf_core_segment segment = {header.p_vaddr, header.p_vaddr + header.p_memsz,
                                          header.p_offset, header.p_filesz, header.p_flags};
        if (header.p_type == PT_LOAD && !sf_core_dump_add_segment(core, segment))
            return sf_fail_no_memory(error);
        if (header.p_type == PT_NOTE && notes.p_filesz == 0 &&
            sf_core_dump_extend_size(core, header.p_offset, header.p_filesz))
            notes = header;
    }
    sf_core_dump_sort_segments(core);
    return notes.p_filesz == 0 || read_notes(core, elf, &notes, error);
}

static bool read_elf(struct sf_core_dump *core, Elf *elf, struct sf_error *error)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return sf_fail(error, "the ELF file is truncated or damaged in its headers");
    if (header.e_type != ET_CORE)
        return sf_fail(error, "this ELF file is a program or library, not a core file");
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return sf_fail(error, "the core file is not from x86-64 or AArch64");
    core->arch = header.e_machine == EM_X86_64 ? SF_ARCH_X86_64 : SF_ARCH_AARCH64;
    if (!read_segments(core, elf, error))
        return false;
    if (core->mappings.count == 0 && !sf_add_mappings_from_link_map(core))
        return sf_fail_no_memory(error);
    char vdso_name[] = "[vdso]";
    const struct sf_core_segment *vdso = sf_core_segment_at(core, core->vdso);
    if (vdso && !add_mapping(core, (struct sf_mapping){core->vdso, vdso->end, .path = vdso_name}))
        return sf_fail_no_memory(error);
    return true;
}

bool sf_read_elf_core(struct sf_core_dump *core, struct sf_error *error)
{
    core->os = "linux";
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(core->fd, ELF_C_READ, NULL);
    bool read = read_elf(core, elf, error);
    elf_end(elf);
    return read;
}
