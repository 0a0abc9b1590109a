#include "fuzz/tools/stand_in.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[4];
    Elf64_Dyn dynamic[5];
    uint32_t bucket_count, symbol_count; /* a hash table, of which only the count is read */
};

static Elf64_Phdr without_contents(const struct sf_module *module, uint32_t flags, uint64_t start,
                                   uint64_t end)
{
    return (Elf64_Phdr){.p_type = PT_LOAD,
                        .p_flags = flags,
                        .p_vaddr = start - module->base,
                        .p_memsz = end - start};
}

struct sf_buffer sf_stand_in(const struct sf_module *module)
{
    struct sf_buffer entries = {0};
    struct sf_buffer names = {0};
    for (size_t i = 0; i < module->variable_count; i++) {
        const struct sf_symbol *variable = &module->variables[i];
        Elf64_Sym entry = {.st_name = (uint32_t)names.count,
                           .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT),
                           .st_shndx = SHN_ABS,
                           .st_value = variable->start,
                           .st_size = variable->size};
        sf_put_bytes(&entries, &entry, sizeof entry);
        sf_put_bytes(&names, variable->name, strlen(variable->name) + 1);
    }
    uint64_t names_at = sizeof(struct headers) + entries.count;
    uint64_t size = names_at + names.count;
    uint64_t dynamic = offsetof(struct headers, dynamic);
    struct headers headers = {
        .file = {.e_ident = ELFMAG "\2\1\1",
                 .e_type = ET_DYN,
                 .e_machine = EM_X86_64,
                 .e_version = EV_CURRENT,
                 .e_phoff = offsetof(struct headers, segments),
                 .e_ehsize = sizeof headers.file,
                 .e_phentsize = sizeof *headers.segments,
                 .e_phnum = SF_COUNT_OF(headers.segments)},
        .segments = {{.p_type = PT_LOAD,
                      .p_flags = PF_R,
                      .p_filesz = size,
                      .p_memsz = module->end - module->base},
                     without_contents(module, PF_R | PF_X, module->code_start, module->code_end),
                     without_contents(module, PF_R | PF_W, module->data_start, module->data_end),
                     {.p_type = PT_DYNAMIC,
                      .p_offset = dynamic,
                      .p_vaddr = dynamic,
                      .p_filesz = sizeof headers.dynamic}},
        .dynamic = {{DT_HASH, {offsetof(struct headers, bucket_count)}},
                    {DT_SYMTAB, {sizeof headers}},
                    {DT_STRTAB, {names_at}},
                    {DT_STRSZ, {names.count}}},
        .symbol_count = (uint32_t)module->variable_count,
    };
    struct sf_buffer library = {0};
    sf_put_bytes(&library, &headers, sizeof headers);
    sf_put_bytes(&library, entries.items, entries.count);
    sf_put_bytes(&library, names.items, names.count);
    free(entries.items);
    free(names.items);
    return library;
}
