/* A core file in any format: threads, the memory map, and the pages it holds. */
#ifndef SF_REPLAY_READ_CORE_FILE_CORE_DUMP_H
#define SF_REPLAY_READ_CORE_FILE_CORE_DUMP_H

#include "replay/read/stopped/crash.h"
#include "walker/api/image.h"

struct sf_core_thread {
    uint64_t tid; /* or 0 */
    int signal;   /* 0 if it had none */
    struct sf_registers registers;
};

struct sf_core_segment {
    uint64_t start, end;
    uint64_t offset;
    uint64_t dumped_size; /* the dumper omitted the rest */
    uint32_t flags;       /* ELF's PF_R, PF_W and PF_X */
};

/* What identifies an image whose header the core may lack. */
struct sf_listed_image {
    uint64_t address;
    unsigned char uuid[SF_UUID_SIZE];
};

struct sf_core_dump {
    int fd;
    enum sf_arch arch;
    unsigned address_bits; /* as in struct sf_modules */
    const char *os;
    uint64_t file_size;
    uint64_t whole_size; /* more than file_size if the file is truncated */
    uint64_t pid;
    char program[17];
    uint64_t vdso, loader, program_headers, program_path; /* addresses from the auxiliary vector */
    struct sf_signal_info signal; /* of the first thread, which is the one that the kernel killed */
    SF_ARRAY(struct sf_core_thread) threads;
    SF_ARRAY(struct sf_core_segment) segments; /* sorted */
    SF_ARRAY(struct sf_listed_image) listed;
    struct sf_mappings mappings; /* of files and the vDSO only */
};

/* Whether a file that starts with these bytes is ELF or Mach-O. */
bool sf_core_dump_has_magic(const void *bytes, size_t size);

/* Call sf_core_dump_deinit() even after a failure. */
bool sf_core_dump_init(struct sf_core_dump *core, const char *path, struct sf_error *error);
void sf_core_dump_deinit(struct sf_core_dump *core);

/* NULL if the core knows of no memory there. */
const struct sf_core_segment *sf_core_segment_at(const struct sf_core_dump *core, uint64_t address);

/* Just what the file holds, with no cache. */
struct sf_memory sf_core_dump_view(struct sf_core_dump *core);

#endif
