#include "replay/read/input/file_finder.h"

#include "walker/api/debug_info.h"

#include <stdio.h>
#include <string.h>

static bool cut_suffix(const char *path, size_t *length, const char *suffix)
{
    size_t size = strlen(suffix);
    if (*length < size || memcmp(path + *length - size, suffix, size) != 0)
        return false;
    *length -= size;
    return true;
}

bool sf_is_libjvm(const char *path)
{
    size_t length = sf_mapping_path_length(path);
    return cut_suffix(path, &length, "/libjvm.so") || cut_suffix(path, &length, "/libjvm.dylib");
}

/* libjvm is HOME/lib/VARIANT/libjvm.so, and up to JDK 8 HOME[/jre]/lib/ARCH/VARIANT/libjvm.so. */
static bool find_home(const char *path, size_t *length)
{
    if (!sf_is_libjvm(path))
        return false;
    *length = (size_t)(strrchr(path, '/') - path);
    for (int folders = 0; folders < 2; folders++) {
        const char *slash = memrchr(path, '/', *length);
        *length = slash ? (size_t)(slash - path) : 0;
        if (cut_suffix(path, length, "/lib")) {
            cut_suffix(path, length, "/jre");
            return true;
        }
    }
    return false;
}

void sf_file_finder_init(struct sf_file_finder *finder, const struct sf_input_options *options,
                         const struct sf_mappings *mappings)
{
    *finder = (struct sf_file_finder){.options = options};
    for (size_t i = 0; i < mappings->count && !finder->old_home; i++) {
        if (find_home(mappings->items[i].path, &finder->old_home_length))
            finder->old_home = mappings->items[i].path;
    }
}

static bool is_in_home(const struct sf_file_finder *finder, const char *path)
{
    return finder->old_home && strncmp(path, finder->old_home, finder->old_home_length) == 0 &&
           path[finder->old_home_length] == '/';
}

const char *sf_file_option(const struct sf_file_finder *finder, const char *path)
{
    if (is_in_home(finder, path))
        return "--java-home";
    return path[sf_mapping_path_length(path)] ? "--library" : "--sysroot";
}

void sf_prepare_image(const void *context, struct sf_image *image)
{
    const struct sf_input_options *options = context;
    sf_image_enable_debug_info(image, options->sysroot ? options->sysroot : "");
    for (size_t i = 0; i < options->library_count; i++)
        sf_image_use_debug_file(image, options->libraries[i]);
}

struct sf_image *sf_open_with_code(const char *path)
{
    struct sf_error ignored;
    struct sf_image *image = sf_image_open(path, &ignored);
    if (image && sf_image_bytes_at(image, sf_image_layout(image)->code_end - 1).size > 0)
        return image;
    sf_image_destroy(image);
    return NULL;
}

struct candidate_path {
    const char *folder;
    const char *middle;
    const char *rest;
};

bool sf_file_candidate(const struct sf_file_finder *finder, const char *path, unsigned attempt,
                       char out[PATH_MAX])
{
    struct candidate_path places[4];
    unsigned count = 0;
    const char *home = finder->options->java_home;
    if (home && is_in_home(finder, path)) {
        /* Either side may be a JDK 8 or only its JRE. */
        const char *rest = path + finder->old_home_length;
        bool in_jre = strncmp(rest, "/jre/", strlen("/jre/")) == 0;
        places[count++] = (struct candidate_path){home, "", rest};
        places[count++] = in_jre ? (struct candidate_path){home, "", rest + strlen("/jre")}
                                 : (struct candidate_path){home, "/jre", rest};
    }
    if (finder->options->sysroot)
        places[count++] = (struct candidate_path){finder->options->sysroot, "", path};
    places[count++] = (struct candidate_path){"", "", path};
    if (attempt >= count)
        return false;

    const struct candidate_path *place = &places[attempt];
    int length = snprintf(out, PATH_MAX, "%s%s%.*s", place->folder, place->middle,
                          (int)sf_mapping_path_length(place->rest), place->rest);
    if (length < 0 || length >= PATH_MAX)
        out[0] = '\0';
    return true;
}
