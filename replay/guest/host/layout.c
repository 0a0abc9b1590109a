#include "replay/guest/host/host.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#define ATTEMPT_VARIABLE "SUREFOOT_HOST_ATTEMPT"
#define ATTEMPTS 8
#define SHIFT_PER_ATTEMPT (UINT64_C(64) << 30)
#define USUAL_STACK_SIZE (8U << 20)

static void set_stack_limit(uint64_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    setrlimit(RLIMIT_STACK, &limit);
}

/* The kernel picks new random addresses at each exec. Where it is set not to, libraries still move
 * with the stack's limit, since it leaves that much room above them; and a program that is started
 * through the loader lies among the libraries. */
static void start_elsewhere(long attempt, char **argv)
{
    char number[24];
    snprintf(number, sizeof number, "%ld", attempt);
    setenv(ATTEMPT_VARIABLE, number, true);
    set_stack_limit((uint64_t)attempt * SHIFT_PER_ATTEMPT);
    if (attempt > 1)
        personality((unsigned long)personality(UINT32_MAX) & ~(unsigned long)ADDR_NO_RANDOMIZE);
    Dl_info loader;
    if (dladdr((void *)_r_debug.r_ldbase, &loader))
        execl(loader.dli_fname, loader.dli_fname, argv[0], argv[1], argv[2], argv[3], argv[4],
              NULL);
    errno = EEXIST;
}

/* The C library has taken the raised limit as the size of new threads' stacks. */
static void restore_stack_sizes(void)
{
    pthread_attr_t attributes;
    set_stack_limit(USUAL_STACK_SIZE);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, USUAL_STACK_SIZE);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

/* Never replaces a mapping. A kernel that lacks the flag takes the address as a hint. */
static bool map(int file, const struct sf_mapping *mapping)
{
    void *at = mmap((void *)mapping->address, mapping->size, PROT_NONE,
                    MAP_SHARED | MAP_FIXED_NOREPLACE, file, (off_t)mapping->offset);
    if (at != MAP_FAILED)
        errno = EEXIST;
    return at == (void *)mapping->address;
}

static struct sf_exchange *fail(struct sf_error *error, uint64_t address)
{
    snprintf(error->message, sizeof error->message, "cannot place its memory at 0x%" PRIx64 ": %s",
             address,
             errno == EEXIST ? "the walker's process needs that address" : strerror(errno));
    return NULL;
}

struct sf_exchange *sf_map_layout(int file, char **argv, struct sf_error *error)
{
    static struct sf_layout_header header;
    const char *number = getenv(ATTEMPT_VARIABLE);
    long attempt = number ? strtol(number, NULL, 10) : 0;
    if (pread(file, &header, sizeof header, 0) != sizeof header)
        return fail(error, 0);
    for (size_t i = 0; i < header.mapping_count; i++) {
        if (map(file, &header.mappings[i]))
            continue;
        if (errno == EEXIST && attempt + 1 < ATTEMPTS)
            start_elsewhere(attempt + 1, argv);
        return fail(error, header.mappings[i].address);
    }
    if (attempt)
        restore_stack_sizes();
    struct sf_exchange *exchange = (struct sf_exchange *)header.exchange;
    return mprotect(exchange, sizeof *exchange, PROT_READ | PROT_WRITE) == 0
               ? exchange
               : fail(error, header.exchange);
}
