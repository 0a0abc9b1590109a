#include "corpus/pack/blocks.h"
#include "corpus/pack/entries.h"
#include "corpus/pack/format.h"
#include "walker/api/base.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct sf_pack *sf_pack_open_bytes(const void *bytes, size_t size, struct sf_error *error)
{
    struct sf_buffer entries;
    bool partial_tail;
    if (!sf_blocks_read(bytes, size, &entries, &partial_tail, error)) {
        free(entries.items);
        return NULL;
    }
    struct sf_pack *pack = sf_pack_open_entries(entries, error);
    if (pack && partial_tail && !sf_pack_is_cut_off(pack)) {
        sf_fail(error, "the pack is damaged: other bytes follow its end");
        sf_pack_close(pack);
        return NULL;
    }
    return pack;
}

static bool read_more(FILE *file, struct sf_buffer *bytes, size_t size, struct sf_error *error)
{
    if (!sf_array_reserve(bytes, size))
        return sf_fail_no_memory(error);
    bytes->count += fread(bytes->items + bytes->count, 1, size, file);
    return !ferror(file) || sf_fail(error, "%s", strerror(errno));
}

/* Looks at the header first, so that a large foreign file is refused at once. */
static bool read_file(FILE *file, struct sf_buffer *bytes, struct sf_error *error)
{
    if (!read_more(file, bytes, SF_PACK_HEADER_SIZE, error) ||
        !sf_blocks_check_start(bytes->items, bytes->count, error))
        return false;
    struct stat status;
    uint64_t size = fstat(fileno(file), &status) == 0 ? (uint64_t)status.st_size : 0;
    while (!feof(file)) {
        if (size > SF_PACK_MAX_PLAIN_SIZE || bytes->count > SF_PACK_MAX_PLAIN_SIZE)
            return sf_fail(error, "the pack is too large: the limit is %u MiB",
                           (unsigned)(SF_PACK_MAX_PLAIN_SIZE >> 20));
        if (!read_more(file, bytes, (size_t)1 << 16, error))
            return false;
    }
    return true;
}

struct sf_pack *sf_pack_open(const char *path, struct sf_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file) {
        sf_fail(error, "%s", strerror(errno));
        return NULL;
    }
    struct sf_buffer bytes = {0};
    struct sf_pack *pack =
        read_file(file, &bytes, error) ? sf_pack_open_bytes(bytes.items, bytes.count, error) : NULL;
    free(bytes.items);
    (void)fclose(file);
    return pack;
}
