#include "fuzz/tools/core_seed.h"

#include "fuzz/engine/target.h"
#include "fuzz/tools/core_writer.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/procfs.h>
#include <unistd.h>

#define LIBRARY UINT64_C(0x7f0000000000)
#define STACK UINT64_C(0x7ffe00000000)

enum {
    PAGE = 4096,
#ifdef __aarch64__
    LIBRARY_SIZE = 40 * PAGE, /* its linker aligns segments for pages of 64 KB */
#else
    LIBRARY_SIZE = 8 * PAGE,
#endif
};

static void put_notes(struct sf_buffer *notes, uint64_t code)
{
    const siginfo_t fault = {.si_signo = SIGSEGV, .si_code = SEGV_MAPERR};
    const struct elf_prpsinfo process = {.pr_pid = 1, .pr_fname = "java"};
    const uint64_t vector[] = {AT_PAGESZ, PAGE, AT_SYSINFO_EHDR, LIBRARY + LIBRARY_SIZE,
                               AT_NULL,   0};
    const struct {
        uint64_t count, page_size, ranges[2][3];
        char paths[64];
    } files = {2,
               PAGE,
               {{LIBRARY, LIBRARY + LIBRARY_SIZE, 0}, {STACK - PAGE, STACK, 1}},
               "/jdk/lib/server/libjvm.so\0/jdk/lib/server/classes.jsa"};
    for (int tid = 1; tid <= 2; tid++) {
        struct elf_prstatus thread = {.pr_cursig = SIGSEGV, .pr_pid = tid};
        thread.pr_reg[RIP] = code + 64 * (uint64_t)tid;
        thread.pr_reg[RSP] = STACK + PAGE - 256 * (uint64_t)tid;
        thread.pr_reg[RBP] = thread.pr_reg[RSP] + 32;
        sf_put_note(notes, NT_PRSTATUS, &thread, sizeof thread);
        sf_put_note(notes, NT_SIGINFO, &fault, sizeof fault);
    }
    sf_put_note(notes, NT_PRPSINFO, &process, sizeof process);
    sf_put_note(notes, NT_AUXV, vector, sizeof vector);
    sf_put_note(notes, NT_FILE, &files, sizeof files);
}

/* Lays the library out as the loader would. Returns the address of its code. */
static uint64_t load(const char *path, uint8_t image[LIBRARY_SIZE])
{
    int file = open(path, O_RDONLY);
    Elf64_Ehdr header;
    uint64_t code = 0;
    sf_require(read(file, &header, sizeof header) == sizeof header, "the library can be read");
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t at = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, at) < 0 || segment.p_type != PT_LOAD)
            continue;
        sf_require(
            segment.p_vaddr + segment.p_filesz <= LIBRARY_SIZE &&
                pread(file, image + segment.p_vaddr, segment.p_filesz, (off_t)segment.p_offset) > 0,
            "the library fits the seed");
        if (segment.p_flags & PF_X)
            code = LIBRARY + segment.p_vaddr + segment.p_filesz / 4;
    }
    close(file);
    return code;
}

struct sf_buffer sf_core_seed(const char *library_path)
{
    static uint8_t library[LIBRARY_SIZE];
    uint64_t code = load(library_path, library);
    uint64_t stack[PAGE / sizeof(uint64_t)];
    for (size_t i = 0; i < SF_COUNT_OF(stack); i++)
        stack[i] = i % 2 ? code + i * 3 : STACK + (i + 4) * sizeof *stack;
    struct sf_buffer contents = {0};
    put_notes(&contents, code);

    Elf64_Phdr segments[] = {
        {PT_NOTE, 0, 0, 0, 0, contents.count, 0, 4},
        {PT_LOAD, PF_R | PF_X, 0, LIBRARY, 0, sizeof library, sizeof library, PAGE},
        {PT_LOAD, PF_R | PF_W, 0, STACK, 0, sizeof stack, sizeof stack, PAGE},
    };
    sf_put_bytes(&contents, library, sizeof library);
    sf_put_bytes(&contents, stack, sizeof stack);
    struct sf_buffer core = sf_elf_core(segments, SF_COUNT_OF(segments), &contents);
    free(contents.items);
    return core;
}
