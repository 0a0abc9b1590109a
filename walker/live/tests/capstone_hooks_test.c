/* The hooks spoil Capstone's text, from which it takes some of its details. */
#include "walker/core/analysis/decoder.h"
#include "walker/core/base/map.h"
#include "walker/live/agent/capstone_hooks.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define INSTRUCTIONS 200000

static struct sf_instruction *decode_noise(enum sf_arch arch)
{
    static struct sf_decoder decoder;
    memset(&decoder, 0, sizeof decoder);
    struct sf_error error;
    struct sf_instruction *decoded = calloc(INSTRUCTIONS, sizeof *decoded);
    assert_true(sf_decoder_init(&decoder, arch, &error));
    for (uint64_t i = 0; i < INSTRUCTIONS; i++) {
        uint64_t bytes[] = {sf_hash_word(sf_hash_word(i)), sf_hash_word(i)};
        /* Every other AArch64 instruction gets sp as its base. */
        bytes[0] |= arch == SF_ARCH_AARCH64 && i % 2 ? 31U << 5 : 0;
        (void)sf_decode_with_capstone(&decoder, (const uint8_t *)bytes, sizeof bytes, 0x10000,
                                      &decoded[i]);
    }
    sf_decoder_deinit(&decoder);
    return decoded;
}

static void decoding_is_the_same_with_the_hooks(void **state)
{
    (void)state;
    struct sf_instruction *plain[] = {decode_noise(SF_ARCH_X86_64), decode_noise(SF_ARCH_AARCH64)};
    sf_capstone_hooks_install();
    for (enum sf_arch arch = SF_ARCH_X86_64; arch <= SF_ARCH_AARCH64; arch++) {
        struct sf_instruction *hooked = decode_noise(arch);
        for (size_t i = 0; i < INSTRUCTIONS; i++)
            assert_memory_equal(&hooked[i], &plain[arch][i], sizeof *hooked);
        free(hooked);
        free(plain[arch]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(decoding_is_the_same_with_the_hooks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
