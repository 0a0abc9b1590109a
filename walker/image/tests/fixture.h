/* Loads builds of fixture.S into the test's own process. */
#ifndef SF_IMAGE_TESTS_FIXTURE_H
#define SF_IMAGE_TESTS_FIXTURE_H

#include "walker/image/process.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define FIXTURE(name) FIXTURE_FOLDER "/lib" name ".so"

static inline void *load(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    assert_non_null(library);
    return library;
}

static inline uint64_t address_of(void *library, const char *symbol)
{
    void *address = dlsym(library, symbol);
    assert_non_null(address);
    return (uintptr_t)address;
}

static inline void refresh(struct sf_module_list *list)
{
    struct sf_error error;
    assert_true(sf_module_list_refresh(list, getpid(), &error));
}

static inline struct sf_module_list *list_everything(void)
{
    struct sf_error error;
    struct sf_module_list *list = sf_module_list_create();
    assert_non_null(list);
    refresh(list);
    assert_true(sf_module_list_cover_all(list, &error));
    return list;
}

static inline const struct sf_module *module_at(const struct sf_module_list *list, uint64_t address)
{
    const struct sf_module *module = sf_module_at(sf_module_list_modules(list), address);
    assert_non_null(module);
    return module;
}

static inline const char *function_at(const struct sf_module_list *list, uint64_t address)
{
    const struct sf_symbol *function = sf_module_function(module_at(list, address), address);
    return function ? function->name : "";
}

static inline const struct sf_rule *rule_at(const struct sf_module_list *list, uint64_t address)
{
    return sf_module_rule(module_at(list, address), address);
}

#endif
