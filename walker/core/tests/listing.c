#include "walker/core/tests/listing.h"

#include "walker/api/inspection.h"
#include "walker/core/fast/caches.h"
#include "walker/core/tests/hex.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MAX_LINES 64

struct listing {
    const struct sf_line *lines;
    uint64_t pcs[MAX_LINES + 1];
    size_t line_count;
    uint8_t code[MAX_LINES * SF_MAX_INSTRUCTION_LENGTH];
    size_t size;
    bool is_in_body[MAX_LINES]; /* as sf_scan_body() has found */
    bool uses_known_pcs;
    struct sf_flow *flow;
};

static bool read_code(void *context, uint64_t address, void *out, size_t size)
{
    const struct listing *listing = context;
    uint64_t offset = address - SF_LISTING_START;
    if (offset > listing->size || size > listing->size - offset)
        return false;
    memcpy(out, listing->code + offset, size);
    return true;
}

static bool has_pc_desc(const void *context, uint64_t pc)
{
    const struct listing *listing = context;
    for (size_t i = 0; i < listing->line_count; i++)
        if (listing->pcs[i] == pc)
            return listing->lines[i].has_pc_desc;
    return false;
}

static bool is_in_body(const void *context, uint64_t pc)
{
    const struct listing *listing = context;
    for (size_t i = 0; i < listing->line_count; i++)
        if (listing->pcs[i] == pc)
            return listing->is_in_body[i];
    return false;
}

static void load(struct listing *listing, enum sf_arch arch, const struct sf_line *lines,
                 struct sf_routine *routine)
{
    *listing = (struct listing){.lines = lines, .pcs[0] = SF_LISTING_START};
    for (; lines->bytes; lines++) {
        assert_true(listing->line_count < MAX_LINES);
        listing->size += sf_bytes_from_hex(lines->bytes, listing->code + listing->size);
        listing->pcs[++listing->line_count] = SF_LISTING_START + listing->size;
    }
    struct sf_error error;
    listing->flow = sf_flow_create(arch, &(struct sf_memory){read_code, listing}, &error);
    assert_non_null(listing->flow);
    routine->code = (struct sf_range){SF_LISTING_START, SF_LISTING_START + listing->size};
    routine->has_pc_desc = has_pc_desc;
    routine->context = listing;
}

static void check_location(const struct sf_line *line, const char *what, struct sf_location got,
                           struct sf_location expected)
{
    if (memcmp(&got, &expected, sizeof got) != 0)
        fail_msg("at `%s`, %s is {kind %d, base %d, offset %d}, not {%d, %d, %d}", line->text, what,
                 got.kind, got.base, got.offset, expected.kind, expected.base, expected.offset);
}

static void check_line(const struct listing *listing, size_t index, bool found,
                       const struct sf_flow_result *result)
{
    const struct sf_line *line = &listing->lines[index];
    if (line->has_no_rule && found)
        fail_msg("at `%s`, there is a rule", line->text);
    if (line->sp.kind == SF_LOCATION_UNKNOWN)
        return;
    struct sf_instruction instruction;
    assert_true(sf_flow_decode(listing->flow, listing->pcs[index], &instruction));
    assert_int_equal(instruction.length, listing->pcs[index + 1] - listing->pcs[index]);
    if (!found)
        fail_msg("at `%s`, there is no rule", line->text);
    check_location(line, "sp", result->rule.caller_sp, line->sp);
    check_location(line, "the return address", result->rule.return_address, line->return_address);
    check_location(line, "fp", result->rule.preserved[SF_PRESERVED_FP], line->fp);
    check_location(line, "the method", result->method, line->method);
    if (result->place != line->place)
        fail_msg("`%s` is labelled %s", line->text, sf_place_name(result->place));
}

/* The lines of the later instructions that sf_scan_body() names must have the same result. */
static void check_alike(struct listing *listing, const struct sf_routine *routine, size_t index,
                        const struct sf_flow_result *result)
{
    uint64_t left = sf_scan_body(listing->flow, routine, listing->pcs[index],
                                 listing->uses_known_pcs ? is_in_body : NULL, listing);
    if (listing->lines[index].is_quick && !left)
        fail_msg("`%s` needs the full analysis", listing->lines[index].text);
    for (size_t i = index; i < listing->line_count && listing->pcs[i] - listing->pcs[index] < 64;
         i++) {
        uint64_t bit = UINT64_C(1) << (listing->pcs[i] - listing->pcs[index]);
        if (left & bit)
            check_line(listing, i, true, result);
        listing->is_in_body[i] |= (left & bit) != 0;
        left &= ~bit;
    }
    assert_int_equal(left, 0);
}

static void check_lines(struct listing *listing, const struct sf_routine *routine)
{
    for (size_t i = 0; i < listing->line_count; i++) {
        struct sf_flow_result result = {0};
        bool found =
            sf_flow_find(listing->flow, routine, SF_LISTING_START, listing->pcs[i], &result);
        check_line(listing, i, found, &result);
        check_alike(listing, routine, i, &result);
    }
}

void sf_check_listing(enum sf_arch arch, struct sf_routine routine, const struct sf_line *lines)
{
    struct listing listing;
    load(&listing, arch, lines, &routine);
    check_lines(&listing, &routine);
    /* In the second round a scan may stop at instructions that were found in the body. */
    listing.uses_known_pcs = true;
    check_lines(&listing, &routine);
    sf_flow_destroy(listing.flow);
}

void sf_check_listing_behind(enum sf_arch arch, enum sf_entry_kind entry,
                             const struct sf_line *lines)
{
    struct sf_unexported facts;
    sf_unexported_init(&facts, arch, 21);
    struct sf_routine routine = {.interpreter = &facts.interpreter};
    struct listing listing;
    load(&listing, arch, lines, &routine);
    for (size_t i = 0; i < listing.line_count; i++) {
        struct sf_flow_result result = {0};
        bool found = sf_flow_behind(listing.flow, &routine, entry, 0, listing.pcs[i], &result);
        check_line(&listing, i, found, &result);
    }
    sf_flow_destroy(listing.flow);
}

void sf_check_listing_of_stub(struct sf_vm *vm, uint64_t name, const struct sf_line *lines)
{
    struct sf_routine routine;
    struct listing listing;
    load(&listing, vm->arch->id, lines, &routine);
    struct sf_site_analyser analyser = {.vm = vm, .flow = listing.flow};
    for (size_t i = 0; i < listing.line_count; i++) {
        struct sf_site site;
        enum sf_end failure;
        bool found = sf_site_analyse(&analyser, listing.pcs[i], true, &site, &failure);
        assert_int_equal(found && site.kind == SF_FRAME_STUB ? site.subject : 0, name);
        assert_int_equal(found, name != 0);
        if (found)
            check_line(&listing, i, true,
                       &(struct sf_flow_result){.rule = site.rule, .place = site.place});
    }
    sf_flow_destroy(listing.flow);
}
