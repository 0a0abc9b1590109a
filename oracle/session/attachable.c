#include "oracle/session/attachable.h"

#include "oracle/session/foreign_root.h"
#include "walker/api/hotspot.h"
#include "walker/api/image.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* From this release on, and in later updates of 8 and 11, a JVM replaces a socket that has gone. */
#define RENEWING_RELEASE 14
/* More than a libjvm.so with its debug information. The target decides how long its files are. */
#define MOST_BYTES_SEARCHED (1U << 30)

struct facts {
    int release; /* 0 if unknown */
    bool has_started, forbids_attaching, reduces_signal_usage;
};

/* The byte after a string among the terminated strings of a file, or EOF. */
static int byte_after(int descriptor, const char *wanted)
{
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "r") : NULL;
    if (!file)
        return EOF;
    size_t size = strlen(wanted) + 1;
    size_t matched = 0;
    int byte;
    for (size_t i = 0;
         (byte = i < MOST_BYTES_SEARCHED ? getc_unlocked(file) : EOF) != EOF && matched < size; i++)
        matched = byte == wanted[matched] ? matched + 1 : byte == wanted[0];
    fclose(file);
    return byte;
}

/* The same, in a file that the JVM has mapped and whose path has this part. */
static int byte_in_mapped_file(const struct sf_attach_target *target, const char *part,
                               const char *wanted)
{
    char path[PATH_MAX];
    struct sf_error ignored;
    return sf_attach_mapped_file(target, part, path, sizeof path, &ignored)
               ? byte_after(sf_root_open_file(target->root, path), wanted)
               : EOF;
}

/* Whether `test` holds for any file in the process's folder of /proc that matches the pattern. */
static bool any_file(pid_t pid, const char *pattern, bool (*test)(const char *, const char *),
                     const char *text)
{
    char whole[64];
    glob_t paths = {0};
    bool is_found = false;
    snprintf(whole, sizeof whole, "/proc/%d/%s", (int)pid, pattern);
    glob(whole, GLOB_NOSORT, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc && !is_found; i++)
        is_found = test(paths.gl_pathv[i], text);
    globfree(&paths);
    return is_found;
}

static bool starts_with(const char *path, const char *text)
{
    char line[32];
    FILE *file = fopen(path, "re");
    bool does = file && fgets(line, sizeof line, file) && strncmp(line, text, strlen(text)) == 0;
    if (file)
        fclose(file);
    return does;
}

static bool links_to(const char *path, const char *text)
{
    char link[64] = "";
    return readlink(path, link, sizeof link - 1) > 0 && strcmp(link, text) == 0;
}

/* The kernel lists a socket under the name that it was bound to, even once its file has gone. */
static bool has_listener(const struct sf_attach_target *target)
{
    char line[512];
    char name[64];
    snprintf(line, sizeof line, "/proc/%d/net/unix", (int)target->pid);
    snprintf(name, sizeof name, " /tmp/.java_pid%d.tmp\n", (int)target->own_pid);
    FILE *sockets = fopen(line, "re");
    bool is_found = false;
    while (sockets && !is_found && fgets(line, sizeof line, sockets)) {
        char *end = strstr(line, name);
        const char *inode = end ? memrchr(line, ' ', (size_t)(end - line)) : NULL;
        if (!inode)
            continue;
        char link[64];
        snprintf(link, sizeof link, "socket:[%llu]", strtoull(inode, NULL, 10));
        is_found = any_file(target->pid, "fd/*", links_to, link);
    }
    if (sockets)
        fclose(sockets);
    return is_found;
}

static bool read_flag(const struct sf_vm *vm, const char *name, bool *is_set)
{
    uint64_t address = sf_vm_flag_address(vm, name);
    uint8_t value = 0;
    bool is_read = address && sf_read_u8(&vm->memory, address, &value);
    *is_set = value;
    return is_read;
}

struct search {
    int root;
    struct sf_memory memory;
};

/* Only libjvm.so: from its file if that is what the JVM has loaded, or else from memory. */
static struct sf_image *find_jvm_image(void *context, const struct sf_mapping *mapping)
{
    const struct search *search = context;
    struct sf_error ignored;
    if (!strstr(mapping->path, "/libjvm.so"))
        return NULL;
    struct sf_image *image = NULL;
    int file = sf_root_open_file(search->root, mapping->path);
    if (file >= 0) {
        struct sf_descriptor_path path = sf_descriptor_path(file, NULL);
        image = sf_image_open(path.text, &ignored);
        close(file);
    }
    if (image && sf_image_match(image, &search->memory, mapping->start) == SF_MATCH_SAME)
        return image;
    sf_image_destroy(image);
    return sf_image_read(&search->memory, mapping->start, &ignored);
}

