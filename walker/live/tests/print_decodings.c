/* Prints a digest of all that Capstone says of random instructions of this processor, so that two
 * builds of it can be compared. With an argument, the processor is the other one. */
#include "walker/core/analysis/decoder.h"
#include "walker/core/base/arch.h"
#include "walker/core/base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define INSTRUCTIONS 300000

static uint64_t digest;

static void add_word(int64_t word)
{
    digest = sf_hash_word(digest + (uint64_t)word);
}

static void add(const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        add_word(((const uint8_t *)bytes)[i]);
}

/* Most of x86's opcodes lie behind these. */
static void add_prefix(uint8_t *bytes, uint64_t choice)
{
    static const char *const prefixes[] = {"",         "\x48",         "\x0f",         "\x48\x0f",
                                           "\x66\x0f", "\xf2\x0f",     "\xf3\x0f",     "\x0f\x38",
                                           "\xc5",     "\x66\x0f\x38", "\x66\x0f\x3a", "\xc4\xe2"};
    const char *prefix = prefixes[choice % (sizeof prefixes / sizeof *prefixes)];
    for (size_t i = 0; prefix[i]; i++)
        bytes[i] = (uint8_t)prefix[i];
}

static void add_decoding(const cs_insn *decoded)
{
    const cs_detail *detail = decoded->detail;
    add(&decoded->id, sizeof decoded->id);
    add(&decoded->size, sizeof decoded->size);
    add(decoded->mnemonic, strlen(decoded->mnemonic));
    add(detail->regs_read, detail->regs_read_count * sizeof *detail->regs_read);
    add(detail->regs_write, detail->regs_write_count * sizeof *detail->regs_write);
    add(detail->groups, detail->groups_count);
}

static void add_effects(const struct sf_instruction *of)
{
    const int64_t words[] = {(int64_t)of->target, of->clobbered,   of->length,        of->control,
                             of->target_register, of->target_base, of->target_offset, of->is_poll};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        add_word(words[i]);
    for (const struct sf_effect *at = of->effects; at < of->effects + of->effect_count; at++)
        add_word((int64_t)at->offset * (1 << 24) + (at->kind << 16 | at->reg << 8 | at->base));
}

int main(int argc, char **argv)
{
    (void)argv;
    static struct sf_decoder decoder;
    struct sf_error error;
    enum sf_arch host = SF_HOST_ARCH;
    bool is_x86 = (host == SF_ARCH_X86_64) == (argc == 1);
    if (!sf_decoder_init(&decoder, is_x86 ? SF_ARCH_X86_64 : SF_ARCH_AARCH64, &error)) {
        puts(error.message);
        return 1;
    }
    unsigned valid = 0;
    for (uint64_t i = 0; i < INSTRUCTIONS; i++) {
        uint64_t words[] = {sf_hash_word(sf_hash_word(i)), sf_hash_word(i)};
        struct sf_instruction effects;
        if (is_x86)
            add_prefix((uint8_t *)words, i);
        if (sf_decode_with_capstone(&decoder, (uint8_t *)words, sizeof words, 0x10000, &effects))
            add_effects(&effects);
        if (decoder.decoded->size > 0) {
            add_decoding(decoder.decoded);
            valid++;
        }
    }
    printf("%u instructions: %016" PRIx64 "\n", valid, digest);
    sf_decoder_deinit(&decoder);
    return 0;
}
