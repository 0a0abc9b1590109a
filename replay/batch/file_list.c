#include "replay/batch/file_list.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

void sf_file_list_deinit(struct sf_file_list *files)
{
    for (size_t i = 0; i < files->paths.count; i++)
        free(files->paths.items[i]);
    free(files->paths.items);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_wanted(const FTSENT *entry, const char *ending)
{
    if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC)
        return false;
    if (entry->fts_level == FTS_ROOTLEVEL || entry->fts_info == FTS_DNR)
        return true;
    /* A pipe or a device might never end. */
    return entry->fts_info != FTS_DEFAULT && entry->fts_namelen >= strlen(ending) &&
           strcmp(entry->fts_name + entry->fts_namelen - strlen(ending), ending) == 0;
}

static bool add_path(struct sf_file_list *files, const char *path)
{
    char *copy = strdup(path);
    if (copy && sf_array_push(&files->paths, copy))
        return true;
    free(copy);
    return false;
}

bool sf_file_list_add(struct sf_file_list *files, const char *path, const char *ending,
                      struct sf_error *error)
{
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!tree)
        return sf_fail(error, "%s: %s", path, strerror(errno));
    bool added = true;
    for (const FTSENT *entry; added && (entry = fts_read(tree));)
        added = !is_wanted(entry, ending) || add_path(files, entry->fts_path);
    fts_close(tree);
    return added || sf_fail_no_memory(error);
}
