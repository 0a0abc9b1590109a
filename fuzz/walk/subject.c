#include "fuzz/walk/subject.h"

#include "fuzz/engine/target.h"
#include "fuzz/walk/damage.h"
#include "fuzz/walk/files.h"
#include "walker/api/inspection.h"

#include <string.h>

enum {
    MAX_STACK = 64 << 20
};

static glob_t paths;
static struct sf_subject *subjects;
static struct sf_logged_read read_log[SF_LOGGED_READS];

static bool read_damaged(void *context, uint64_t address, void *out, size_t size)
{
    struct sf_subject *subject = context;
    sf_require(size <= UINT64_MAX - address, "no read wraps around the address space");
    if (subject->read_count++ < SF_LOGGED_READS)
        read_log[subject->read_count - 1] = (struct sf_logged_read){address, size};
    return sf_read_damaged(&sf_pack_target(subject->pack)->memory, &subject->recipe,
                           subject->touches, address, out, size);
}

size_t sf_subject_count(void)
{
    if (subjects)
        return paths.gl_pathc;
    size_t folder_length = sf_find_files("packs", "SUREFOOT_FUZZ_PACKS", SF_CORPUS_PACKS, &paths);
    subjects = calloc(paths.gl_pathc, sizeof *subjects);
    sf_require(subjects, "the fuzzer has memory");
    for (size_t i = 0; i < paths.gl_pathc; i++)
        snprintf(subjects[i].name, sizeof subjects[i].name, "%s",
                 paths.gl_pathv[i] + folder_length);
    return paths.gl_pathc;
}

__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

/* A subject's walker is never destroyed. It lies in a mapping that LeakSanitizer does not search,
 * so its tables would look lost. */
static struct sf_walker *create_lasting_walker(const struct sf_target *target)
{
    struct sf_error error;
    if (__lsan_disable)
        __lsan_disable();
    struct sf_walker *walker = sf_walker_create(target, &error);
    if (__lsan_enable)
        __lsan_enable();
    return walker;
}

struct sf_subject *sf_subject_at(size_t index)
{
    sf_require(index < sf_subject_count(), "the pack exists");
    struct sf_subject *subject = &subjects[index];
    if (subject->pack)
        return subject;
    struct sf_error error;
    subject->pack = sf_pack_open(paths.gl_pathv[index], &error);
    sf_require(subject->pack, error.message);
    subject->target = *sf_pack_target(subject->pack);
    subject->target.memory = (struct sf_memory){read_damaged, subject};
    subject->log = read_log;
    subject->walker = create_lasting_walker(&subject->target);
    subject->clean = calloc(sf_pack_count(subject->pack) + 1, sizeof *subject->clean);
    sf_require(subject->clean, "the fuzzer has memory");
    return subject;
}

static void damage_thread(struct sf_subject *subject, const struct sf_edit *edit)
{
    struct sf_registers *registers = &subject->thread.registers;
    unsigned number = edit->address % SF_REGISTER_COUNT;
    if (edit->kind == SF_EDIT_REGISTER && edit->size > 0)
        sf_register_set(registers, number, edit->value);
    else if (edit->kind == SF_EDIT_REGISTER)
        registers->known &= ~(1U << number);
    else if (edit->kind == SF_EDIT_PC)
        registers->pc = edit->value;
    else if (edit->kind == SF_EDIT_THREAD)
        subject->thread.java_thread = edit->value;
    else if (edit->kind == SF_EDIT_CAPACITY)
        subject->capacity = edit->value % (SF_FUZZ_FRAMES + 1);
}

static struct sf_range find_stack(const struct sf_subject *subject)
{
    const struct sf_arch_info *arch = sf_arch_info(subject->target.arch);
    const struct sf_memory *memory = &sf_pack_target(subject->pack)->memory;
    uint64_t sp = subject->snapshot->thread.registers.value[arch->sp];
    uint64_t size = 0;
    uint8_t byte;
    for (uint64_t step = 1 << 10; step > 0; step /= 2)
        while (size < MAX_STACK && sf_read_u8(memory, sp + size + step - 1, &byte))
            size += step;
    return (struct sf_range){sp - (uint64_t)arch->red_zone, sp + size};
}

void sf_subject_damage(struct sf_subject *subject, const struct sf_recipe *recipe)
{
    subject->recipe = *recipe;
    subject->thread = subject->snapshot->thread;
    subject->capacity = SF_FUZZ_FRAMES;
    subject->read_count = 0;
    memset(subject->touches, 0, sizeof subject->touches);
    for (size_t i = 0; i < recipe->count; i++)
        damage_thread(subject, &recipe->edits[i]);
}

static void apply(struct sf_subject *subject, const struct sf_recipe *recipe)
{
    sf_subject_damage(subject, recipe);
    sf_walker_forget(subject->walker);
}

struct sf_subject *sf_subject_prepare(const struct sf_recipe *recipe)
{
    for (size_t i = 0, count = sf_subject_count(); i < count; i++) {
        if (strcmp(subjects[i].name, recipe->pack) != 0)
            continue;
        struct sf_subject *subject = sf_subject_at(i);
        if (!subject->walker || recipe->snapshot >= sf_pack_count(subject->pack))
            break;
        subject->snapshot = sf_pack_switch(subject->pack, recipe->snapshot);
        subject->stack = find_stack(subject);
        apply(subject, recipe);
        return subject;
    }
    return NULL;
}

void sf_subject_walk(struct sf_subject *subject, struct sf_walker *walker, struct sf_walked *walked)
{
    /* The frames end where their array does, so that a write past the capacity is seen. */
    walked->trace = (struct sf_trace){.frames = walked->frames + SF_FUZZ_FRAMES - subject->capacity,
                                      .capacity = subject->capacity};
    sf_walk(walker, &subject->thread, &walked->trace);
}

const struct sf_trace *sf_subject_clean_walk(struct sf_subject *subject)
{
    struct sf_recipe recipe = subject->recipe;
    struct sf_trace *clean = &subject->clean[recipe.snapshot];
    if (!clean->frames) {
        static struct sf_walked walked;
        apply(subject, &(struct sf_recipe){0});
        sf_subject_walk(subject, subject->walker, &walked);
        *clean = walked.trace;
        clean->frames = calloc(clean->count + 1, sizeof *clean->frames);
        sf_require(clean->frames, "the fuzzer has memory");
        memcpy(clean->frames, walked.frames, clean->count * sizeof *clean->frames);
    }
    apply(subject, &recipe);
    return clean;
}

size_t sf_subject_stack_words(const struct sf_subject *subject, uint64_t *addresses, size_t limit)
{
    size_t count = 0;
    for (size_t i = 0; i < sf_subject_logged(subject); i++)
        if (sf_range_holds(subject->stack, subject->log[i].address))
            for (size_t at = 0; at < subject->log[i].size && count < limit; at += SF_WORD_SIZE)
                addresses[count++] = subject->log[i].address + at;
    return count;
}
