/* Usage: shrink_core CORE SMALL. Cuts the core of a JVM on x86-64 Linux down to what `walk
 * --virtual-threads --locals` reads: other bytes are zero, and pages with no others are left out.
 *
 * The small core needs no other file. It has the Java threads and the VM thread, the VMStructs
 * entries and flags that are looked up, and stand-ins for libjvm and libc. With no native code, its
 * walks start again at each frame anchor, and a crashed thread stands in the signal trampoline. */
#include "fuzz/engine/target.h"
#include "fuzz/tools/core_writer.h"
#include "fuzz/tools/stand_in.h"
#include "replay/diagnose/hangs/hangs.h"
#include "replay/read/base/page_cache.h"
#include "replay/read/input/thread_walk.h"
#include "replay/read/open.h"
#include "replay/show/input.h"
#include "walker/api/hotspot.h"
#include "walker/api/image.h"

#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/procfs.h>
#include <unistd.h>

#define TRAMPOLINE_SIZE 9 /* mov rax, 15; syscall */

struct page {
    uint64_t address;
    uint8_t whole[SF_PAGE_SIZE];
    uint8_t kept[SF_PAGE_SIZE];
};

static struct sf_input *original;
static struct sf_memory whole_memory;
static struct sf_frame trampoline;
static bool is_searching; /* what is read meanwhile is not kept */
static SF_ARRAY(struct page) pages;
static struct sf_map page_indexes;
static struct sf_map looked_up; /* VMStructs entries, and addresses read in the original */

/* NULL if the original lacks it. */
static struct page *page_at(uint64_t address)
{
    struct page page = {.address = address - address % SF_PAGE_SIZE};
    if (!sf_map_find(&page_indexes, page.address)) {
        if (!sf_read(&whole_memory, page.address, page.whole, sizeof page.whole))
            return NULL;
        sf_require(sf_map_put(&page_indexes, page.address, pages.count) &&
                       sf_array_push(&pages, page),
                   "there is memory");
    }
    return &pages.items[*sf_map_find(&page_indexes, page.address)];
}

static bool read_and_keep(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    const struct sf_module *module = sf_module_at(original->target->modules, address);
    /* Native code is what has an unwind rule: on JDK 8 the same segment holds the strings. */
    if (module && sf_module_has_rule(module, NULL, address) &&
        address - trampoline.pc >= TRAMPOLINE_SIZE)
        return false;
    if (is_searching)
        return sf_read(&whole_memory, address, out, size);
    for (size_t i = 0; i < size; i++) {
        struct page *page = page_at(address + i);
        if (!page)
            return false;
        size_t at = (address + i) % SF_PAGE_SIZE;
        ((uint8_t *)out)[i] = page->kept[at] = page->whole[at];
    }
    return true;
}

static bool read_original(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    sf_require(is_searching || sf_map_put(&looked_up, address, 0), "there is memory");
    return sf_read(&whole_memory, address, out, size);
}

static void overwrite(uint64_t address, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        struct page *page = page_at(address + i);
        sf_require(page, "the libraries are at hand");
        size_t at = (address + i) % SF_PAGE_SIZE;
        page->kept[at] = page->whole[at] = bytes[i];
    }
}

/* The linker routes the calls through these. While the small core is tried, its memory is the
 * original's. */
struct sf_memory __real_sf_page_cache_view(struct sf_page_cache *cache);
struct sf_memory __wrap_sf_page_cache_view(struct sf_page_cache *cache);
struct sf_memory __wrap_sf_page_cache_view(struct sf_page_cache *cache)
{
    if (!original)
        whole_memory = __real_sf_page_cache_view(cache);
    return (struct sf_memory){original ? read_and_keep : read_original, NULL};
}

const struct sf_vm_entry *__real_sf_vm_table_find(const struct sf_vm_table *table,
                                                  const char *name);
const struct sf_vm_entry *__wrap_sf_vm_table_find(const struct sf_vm_table *table,
                                                  const char *name);
const struct sf_vm_entry *__wrap_sf_vm_table_find(const struct sf_vm_table *table, const char *name)
{
    const struct sf_vm_entry *entry = __real_sf_vm_table_find(table, name);
    sf_require(sf_map_put(&looked_up, (uintptr_t)entry, 0), "there is memory");
    return entry;
}

/* The search for a string's end reads on into its neighbours, which may be paths. */
bool __real_sf_read_string(const struct sf_memory *memory, uint64_t address, char *out,
                           size_t size);
bool __wrap_sf_read_string(const struct sf_memory *memory, uint64_t address, char *out,
                           size_t size);
