#include "replay/check/pack_paths.h"

#include "walker/api/base.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

void sf_pack_paths_deinit(struct sf_pack_paths *packs)
{
    for (size_t i = 0; i < packs->paths.count; i++)
        free(packs->paths.items[i]);
    free(packs->paths.items);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool add_entry(struct sf_pack_paths *packs, const FTSENT *entry, struct sf_error *error)
{
    if (entry->fts_info == FTS_DNR)
        return sf_fail(error, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
    const char *extension = strrchr(entry->fts_name, '.');
    bool is_wanted =
        entry->fts_level == FTS_ROOTLEVEL || (extension && strcmp(extension, ".pack") == 0);
    if (!is_wanted || entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
        return true;
    char *copy = strdup(entry->fts_path);
    if (copy && sf_array_push(&packs->paths, copy))
        return true;
    free(copy);
    return sf_fail_no_memory(error);
}

bool sf_pack_paths_add(struct sf_pack_paths *packs, const char *path, struct sf_error *error)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return sf_fail(error, "%s: %s", path, strerror(errno));
    bool added = true;
    for (const FTSENT *entry; added && (entry = fts_read(tree));)
        added = add_entry(packs, entry, error);
    fts_close(tree);
    return added;
}
