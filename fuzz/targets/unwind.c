/* Searches any bytes as a library's unwind tables, as a walk does in a process's memory. The first
 * byte picks the architecture, and whether the rest is an .eh_frame_hdr, an __unwind_info, or an
 * FDE of .eh_frame or .debug_frame with its CIE before it. */
#include "fuzz/engine/target.h"
#include "walker/api/image.h"
#include "walker/core/unwind/fde.h"

enum {
    BASE = 0x10000000,
    CODE = 0x1000,
    MAX_ROWS = 64,
};

enum kind {
    EH_FRAME_HDR,
    UNWIND_INFO,
    EH_FRAME,
    DEBUG_FRAME,
    KINDS,
};

static bool is_sound(const struct sf_arch_info *arch, struct sf_location location)
{
    return location.kind <= SF_LOCATION_SLOT &&
           (location.base < arch->register_count || location.base == SF_BASE_CALLER_SP);
}

static void check(const struct sf_arch_info *arch, const struct sf_row *row, uint64_t offset)
{
    sf_require(row->start <= offset && offset < row->end && row->end <= UINT32_MAX,
               "a row holds the offset that it was found for");
    bool are_sound = row->rule.kind <= SF_RULE_SIGNAL && is_sound(arch, row->rule.caller_sp) &&
                     row->rule.caller_sp.base != SF_BASE_CALLER_SP &&
                     is_sound(arch, row->rule.return_address);
    for (size_t i = 0; i < SF_MAX_PRESERVED; i++)
        are_sound &= is_sound(arch, row->rule.preserved[i]);
    sf_require(are_sound, "a rule names only registers that exist");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    const struct sf_arch_info *arch = sf_arch_info(data[0] % 2 ? SF_ARCH_AARCH64 : SF_ARCH_X86_64);
    enum kind kind = data[0] / 2 % KINDS;
    const struct sf_bytes bytes = {data + 1, size - 1};
    const struct sf_memory tables = sf_bytes_view(&bytes);
    struct sf_shifted_memory shifted = {&tables, 0 - (uint64_t)BASE};
    const struct sf_memory memory = sf_shifted_view(&shifted);

    struct sf_module module = {.base = BASE, .tables.arch = arch->id};
    const struct sf_fde_place place = {0, (uint32_t)sf_cfi_next_record(&tables, 0)};
    const struct sf_fde_index index = {kind == DEBUG_FRAME ? tables : (struct sf_memory){0}, &place,
                                       1};
    if (kind == EH_FRAME_HDR) {
        sf_fde_table_read(&tables, SF_WORD_SIZE, &module.tables.eh_frame_hdr);
    } else if (kind == UNWIND_INFO) {
        module.tables.unwind_info = (struct sf_range){0, bytes.size};
        module.tables.eh_frame = 1;
    } else {
        module.tables.indexes = &index;
        module.tables.index_count = 1;
    }
    for (uint64_t offset = CODE, i = 0; offset < UINT32_MAX && i < MAX_ROWS; i++) {
        struct sf_row row = sf_module_row(&module, &memory, BASE + offset);
        check(arch, &row, offset);
        offset = row.end;
    }
    return 0;
}
