/* A log has no build IDs. A file is used only if something in the log matches it, and nothing
 * contradicts it. */
#include "replay/read/hserr/binaries.h"

#include "replay/read/input/file_finder.h"
#include "walker/api/image.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MAX_STACK_WORDS 128
#define MAX_FILES 64
#define CODE_SAMPLE 32
#define MAX_PAGE_SIZE 0x10000

/* In rising order: the strongest evidence decides. */
enum evidence {
    NOT_FOUND,
    NO_EVIDENCE,
    SAME,
    DIFFERENT
};

struct file_search {
    struct sf_log *log;
    struct sf_memory memory;
    SF_ARRAY(uint64_t) addresses; /* all that a frame may have for its pc */
    const struct sf_log_library *library;
    const char *path; /* of the candidate */
    struct sf_image *image;
};

static enum evidence stronger(enum evidence a, enum evidence b)
{
    return a > b ? a : b;
}

static uint64_t in_file(const struct file_search *search, uint64_t address)
{
    return address - search->library->base + sf_image_layout(search->image)->start;
}

static enum evidence compare_code(const struct file_search *search)
{
    uint64_t pc = search->log->crash.pc;
    unsigned char logged[CODE_SAMPLE];
    if (sf_log_library_at(&search->log->libraries, pc) != search->library)
        return NO_EVIDENCE;
    enum evidence evidence = NO_EVIDENCE;
    for (uint64_t start = pc - CODE_SAMPLE; start != pc + CODE_SAMPLE; start += CODE_SAMPLE) {
        struct sf_bytes bytes = sf_image_bytes_at(search->image, in_file(search, start));
        if (bytes.size >= CODE_SAMPLE && sf_read(&search->memory, start, logged, CODE_SAMPLE))
            evidence =
                stronger(evidence, memcmp(bytes.data, logged, CODE_SAMPLE) == 0 ? SAME : DIFFERENT);
    }
    return evidence;
}

/* libjvm holds the log's "vm_info:" line, with the time of its build, as one string. */
static enum evidence compare_build(const struct file_search *search)
{
    const struct sf_image_layout *layout = sf_image_layout(search->image);
    const char *build = search->log->build;
    if (!build || !*build || strcmp(search->library->name, "libjvm.so") != 0)
        return NO_EVIDENCE;
    const uint64_t page = 0x1000;
    for (uint64_t address = layout->start, tries = 0;
         address < layout->end && tries < MAX_PAGE_SIZE; tries++) {
        struct sf_bytes bytes = sf_image_bytes_at(search->image, address);
        if (bytes.size > 0 && memmem(bytes.data, bytes.size, build, strlen(build)))
            return SAME;
        address = (address + bytes.size + page) & ~(page - 1);
    }
    return NO_EVIDENCE;
}

/* The same inode at the same path is the same file, and its code ends where the map says. */
static enum evidence compare_map(const struct file_search *search)
{
    const struct sf_mapping *mapping =
        sf_mapping_at(&search->log->libraries.mappings, search->library->base);
    uint64_t code_end = search->library->code_end;
    if (!mapping)
        return NO_EVIDENCE;
    /* The map may go on beyond the end of a log that is cut off. */
    const struct sf_mappings *map = &search->log->libraries.mappings;
    if (code_end && code_end != map->items[map->count - 1].end &&
        in_file(search, code_end) - sf_image_layout(search->image)->code_end >= MAX_PAGE_SIZE)
        return DIFFERENT;
    struct stat status;
    return strcmp(search->path, search->library->path) == 0 && stat(search->path, &status) == 0 &&
                   status.st_ino == mapping->inode
               ? SAME
               : NO_EVIDENCE;
}

/* A function that the JVM named must begin at the same place in the file. */
static enum evidence compare_symbols(const struct file_search *search,
                                     const struct sf_module *module)
{
    const struct sf_frame_list *frames = &search->log->threads[0].native_frames;
    enum evidence evidence = NO_EVIDENCE;
    for (size_t i = 0; i < frames->count; i++) {
        const struct sf_description *names = &frames->items[i].names;
        if (!names->name[0] || !names->module[0] ||
            frames->items[i].frame.pc - names->module_offset != search->library->base)
            continue;
        uint64_t start = search->library->base + names->module_offset - names->symbol_offset;
        const struct sf_symbol *symbol = sf_module_function(module, start);
        char demangled[1024];
        if (symbol && module->base + symbol->start != start)
            return DIFFERENT;
        if (symbol &&
            (strcmp(symbol->name, names->name) == 0 ||
             strcmp(sf_demangle(symbol->name, demangled, sizeof demangled), names->name) == 0))
            evidence = SAME;
    }
    return evidence;
}

