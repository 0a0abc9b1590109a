/* What the files of this folder know about an image. */
#ifndef SF_IMAGE_IMAGE_PRIVATE_H
#define SF_IMAGE_IMAGE_PRIVATE_H

#include "walker/image/elf_format.h"
#include "walker/image/macho.h"

#include <limits.h>
#include <sys/stat.h>

#define SF_IMAGE_PAGE_SIZE 4096
#define SF_MAX_SEGMENTS 64

/* What debug_info.h adds to an image. It is reached only through here, so that a program which does
 * not enable it does not link it. */
struct sf_image_extension {
    /* An image with a .symtab of further functions, or NULL. */
    const struct sf_image *(*more_symbols)(const struct sf_image *image);
    /* That section, decompressed; or empty. */
    struct sf_bytes (*debug_frame)(const struct sf_image *image);
    void (*destroy)(struct sf_image_extension *extension);
};

struct sf_image {
    struct sf_macho *macho; /* NULL for ELF. Its segments are listed as ELF would list them */
    struct sf_macho macho_storage;
    char *path;           /* NULL unless it came from a file */
    struct stat status;   /* of that */
    bool is_shared;       /* `file` is the file's own pages, and no copy */
    uint64_t copy_base;   /* the loader adds this to some entries of the dynamic section */
    struct sf_bytes file; /* mapped by the image; empty for Mach-O from memory */
    struct sf_bytes sections, section_names;
    struct sf_image_layout layout;
    uint64_t entry;
    Elf64_Phdr segments[SF_MAX_SEGMENTS];
    size_t segment_count;
    struct sf_image *debug;               /* or NULL */
    struct sf_image_extension *extension; /* or NULL */
};

/* Signal-safe. Fills in the segments and the layout of a zeroed image from the header at `address`,
 * in a file or a process. Returns what is wrong with it, or NULL. */
const char *sf_image_read_headers(struct sf_image *image, const struct sf_memory *memory,
                                  uint64_t address);

/* The first of its type, or NULL. */
const Elf64_Phdr *sf_image_segment(const struct sf_image *image, uint32_t type);

/* Both are zeroed where there is no such section. */
struct sf_section {
    Elf64_Shdr header;
    struct sf_bytes bytes;
};

/* Call it once `file` is set. */
void sf_image_find_sections(struct sf_image *image);

struct sf_section sf_image_section_at(const struct sf_image *image, size_t index);

/* Of the first section with this name, or 0. */
size_t sf_image_section_index(const struct sf_image *image, const char *name);

static inline struct sf_section sf_image_section(const struct sf_image *image, const char *name)
{
    return sf_image_section_at(image, sf_image_section_index(image, name));
}

/* Cuts off what follows the last string, so that sf_string_at() can be trusted. */
struct sf_bytes sf_string_table(struct sf_bytes bytes);
const char *sf_string_at(struct sf_bytes table, uint64_t offset);

/* The file that .gnu_debuglink names, or NULL. */
const char *sf_image_debug_link(const struct sf_image *image, uint32_t *checksum);

bool sf_image_has_dwarf(const struct sf_image *image);

/* Where the debug file with this build ID is under `root`. False if there can be none. */
bool sf_build_id_path(struct sf_bytes id, const char *root, char path[PATH_MAX]);

/* The value of a dynamic entry, or 0. */
uint64_t sf_image_dynamic(const struct sf_image *image, int64_t tag);
bool sf_image_has_text_relocations(const struct sf_image *image);

/* The bytes that a dynamic entry points to, cut to the size that `size_tag` gives unless that is
 * DT_NULL. */
struct sf_bytes sf_image_dynamic_table(const struct sf_image *image, int64_t tag, int64_t size_tag);

/* Copies item `index` of a table that may be unaligned. False past its end. */
bool sf_bytes_item(struct sf_bytes table, size_t index, void *item, size_t item_size);

#endif
