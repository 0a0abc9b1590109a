#include "replay/check/add.h"

#include "corpus/pack/select.h"
#include "replay/batch/file_list.h"
#include "replay/check/baseline.h"
#include "replay/check/shapes.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_corpus(const char *folder, struct sf_shape_counts *seen, struct sf_error *error)
{
    struct stat status;
    if (stat(folder, &status) != 0)
        return sf_fail(error, "%s: %s", folder, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return sf_fail(error, "%s is not a folder", folder);
    struct sf_file_list packs = {0};
    bool is_read = sf_file_list_add(&packs, folder, ".pack", error);
    for (size_t i = 0; is_read && i < packs.paths.count; i++) {
        struct sf_shaped_pack shaped;
        is_read = sf_shaped_pack_init(&shaped, packs.paths.items[i], error) &&
                  (sf_count_shapes(seen, &shaped) || sf_fail_no_memory(error));
        sf_shaped_pack_deinit(&shaped);
    }
    sf_file_list_deinit(&packs);
    return is_read;
}

/* A path in `folder` with the pack's own name, and a number if that is taken. The caller frees it.
 */
static char *unused_path(const char *folder, const char *source)
{
    const char *name = basename(source);
    const char *extension = strrchr(name, '.');
    int stem = (int)(extension ? (size_t)(extension - name) : strlen(name));
    for (unsigned number = 1;; number++) {
        char *path = NULL;
        if ((number == 1 ? asprintf(&path, "%s/%.*s.pack", folder, stem, name)
                         : asprintf(&path, "%s/%.*s-%u.pack", folder, stem, name, number)) < 0)
            return NULL;
        if (access(path, F_OK) != 0)
            return path;
        free(path);
    }
}

static bool write_chosen(const struct sf_shaped_pack *chosen, const char *source,
                         const char *folder, struct sf_error *error)
{
    size_t count = chosen->snapshots.count;
    if (!count) {
        printf("The corpus already covers all that the pack shows.\n");
        return true;
    }
    size_t *indices = calloc(count, sizeof *indices);
    enum sf_rank *ranks = calloc(count, sizeof *ranks);
    char *path = unused_path(folder, source);
    bool has_room = indices && ranks && path;
    for (size_t i = 0; has_room && i < count; i++) {
        indices[i] = chosen->snapshots.items[i].index;
        ranks[i] =
            sf_rank_of(&(struct sf_judgement){.verdict = chosen->snapshots.items[i].verdict});
    }
    bool is_written = has_room
                          ? sf_pack_select(chosen->pack, indices, count, path, error) &&
                                sf_baseline_write((struct sf_baseline_place){.pack_path = path},
                                                  ranks, count, error)
                          : sf_fail_no_memory(error);
    if (is_written)
        printf("Added %zu of %zu snapshots as %s.\n", count, sf_pack_count(chosen->pack), path);
    else if (path)
        unlink(path);
    free(path);
    free(ranks);
    free(indices);
    return is_written;
}

bool sf_add_to_corpus(const char *source, const char *folder, size_t limit, struct sf_error *error)
{
    struct sf_shape_counts seen = {0};
    struct sf_shaped_pack shaped;
    bool is_added =
        sf_shaped_pack_init(&shaped, source, error) &&
        (!sf_pack_is_raw(shaped.pack) ||
         sf_fail(error, "%s is not scrubbed, and may hold secrets: record it without --raw",
                 source)) &&
        read_corpus(folder, &seen, error) &&
        (sf_choose_new_shapes(&seen, &shaped, limit) || sf_fail_no_memory(error)) &&
        write_chosen(&shaped, source, folder, error);
    sf_shaped_pack_deinit(&shaped);
    sf_map_deinit(&seen.counts);
    return is_added;
}
