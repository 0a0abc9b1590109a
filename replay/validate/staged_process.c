/* Walks a JVM whose threads rest in known states. That shows the loss of what VMStructs does not
 * list: a field of a Java class, an unexported layout, a symbol. */
#include "replay/validate/abilities.h"

#include <string.h>

#define SECONDS 180
#define FOLDER "staged"
#define FLAGS                                                                                      \
    "-Xcomp -XX:TieredStopAtLevel=1 -XX:CompileCommand=quiet "                                     \
    "-XX:CompileCommand=compileonly,surefoot.Staged::compiled"
#define INTERPRETED "holder", "surefoot.Staged.interpreted"
#define COMPILED "compiled holder", "surefoot.Staged.compiled"

/* What `walk --json` must say, by how surefoot.Staged is built. */
static const struct expectation {
    const char *ability;
    const char *thread, *frame; /* the frame's name may be NULL */
    const char *member, *value; /* a JSON pointer; and its text, or NULL for any */
    int first_release;
    bool on_zero;
} expectations[] = {
    {"a whole stack", "holder", NULL, "/complete", "true", 8, true},
    {"the state of a thread", "blocked", NULL, "/state", "BLOCKED", 8, true},
    {"the VM's state of a thread", "blocked", NULL, "/vm_state", "blocked", 8, true},
    {"the name of a thread of the VM", "VM Thread", NULL, "/tid", NULL, 8, true},
    {"a frame's source file", INTERPRETED, "/file", "Staged.java", 8, true},
    {"a frame's line", INTERPRETED, "/line", NULL, 8, true},
    {"a stub's name", "holder", "call_stub", "/kind", "stub", 8, false},
    {"a compiled frame", COMPILED, "/compiler", "c1", 8, false},
    {"an interpreted frame's monitor", INTERPRETED, "/locks/0/class", "[I", 8, false},
    {"a compiled frame's monitor", COMPILED, "/locks/0/class", "[J", 8, false},
    {"a local's name", INTERPRETED, "/locals/0/name", "number", 8, false},
    {"an interpreted frame's local", INTERPRETED, "/locals/0/value", "42", 8, false},
    {"a compiled frame's local", COMPILED, "/locals/0/value", "known", 8, false},
    {"a monitor's owner", "blocked", NULL, "/waiting_for/owner/name", "holder", 8, true},
    {"a lock's owner", "parked", NULL, "/waiting_for/owner/name", "holder", 8, true},
    {"a lock's readers", "writer", NULL, "/waiting_for/readers/0/name", "holder", 8, true},
    {"a wait for a notification", "waiting", NULL, "/waiting_for/kind", "notification", 8, true},
    {"a wait for a class's initialiser", "class user", NULL, "/waiting_for/owner/name",
     "initialiser", 8, true},
    {"an unmounted virtual thread", "unmounted", "surefoot.Staged.rest", "/frozen", "true", 21,
     false},
};

/* By its start: newer releases add to the names of stubs. */
static json_object *find_named(json_object *array, const char *name)
{
    for (size_t i = 0; i < sf_json_length(array); i++) {
        json_object *item = json_object_array_get_idx(array, i);
        if (strncmp(sf_json_get_text_or(item, "name", ""), name, strlen(name)) == 0)
            return item;
    }
    return NULL;
}

/* Leaves `text` empty if it is met. */
static void describe_failure(json_object *walk, const struct expectation *expected, char *text,
                             size_t size)
{
    json_object *thread = find_named(sf_json_get(walk, "threads"), expected->thread);
    json_object *holder =
        expected->frame ? find_named(sf_json_get(thread, "frames"), expected->frame) : thread;
    json_object *member = NULL;
    if (!thread)
        snprintf(text, size, "no thread is named \"%s\"", expected->thread);
    else if (!holder)
        snprintf(text, size, "\"%s\" has no frame %s", expected->thread, expected->frame);
    else if (json_pointer_get(holder, expected->member, &member) != 0 || !member)
        snprintf(text, size, "\"%s\" has no %s", expected->thread, expected->member + 1);
    else if (expected->value && strcmp(json_object_get_string(member), expected->value) != 0)
        snprintf(text, size, "\"%s\" has %s as %s, and not %s", expected->thread,
                 json_object_get_string(member), expected->member + 1, expected->value);
}

/* NULL, with the reason, if there is no walk. */
static json_object *walk_staged_jvm(struct sf_validation *validation, char *reason, size_t size)
{
    struct sf_child java = {0}, walk = {0};
    sf_add_java(validation, &java, validation->is_zero ? "" : FLAGS);
    sf_child_add(&java, "-cp");
    sf_child_add(&java, "%s/workloads.jar", validation->data);
    sf_child_add(&java, "surefoot.Staged");
    if (!sf_child_start(&java, validation->folder, FOLDER, SECONDS) ||
        !sf_child_wait_for_file(&java, "ready")) {
        snprintf(reason, size, "the staged program did not come to rest");
        sf_add_finding(validation, SF_SUSPECT_JDK, true, "%s; see %s", reason, java.folder);
        return NULL;
    }
    sf_child_add_surefoot(&walk, "walk --json --locals --virtual-threads");
    sf_child_add(&walk, "--pid=%d", (int)java.pid);
    int status = sf_child_run(&walk, validation->folder, FOLDER, SECONDS);
    sf_child_stop(&java);
    sf_child_last_error(&walk, reason, size);
    if (status < 0)
        sf_add_finding(validation, SF_SUSPECT_SUREFOOT, true,
                       "the walk of the staged program crashed or hung; see %s", walk.folder);
    return sf_child_json(&walk);
}

/* A stripped libjvm is its builder's choice, and no fault. */
static void note_missing_symbols(struct sf_validation *validation, json_object *walk)
{
    json_object *thread = find_named(sf_json_get(walk, "threads"), "VM Thread");
    json_object *frames = sf_json_get(thread, "frames");
    for (size_t i = 0; i < sf_json_length(frames); i++)
        if (strstr(sf_json_get_text_or(json_object_array_get_idx(frames, i), "name", ""),
                   "VMThread::"))
            return;
    if (thread)
        sf_add_finding(validation, SF_SUSPECT_JDK, false,
                       "libjvm has no symbols, so its frames have no names, and a diagnosis "
                       "shows no pending safepoint and no message of the JVM's");
}

void sf_check_staged_process(struct sf_validation *validation)
{
    char reason[256];
    sf_remove_folder(validation->folder, FOLDER);
    json_object *walk = walk_staged_jvm(validation, reason, sizeof reason);
    bool is_clean = walk;
    for (size_t i = 0; i < SF_COUNT_OF(expectations); i++) {
        const struct expectation *expected = &expectations[i];
        char failure[256] = "";
        if (validation->release < expected->first_release ||
            (validation->is_zero && !expected->on_zero))
            continue;
        if (walk)
            describe_failure(walk, expected, failure, sizeof failure);
        is_clean &= !*failure;
        sf_note_ability(validation, expected->ability, "process", *failure ? failure : NULL,
                        walk ? NULL : reason);
    }
    note_missing_symbols(validation, walk);
    json_object_put(walk);
    if (is_clean)
        sf_remove_folder(validation->folder, FOLDER);
}
