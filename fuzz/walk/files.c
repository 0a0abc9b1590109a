#include "fuzz/walk/files.h"

#include "fuzz/engine/target.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

size_t sf_find_files(const char *name, const char *variable, const char *in_source, glob_t *paths)
{
    char program[PATH_MAX] = "";
    char beside[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        snprintf(beside, sizeof beside, "%s/%s", dirname(program), name);
    const char *folders[] = {getenv(variable), beside, in_source};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        char pattern[PATH_MAX];
        if (folders[i] && folders[i][0] &&
            snprintf(pattern, sizeof pattern, "%s/{,*/}*.{pack,zst}", folders[i]) > 0 &&
            glob(pattern, GLOB_BRACE, NULL, paths) == 0)
            return strlen(folders[i]) + 1;
    }
    sf_require(false, "there are files to damage");
    return 0;
}
