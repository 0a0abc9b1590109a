/* Records a short run, and reads from the pack the JVM's VMStructs, its stubs, and the prologues
 * and epilogues that its compilers emit. */
#include "corpus/pack/reader.h"
#include "replay/read/stack/frame_text.h"
#include "replay/validate/abilities.h"
#include "walker/api/inspection.h"

#include <string.h>

#define SECONDS 300
#define MAX_FRAMES 256
#define MAX_INSTRUCTIONS 2000
#define SHAPE_SIZE 512

static const char *const spellings[][4] = {
#define FIELD(id, need, ...) {__VA_ARGS__},
#define SIZE FIELD
#include "walker/core/hotspot/layout.def"
#undef SIZE
#undef FIELD
};

/* Lists each VMStructs entry that the walker uses, under this JVM's spelling and with its type. */
static void add_fields(struct sf_json *report, const struct sf_vmstructs *tables)
{
    struct sf_json present = sf_json_object(), absent = sf_json_array();
    for (size_t i = 0; i < SF_COUNT_OF(spellings); i++) {
        const struct sf_vm_entry *entry = NULL;
        for (size_t j = 0; !entry && j < SF_COUNT_OF(spellings[i]) && spellings[i][j]; j++) {
            entry = sf_vm_table_find(&tables->fields, spellings[i][j]);
            entry = entry ? entry : sf_vm_table_find(&tables->types, spellings[i][j]);
        }
        if (entry)
            sf_json_add_text(&present, entry->name, entry->type ? entry->type : "exported");
        else
            sf_json_add_text(&absent, NULL, spellings[i][0]);
    }
    sf_json_add(report, "fields", present);
    sf_json_add(report, "absent_optional_fields", absent);
}

/* The names are the keys of a JSON object, which removes duplicates. */
static struct sf_json list_stubs(const struct sf_vm *vm)
{
    struct sf_json names = sf_json_object();
    struct sf_stub stub = {0};
    if (!vm->stub_list || !sf_read_word(&vm->memory, vm->stub_list, &stub.next))
        return names;
    for (size_t i = 0; i < SF_MAX_STUBS && stub.next && sf_stub_read(vm, stub.next, &stub); i++) {
        char name[128];
        if (sf_read_string(&vm->memory, stub.name, name, sizeof name))
            sf_json_add_flag(&names, name, true);
    }
    return names;
}

static void describe_vm(struct sf_validation *validation, const struct sf_vm *vm)
{
    add_fields(&validation->report, &vm->tables);
    sf_json_add(&validation->report, "stubs", list_stubs(vm));
    sf_check_needs(validation, vm);
}

static void append_mnemonic(char *shape, const char *text)
{
    size_t size = strlen(shape);
    if (strncmp(text, "nop", 3) != 0)
        snprintf(shape + size, SHAPE_SIZE - size, " %.*s", (int)strcspn(text, " \t"), text);
}

/* Adds the mnemonics of the method's prologue, and of each epilogue up to its return. */
static void add_shapes(struct sf_json *shapes, struct sf_walker *walker,
                       const struct sf_frame *frame)
{
    struct sf_inspection at;
    sf_inspect(walker, frame->pc, &at);
    uint64_t pc = at.code_start, end = at.code_end;
    char shape[SHAPE_SIZE] = "";
    bool has_body = false;
    for (size_t i = 0; i < MAX_INSTRUCTIONS && pc < end && at.length; i++, pc += at.length) {
        sf_inspect(walker, pc, &at);
        bool is_body = at.place == SF_PLACE_BODY && at.rule.kind != SF_RULE_NONE;
        if (!is_body && !*shape)
            snprintf(shape, sizeof shape, "%s %s:", sf_frame_label(frame),
                     has_body ? "epilogue" : "prologue");
        if (!is_body)
            append_mnemonic(shape, at.text);
        bool returns = strncmp(at.text, "ret", 3) == 0;
        if (*shape && (has_body ? returns : is_body))
            sf_json_add_flag(shapes, shape, true);
        if (is_body || returns)
            shape[0] = '\0';
        has_body |= is_body;
    }
}

/* Only the workload's own method is looked at: which others get compiled differs from run to run.
 */
static void find_shapes(struct sf_json *shapes, struct sf_pack *pack, struct sf_walker *walker)
{
    bool is_seen[SF_COMPILER_JVMCI + 1] = {false};
    struct sf_frame frames[MAX_FRAMES];
    for (size_t i = sf_pack_count(pack); i-- > 0;) {
        struct sf_trace trace = {.frames = frames, .capacity = MAX_FRAMES};
        sf_walk(walker, &sf_pack_switch(pack, i)->thread, &trace);
        for (const struct sf_frame *frame = frames; frame < frames + trace.count; frame++) {
            if (frame->kind != SF_FRAME_COMPILED || is_seen[frame->compiler])
                continue;
            struct sf_description names;
            sf_describe(walker, frame, &names);
            if (strcmp(names.class_name, "surefoot/Calls") == 0 &&
                strcmp(names.name, "chain") == 0) {
                is_seen[frame->compiler] = true;
                add_shapes(shapes, walker, frame);
            }
        }
    }
}

/* Fails with the reason, which names a required field if one is missing. */
static bool survey(struct sf_validation *validation, const char *flags, struct sf_json *shapes,
                   struct sf_error *error)
{
    struct sf_child child = {0};
    sf_child_add_surefoot(&child, "record -o survey.pack --no-agct --count 200 --interval 4ms --");
    sf_add_java(validation, &child,
                "-XX:CompileCommand=quiet -XX:CompileCommand=dontinline,surefoot.Calls::*");
    sf_child_add_words(&child, validation->is_zero ? "" : flags);
    sf_add_workload(validation, &child, "calls", SECONDS);
    if (sf_child_run(&child, validation->folder, "survey", SECONDS) != 0) {
        sf_child_last_error(&child, error->message, sizeof error->message);
        return false;
    }
    char path[PATH_MAX + sizeof "/survey.pack"];
    snprintf(path, sizeof path, "%s/survey.pack", child.folder);
    struct sf_pack *pack = sf_pack_open(path, error);
    struct sf_walker *walker = pack ? sf_walker_create(sf_pack_target(pack), error) : NULL;
    if (walker) {
        find_shapes(shapes, pack, walker);
        if (!sf_json_get(validation->report.value, "fields"))
            describe_vm(validation, sf_walker_vm(walker));
    }
    sf_walker_destroy(walker);
    sf_pack_close(pack);
    return walker;
}

bool sf_survey_jdk(struct sf_validation *validation)
{
    struct sf_error error;
    struct sf_json shapes = sf_json_object();
    sf_remove_folder(validation->folder, "survey");
    bool is_readable = survey(validation, "-XX:TieredStopAtLevel=1", &shapes, &error) &&
                       survey(validation, "-XX:-TieredCompilation", &shapes, &error);
    sf_json_add(&validation->report, "shapes", shapes);
    if (is_readable)
        sf_remove_folder(validation->folder, "survey");
    else
        sf_add_finding(validation, SF_SUSPECT_SUREFOOT, true, "the JVM cannot be read: %s",
                       error.message);
    return is_readable;
}