static bool read_memory(const struct sf_attach_target *target, struct facts *facts)
{
    struct sf_error ignored;
    pid_t pid = target->pid;
    struct search search = {target->root, sf_process_view(&pid)};
    struct sf_mappings mappings = {0};
    struct sf_module_list *list = sf_module_list_create();
    struct sf_vm *vm = malloc(sizeof *vm);
    bool is_read =
        list && vm && sf_mappings_read(&mappings, pid, &ignored) &&
        sf_module_list_update(list, &mappings, find_jvm_image, &search, &ignored) &&
        sf_vm_init(vm,
                   &(struct sf_target){SF_HOST_ARCH, search.memory, sf_module_list_modules(list)},
                   &ignored);
    sf_mappings_deinit(&mappings);
    if (is_read) {
        is_read = read_flag(vm, "DisableAttachMechanism", &facts->forbids_attaching) &&
                  read_flag(vm, "ReduceSignalUsage", &facts->reduces_signal_usage);
        facts->release = vm->version;
        /* Releases shorten "Signal Dispatcher" in different ways. JDK 8 may not name its threads,
         * but catches the signal only once it has that one. */
        facts->has_started =
            vm->version == 8 || any_file(pid, "task/*/comm", starts_with, "Signal ");
        sf_vm_deinit(vm);
    }
    free(vm);
    sf_module_list_destroy(list);
    return is_read;
}

/* For where ptrace is restricted. A string counter's value follows its name, and the JVM publishes
 * its properties as the last step of starting. */
static bool read_counters(const struct sf_attach_target *target, struct facts *facts)
{
    int capability = byte_in_mapped_file(target, "/hsperfdata_", "sun.rt.jvmCapabilities");
    *facts = (struct facts){.has_started = byte_in_mapped_file(target, "/hsperfdata_",
                                                               "java.property.java.home") != EOF,
                            .forbids_attaching = capability == '0'};
    return capability == '0' || capability == '1';
}

static bool renews_socket(const struct sf_attach_target *target, const struct facts *facts)
{
    char name[32];
    struct stat status;
    snprintf(name, sizeof name, ".java_pid%d", (int)target->own_pid);
    return fstatat(target->tmp, name, &status, AT_SYMLINK_NOFOLLOW) != 0 &&
           (facts->release >= RENEWING_RELEASE ||
            byte_in_mapped_file(target, "/libjvm.so", "AttachListener17check_socket_fileEv") !=
                EOF ||
            byte_in_mapped_file(target, "/libjvm.so", " - Restart Attach Listener") != EOF);
}

/* The JVM looks for .attach_pid in its working folder first, and ignores /tmp if it is there. */
static bool has_no_foreign_attach_file(const struct sf_attach_target *target,
                                       struct sf_error *error)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/cwd/.attach_pid%d", (int)target->pid,
             (int)target->own_pid);
    return lstat(path, &status) != 0 ||
           (status.st_uid == target->user && !S_ISLNK(status.st_mode)) ||
           sf_fail(error, "cannot attach while %s is a link, or another user's", path);
}

bool sf_is_attachable(const struct sf_attach_target *target, struct sf_error *error)
{
    int pid = (int)target->pid;
    struct facts facts = {0};
    if (!read_memory(target, &facts) && !read_counters(target, &facts))
        return sf_fail(error,
                       "JVM %d is still starting, or neither its memory nor its counters can be "
                       "read to see if it allows attaching: try as root, or start it with "
                       "-XX:+StartAttachListener",
                       pid);
    if (facts.forbids_attaching)
        return sf_fail(error, "JVM %d allows no attaching: it has -XX:+DisableAttachMechanism",
                       pid);
    if (facts.reduces_signal_usage)
        return sf_fail(error,
                       "JVM %d has -Xrs, and its attach socket is not yet or no longer there", pid);
    if (!facts.has_started || !target->handles_sigquit)
        return sf_fail(error, "JVM %d is still starting, or does not handle SIGQUIT", pid);
    if (target->is_stopped)
        return sf_fail(error, "JVM %d is stopped", pid);
    if (has_listener(target) && !renews_socket(target, &facts))
        return sf_fail(error, "JVM %d's attach socket cannot be reached, and it will open no other",
                       pid);
    return has_no_foreign_attach_file(target, error);
}