bool __wrap_sf_read_string(const struct sf_memory *memory, uint64_t address, char *out, size_t size)
{
    is_searching = true;
    bool found = __real_sf_read_string(memory, address, out, size);
    is_searching = false;
    return found && sf_read(memory, address, out, strlen(out) + 1);
}

static struct sf_input *open_and_show(char *path)
{
    struct sf_error error;
    static const struct sf_input_options options = {.virtual_threads = true};
    struct sf_input *input = sf_input_open(&path, 1, &options, &error);
    sf_require(input, error.message);
    sf_require(sf_diagnose_hangs(input, true), "there is memory");
    FILE *nowhere = fopen("/dev/null", "w");
    bool complete = true;
    sf_require(!input->native_only && nowhere &&
                   sf_show_threads(&(struct sf_selection){0}, input, &sf_json_format, nowhere,
                                   false, &complete),
               "the core has a JVM");
    fclose(nowhere);
    return input;
}

static uint64_t jvm_variable(const char *prefix, const char *suffix)
{
    char name[64];
    uint64_t value = 0;
    snprintf(name, sizeof name, "gHotSpotVM%s%s", prefix, suffix);
    const struct sf_target *target = original->target;
    sf_require(sf_read_word(&whole_memory,
                            sf_module_variable(sf_module_of_jvm(target->modules), name), &value),
               name);
    return value;
}

/* Moves the rows that were looked up to the table's start. `entry` is that of its first row;
 * returns the one after its last. Each row starts with a name, which is null at the end. */
static const struct sf_vm_entry *prune_table(const char *kind, const struct sf_vm_entry *entry)
{
    uint64_t from = jvm_variable(kind, "s");
    uint64_t stride = jvm_variable(kind, "EntryArrayStride");
    uint64_t row[16] = {0};
    for (uint64_t to = from;; from += stride, entry++) {
        sf_require(stride <= sizeof row && sf_read(&whole_memory, from, row, stride),
                   "VMStructs can be read");
        if (!row[0] || sf_map_find(&looked_up, (uintptr_t)entry)) {
            overwrite(to, (uint8_t *)row, stride);
            to += stride;
        }
        if (!row[0])
            return entry;
    }
}

/* Likewise, keeps the -XX flags whose values were read. */
static void prune_flags(const struct sf_vm *vm)
{
    uint64_t table = 0;
    uint64_t count = 0;
    uint64_t kept = 0;
    uint64_t stride = sf_vm_offset(vm, SF_FLAG_SIZE);
    uint8_t row[128];
    sf_require(stride <= sizeof row && sf_vm_read(vm, SF_FLAG_TABLE, 0, &table) &&
                   sf_vm_read(vm, SF_FLAG_COUNT, 0, &count),
               "the flags can be read");
    for (uint64_t from = table, value; from < table + count * stride; from += stride) {
        if (sf_vm_read(vm, SF_FLAG_ADDRESS, from, &value) && sf_map_find(&looked_up, value) &&
            sf_read(&whole_memory, from, row, stride))
            overwrite(table + kept++ * stride, row, stride);
    }
    overwrite(sf_vm_offset(vm, SF_FLAG_COUNT), (uint8_t *)&kept, sizeof kept);
}

static void put_libraries(struct sf_buffer *notes)
{
    static const char paths[] = "/jdk/lib/server/libjvm.so\0/lib/libc.so.6";
    struct sf_buffer files = {0};
    sf_put_bytes(&files, (uint64_t[]){2, SF_PAGE_SIZE}, 2 * sizeof(uint64_t));
    const struct sf_modules *modules = original->target->modules;
    for (const char *path = paths; path < paths + sizeof paths; path += strlen(path) + 1) {
        const struct sf_module *module = modules->items;
        while (strcmp(module->name, strrchr(path, '/') + 1) != 0)
            sf_require(++module < modules->items + modules->count, "the JVM runs on glibc");
        /* The search for the list of stubs follows every pointer in libjvm's data. */
        struct sf_module narrowed = *module;
        uint64_t stub_list = sf_walker_vm(original->walker)->stub_list;
        if (stub_list >= module->data_start && stub_list < module->data_end) {
            narrowed.data_start = stub_list;
            narrowed.data_end = stub_list + SF_WORD_SIZE;
        }
        struct sf_buffer stand_in = sf_stand_in(&narrowed);
        overwrite(module->start, stand_in.items, stand_in.count);
        free(stand_in.items);
        sf_put_bytes(&files, (uint64_t[]){module->start, module->end, 0}, 3 * sizeof(uint64_t));
    }
    sf_put_bytes(&files, paths, sizeof paths);
    sf_put_note(notes, NT_FILE, files.items, files.count);
    free(files.items);
}

