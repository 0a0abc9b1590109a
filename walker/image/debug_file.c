/* Finds separate debug files where gdb does: by build ID, and by .gnu_debuglink. */
#include "walker/image/image_private.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_BUILD_ID_SIZE 64

/* As zlib's, which the agent does not link. */
static uint32_t crc_of(struct sf_bytes bytes)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < SF_COUNT_OF(table); i++) {
        table[i] = i;
        for (unsigned bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < bytes.size; i++)
        crc = crc >> 8 ^ table[(uint8_t)crc ^ bytes.data[i]];
    return ~crc;
}

static bool belongs_to(const struct sf_image *debug, const struct sf_image *image)
{
    struct sf_bytes wanted = sf_image_build_id(image);
    if (wanted.size > 0) {
        struct sf_bytes found = sf_image_build_id(debug);
        return found.size == wanted.size && memcmp(found.data, wanted.data, found.size) == 0;
    }
    uint32_t checksum = 0;
    return sf_image_debug_link(image, &checksum) && crc_of(debug->file) == checksum;
}

bool sf_image_has_all_symbols(const struct sf_image *image)
{
    unsigned char byte = 0;
    if (image->macho)
        return image->macho->symbols.size > 0 &&
               sf_macho_read(image->macho, image->macho->symbols.address, &byte, 1);
    return image->debug || sf_image_section_index(image, ".symtab");
}

bool sf_image_has_dwarf(const struct sf_image *image)
{
    return sf_image_section_index(image, ".debug_info") ||
           sf_image_section_index(image, ".zdebug_info") ||
           sf_image_section_index(image, ".debug_frame");
}

bool sf_image_wants_debug_file(const struct sf_image *image)
{
    if (image->macho || image->debug)
        return false;
    return !sf_image_has_all_symbols(image) || (image->extension && !sf_image_has_dwarf(image));
}

void sf_image_use_debug_file(struct sf_image *image, const char *path)
{
    if (!sf_image_wants_debug_file(image))
        return;
    struct sf_error ignored;
    struct sf_image *debug = sf_image_open(path, &ignored);
    if (debug && sf_image_has_all_symbols(debug) && belongs_to(debug, image) &&
        (!sf_image_has_all_symbols(image) || sf_image_has_dwarf(debug)))
        image->debug = debug;
    else
        sf_image_destroy(debug);
}

bool sf_build_id_path(struct sf_bytes id, const char *root, char path[PATH_MAX])
{
    if (id.size < 2 || id.size > MAX_BUILD_ID_SIZE)
        return false;
    char hex[2 * MAX_BUILD_ID_SIZE + 1];
    for (size_t i = 0; i < id.size; i++)
        snprintf(hex + 2 * i, 3, "%02x", id.data[i]);
    return snprintf(path, PATH_MAX, "%s" DEBUG_FOLDER "/.build-id/%.2s/%s.debug", root, hex,
                    hex + 2) < PATH_MAX;
}

__attribute__((format(printf, 2, 3))) static void try_path(struct sf_image *image,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    if (length >= 0 && (size_t)length < sizeof path)
        sf_image_use_debug_file(image, path);
}

void sf_image_find_debug_file(struct sf_image *image, const char *root, const char *path)
{
    if (image->macho)
        return;
    char by_id[PATH_MAX];
    if (sf_build_id_path(sf_image_build_id(image), root, by_id))
        sf_image_use_debug_file(image, by_id);

    uint32_t checksum = 0;
    const char *link = sf_image_debug_link(image, &checksum);
    const char *slash = strrchr(path, '/');
    if (!link || !slash)
        return;
    int folder = (int)(slash - path);
    try_path(image, "%s%.*s/%s", root, folder, path, link);
    try_path(image, "%s%.*s/.debug/%s", root, folder, path, link);
    try_path(image, "%s" DEBUG_FOLDER "%.*s/%s", root, folder, path, link);
}
