/* Entry points for Frama-C's Eva (ci/prove). Each stands for every input of its kind at once.
 * Eva sees a read past a length only if it leaves the object too. So output buffers end exactly
 * where their object does, and the view asserts the bounds of what is read from the target. */
#include "fuzz/proof/anything.h"
#include "walker/core/base/rule.h"
#include "walker/core/hotspot/unsigned5.h"

enum {
    LONGEST_READ = 24,
    SHORT_STRING = 12,
    LONG_STRING = 70, /* more than one piece */
    LONGEST_STREAM = 12,
};

void prove_typed_reads(void)
{
    uint64_t word;
    int32_t i32;
    uint16_t u16;
    uint8_t u8;
    sf_read_word(&view, anything, &word);
    sf_read_i32(&view, anything, &i32);
    sf_read_u16(&view, anything, &u16);
    sf_read_u8(&view, anything, &u8);
}

void prove_partial_reads(void)
{
    char buffer[LONGEST_READ];
    size_t size = each_length_to(LONGEST_READ);
    size_t done = sf_read_some(&view, anything, buffer + LONGEST_READ - size, size);
    //@ assert within_size: done <= size;
}

void prove_strings(void)
{
    char buffer[LONG_STRING] = {0};
    size_t size = anything ? each_length_to(SHORT_STRING) : LONG_STRING;
    sf_read_string(&view, anything, buffer + LONG_STRING - size, size);
}

void prove_rules(void)
{
    struct sf_rule rule;
    struct sf_registers callee;
    struct sf_registers caller;
    struct sf_fault fault;
    uint64_t value;
    Frama_C_make_unknown((char *)&rule, sizeof rule);
    Frama_C_make_unknown((char *)&callee, sizeof callee);
    const struct sf_arch_info *arch = sf_arch_info(anything ? SF_ARCH_X86_64 : SF_ARCH_AARCH64);
    if (arch)
        sf_rule_apply(arch, &view, &rule, &callee, &caller, &fault);
    sf_location_value(&view, &callee, anything ? &callee.pc : NULL, rule.caller_sp, &value);
}

static void decode(struct sf_stream stream)
{
    stream.memory = &view;
    stream.excluded_bytes = (uint8_t)anything;
    sf_stream_unsigned(&stream);
    sf_stream_byte(&stream);
    sf_stream_signed(&stream);
}

void prove_streams(void)
{
    decode((struct sf_stream){.position = anything, .end = anything, .failed = anything});
}

void prove_stream_bounds(void)
{
    allowed.start = anything ? 0 : UINT64_MAX - LONGEST_STREAM;
    allowed.end = allowed.start + each_length_to(LONGEST_STREAM);
    decode((struct sf_stream){.position = allowed.start, .end = allowed.end});
}
