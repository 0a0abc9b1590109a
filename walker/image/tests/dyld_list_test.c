/* A macOS process drawn in this one: libraries linked by ld64.lld, and the list that dyld would
 * have of them. */
#include "walker/core/base/map.h"
#include "walker/image/dyld_list.h"
#include "walker/image/macho_format.h"
#include "walker/image/tests/fixture.h"

#include <fcntl.h>
#include <sys/mman.h>

#define ROOM ((size_t)1 << 16)
#define FILE_OF(variant) (FIXTURE_FOLDER "/arm64-" variant "/libjvm.dylib")

/* In the order of their addresses. */
enum {
    JVM,
    PLUGIN,
    LIBC,
    FRAMEWORK,
    DYLD,
    IMAGES,
};

static const char *const paths[IMAGES] = {
    [JVM] = FILE_OF("framed"),
    [PLUGIN] = "/deleted/libplugin.dylib",
    [LIBC] = "/usr/lib/system/libsystem_c.dylib",
    [FRAMEWORK] = "/System/Library/Frameworks/AppKit.framework/AppKit",
    [DYLD] = "/usr/lib/dyld",
};

/* The members of dyld_all_image_infos, in the order of mach-o/dyld_images.h. */
static struct {
    uint32_t version, infoArrayCount;
    const void *infoArray, *notification;
    bool processDetachedFromSharedRegion, libSystemInitialized;
    const void *dyldImageLoadAddress, *jitInfo, *dyldVersion, *errorMessage;
    uintptr_t terminationFlags, coreSymbolicationShmPage, systemOrderFlag, uuidArrayCount;
    const void *uuidArray, *dyldAllImageInfosAddress;
    uintptr_t initialImageCount, errorKind;
    const char *errorClientOfDylibPath, *errorTargetDylibPath, *errorSymbol;
    uintptr_t sharedCacheSlide;
    uint8_t sharedCacheUUID[16];
    uintptr_t sharedCacheBaseAddress;
    uint64_t infoArrayChangeTimestamp;
    const char *dyldPath;
} infos;

#define INFOS ((uintptr_t)&infos)

static struct sf_dyld_image array[64];
static char *space;
static pid_t pid;
static struct sf_memory memory;

static uint64_t header_of(int image)
{
    return (uintptr_t)space + (size_t)image * ROOM;
}

static struct sf_dyld_image entry_of(int image)
{
    return (struct sf_dyld_image){.header = header_of(image), .path = (uintptr_t)paths[image]};
}

static struct sf_macho_header *load_image(int image, const char *file)
{
    int fd = open(file, O_RDONLY);
    assert_true(read(fd, (void *)header_of(image), ROOM) > 0);
    close(fd);
    return (struct sf_macho_header *)header_of(image);
}