static struct sf_image *hand_over_image(void *context, const struct sf_mapping *mapping)
{
    (void)mapping;
    struct file_search *search = context;
    struct sf_image *image = search->image;
    search->image = NULL;
    return image;
}

/* Makes a module of the candidate. The list takes the image, or else it is destroyed. */
static bool load(struct file_search *search, struct sf_module_list *list)
{
    const struct sf_image_layout *layout = sf_image_layout(search->image);
    uint64_t base = search->library->base;
    struct sf_mapping whole = {.start = base,
                               .end = base + (layout->end - layout->start),
                               .readable = true,
                               .executable = true,
                               .path = search->library->path};
    struct sf_error error;
    bool loaded =
        list &&
        sf_module_list_update(list, &(struct sf_mappings){&whole, 1, 1}, hand_over_image, search,
                              &error) &&
        sf_module_list_cover(list, search->addresses.items, search->addresses.count, &error);
    if (search->image)
        sf_image_destroy(search->image);
    return loaded;
}

/* Keeps the candidate in `binaries` if it is the same file. */
static bool try_file(struct file_search *search, struct sf_log_binaries *binaries,
                     const struct sf_input_options *options, enum evidence *evidence)
{
    enum sf_arch arch = SF_ARCH_X86_64;
    *evidence = NOT_FOUND;
    search->image = sf_open_with_code(search->path);
    if (!search->image)
        return true;
    *evidence =
        stronger(compare_code(search), stronger(compare_build(search), compare_map(search)));
    if (sf_log_arch(search->log, &arch) && arch != sf_image_layout(search->image)->arch)
        *evidence = DIFFERENT;
    if (*evidence == DIFFERENT) {
        sf_image_destroy(search->image);
        return true;
    }

    sf_prepare_image(options, search->image);
    sf_image_find_debug_file(search->image, "", search->path);
    sf_image_find_debug_file(search->image, options->sysroot ? options->sysroot : "",
                             search->library->path);
    struct sf_module_list *list = sf_module_list_create();
    bool ok = load(search, list);
    const struct sf_module *module =
        ok ? sf_module_at(sf_module_list_modules(list), search->library->base) : NULL;
    *evidence = module ? stronger(*evidence, compare_symbols(search, module)) : NOT_FOUND;
    if (*evidence == SAME && sf_array_push(&binaries->lists, list))
        return true;
    if (list)
        sf_module_list_destroy(list);
    return ok && *evidence != SAME;
}

static bool find_library(struct file_search *search, struct sf_log_binaries *binaries,
                         const struct sf_file_finder *finder, struct sf_input *input)
{
    static const char *const problems[] = {
        [NOT_FOUND] = "is not here (see --sysroot, --java-home and --library)",
        [NO_EVIDENCE] = "is here, but nothing in the log shows that it is the same file",
        [DIFFERENT] = "is here in another build",
    };
    enum evidence worst = NOT_FOUND;
    char path[PATH_MAX];
    for (unsigned attempt = 0; sf_file_candidate(finder, search->library->path, attempt, path);
         attempt++) {
        enum evidence evidence = NOT_FOUND;
        search->path = path;
        bool ok = try_file(search, binaries, finder->options, &evidence);
        search->path = NULL;
        if (!ok || evidence == SAME)
            return ok;
        worst = stronger(worst, evidence);
    }
    for (size_t i = 0; i < finder->options->library_count; i++) {
        enum evidence evidence = NOT_FOUND;
        search->path = finder->options->libraries[i];
        bool ok = try_file(search, binaries, finder->options, &evidence);
        if (!ok || evidence == SAME)
            return ok;
    }
    return sf_input_note(input, "%s %s: its frames have only what the log gives them",
                         search->library->path, problems[worst]);
}

