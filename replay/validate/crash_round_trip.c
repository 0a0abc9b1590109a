/* Crashes the JVM on a known stack, then reads that back from its core, and from a pack of it. */
#include "replay/validate/validation.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS 180
#define FOLDER "crash"

static const char *const known_stack[] = {"surefoot.Crash.read",  "surefoot.Crash.inner",
                                          "surefoot.Crash.leaf",  "surefoot.Crash.middle",
                                          "surefoot.Crash.outer", "surefoot.Crash.main"};

static bool is_known_stack(json_object *thread)
{
    json_object *frames = sf_json_get(thread, "frames");
    size_t found = 0;
    for (size_t i = 0; i < sf_json_length(frames); i++) {
        const char *name = sf_json_get_text_or(json_object_array_get_idx(frames, i), "name", "");
        if (strncmp(name, "surefoot.", strlen("surefoot.")) == 0 &&
            (found == SF_COUNT_OF(known_stack) || strcmp(name, known_stack[found++]) != 0))
            return false;
    }
    return found == SF_COUNT_OF(known_stack) &&
           strcmp(sf_json_get_text_or(thread, "end", ""), "root") == 0;
}

static bool walks_known_stack(const struct sf_validation *validation, const char *input)
{
    struct sf_child child = {0};
    sf_child_add_surefoot(&child, "walk --json --crashed");
    sf_child_add(&child, "%s", input);
    sf_child_run(&child, validation->folder, FOLDER, SECONDS);
    json_object *output = sf_child_json(&child);
    json_object *threads = sf_json_get(output, "threads");
    bool is_known =
        sf_json_length(threads) == 1 && is_known_stack(json_object_array_get_idx(threads, 0));
    json_object_put(output);
    return is_known;
}

static void crash(const struct sf_validation *validation, struct sf_child *child)
{
    char *flags = sf_read_text(validation->data, "crash.flags", BUFSIZ);
    sf_add_java(validation, child, flags ? flags : "");
    free(flags);
    sf_child_add(child, "-cp");
    sf_child_add(child, "%s/workloads.jar", validation->data);
    sf_child_add_words(child, "surefoot.Crash jni");
    sf_remove_folder(validation->folder, FOLDER);
    sf_child_run(child, validation->folder, FOLDER, SECONDS);
}

/* The core file's name, or "". Under qemu, the emulated JVM's core is taken, not qemu's own. */
static void find_core(const char *folder, char *name, size_t size)
{
    static const char *const patterns[] = {"qemu_*.core", "core*"};
    name[0] = '\0';
    for (size_t i = 0; !name[0] && i < SF_COUNT_OF(patterns); i++) {
        char pattern[PATH_MAX + 16];
        glob_t found;
        snprintf(pattern, sizeof pattern, "%s/%s", folder, patterns[i]);
        if (glob(pattern, 0, NULL, &found) == 0)
            snprintf(name, size, "%s", basename(found.gl_pathv[0]));
        globfree(&found);
    }
}

/* Returns what went wrong, or NULL. */
static const char *read_back(const struct sf_validation *validation, const char *core)
{
    if (!walks_known_stack(validation, core))
        return "the core file does not give the stack that crashed";
    struct sf_child child = {0};
    sf_child_add_surefoot(&child, "extract --crashed -o crash.pack");
    sf_child_add(&child, "%s", core);
    sf_child_run(&child, validation->folder, FOLDER, SECONDS);
    return walks_known_stack(validation, "crash.pack")
               ? NULL
               : "the pack made from the core file does not give the stack that crashed";
}

void sf_check_crash_round_trip(struct sf_validation *validation)
{
    struct sf_child child = {.dumps_core = true};
    crash(validation, &child);
    char core[NAME_MAX + 1];
    find_core(child.folder, core, sizeof core);
    const char *failure = NULL;
    if (child.has_hung)
        failure = "the JVM hung instead of crashing";
    else if (core[0])
        failure = read_back(validation, core);

    struct sf_json result = sf_json_object();
    sf_json_add_text(&result, "name", "crash and core");
    sf_json_add_text(&result, "failure", failure);
    sf_json_add_text(&result, "skipped",
                     core[0] || failure ? NULL
                                        : "this system left no core file in the working folder");
    sf_json_add(&validation->report, "crash", result);
    if (failure)
        sf_add_finding(validation, child.has_hung ? SF_SUSPECT_JDK : SF_SUSPECT_SUREFOOT, true,
                       "%s; see %s", failure, child.folder);
    else
        sf_remove_folder(validation->folder, FOLDER);
}
