#include "replay/guest/guest.h"

#include "replay/guest/address_space.h"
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
    report->fault.has_happened = false;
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

/* Whether the walk's latest failed read was of memory that the JVM may have had. */
static bool has_missed_memory(const struct sf_guest_run *run)
{
    struct sf_failed_read fault = run->report->fault;
    return fault.has_happened && fault.address >= SF_NULL_PAGES_END &&
           !(run->stage && sf_stage_is_open(run->stage, fault.address));
}

static void describe_reads(const struct sf_guest_run *run, char *text, size_t size)
{
    struct sf_failed_read fault = run->report->fault;
    if (has_missed_memory(run))
        snprintf(text, size, "touched 0x%" PRIx64 ", which the pack does not hold", fault.address);
    else if (fault.has_happened && fault.address < SF_NULL_PAGES_END)
        snprintf(text, size,
                 "followed a null pointer, which may stand for one that the pack does not hold");
    else
        snprintf(text, size, "ran into no memory that the pack lacks");
}

static void explain_loss(const struct sf_guest_run *run, enum sf_guest_reply reply,
                         struct sf_guest_outcome *outcome)
{
    static const char *const causes[2][2] = {
        {"crashed", "crashed after memory that the pack lacks"},
        {"hung", "hung after memory that the pack lacks"}};
    outcome->cause = causes[reply == SF_GUEST_HUNG][has_missed_memory(run)];
    int status = run->child.status;
    char what[96], reads[128];
    if (reply == SF_GUEST_HUNG)
        snprintf(what, sizeof what, "hung for %u s", run->guest->seconds);
    else if (WIFSIGNALED(status))
        snprintf(what, sizeof what, "crashed (%s)", strsignal(WTERMSIG(status)));
    else
        snprintf(what, sizeof what, "exited with status %d", WEXITSTATUS(status));
    describe_reads(run, reads, sizeof reads);
    snprintf(outcome->remark, sizeof outcome->remark, "%s%s; it %s", what,
             run->report->is_starting ? " while it started" : "", reads);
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
        if (has_missed_memory(run))
            describe_reads(run, outcome->remark, sizeof outcome->remark);
    }
    return true;
}
