/* Writes ELF cores of x86-64. */
#ifndef SF_FUZZ_TOOLS_CORE_WRITER_H
#define SF_FUZZ_TOOLS_CORE_WRITER_H

#include "corpus/pack/codec.h"

#include <elf.h>

/* The kernel's order of registers. */
enum {
    RBP = 4,
    RIP = 16,
    RSP = 19,
};

void sf_put_note(struct sf_buffer *notes, uint32_t type, const void *body, size_t size);

/* `contents` holds the bytes of each segment in turn. Their offsets are filled in here. */
struct sf_buffer sf_elf_core(Elf64_Phdr *segments, size_t count, const struct sf_buffer *contents);

#endif
