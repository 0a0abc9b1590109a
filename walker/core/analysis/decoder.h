/* Bytes in, instructions out. */
#ifndef SF_CORE_DECODER_H
#define SF_CORE_DECODER_H

#include "core/analysis/forms.h"
#include "core/analysis/inert.h"

#include <capstone.h>

/* A Capstone handle, which must not be shared between threads. */
struct sf_decoder {
    enum sf_arch arch;
    csh handle;
    cs_insn *decoded;
    _Alignas(SF_CACHE_LINE) struct sf_opcodes opcodes;
    struct sf_forms forms;
};

/* The decoder must be zeroed. */
bool sf_decoder_init(struct sf_decoder *decoder, enum sf_arch arch, struct sf_error *error);
void sf_decoder_deinit(struct sf_decoder *decoder);

/* Allocates nothing. Fails if the bytes are cut short, or if their effects cannot be known. */
bool sf_decode(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
               struct sf_instruction *instruction);

/* The same, always by Capstone, with the disassembly. */
bool sf_disassemble(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
                    struct sf_instruction *instruction, char *text, size_t text_size);

/* The architectures' files. */
bool sf_decode_aarch64(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
                       struct sf_instruction *instruction);
bool sf_decode_x86_64(struct sf_decoder *decoder, const uint8_t *bytes, size_t size, uint64_t pc,
                      struct sf_instruction *instruction);

#endif
