#include "replay/read/hserr/summary.h"

#include "replay/read/hserr/scan.h"
#include "walker/api/base.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LINUX_SI_KERNEL 0x80
/* x86's numbers for exceptions, and the bit of a page fault's error code for a fetch. */
#define TRAP_GENERAL_PROTECTION 13
#define TRAP_PAGE_FAULT 14
#define FAULT_ON_FETCH 0x10

#define ALPHANUMERIC "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

void sf_log_add_message(struct sf_log *log, const char *text)
{
    size_t length = strlen(log->message);
    const char *separator = length == 0 ? "" : log->message[length - 1] == '.' ? " " : "; ";
    snprintf(log->message + length, sizeof log->message - length, "%s%s", separator, text);
    log->crash.message = log->message;
}

/* "linux-amd64" or "bsd-aarch64", anywhere in the line. */
static void read_platform(struct sf_vm_summary *vm, char *line)
{
    static const char *const systems[][2] = {
        {" linux-", "linux"}, {" bsd-", "macos"},       {" windows-", "windows"},
        {" aix-", "aix"},     {" solaris-", "solaris"},
    };
    for (size_t i = 0; i < SF_COUNT_OF(systems); i++) {
        char *arch = strstr(line, systems[i][0]);
        if (arch) {
            arch += strlen(systems[i][0]);
            arch[strspn(arch, ALPHANUMERIC)] = '\0';
            vm->os = systems[i][1];
            vm->arch = strcmp(arch, "amd64") == 0 ? "x86-64" : arch;
            return;
        }
    }
}

/* "(21.0.1+12) (build 21.0.1+12-LTS)". A crash during start-up leaves the second empty. */
static void read_version(struct sf_vm_summary *vm, char *at)
{
    /* JDK 7 has no parentheses. */
    if (!strchr(at, '(') && isdigit((unsigned char)at[strspn(at, " ")]))
        vm->version = at + strspn(at, " ");
    for (const char *version = NULL; sf_scan_past(&at, "(");) {
        sf_scan(&at, "build");
        version = sf_scan_until(&at, ")");
        if (version && isdigit((unsigned char)*version))
            vm->version = version;
        else if (!version)
            break;
    }
}

void sf_log_read_build(struct sf_log *log, char *at)
{
    log->build = at + strspn(at, " ");
    snprintf(log->build_parts, sizeof log->build_parts, "%s", log->build);
    at = log->build_parts;
    /* Before JDK 9, the header may have only the short form: 8.0_472 for 1.8.0_472. */
    const char *known = log->vm.version;
    if ((!known || (strstr(known, ".0_") && known[0] != '1')) && sf_scan_past(&at, "JRE"))
        read_version(&log->vm, sf_scan_cut(at, at + strcspn(at, ",")));
    if (!log->vm.os)
        read_platform(&log->vm, log->build_parts);
}

/* "SIGSEGV (0xb) at pc=0x7f00, pid=1, tid=2", or "Internal Error (debug.cpp:271), pid=1, tid=2". */
static void read_cause(struct sf_log *log, char *at)
{
    char *cause = sf_scan_until(&at, ", pid=");
    int32_t number = 0;
    if (sf_scan_decimal(&at, &number))
        log->vm.pid = (uint32_t)number;
    /* JDK 8 has the pthread here, in hex. */
    if (sf_scan(&at, ", tid=") && sf_scan_decimal(&at, &number))
        log->threads[0].info.tid = (uint32_t)number;
    at = cause;
    /* JDK 8 prints its own kinds of error, from 0xe0000000 up, as signals that it cannot name. */
    bool is_error = strstr(cause, "(0xe000000") != NULL;
    log->crash.has_pc =
        !is_error && sf_scan_past(&at, "at pc=") && sf_scan_hex(&at, &log->crash.pc);
    log->crash.is_sent = strstr(cause, "(sent by kill)") != NULL;
    if (log->crash.has_pc)
        log->crash.signal = sf_scan_cut(cause, cause + strcspn(cause, " "));
    else
        sf_log_add_message(log, is_error ? "Internal Error" : cause);
    log->is_error = !log->crash.has_pc;
}

