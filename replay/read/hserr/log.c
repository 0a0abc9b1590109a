/* Tells the sections of a log apart, and hands each line to the reader for its section. */
#include "replay/read/hserr/log.h"

#include "replay/read/hserr/scan.h"
#include "replay/read/hserr/summary.h"
#include "walker/api/base.h"

#include <stdlib.h>
#include <string.h>

/* HotSpot stops at 100. */
#define MAX_LISTED_FRAMES 2048

enum section {
    HEADER,
    PROBLEMATIC_FRAME,
    FRAMES,
    COMPILE_TASK,
    REGISTERS,
    DESCRIPTIONS, /* of memory, of what registers and stack slots point at, and of code */
    PROCESS,
    THREAD_LIST,
    COMPILATIONS,
    MEMORY_MAP,
};

struct reader {
    struct sf_log *log;
    enum section section;
    struct sf_frame_list *frames;
    struct sf_stack_frame problematic_frame;
    bool has_problematic_frame;
    /* From the headings "Top of Stack" and "Instructions". After a call through a bad pointer, this
     * pc is the caller's. */
    uint64_t sp, pc;
};

bool sf_log_arch(const struct sf_log *log, enum sf_arch *arch)
{
    const struct sf_arch_info *info = sf_vm_summary_arch(&log->vm);
    if (info)
        *arch = info->id;
    return info != NULL;
}

bool sf_log_faulted_on_fetch(const struct sf_log *log)
{
    return sf_access_is_transfer(log->crash.access)
               ? !log->crash.is_protection_fault
               : log->crash.has_address && log->crash.address == log->crash.pc;
}

/* The JVM starts a list again if it crashed while printing it. */
static void begin_frames(struct reader *reader, struct sf_frame_list *frames)
{
    reader->section = FRAMES;
    reader->frames = frames;
    frames->count = 0;
    frames->truncated = false;
}

static void begin_dump(struct reader *reader, char *at, uint64_t *address)
{
    reader->section = DESCRIPTIONS;
    reader->log->bytes.unit = 0;
    sf_scan_hex(&at, address);
}

/* JavaThread 0x7f00 (nid = 12) was being processed */
static void begin_scanned_thread(struct sf_log *log, char *at)
{
    struct sf_input_thread *thread = &log->threads[1].info;
    int32_t id = 0;
    if (sf_scan_hex(&at, &thread->thread.java_thread) && sf_scan(&at, "(nid =") &&
        sf_scan_decimal(&at, &id)) {
        thread->tid = (uint32_t)id;
        log->thread_count = 2;
    }
}

/* As read_title(), for the lines that belong to the crashed thread. */
static bool read_thread_title(struct reader *reader, char *at)
{
    struct sf_log *log = reader->log;
    if (sf_scan(&at, "Native frames:"))
        begin_frames(reader, &log->threads[0].native_frames);
    else if (sf_scan(&at, "Java frames:"))
        begin_frames(reader, &log->threads[log->thread_count - 1].java_frames);
    else if (sf_scan(&at, "Top of Stack: (sp="))
        begin_dump(reader, at, &reader->sp);
    else if (sf_scan(&at, "Instructions: (pc="))
        begin_dump(reader, at, &reader->pc);
    else if (sf_scan(&at, "siginfo:"))
        sf_log_read_signal(log, at);
    else if (strstr(at, "Error accessing class data sharing archive") == at)
        sf_log_add_message(log, at);
    else if (sf_scan(&at, "Stack:"))
        sf_scan_range(&at, &log->stack.start, &log->stack.end);
    else if (sf_scan(&at, "Current thread ("))
        sf_log_read_thread(&log->threads[0].info, at);
    else if (strstr(at, "was being processed") && sf_scan(&at, "JavaThread"))
        begin_scanned_thread(log, at);
    else
        return false;
    return true;
}

/* Reads a line that begins a section or stands alone. False if it is no such line. */
static bool read_title(struct reader *reader, char *at)
{
    static const struct {
        const char *text;
        enum section section;
    } titles[] = {
        {"# Problematic frame:", PROBLEMATIC_FRAME},
        {"Current CompileTask:", COMPILE_TASK},
        {"Registers:", REGISTERS},
        {"Register to memory mapping:", DESCRIPTIONS},
        {"Stack slot to memory mapping:", DESCRIPTIONS},
        {"--------------- P R O C E S S", PROCESS},
        {"Java Threads:", THREAD_LIST},
        {"Other Threads:", PROCESS},
        {"Compilation events (", COMPILATIONS},
        {"Dynamic libraries:", MEMORY_MAP},
        {"VM Arguments:", PROCESS},
    };
    for (size_t i = 0; i < SF_COUNT_OF(titles); i++) {
        if (sf_scan(&at, titles[i].text)) {
            reader->section = titles[i].section;
            return true;
        }
    }
    if (!sf_scan(&at, "vm_info:"))
        return reader->section < PROCESS && read_thread_title(reader, at);
    sf_log_read_build(reader->log, at);
    return true;
}

static bool read_description(struct sf_log *log, char *line)
{
    if (strstr(line, " at 0x"))
        return sf_log_libraries_read_pointer(&log->libraries, line);
    return sf_code_map_read(&log->code, &log->bytes, line);
}