static int draw_process(void **state)
{
    (void)state;
    pid = getpid();
    memory = sf_process_view(&pid);
    if (!space)
        space =
            mmap(NULL, IMAGES * ROOM, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    load_image(JVM, paths[JVM]);
    load_image(PLUGIN, FILE_OF("frameless"));
    load_image(LIBC, paths[JVM])->flags |= SF_MACHO_IN_SHARED_CACHE;
    load_image(FRAMEWORK, paths[JVM])->flags |= SF_MACHO_IN_SHARED_CACHE;
    load_image(DYLD, paths[JVM])->file_type = SF_MACHO_LOADER;

    /* In the order of loading. */
    array[0] = entry_of(LIBC);
    array[1] = entry_of(FRAMEWORK);
    array[2] = entry_of(JVM);
    array[3] = entry_of(PLUGIN);
    memset(&infos, 0, sizeof infos);
    infos.version = 17;
    infos.infoArrayCount = 4;
    infos.infoArray = array;
    infos.dyldImageLoadAddress = (void *)header_of(DYLD);
    infos.dyldPath = paths[DYLD];
    return 0;
}

static void lists_every_image_and_dyld_by_address(void **state)
{
    (void)state;
    static const enum sf_dyld_kind kinds[IMAGES] = {
        [JVM] = SF_DYLD_OWN_FILE,     [PLUGIN] = SF_DYLD_OWN_FILE, [LIBC] = SF_DYLD_SYSTEM,
        [FRAMEWORK] = SF_DYLD_SHARED, [DYLD] = SF_DYLD_SYSTEM,
    };
    struct sf_dyld_list list = {0};
    assert_true(sf_dyld_list_copy(&list, &memory, INFOS));
    assert_int_equal(list.count, IMAGES);
    for (int i = 0; i < IMAGES; i++) {
        assert_int_equal(list.items[i].header, header_of(i));
        assert_string_equal((const char *)list.items[i].path, paths[i]);
        assert_int_equal(sf_dyld_image_kind(&memory, list.items[i]), kinds[i]);
    }
    assert_false(sf_dyld_list_copy(&list, &memory, 0));
    assert_int_equal(list.count, IMAGES);
    free(list.items);
}

static void finds_the_image_below_an_address_in_a_long_list(void **state)
{
    (void)state;
    for (; infos.infoArrayCount < 40; infos.infoArrayCount++)
        array[infos.infoArrayCount] = entry_of(LIBC);
    array[3] = entry_of(LIBC);
    array[39] = entry_of(PLUGIN);
    assert_int_equal(sf_dyld_image_below(&memory, INFOS, header_of(JVM) - 1).header, 0);
    for (int i = 0; i < IMAGES; i++) {
        assert_int_equal(sf_dyld_image_below(&memory, INFOS, header_of(i)).header, header_of(i));
        assert_int_equal(sf_dyld_image_below(&memory, INFOS, header_of(i + 1) - 1).path,
                         (uintptr_t)paths[i]);
    }
}

static unsigned reads;

/* At first dyld is at work. Later it puts the plugin in the JVM's place just after a read of them.
 */
static bool read_while_dyld_works(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    bool is_read = sf_read(&memory, address, out, size);
    if (++reads == 5)
        infos.infoArray = array;
    if (address == (uintptr_t)array && infos.infoArrayChangeTimestamp == 0) {
        array[2] = entry_of(PLUGIN);
        infos.infoArrayChangeTimestamp++;
    }
    return is_read;
}

static void waits_until_dyld_has_finished_a_change(void **state)
{
    (void)state;
    struct sf_dyld_list list = {0};
    infos.infoArrayCount = 3;
    uint64_t stamp = sf_dyld_list_stamp(&memory, INFOS);
    infos.infoArray = NULL;
    assert_true(sf_dyld_list_copy(&list, &(struct sf_memory){read_while_dyld_works, NULL}, INFOS));
    assert_int_equal(list.count, 4);
    assert_int_equal(list.items[0].header, header_of(PLUGIN));
    assert_int_not_equal(sf_dyld_list_stamp(&memory, INFOS), stamp);
    free(list.items);
}

static bool names_top(const struct sf_module *module)
{
    for (size_t i = 0; i < module->function_count; i++)
        if (strcmp(module->functions[i].name, "top") == 0)
            return true;
    return false;
}

static void modules_follow_the_list(void **state)
{
    (void)state;
    struct sf_error error;
    struct sf_module_list *list = sf_module_list_create();
    const struct sf_modules *modules = sf_module_list_modules(list);
    sf_module_list_follow(list, memory);
    assert_true(sf_module_list_refresh_from_dyld(list, &memory, INFOS, &error));
    assert_int_equal(modules->count, IMAGES);
    for (int i = 0; i < IMAGES; i++) {
        const struct sf_module *module = module_at(list, header_of(i));
        assert_string_equal(module->name, sf_base_name(paths[i]));
        assert_true(sf_module_has_unwind_tables(module));
        assert_int_equal(names_top(module), i != FRAMEWORK);
    }
    assert_true(sf_module_variable(module_at(list, header_of(JVM)), "gHotSpotVMFixture"));
    assert_true(sf_module_variable(module_at(list, header_of(PLUGIN)), "gHotSpotVMFixture"));

    infos.infoArrayCount--;
    assert_true(sf_module_list_refresh_from_dyld(list, &memory, INFOS, &error));
    assert_int_equal(modules->count, IMAGES - 1);
    assert_null(sf_module_at(modules, header_of(PLUGIN)));
    sf_module_list_destroy(list);
}

static void a_damaged_list_gives_only_images_that_are_there(void **state)
{
    for (uint64_t i = 0; i < 100; i++) {
        struct sf_error error;
        uint64_t random = sf_hash_word(sf_hash_word(i));
        draw_process(state);
        infos.infoArrayCount += (uint32_t)(i % 3);
        ((uint8_t *)array)[random % (6 * sizeof *array)] ^= (uint8_t)(1 << (random >> 32) % 8);
        struct sf_module_list *list = sf_module_list_create();
        assert_true(sf_module_list_refresh_from_dyld(list, &memory, INFOS, &error));
        const struct sf_modules *modules = sf_module_list_modules(list);
        assert_in_range(modules->count, IMAGES - 1, IMAGES);
        for (size_t j = 0; j < modules->count; j++)
            assert_int_equal((modules->items[j].start - (uintptr_t)space) % ROOM, 0);
        sf_module_list_destroy(list);
        memset(array, 0, sizeof array);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(lists_every_image_and_dyld_by_address, draw_process),
        cmocka_unit_test_setup(waits_until_dyld_has_finished_a_change, draw_process),
        cmocka_unit_test_setup(modules_follow_the_list, draw_process),
        cmocka_unit_test_setup(a_damaged_list_gives_only_images_that_are_there, draw_process),
        cmocka_unit_test_setup(finds_the_image_below_an_address_in_a_long_list, draw_process),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
