#include "walker/core/analysis/decoder.h"

#include "walker/core/analysis/capstone_memory.h"
#include "walker/core/base/error.h"

bool sf_decoder_init(struct sf_decoder *decoder, enum sf_arch arch, struct sf_error *error)
{
    sf_capstone_memory_install(NULL);
    decoder->decode = sf_decode_with_capstone;
    decoder->arch = arch;
    cs_err status = CS_ERR_ARCH;
    if (arch == SF_ARCH_X86_64)
        status = cs_open(CS_ARCH_X86, CS_MODE_64, &decoder->handle);
    else if (arch == SF_ARCH_AARCH64)
        status = cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &decoder->handle);
    if (status != CS_ERR_OK)
        return sf_fail(error, "cannot start Capstone: %s", cs_strerror(status));
    cs_option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
    decoder->decoded = cs_malloc(decoder->handle);
    if (!decoder->decoded || !sf_capstone_memory_reserve()) {
        sf_decoder_deinit(decoder);
        return sf_fail_no_memory(error);
    }
    /* Capstone allocates its tables at their first use, which must not be inside a walk. */
    static const uint8_t warm_up[] = {0x48, 0x01, 0x04, 0x91}; /* an addition on both */
    struct sf_instruction ignored;
    (void)sf_decode_with_capstone(decoder, warm_up, sizeof warm_up, 0, &ignored);
    sf_capstone_memory_unreserve();
    return true;
}

void sf_decoder_deinit(struct sf_decoder *decoder)
{
    if (decoder->decoded)
        cs_free(decoder->decoded, 1);
    if (decoder->handle)
        cs_close(&decoder->handle);
}

bool sf_decode_with_capstone(struct sf_decoder *decoder, const uint8_t *bytes, size_t size,
                             uint64_t pc, struct sf_instruction *instruction)
{
    *instruction =
        (struct sf_instruction){.target_register = SF_NO_REGISTER, .target_base = SF_NO_REGISTER};
    decoder->decoded->size = 0;
    if (decoder->arch == SF_ARCH_AARCH64)
        return sf_decode_aarch64(decoder, bytes, size, pc, instruction);
    return size > 0 && sf_decode_x86_64(decoder, bytes, size, pc, instruction);
}
