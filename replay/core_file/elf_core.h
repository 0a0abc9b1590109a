/* An ELF core file as Linux and gdb write it: threads, the memory map, and the pages it holds. */
#ifndef SF_REPLAY_ELF_CORE_H
#define SF_REPLAY_ELF_CORE_H

#include "image/mappings.h"
#include "stopped/crash.h"

struct sf_core_thread {
    uint64_t tid;
    int signal; /* 0 if it had none */
    struct sf_registers registers;
};

struct sf_core_segment {
    uint64_t start, end;
    uint64_t offset;
    uint64_t dumped_size; /* the rest was left out on purpose */
    uint32_t flags;
};

struct sf_elf_core {
    int fd;
    enum sf_arch arch;
    uint64_t file_size;
    uint64_t whole_size; /* more than file_size if the file is truncated */
    uint64_t pid;
    char program[17];
    uint64_t vdso, loader, program_headers, program_path; /* addresses from the auxiliary vector */
    struct sf_signal_info signal; /* of the first thread, which is the one that the kernel killed */
    SF_ARRAY(struct sf_core_thread) threads;
    SF_ARRAY(struct sf_core_segment) segments; /* sorted */
    struct sf_mappings mappings;               /* of files and the vDSO only */
};

/* Call sf_elf_core_deinit() even after a failure. */
bool sf_elf_core_init(struct sf_elf_core *core, const char *path, struct sf_error *error);
void sf_elf_core_deinit(struct sf_elf_core *core);

/* NULL if the core knows of no memory there. */
const struct sf_core_segment *sf_core_segment_at(const struct sf_elf_core *core, uint64_t address);

/* Just what the file holds, with no cache. */
struct sf_memory sf_elf_core_view(struct sf_elf_core *core);

#endif
