#include "replay/diagnose/hangs/steps.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A graph with no JVM behind it. A thread's tid is its letter, or its number. */
struct scene {
    struct sf_graph graph;
    struct sf_inspector inspector;
    struct sf_party *parties;
};

static void scene_init(struct scene *scene, size_t count)
{
    *scene = (struct scene){0};
    struct sf_pool *pool = &scene->inspector.pool;
    scene->graph = (struct sf_graph){.inspector = &scene->inspector, .pool = pool};
    scene->parties = sf_pool_allocate(pool, count, sizeof *scene->parties);
    struct sf_input_thread *threads = sf_pool_allocate(pool, count, sizeof *threads);
    assert_false(pool->failed);
    for (size_t i = 0; i < count; i++)
        scene->parties[i] =
            (struct sf_party){.thread = &threads[i], .identity.tid = i, .has_location = true};
}

static void scene_deinit(struct scene *scene)
{
    sf_graph_deinit(&scene->graph);
    sf_inspector_deinit(&scene->inspector);
}

static struct sf_resource *lock(struct scene *scene, size_t number)
{
    bool is_new;
    return sf_resource_at(&scene->graph, number + 1, &(struct sf_wait){.kind = SF_WAIT_READERS},
                          &is_new);
}

/* Each lock is written as its waiters, ">", its owners, and "?" if it is open. The result lists
 * each deadlock's threads in order, and then after "|" each group of other waiters. */
static void expect_findings(const char *locks, const char *expected)
{
    struct scene scene;
    scene_init(&scene, 128);
    for (const char *at = locks; *at; at += strcspn(at, " "), at += strspn(at, " ")) {
        struct sf_resource *resource = lock(&scene, (size_t)(at - locks));
        for (const char *owner = strchr(at, '>') + 1; *owner > ' '; owner++) {
            if (*owner == '?')
                resource->is_open = true;
            else
                sf_resource_add_owner(&scene.graph, resource, &scene.parties[(size_t)*owner]);
        }
        for (const char *waiter = at; *waiter != '>'; waiter++)
            sf_party_wait_for(&scene.graph, &scene.parties[(size_t)*waiter], resource, false,
                              false);
    }
    sf_find_deadlocks(&scene.graph);
    sf_find_contention(&scene.graph);
    char found[64] = "";
    char *end = found;
    for (size_t i = 0; i < scene.graph.findings.count; i++) {
        const struct sf_finding *finding = &scene.graph.findings.items[i];
        end = stpcpy(end, finding->kind == SF_FINDING_DEADLOCK ? " " : " |");
        for (size_t n = 0; n < finding->count; n++)
            *end++ = (char)finding->threads[n].identity->tid;
    }
    assert_string_equal(found + 1, expected);
    scene_deinit(&scene);
}

static void a_chain_is_no_deadlock(void **state)
{
    (void)state;
    expect_findings("a>b bc>d e>", "|bc |a |e");
}

static void threads_that_only_lead_to_a_cycle_are_not_in_it(void **state)
{
    (void)state;
    expect_findings("x>y y>a a>b bz>c c>a", "bca |x |y |z");
}

static void each_cycle_is_found(void **state)
{
    (void)state;
    expect_findings("a>b b>a c>c", "ba c");
}

static void any_reader_can_close_a_cycle(void **state)
{
    (void)state;
    expect_findings("w>abc c>w", "cw");
    expect_findings("w>ab a>x b>x", "|a |b |w");
    expect_findings("w>ab a>c c>a b>w", "ca bw");
}

static void a_thread_is_in_one_deadlock_at_most(void **state)
{
    (void)state;
    expect_findings("w>ab a>w b>w", "aw |b");
    expect_findings("ab>ab", "a |b");
}

static void readers_that_have_been_woken_are_in_no_deadlock(void **state)
{
    (void)state;
    expect_findings("a>b? b>a", "|a |b");
}

static void a_long_cycle_needs_no_deep_stack(void **state)
{
    (void)state;
    const size_t count = 50000;
    struct scene scene;
    scene_init(&scene, count);
    for (size_t i = 0; i < count; i++) {
        sf_resource_add_owner(&scene.graph, lock(&scene, i), &scene.parties[(i + 1) % count]);
        sf_party_wait_for(&scene.graph, &scene.parties[i], lock(&scene, i), false, false);
    }
    sf_find_deadlocks(&scene.graph);
    assert_int_equal(scene.graph.findings.count, 1);
    assert_int_equal(scene.graph.findings.items[0].count, count);
    scene_deinit(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chain_is_no_deadlock),
        cmocka_unit_test(threads_that_only_lead_to_a_cycle_are_not_in_it),
        cmocka_unit_test(each_cycle_is_found),
        cmocka_unit_test(any_reader_can_close_a_cycle),
        cmocka_unit_test(a_thread_is_in_one_deadlock_at_most),
        cmocka_unit_test(readers_that_have_been_woken_are_in_no_deadlock),
        cmocka_unit_test(a_long_cycle_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
