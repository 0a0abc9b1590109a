/* The agent's list of libraries, as this process loads and unloads builds of plugin.c. */
#include "walker/core/unwind/unwind.h"
#include "walker/live/agent/libraries.h"
#include "walker/live/own_memory.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define PLUGIN(name) PLUGIN_FOLDER "/lib" name ".so"

static struct sf_modules modules;
static struct sf_own_modules own = {.modules = &modules, .memory = &sf_own_memory};
static struct sf_trace no_frames;

static int set_up(void **state)
{
    (void)state;
    struct sf_error error;
    return !sf_libraries_init((uintptr_t)&modules, &error);
}

/* As the agent's thread does, before a walk begins. */
static void catch_up(void)
{
    sf_libraries_update();
    if (sf_libraries_retire())
        sf_libraries_free_retired();
    sf_libraries_lend(&modules, &own);
}

static void skip_unless_libraries_are_unloaded(void)
{
#ifndef __GLIBC__
    skip();
#endif
}

static uint64_t function_in(void *library, const char *name)
{
    assert_non_null(library);
    return (uintptr_t)dlsym(library, name);
}

static void expect_met_and_then_named(void *library)
{
    uint64_t function = function_in(library, "plugin_a");
    assert_null(sf_module_at(&modules, function));
    const struct sf_module *module = modules.discover(modules.context, function);
    assert_non_null(module);
    assert_ptr_equal(sf_module_at(&modules, function), module);
    assert_string_equal(module->name, "libplugin_a.so");
    assert_true(sf_module_has_rule(module, &sf_own_memory, function));
    assert_true(sf_libraries_are_doubted(&modules, &own));
    assert_false(sf_libraries_drop_unloaded(&modules, &sf_own_memory, &no_frames));

    catch_up();
    module = sf_module_at(&modules, function);
    assert_string_equal(sf_module_function(module, function)->name, "plugin_a");
    assert_true(sf_module_has_rule(module, &sf_own_memory, function));
    dlclose(library);
    catch_up();
    assert_null(sf_module_at(&modules, function));
}

static void a_walk_finds_a_new_library_by_itself(void **state)
{
    skip_unless_libraries_are_unloaded();
    catch_up();
    expect_met_and_then_named(dlopen(PLUGIN("plugin_a"), RTLD_NOW));
#if defined(HAS_NAME_SPACES) && defined(__GLIBC__) && __GLIBC_MINOR__ >= 35
    expect_met_and_then_named(dlmopen(LM_ID_NEWLM, PLUGIN("plugin_a"), RTLD_NOW));
#endif
    assert_null(modules.discover(modules.context, (uintptr_t)&state));
}

static void a_walk_that_may_have_used_an_unloaded_library_is_repeated(void **state)
{
    (void)state;
    skip_unless_libraries_are_unloaded();
    void *library = dlopen(PLUGIN("plugin_a"), RTLD_NOW);
    struct sf_frame frame = {.pc = function_in(library, "plugin_a") + 1, .kind = SF_FRAME_NATIVE};
    const struct sf_trace trace = {.frames = &frame, .count = 1};
    catch_up();
    assert_false(sf_libraries_drop_unloaded(&modules, &sf_own_memory, &trace));
    dlclose(library);
    library = dlopen(PLUGIN("plugin_b"), RTLD_NOW);

    assert_true(sf_libraries_drop_unloaded(&modules, &sf_own_memory, &trace));
    assert_null(sf_module_at(&modules, frame.pc));
    assert_false(sf_libraries_drop_unloaded(&modules, &sf_own_memory, &trace));

    /* Here the walk has replaced the module itself, after a frame whose site was cached. */
    sf_libraries_lend(&modules, &own);
    modules.discover(modules.context, frame.pc);
    assert_true(sf_libraries_drop_unloaded(&modules, &sf_own_memory, &trace));
    assert_false(sf_libraries_drop_unloaded(&modules, &sf_own_memory, &trace));
    dlclose(library);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_finds_a_new_library_by_itself),
        cmocka_unit_test(a_walk_that_may_have_used_an_unloaded_library_is_repeated),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
