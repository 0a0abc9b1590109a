#include "replay/read/hserr/summary.h"

#include "replay/read/hserr/scan.h"
#include "walker/api/base.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ALPHANUMERIC "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

void sf_log_add_message(struct sf_log *log, const char *introduction, const char *text)
{
    size_t length = strlen(log->message);
    const char *separator = length == 0 ? "" : log->message[length - 1] == '.' ? " " : "; ";
    snprintf(log->message + length, sizeof log->message - length, "%s%s%s", separator, introduction,
             text);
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
            vm->arch = strcmp(arch, "amd64") == 0 ? "x86_64" : arch;
            return;
        }
    }
}

/* "(21.0.1+12) (build 21.0.1+12-LTS)". A crash during start-up leaves the second empty. */
static void read_version(struct sf_vm_summary *vm, char *at)
{
    for (const char *version = NULL; sf_scan_past(&at, "(");) {
        sf_scan(&at, "build");
        version = sf_scan_until(&at, ")");
        if (version && isdigit((unsigned char)*version))
            vm->version = version;
        else if (!version)
            break;
    }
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
    log->has_pc = sf_scan_past(&at, "at pc=") && sf_scan_hex(&at, &log->crash.pc);
    if (log->has_pc)
        log->crash.signal = sf_scan_cut(cause, cause + strcspn(cause, " "));
    else
        sf_log_add_message(log, "", cause);
}

void sf_log_read_header(struct sf_log *log, char *line)
{
    static const char *const explanations[] = {
        "There is insufficient memory",
        "Native memory allocation",
        "Cannot create",
        "fatal error",
        "guarantee(",
        "assert(",
        "Error:",
    };
    char *at = line + 1 + strspn(line + 1, " ");
    if (strstr(at, ", pid=")) {
        read_cause(log, at);
    } else if (sf_scan(&at, "JRE version:")) {
        read_version(&log->vm, at);
    } else if (sf_scan(&at, "Java VM:")) {
        read_platform(&log->vm, at);
    } else {
        for (size_t i = 0; i < SF_COUNT_OF(explanations); i++) {
            if (strncmp(at, explanations[i], strlen(explanations[i])) == 0)
                sf_log_add_message(log, "", at);
        }
    }
}

/* "si_signo: 11 (SIGSEGV), si_code: 1 (SEGV_MAPERR), si_addr: 0x0", and on Windows
 * "EXCEPTION_ACCESS_VIOLATION (0xc0000005), reading address 0x0". */
void sf_log_read_signal(struct sf_log *log, char *at)
{
    struct sf_crash *crash = &log->crash;
    char *address = at;
    if (sf_scan_past(&address, "si_addr") || sf_scan_past(&address, "address")) {
        address += strspn(address, ":=");
        crash->has_address = sf_scan_hex(&address, &crash->address);
    }
    at += strspn(at, " ");
    if (sf_scan(&at, "si_signo:")) {
        const char *signal = sf_scan_past(&at, "(") ? sf_scan_until(&at, ")") : NULL;
        crash->signal = signal ? signal : crash->signal;
        crash->code = sf_scan_past(&at, "(") ? sf_scan_until(&at, ")") : NULL;
    } else if (strncmp(at, "EXCEPTION_", strlen("EXCEPTION_")) == 0) {
        crash->signal = sf_scan_cut(at, at + strspn(at, ALPHANUMERIC));
    }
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

void sf_log_read_registers(struct sf_log *log, char *at)
{
    struct sf_registers *registers = &log->threads[0].info.thread.registers;
    uint64_t value = 0;
    for (const char *name = NULL; (name = sf_scan_until(&at, "=")) && sf_scan_hex(&at, &value);
         sf_scan(&at, ",")) {
        if (!log->vm.arch && strcmp(name, "RAX") == 0)
            log->vm.arch = "x86_64";
        else if (!log->vm.arch && (strcmp(name, "R0") == 0 || strcasecmp(name, "x0") == 0))
            log->vm.arch = "aarch64";
        if (strcmp(name, "RIP") == 0 || strcmp(name, "pc") == 0) {
            log->crash.pc = value;
            log->has_pc = true;
        }
        enum sf_arch arch = SF_ARCH_X86_64;
        unsigned number = 0;
        if (sf_log_arch(log, &arch) && find_register(arch, name, &number)) {
            sf_register_set(registers, number, value);
            log->has_registers = true;
        }
    }
}