static bool read_frame(struct reader *reader, char *line)
{
    struct sf_frame_list *frames = reader->frames;
    struct sf_stack_frame frame;
    if (strstr(line, "<more frames>") || frames->count == MAX_LISTED_FRAMES)
        frames->truncated = true;
    /* A frame begins with a letter for its kind. The other lines describe code. */
    if (line[1] != ' ' || !strchr("jJAvVC", line[0]))
        return read_description(reader->log, line);
    if (!sf_parse_frame(line, &frame))
        frame = sf_blank_frame(SF_FRAME_GAP);
    return frames->truncated || sf_array_push(frames, frame);
}

static bool read_dump(struct sf_log *log, char *line)
{
    char *at = line;
    uint64_t address = 0;
    sf_scan(&at, "=>");
    if (!log->code.in_machine_code && sf_scan_hex(&at, &address) && sf_scan(&at, ":"))
        return sf_log_bytes_add_dump(&log->bytes, address, at);
    log->bytes.unit = 0;
    return read_description(log, line);
}

static void read_listed_thread(struct sf_log *log, char *line)
{
    struct sf_input_thread thread = {0};
    sf_log_read_thread(&thread, line);
    if (thread.name && thread.thread.java_thread == log->threads[1].info.thread.java_thread)
        log->threads[1].info = thread;
}

/* Of the many kinds of event, only those of compilation say where code is. */
static bool read_process(struct reader *reader, char *line)
{
    char *at = line;
    bool is_event = sf_scan(&at, "Event:");
    if (!is_event)
        reader->section = PROCESS;
    if (is_event ? reader->section != COMPILATIONS : !sf_scan(&at, "bounds"))
        return true;
    return sf_code_map_read(&reader->log->code, &reader->log->bytes, line);
}

static bool read_line(struct reader *reader, char *line)
{
    struct sf_log *log = reader->log;
    if (read_title(reader, line))
        return true;
    switch (reader->section) {
    case HEADER:
        if (line[0] == '#')
            sf_log_read_header(log, line);
        return true;
    case PROBLEMATIC_FRAME:
        reader->has_problematic_frame =
            sf_scan(&line, "# ") && sf_parse_frame(line, &reader->problematic_frame);
        reader->section = HEADER;
        log->in_message = false;
        return true;
    case COMPILE_TASK:
        sf_log_read_compile_task(log, line);
        reader->section = DESCRIPTIONS;
        return true;
    case FRAMES:
        return read_frame(reader, line);
    case REGISTERS:
        sf_log_read_registers(log, line);
        return true;
    case DESCRIPTIONS:
        return read_dump(log, line);
    case THREAD_LIST:
        read_listed_thread(log, line);
        return true;
    case MEMORY_MAP:
        return sf_log_libraries_read_map(&log->libraries, line);
    default:
        return read_process(reader, line);
    }
}

/* Joins what different sections know of the top frame. */
static bool finish(struct reader *reader)
{
    struct sf_log *log = reader->log;
    struct sf_frame_list *frames = &log->threads[0].native_frames;
    struct sf_registers *registers = &log->threads[0].info.thread.registers;
    enum sf_arch arch = SF_ARCH_X86_64;
    if (frames->count == 0 && reader->has_problematic_frame &&
        !sf_array_push(frames, reader->problematic_frame))
        return false;
    struct sf_crash *crash = &log->crash;
    if (!crash->has_pc && reader->pc)
        crash->pc = reader->pc;
    else if (!crash->has_pc && crash->signal && frames->count > 0)
        crash->pc = frames->items[0].frame.pc;
    crash->has_pc |= crash->pc != 0;
    log->threads[0].info.crashed = !crash->is_sent;
    registers->pc = crash->pc;
    if (reader->sp && sf_log_arch(log, &arch) &&
        !sf_register_known(registers, sf_arch_info(arch)->sp))
        sf_register_set(registers, sf_arch_info(arch)->sp, reader->sp);
    crash->arch = sf_vm_summary_arch(&log->vm);
    crash->registers = *registers;
    crash->has_address &= !crash->is_protection_fault;
    crash->is_protection_fault &= !log->vm.arch || strncmp(log->vm.arch, "x86", 3) == 0;
    if (!crash->has_address)
        crash->address = 0;
    if (log->is_error)
        crash->abort = sf_abort_of_jvm_message(log->message);
    /* The JVM puts the place of its error beside the first frame, which is its reporter. */
    struct sf_description *top = frames->count > 0 ? &frames->items[0].names : NULL;
    if (log->is_error && top && top->file[0] && strstr(log->message, top->file)) {
        top->file = "";
        top->line = 0;
    }
    for (size_t i = 0; i < frames->count; i++) {
        if (!sf_log_libraries_place(&log->libraries, &frames->items[i], i == 0 ? crash->pc : 0))
            return false;
    }
    return true;
}

bool sf_log_read(struct sf_log *log, const char *path, struct sf_error *error)
{
    *log = (struct sf_log){.thread_count = 1};
    struct reader reader = {.log = log};
    if (!sf_lines_read(&log->lines, path, error))
        return false;
    for (size_t i = 0; i < log->lines.list.count; i++) {
        if (!read_line(&reader, log->lines.list.items[i]))
            return sf_fail_no_memory(error);
    }
    return finish(&reader) || sf_fail_no_memory(error);
}

void sf_log_deinit(struct sf_log *log)
{
    for (size_t i = 0; i < SF_COUNT_OF(log->threads); i++) {
        free(log->threads[i].native_frames.items);
        free(log->threads[i].java_frames.items);
    }
    sf_log_libraries_deinit(&log->libraries);
    sf_code_map_deinit(&log->code);
    sf_log_bytes_deinit(&log->bytes);
    sf_lines_deinit(&log->lines);
}
