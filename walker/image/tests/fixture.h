/* Loads builds of fixture.S into the test's own process. */
#ifndef SF_IMAGE_TESTS_FIXTURE_H
#define SF_IMAGE_TESTS_FIXTURE_H

#include "walker/core/unwind/unwind.h"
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

/* NULL if there is none. It lasts until the next call. */
static inline const struct sf_rule *rule_in(const struct sf_module *module, uint64_t address)
{
    static struct sf_row row;
    pid_t pid = getpid();
    struct sf_memory memory = sf_process_view(&pid);
    row = sf_module_row(module, &memory, address);
    return row.rule.kind == SF_RULE_NONE ? NULL : &row.rule;
}

static inline const struct sf_rule *rule_at(const struct sf_module_list *list, uint64_t address)
{
    return rule_in(module_at(list, address), address);
}

#endif