static bool add_frame_addresses(struct file_search *search)
{
    const struct sf_frame_list *frames = &search->log->threads[0].native_frames;
    for (size_t i = 0; i < frames->count; i++) {
        const struct sf_stack_frame *frame = &frames->items[i];
        if (frame->names.module[0] && frame->frame.pc &&
            (!sf_array_push(&search->addresses, frame->frame.pc) ||
             !sf_array_push(&search->addresses, frame->frame.pc - frame->names.symbol_offset)))
            return false;
    }
    return true;
}

static bool add_stack_addresses(struct file_search *search, const struct sf_arch_info *arch)
{
    const struct sf_registers *registers = &search->log->threads[0].info.thread.registers;
    bool ok = sf_array_push(&search->addresses, registers->pc);
    for (unsigned i = 0; ok && i < SF_REGISTER_COUNT; i++)
        ok = sf_array_push(&search->addresses, registers->value[i]);
    uint64_t word = 0;
    for (uint64_t i = 0;
         ok && i < MAX_STACK_WORDS &&
         sf_read_word(&search->memory, registers->value[arch->sp] + i * SF_WORD_SIZE, &word);
         i++)
        ok = sf_array_push(&search->addresses, word);
    return ok;
}

static bool is_needed(const struct file_search *search)
{
    for (size_t i = 0; i < search->addresses.count; i++) {
        if (sf_range_holds((struct sf_range){search->library->base, search->library->end},
                           search->addresses.items[i]))
            return search->library->path[0] == '/';
    }
    return false;
}

bool sf_log_binaries_find(struct sf_log_binaries *binaries, struct sf_log *log,
                          const struct sf_input_options *options, struct sf_input *input)
{
    struct file_search search = {.log = log, .memory = sf_log_bytes_memory(&log->bytes)};
    enum sf_arch arch = SF_ARCH_X86_64;
    bool ok = add_frame_addresses(&search);
    if (ok && sf_log_arch(log, &arch))
        ok = add_stack_addresses(&search, sf_arch_info(arch));

    /* The finder looks for libjvm among the paths, and the log may have no map. */
    struct sf_log_library *jvm = sf_log_library_named(&log->libraries, "libjvm.so");
    struct sf_mapping jvm_mapping = {.path = jvm ? jvm->path : NULL};
    struct sf_file_finder finder;
    sf_file_finder_init(&finder, options,
                        &(struct sf_mappings){.items = &jvm_mapping, .count = jvm != NULL});

    bool is_elf = !log->vm.os || strcmp(log->vm.os, "linux") == 0;
    for (size_t i = 0, files = 0; ok && is_elf && i < log->libraries.list.count; i++) {
        search.library = &log->libraries.list.items[i];
        if (is_needed(&search) && files++ < MAX_FILES)
            ok = find_library(&search, binaries, &finder, input);
    }
    free(search.addresses.items);
    return ok;
}

void sf_log_binaries_deinit(struct sf_log_binaries *binaries)
{
    for (size_t i = 0; i < binaries->lists.count; i++)
        sf_module_list_destroy(binaries->lists.items[i]);
    free(binaries->lists.items);
}

const struct sf_module *sf_log_binary_at(const struct sf_log_binaries *binaries, uint64_t address)
{
    const struct sf_module *module = NULL;
    for (size_t i = 0; !module && i < binaries->lists.count; i++)
        module = sf_module_at(sf_module_list_modules(binaries->lists.items[i]), address);
    return module;
}

void sf_log_binaries_name(const struct sf_log_binaries *binaries, uint64_t pc,
                          struct sf_stack_frame *frame)
{
    /* A call may be the last instruction of its function. */
    uint64_t inside = frame->frame.flags & SF_FRAME_INTERRUPTED ? pc : pc - 1;
    const struct sf_module *module = sf_log_binary_at(binaries, inside);
    const struct sf_symbol *symbol = module ? sf_module_function(module, inside) : NULL;
    if (symbol && !frame->names.name[0]) {
        frame->names.name = symbol->name;
        frame->names.symbol_offset = pc - (module->base + symbol->start);
    }
}

const struct sf_image *sf_log_image_at(const struct sf_log_binaries *binaries, uint64_t address,
                                       uint64_t *base)
{
    for (size_t i = 0; i < binaries->lists.count; i++) {
        const struct sf_module_list *list = binaries->lists.items[i];
        const struct sf_module *module = sf_module_at(sf_module_list_modules(list), address);
        if (module && address >= module->code_start && address < module->code_end) {
            *base = module->base;
            return sf_module_list_image(list, address);
        }
    }
    return NULL;
}
