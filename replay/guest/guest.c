#include "replay/guest/guest.h"

#include "replay/guest/reading_guest.h"
#include "replay/guest/stage.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* A guest that hangs on everything must not take hours. */
#define MAX_HANGS_IN_A_ROW 3
/* An address below this is a member of a null pointer. */
#define NULL_PAGES_END (UINT64_C(64) << 10)

struct sf_guest_run {
    const struct sf_guest *guest;
    struct sf_pack *pack;
    struct sf_stage *stage; /* NULL unless it is an in-process walker */
    struct sf_walk_report *report;
    struct sf_guest_process child;
    unsigned hangs_in_a_row;
    size_t frames_written;
};

static bool section_defines_object(Elf *elf, Elf_Scn *section, const char *name)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM)
        return false;
    for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, &symbol); i++) {
        const char *found = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (found && strcmp(found, name) == 0)
            return GELF_ST_TYPE(symbol.st_info) == STT_OBJECT;
    }
    return false;
}

/* From the file, since an in-process walker's constructors may look for the JVM. */
static bool defines_object(const char *path, const char *name)
{
    int file = strchr(path, '/') ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool found = false;
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(elf, section));)
        found = section_defines_object(elf, section, name);
    elf_end(elf);
    close(file);
    return found;
}

bool sf_guest_load(struct sf_guest *guest, struct sf_error *error)
{
    guest->function = NULL;
    if (defines_object(guest->library, guest->symbol))
        return true;
    void *library = dlopen(guest->library, RTLD_NOW);
    void *symbol = library ? dlsym(library, guest->symbol) : NULL;
    if (!symbol)
        return sf_fail(error, "cannot load the walker: %s", dlerror());
    /* Only the loader knows the file of a library that was named without a folder. */
    Dl_info found;
    if (!dladdr(symbol, &found) || !defines_object(found.dli_fname, guest->symbol))
        memcpy(&guest->function, &symbol, sizeof symbol);
    return true;
}

bool sf_guest_can_walk(const struct sf_guest *guest, struct sf_pack *pack)
{
    return guest->function || sf_pack_target(pack)->arch == SF_HOST_ARCH;
}

struct sf_guest_run *sf_guest_run_create(const struct sf_guest *guest, struct sf_pack *pack,
                                         const struct sf_walker *walker, struct sf_error *error)
{
    struct sf_guest_run *run = calloc(1, sizeof *run);
    sf_fail_no_memory(error);
    if (!run)
        return NULL;
    *run = (struct sf_guest_run){.guest = guest, .pack = pack};
    if (guest->function) {
        void *report = mmap(NULL, sizeof *run->report, PROT_READ | PROT_WRITE,
                            MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        run->report = report == MAP_FAILED ? NULL : report;
    } else {
        struct sf_stage_options options = {guest->library, guest->symbol, guest->output};
        run->stage = sf_stage_create(&options, pack, sf_walker_vm(walker), error);
        run->report = run->stage ? sf_stage_report(run->stage) : NULL;
    }
    if (run->report)
        return run;
    free(run);
    return NULL;
}

void sf_guest_run_destroy(struct sf_guest_run *run)
{
    if (!run)
        return;
    sf_guest_process_stop(&run->child);
    if (!run->stage)
        munmap(run->report, sizeof *run->report);
    sf_stage_destroy(run->stage);
    free(run);
}

static bool prepare(struct sf_guest_run *run, const struct sf_snapshot *snapshot, size_t index,
                    struct sf_error *error)
{
    struct sf_walk_report *report = run->report;
    memset(report->frames, 0, run->frames_written * sizeof *report->frames);
    report->snapshot = index;
    report->count = 0;
    report->fault_address = 0;
    if (run->stage)
        return sf_stage_set(run->stage, snapshot, &run->child, error);
    struct sf_reading_guest guest = {run->guest->function, run->pack, report, run->guest->output};
    return run->child.pid || sf_reading_guest_start(&guest, &run->child, error);
}

static void take_trace(struct sf_guest_run *run, struct sf_trace *trace)
{
    const struct sf_walk_report *report = run->report;
    uint64_t count = report->count;
    run->frames_written = count < SF_GUEST_MAX_FRAMES ? count : SF_GUEST_MAX_FRAMES;
    trace->count = run->frames_written < trace->capacity ? run->frames_written : trace->capacity;
    trace->end = (enum sf_end)report->end;
    memcpy(trace->frames, report->frames, trace->count * sizeof *trace->frames);
    for (struct sf_frame *frame = trace->frames; frame < trace->frames + trace->count; frame++)
        if (run->stage && !frame->method)
            frame->method = sf_stage_method(run->stage, frame->method_id);
}

/* The address of the walk's latest failed read, if the JVM may have had memory there; else 0. */
static uint64_t missing_address(const struct sf_guest_run *run)
{
    uint64_t address = run->report->fault_address;
    bool is_own_fault =
        address < NULL_PAGES_END || (run->stage && sf_stage_is_open(run->stage, address));
    return is_own_fault ? 0 : address;
}

static void explain_loss(const struct sf_guest_run *run, enum sf_guest_reply reply,
                         struct sf_guest_outcome *outcome)
{
    int status = run->child.status;
    uint64_t missing = missing_address(run);
    char what[96];
    if (reply == SF_GUEST_HUNG) {
        outcome->cause = missing ? "hung after memory that the pack lacks" : "hung";
        snprintf(what, sizeof what, "hung for %u s", run->guest->seconds);
    } else {
        outcome->cause = missing ? "crashed after memory that the pack lacks" : "crashed";
        if (WIFSIGNALED(status))
            snprintf(what, sizeof what, "crashed (%s)", strsignal(WTERMSIG(status)));
        else
            snprintf(what, sizeof what, "exited with status %d", WEXITSTATUS(status));
    }
    const char *when = run->report->is_starting ? " while it started" : "";
    if (missing)
        snprintf(outcome->remark, sizeof outcome->remark,
                 "%s%s, having touched 0x%" PRIx64 ", which the pack does not hold", what, when,
                 missing);
    else
        snprintf(outcome->remark, sizeof outcome->remark,
                 "%s%s, and not on memory that the pack does not hold", what, when);
}

bool sf_guest_walk(struct sf_guest_run *run, const struct sf_snapshot *snapshot, size_t index,
                   struct sf_trace *trace, struct sf_guest_outcome *outcome, struct sf_error *error)
{
    *outcome = (struct sf_guest_outcome){0};
    *trace = (struct sf_trace){.frames = trace->frames, .capacity = trace->capacity};
    if (run->hangs_in_a_row == MAX_HANGS_IN_A_ROW) {
        outcome->cause = "not run after three hangs in a row";
        return true;
    }
    if (!prepare(run, snapshot, index, error))
        return false;
    fflush(stdout); /* so that what the guest prints comes in order */
    enum sf_guest_reply reply = sf_guest_process_ask(&run->child, run->guest->seconds, error);
    run->hangs_in_a_row = reply == SF_GUEST_HUNG ? run->hangs_in_a_row + 1 : 0;
    if (reply == SF_GUEST_FAILED)
        return false;
    if (reply != SF_GUEST_WALKED) {
        explain_loss(run, reply, outcome);
        run->frames_written = SF_GUEST_MAX_FRAMES;
    } else if (run->report->has_declined) {
        *outcome = (struct sf_guest_outcome){.cause = "declined the JVM", .has_declined = true};
    } else {
        take_trace(run, trace);
        if (missing_address(run))
            snprintf(outcome->remark, sizeof outcome->remark,
                     "touched 0x%" PRIx64 ", which the pack does not hold", missing_address(run));
    }
    return true;
}
