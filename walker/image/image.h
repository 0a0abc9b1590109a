/* One ELF or Mach-O executable or shared library, from a file or from a target's memory. */
#ifndef SF_IMAGE_IMAGE_H
#define SF_IMAGE_IMAGE_H

#include "surefoot.h"

#include <string.h>

struct sf_image;

/* Addresses as the file gives them, before the loader adds a base. */
struct sf_image_layout {
    enum sf_arch arch;
    uint64_t start, end; /* `start` is where the header lies */
    uint64_t code_start, code_end;
    uint64_t data_start, data_end;
};

struct sf_bytes {
    const unsigned char *data;
    size_t size;
};

/* An open file, with offsets for addresses. `fd` must outlive the view. */
struct sf_memory sf_file_view(int *fd);

/* The same for bytes in memory. `bytes` must outlive the view. */
struct sf_memory sf_bytes_view(const struct sf_bytes *bytes);

struct sf_image *sf_image_open(const char *path, struct sf_error *error);

/* Opens `path` within `root`, unless it is not the image that is loaded at `header`. A mapped file
 * raises SIGBUS if it is rewritten while it is read. So with `may_change`, a file of up to 32 MiB
 * is copied instead. */
struct sf_image *sf_image_open_loaded(const struct sf_memory *memory, uint64_t header,
                                      const char *root, const char *path, bool may_change);

/* The image whose header is loaded at `address`: the vDSO, or a library whose file is gone. It
 * lacks whatever `memory` lacks. An ELF image is copied, and has only its exported symbols; a
 * Mach-O image goes on reading through `memory`, whose context must outlive it. */
struct sf_image *sf_image_read(const struct sf_memory *memory, uint64_t address,
                               struct sf_error *error);

void sf_image_destroy(struct sf_image *image);

/* Takes a mapped file's pages out of the resident set, until they are next read. */
void sf_image_release_pages(const struct sf_image *image);

const struct sf_image_layout *sf_image_layout(const struct sf_image *image);

/* Whether it came from sf_image_read(). */
bool sf_image_is_copy(const struct sf_image *image);

/* The offset in the file of a file address, or UINT64_MAX if the file has no byte there. */
uint64_t sf_image_offset(const struct sf_image *image, uint64_t address);

/* Fills `page` as the loader would map it at this file address. False where the page is writable,
 * since a process will have changed it. */
bool sf_image_constant_page(const struct sf_image *image, uint64_t address, void *page,
                            size_t size);

/* Empty if the image has none. */
struct sf_bytes sf_image_build_id(const struct sf_image *image);

/* The bytes from a file address to the end of their segment. Empty if the file has none there. */
struct sf_bytes sf_image_bytes_at(const struct sf_image *image, uint64_t address);

/* Reads by file address. It lasts as long as the image. */
struct sf_memory sf_image_view(const struct sf_image *image);

enum sf_match {
    SF_MATCH_SAME,
    SF_MATCH_DIFFERENT,
    SF_MATCH_UNKNOWN, /* the memory holds nothing to compare */
};

/* Is this the image that is loaded at `address`? Goes by build ID, or else by content. */
enum sf_match sf_image_match(const struct sf_image *image, const struct sf_memory *memory,
                             uint64_t address);

/* Whether it lacks symbols, or the debug information that was enabled for it. */
bool sf_image_wants_debug_file(const struct sf_image *image);

/* Takes what it wants from this separate debug file, unless it belongs to another image. */
void sf_image_use_debug_file(struct sf_image *image, const char *path);

/* Whether it names more than its exported functions. */
bool sf_image_has_all_symbols(const struct sf_image *image);

/* Takes what it wants from a separate debug file, if one that belongs to it
 * lies beside `path` or under `root`/usr/lib/debug. `path` is the image's own, within `root`. */
void sf_image_find_debug_file(struct sf_image *image, const char *root, const char *path);

static inline const char *sf_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