void sf_log_read_header(struct sf_log *log, char *line)
{
    static const char *const shortages[] = {"There is insufficient memory",
                                            "Native memory allocation", "Cannot create"};
    char *at = line + 1 + strspn(line + 1, " ");
    bool follows_cause = log->in_message;
    log->in_message = false;
    if (strstr(at, ", pid=") && !log->vm.pid) {
        read_cause(log, at);
        log->in_message = true;
    } else if (sf_scan(&at, "JRE version:")) {
        read_version(&log->vm, at);
    } else if (sf_scan(&at, "Java VM:")) {
        read_platform(&log->vm, at);
    } else if (follows_cause && *at) {
        sf_log_add_message(log, at);
        log->in_message = true;
    } else {
        for (size_t i = 0; i < SF_COUNT_OF(shortages); i++) {
            if (strncmp(at, shortages[i], strlen(shortages[i])) == 0) {
                sf_log_add_message(log, at);
                log->is_error = true;
            }
        }
    }
}

/* The number after `label` and a colon or an equals sign. */
static bool find_number(char *at, const char *label, uint64_t *number)
{
    if (!sf_scan_past(&at, label))
        return false;
    at += strspn(at, ":= ");
    char *end = NULL;
    *number = strtoull(at, &end, strncmp(at, "0x", 2) == 0 ? 16 : 10);
    return end != at;
}

/* "si_pid: 7, si_uid: 0", or "sent from pid: 7 (uid: 0)". Older JVMs print the two as the si_addr
 * with which they share their place on Linux. */
static void read_sender(struct sf_log *log, char *at)
{
    struct sf_crash *crash = &log->crash;
    uint64_t pid = (uint32_t)crash->address;
    uint64_t uid = crash->address >> 32;
    bool is_linux = log->vm.os && strcmp(log->vm.os, "linux") == 0;
    crash->is_sent = !sf_crash_is(crash, "SI_TKILL");
    if ((find_number(at, "pid", &pid) && find_number(at, "uid", &uid)) ||
        (crash->has_address && is_linux))
        sf_crash_set_sender(crash, pid, uid, log->vm.pid);
    crash->has_address = false;
}

/* "EXCEPTION_ACCESS_VIOLATION (0xc0000005), reading address 0x0", or "ExceptionCode=0xc0000005". */
static void read_exception(struct sf_crash *crash, char *at)
{
    if (strstr(at, "reading"))
        crash->access = SF_ACCESS_READ;
    else if (strstr(at, "writing"))
        crash->access = SF_ACCESS_WRITE;
    /* This is how Windows says that it has no address. */
    if (crash->has_address && crash->address == UINT64_MAX) {
        crash->is_protection_fault = true;
        crash->access = SF_ACCESS_UNKNOWN;
    }
    if (strncmp(at, "EXCEPTION_", strlen("EXCEPTION_")) == 0)
        crash->signal = sf_scan_cut(at, at + strspn(at, ALPHANUMERIC));
}

/* "si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x0". JDK 7 has
 * "si_signo=SIGSEGV: si_errno=0, si_code=1 (SEGV_MAPERR), si_addr=0x0". */
void sf_log_read_signal(struct sf_log *log, char *at)
{
    struct sf_crash *crash = &log->crash;
    crash->has_address =
        find_number(at, "si_addr", &crash->address) || find_number(at, "address", &crash->address);
    at += strspn(at, " ");
    if (!sf_scan(&at, "si_signo")) {
        read_exception(crash, at);
        return;
    }
    char *signal = strstr(at, "SIG");
    uint64_t code = 0;
    bool is_kernels = find_number(at, "si_code", &code) && code == LINUX_SI_KERNEL;
    if (sf_scan_past(&at, "si_code") && sf_scan_past(&at, "("))
        crash->code = sf_scan_until(&at, ")");
    if (crash->code && !*crash->code)
        crash->code = NULL;
    if (signal)
        crash->signal = sf_scan_cut(signal, signal + strspn(signal, ALPHANUMERIC));
    /* JDK 7 has no name for SI_KERNEL. */
    if (is_kernels)
        crash->is_protection_fault = true;
    else if (crash->is_sent || (crash->code && strncmp(crash->code, "SI_", 3) == 0))
        read_sender(log, at);
}

