/* Bytes in, instructions out. */
#ifndef SF_CORE_DECODER_H
#define SF_CORE_DECODER_H

#include "walker/core/analysis/instruction.h"

#include <capstone.h>

struct sf_decoder;

/* Allocates nothing. Fails if the bytes are cut short, or if their effects cannot be known. */
typedef bool sf_decode_function(struct sf_decoder *decoder, const uint8_t *bytes, size_t size,
                                uint64_t pc, struct sf_instruction *instruction);

/* A Capstone handle, which must not be shared between threads. */
struct sf_decoder {
    sf_decode_function *decode; /* sf_decode_with_capstone(), unless its owner has put in another */
    void *owner;
    enum sf_arch arch;
    csh handle;
    cs_insn *decoded; /* its size is 0 unless Capstone has decoded the last instruction */
};

sf_decode_function sf_decode_with_capstone, sf_decode_aarch64, sf_decode_x86_64;

/* The decoder must be zeroed. */
bool sf_decoder_init(struct sf_decoder *decoder, enum sf_arch arch, struct sf_error *error);
void sf_decoder_deinit(struct sf_decoder *decoder);

/* The length of an x86-64 ModRM byte with its SIB byte and displacement. */
size_t sf_x86_64_operand_length(uint8_t modrm, uint8_t sib);

#endif
