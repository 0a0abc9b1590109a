#include "replay/read/core_file/debuginfod.h"

#include "walker/api/base.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

/* ISO C has no cast from dlsym()'s result to a function. */
union function {
    void *address;
    void *(*begin)(void);
    void (*end)(void *client);
    int (*find)(void *client, const unsigned char *build_id, int size, char **path);
};

static union function look_up(const struct sf_debuginfod *debuginfod, const char *name)
{
    return (union function){dlsym(debuginfod->library, name)};
}

bool sf_debuginfod_init(struct sf_debuginfod *debuginfod, struct sf_error *error)
{
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers)
        return sf_fail(error, "--debuginfod needs a server in DEBUGINFOD_URLS");
    debuginfod->library = dlopen("libdebuginfod.so.1", RTLD_NOW | RTLD_NODELETE);
    if (!debuginfod->library)
        return sf_fail(error, "--debuginfod needs libdebuginfod: %s", dlerror());
    debuginfod->client = look_up(debuginfod, "debuginfod_begin").begin();
    return debuginfod->client || sf_fail_no_memory(error);
}

void sf_debuginfod_deinit(struct sf_debuginfod *debuginfod)
{
    if (debuginfod->client)
        look_up(debuginfod, "debuginfod_end").end(debuginfod->client);
    if (debuginfod->library)
        dlclose(debuginfod->library);
}

/* The path of the file in the client's cache, to be freed; or NULL. */
static char *fetch(const struct sf_debuginfod *debuginfod, const char *function,
                   const struct sf_image *image)
{
    struct sf_bytes id = sf_image_build_id(image);
    if (!debuginfod->client || id.size == 0)
        return NULL;
    char *path = NULL;
    int fd = look_up(debuginfod, function).find(debuginfod->client, id.data, (int)id.size, &path);
    if (fd < 0)
        return NULL;
    close(fd);
    return path;
}

struct sf_image *sf_debuginfod_fetch_file(const struct sf_debuginfod *debuginfod,
                                          const struct sf_image *image)
{
    struct sf_error ignored;
    char *path = fetch(debuginfod, "debuginfod_find_executable", image);
    struct sf_image *file = path ? sf_image_open(path, &ignored) : NULL;
    free(path);
    return file;
}

void sf_debuginfod_fetch_symbols(const struct sf_debuginfod *debuginfod, struct sf_image *image)
{
    char *path = sf_image_has_all_symbols(image)
                     ? NULL
                     : fetch(debuginfod, "debuginfod_find_debuginfo", image);
    if (path)
        sf_image_use_debug_file(image, path);
    free(path);
}