static void move_to_trampoline(const struct sf_input_thread *thread, struct elf_prstatus *status)
{
    struct sf_stack stack = {0};
    sf_require(sf_input_walk(original, thread, &stack), "there is memory");
    for (size_t i = 1; i < stack.frames.count; i++) {
        if (stack.frames.items[i].frame.found_by != SF_FOUND_BY_SIGNAL_CONTEXT)
            continue;
        trampoline = stack.frames.items[i - 1].frame;
        status->pr_reg[RIP] = trampoline.pc;
        status->pr_reg[RSP] = trampoline.sp;
        break;
    }
    sf_stack_deinit(&stack);
}

static void put_thread(struct sf_buffer *notes, const uint8_t *body)
{
    struct elf_prstatus status;
    memcpy(&status, body, sizeof status);
    for (size_t i = 0; i < original->thread_count; i++) {
        const struct sf_input_thread *thread = original->ops->thread(original, i);
        bool is_vm_thread = thread->name && strcmp(thread->name, "VM Thread") == 0;
        if (thread->tid != (uint64_t)status.pr_pid || !(thread->thread.java_thread || is_vm_thread))
            continue;
        if (thread->crashed)
            move_to_trampoline(thread, &status);
        sf_put_note(notes, NT_PRSTATUS, &status, sizeof status);
    }
}

/* The kernel puts the notes first. */
static void copy_thread_notes(const char *path, struct sf_buffer *notes)
{
    int file = open(path, O_RDONLY);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    const Elf64_Phdr *segment = elf64_getphdr(elf);
    sf_require(segment && segment->p_type == PT_NOTE, "it is an ELF core");
    Elf_Data *data =
        elf_getdata_rawchunk(elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_NHDR);
    GElf_Nhdr note;
    size_t name;
    size_t body;
    for (size_t next = gelf_getnote(data, 0, &note, &name, &body); next > 0;
         next = gelf_getnote(data, next, &note, &name, &body)) {
        const uint8_t *bytes = (uint8_t *)data->d_buf + body;
        if (note.n_type == NT_SIGINFO)
            sf_put_note(notes, note.n_type, bytes, note.n_descsz);
        else if (note.n_type == NT_PRSTATUS)
            put_thread(notes, bytes);
    }
    elf_end(elf);
    close(file);
}

static void write_core(const char *path, const struct sf_buffer *notes)
{
    qsort(pages.items, pages.count, sizeof *pages.items, sf_compare_first_words);
    struct sf_buffer contents = {0};
    sf_put_bytes(&contents, notes->items, notes->count);
    Elf64_Phdr *segments = calloc(pages.count + 1, sizeof *segments);
    sf_require(segments, "there is memory");
    Elf64_Phdr *last = segments;
    *last = (Elf64_Phdr){.p_type = PT_NOTE, .p_filesz = notes->count, .p_align = 4};
    for (size_t i = 0; i < pages.count; i++) {
        const struct page *page = &pages.items[i];
        *sf_map_find(&page_indexes, page->address) = i;
        if (page->address != last->p_vaddr + last->p_memsz)
            *++last = (Elf64_Phdr){
                .p_type = PT_LOAD, .p_flags = PF_R | PF_W | PF_X, .p_vaddr = page->address};
        last->p_filesz = last->p_memsz += SF_PAGE_SIZE;
        sf_put_bytes(&contents, page->kept, sizeof page->kept);
    }
    struct sf_buffer core = sf_elf_core(segments, (size_t)(last - segments) + 1, &contents);
    FILE *file = fopen(path, "wb");
    sf_require(file && fwrite(core.items, 1, core.count, file) == core.count && fclose(file) == 0,
               "the core can be written");
    free(core.items);
    free(segments);
    free(contents.items);
}

int main(int argc, char **argv)
{
    sf_require(argc == 3, "usage: shrink_core CORE SMALL");
    original = open_and_show(argv[1]);
    const struct sf_vmstructs *tables = &sf_walker_vm(original->walker)->tables;
    prune_flags(sf_walker_vm(original->walker));
    prune_table("Struct", tables->fields.entries.items);
    prune_table("Type", tables->types.entries.items);
    prune_table("LongConstant", prune_table("IntConstant", tables->constants.entries.items));

    struct sf_buffer notes = {0};
    copy_thread_notes(argv[1], &notes);
    put_libraries(&notes);
    write_core(argv[2], &notes);
    sf_input_close(open_and_show(argv[2]));
    write_core(argv[2], &notes);
    free(notes.items);
    sf_input_close(original);
    return EXIT_SUCCESS;
}
