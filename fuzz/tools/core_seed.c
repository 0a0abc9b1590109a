#include "tools/core_seed.h"

#include "engine/target.h"

#include <elf.h>
#include <signal.h>
#include <string.h>
#include <sys/procfs.h>

#define LIBRARY UINT64_C(0x7f0000000000)
#define STACK UINT64_C(0x7ffe00000000)

enum {
    PAGE = 4096,
    LIBRARY_SIZE = 8 * PAGE,
    CODE = 0x2400,
    /* The kernel's order on x86-64. */
    RBP = 4,
    RIP = 16,
    RSP = 19,
};

static void put_note(struct sf_buffer *notes, uint32_t type, const void *body, size_t size)
{
    static const char padding[8];
    sf_put_bytes(notes, &(Elf64_Nhdr){sizeof "CORE", (uint32_t)size, type}, sizeof(Elf64_Nhdr));
    sf_put_bytes(notes, "CORE\0\0\0", 8);
    sf_put_bytes(notes, body, size);
    sf_put_bytes(notes, padding, (0 - size) % 4);
}

static void put_notes(struct sf_buffer *notes)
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
        thread.pr_reg[RIP] = LIBRARY + CODE + 64 * (uint64_t)tid;
        thread.pr_reg[RSP] = STACK + PAGE - 256 * (uint64_t)tid;
        thread.pr_reg[RBP] = thread.pr_reg[RSP] + 32;
        put_note(notes, NT_PRSTATUS, &thread, sizeof thread);
        put_note(notes, NT_SIGINFO, &fault, sizeof fault);
    }
    put_note(notes, NT_PRPSINFO, &process, sizeof process);
    put_note(notes, NT_AUXV, vector, sizeof vector);
    put_note(notes, NT_FILE, &files, sizeof files);
}

struct sf_buffer sf_core_seed(const char *library_path)
{
    static uint8_t library[LIBRARY_SIZE];
    FILE *file = fopen(library_path, "rb");
    sf_require(file && fread(library, 1, sizeof library, file) > 0, "the library can be read");
    fclose(file);
    uint64_t stack[PAGE / sizeof(uint64_t)];
    for (size_t i = 0; i < SF_COUNT_OF(stack); i++)
        stack[i] = i % 2 ? LIBRARY + CODE + i * 5 : STACK + (i + 4) * sizeof *stack;
    struct sf_buffer notes = {0};
    put_notes(&notes);

    Elf64_Phdr segments[] = {
        {PT_NOTE, 0, 0, 0, 0, notes.count, 0, 4},
        {PT_LOAD, PF_R | PF_X, 0, LIBRARY, 0, sizeof library, sizeof library, PAGE},
        {PT_LOAD, PF_R | PF_W, 0, STACK, 0, sizeof stack, sizeof stack, PAGE},
    };
    Elf64_Ehdr header = {.e_ident = ELFMAG "\2\1\1",
                         .e_type = ET_CORE,
                         .e_machine = EM_X86_64,
                         .e_version = EV_CURRENT,
                         .e_phoff = sizeof header,
                         .e_ehsize = sizeof header,
                         .e_phentsize = sizeof *segments,
                         .e_phnum = SF_COUNT_OF(segments)};
    for (size_t i = 0, offset = sizeof header + sizeof segments; i < SF_COUNT_OF(segments); i++) {
        segments[i].p_offset = offset;
        offset += segments[i].p_filesz;
    }
    struct sf_buffer core = {0};
    sf_put_bytes(&core, &header, sizeof header);
    sf_put_bytes(&core, segments, sizeof segments);
    sf_put_bytes(&core, notes.items, notes.count);
    sf_put_bytes(&core, library, sizeof library);
    sf_put_bytes(&core, stack, sizeof stack);
    free(notes.items);
    return core;
}
