/* Finds the libraries that a core names, and checks that they are the ones that were loaded. */
#ifndef SF_REPLAY_READ_CORE_FILE_LIBRARIES_H
#define SF_REPLAY_READ_CORE_FILE_LIBRARIES_H

#include "replay/read/core_file/core_dump.h"
#include "replay/read/input/file_finder.h"
#include "walker/api/image.h"

enum sf_library_problem {
    SF_LIBRARY_MISSING,
    SF_LIBRARY_DIFFERENT,
    SF_LIBRARY_UNCHECKED, /* it is used, though the core holds nothing to check it against */
};

struct sf_unconfirmed_library {
    const struct sf_mapping *mapping;
    enum sf_library_problem problem;
    unsigned attempt; /* of sf_file_candidate(), where the file was found */
};

/* Zero-initialise to start. */
struct sf_core_libraries {
    SF_ARRAY(struct sf_unconfirmed_library) unconfirmed;
};

void sf_core_libraries_deinit(struct sf_core_libraries *libraries);

/* Fills `modules`. A library with no matching file is taken from the core as far as it is there. */
bool sf_core_libraries_load(struct sf_core_libraries *libraries, struct sf_core_dump *core,
                            const struct sf_file_finder *finder, struct sf_module_list *modules,
                            struct sf_error *error);

/* Adds a note for each such library that matters: libjvm, those whose start is a key of
 * `on_stacks`, and those that could not be loaded at all. False if memory ran out. */
bool sf_core_libraries_note(const struct sf_core_libraries *libraries,
                            const struct sf_file_finder *finder, const struct sf_modules *modules,
                            const struct sf_map *on_stacks, struct sf_input *input);

#endif
