#include "replay/read/open.h"

#include "corpus/pack/reader.h"
#include "replay/read/core_file/core_dump.h"
#include "replay/read/core_file/core_input.h"
#include "replay/read/hserr/hserr.h"
#include "replay/read/pack/pack_input.h"
#include "replay/read/spool.h"
#include "walker/api/base.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct sf_input *open_spooled(int fd, const struct sf_input_options *options,
                                     struct sf_error *error)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    char magic[16] = {0};
    ssize_t size = pread(fd, magic, sizeof magic, 0);
    if (size <= 0) {
        sf_fail(error, "the file is empty");
        return NULL;
    }
    if (sf_pack_has_magic(magic, (size_t)size))
        return sf_pack_input_open(path, options, error);
    if (sf_core_dump_has_magic(magic, (size_t)size))
        return sf_core_input_open(path, options, error);
    return sf_hserr_open(path, options, error);
}

static struct sf_input *open_file(const char *path, const struct sf_input_options *options,
                                  struct sf_error *error)
{
    struct sf_error cause;
    struct sf_input *input = NULL;
    int fd = sf_spool(path, &cause);
    if (fd >= 0) {
        input = open_spooled(fd, options, &cause);
        close(fd);
    }
    if (!input)
        sf_fail(error, "%s: %s", path, cause.message);
    return input;
}

static bool is_kind(const struct sf_input *input, const char *kind)
{
    return strcmp(input->kind, kind) == 0;
}

struct sf_input *sf_input_open(char *const *paths, size_t count,
                               const struct sf_input_options *options, struct sf_error *error)
{
    struct sf_input *first = open_file(paths[0], options, error);
    if (!first || count == 1)
        return first;
    struct sf_input *second = open_file(paths[1], options, error);
    if (second) {
        struct sf_input *core = is_kind(first, "core") ? first : second;
        struct sf_input *log = core == first ? second : first;
        if (!is_kind(core, "core") || !is_kind(log, "hs_err"))
            sf_fail(error, "two inputs must be a core file and its hs_err log");
        else if (sf_core_input_add_log(core, log, error))
            return core;
    }
    sf_input_close(first);
    sf_input_close(second);
    return NULL;
}