/* C2:  531  12 %  4  a.B::loop @ 8 (20 bytes) */
void sf_log_read_compile_task(struct sf_log *log, char *line)
{
    char *colons = strstr(line, "::");
    if (!colons)
        return;
    char *start = colons;
    while (start > line && start[-1] != ' ')
        start--;
    char *end = strstr(colons, " @ ");
    end = end ? end : strrchr(colons, '(');
    *colons = '.';
    sf_scan_cut(start, end ? end : colons + strlen(colons));
    memmove(colons + 1, colons + 2, strlen(colons + 1));
    log->crash.compiling = start;
}

/* 0x7f00):  JavaThread "main" daemon [_thread_in_vm, id=2, stack(...)]. A name may hold quotes. */
void sf_log_read_thread(struct sf_input_thread *thread, char *at)
{
    if (!sf_scan_hex(&at, &thread->thread.java_thread))
        return;
    sf_scan(&at, "):");
    char *open = strchr(at, '"');
    char *close = strrchr(at, '"');
    char *name_end = close != open ? close : at + (open ? strlen(at) : strcspn(at, "["));
    char *rest = name_end;
    int32_t id = 0;
    if (sf_scan_past(&rest, "id=") && sf_scan_decimal(&rest, &id))
        thread->tid = (uint32_t)id;
    rest = name_end;
    if (sf_scan_past(&rest, "[_thread_"))
        thread->vm_state = sf_scan_until(&rest, ",");
    if (open)
        *name_end = '\0';
    thread->name = open ? open + 1 : sf_scan_cut(at, name_end);
}

static bool find_register(enum sf_arch arch, const char *name, unsigned *number)
{
    const struct sf_arch_info *info = sf_arch_info(arch);
    if (arch == SF_ARCH_X86_64) {
        for (*number = 0; *number < info->register_count; ++*number) {
            if (strcasecmp(name, info->register_names[*number]) == 0)
                return true;
        }
        return false;
    }
    static const char *const named[] = {"fp", "lr", "sp"};
    for (*number = SF_X29; *number <= SF_SP; ++*number) {
        if (strcasecmp(name, named[*number - SF_X29]) == 0)
            return true;
    }
    /* Linux has R0 to R30, macOS x0 and Windows X0. */
    if (!name[0] || !strchr("RxX", name[0]) || !isdigit((unsigned char)name[1]))
        return false;
    *number = (unsigned)strtoul(name + 1, NULL, 10);
    return *number < SF_SP;
}

/* ERR comes before TRAPNO. Both are left from an older fault if the signal was sent. */
static void read_trap(struct sf_log *log, const char *name, uint64_t value)
{
    if (strcmp(name, "ERR") == 0)
        log->error_code = value;
    if (strcmp(name, "TRAPNO") != 0 || !sf_crash_is_memory_fault(&log->crash))
        return;
    log->crash.is_protection_fault |= value == TRAP_GENERAL_PROTECTION;
    if (value == TRAP_PAGE_FAULT && log->error_code & FAULT_ON_FETCH)
        log->crash.access = SF_ACCESS_EXECUTE;
}

void sf_log_read_registers(struct sf_log *log, char *at)
{
    struct sf_registers *registers = &log->threads[0].info.thread.registers;
    uint64_t value = 0;
    for (const char *name = NULL; (name = sf_scan_until(&at, "=")) && sf_scan_hex(&at, &value);
         sf_scan(&at, ",")) {
        if (!log->vm.arch && strcmp(name, "RAX") == 0)
            log->vm.arch = "x86-64";
        else if (!log->vm.arch && (strcmp(name, "R0") == 0 || strcasecmp(name, "x0") == 0))
            log->vm.arch = "aarch64";
        if (strcmp(name, "RIP") == 0 || strcmp(name, "pc") == 0) {
            log->crash.pc = value;
            log->crash.has_pc = true;
        }
        read_trap(log, name, value);
        enum sf_arch arch = SF_ARCH_X86_64;
        unsigned number = 0;
        if (sf_log_arch(log, &arch) && find_register(arch, name, &number)) {
            sf_register_set(registers, number, value);
            log->has_registers = true;
        }
    }
}
