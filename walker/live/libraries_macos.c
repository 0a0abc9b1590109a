#include "walker/image/dyld_list.h"
#include "walker/live/os.h"
#include "walker/live/own_memory.h"

#include <dlfcn.h>
#include <mach/mach.h>

static uint64_t all_image_infos;

/* No flag of the linker keeps a library loaded, and this one has threads. */
__attribute__((constructor)) static void meet_dyld(void)
{
    Dl_info self;
    all_image_infos = sf_dyld_list_of_task(mach_task_self());
    if (dladdr(&all_image_infos, &self))
        (void)dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static struct sf_os_library describe(const struct sf_memory *memory, struct sf_dyld_image image)
{
    enum sf_dyld_kind kind = sf_dyld_image_kind(memory, image);
    return (struct sf_os_library){.header = image.header,
                                  .path = (const char *)image.path,
                                  .is_permanent = kind != SF_DYLD_OWN_FILE,
                                  .is_deferred = kind == SF_DYLD_SHARED};
}

uint64_t sf_os_library_changes(void)
{
    return sf_dyld_list_stamp(&sf_own_memory, all_image_infos);
}

void sf_os_visit_libraries(void (*visit)(const struct sf_os_library *library, void *context),
                           void *context)
{
    /* If dyld's list cannot be had now, the last copy serves. */
    static struct sf_dyld_list list;
    (void)sf_dyld_list_copy(&list, &sf_own_memory, all_image_infos);
    for (size_t i = 0; i < list.count; i++) {
        struct sf_os_library library = describe(&sf_own_memory, list.items[i]);
        visit(&library, context);
    }
}

bool sf_os_library_below(const struct sf_memory *memory, uint64_t address,
                         struct sf_os_library *library)
{
    *library = describe(memory, sf_dyld_image_below(memory, all_image_infos, address));
    return library->header != 0;
}
