#include "replay/read/input/input.h"

#include "walker/api/hotspot.h"

#include <json.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct sf_arch_info *sf_vm_summary_arch(const struct sf_vm_summary *summary)
{
    static const enum sf_arch known[] = {SF_ARCH_X86_64, SF_ARCH_AARCH64};
    for (size_t i = 0; summary->arch && i < SF_COUNT_OF(known); i++) {
        if (strcmp(summary->arch, sf_arch_info(known[i])->name) == 0)
            return sf_arch_info(known[i]);
    }
    return NULL;
}

void sf_vm_summary_read_version(struct sf_vm_summary *summary, const struct sf_vm *vm)
{
    if (vm->release[0])
        summary->version = vm->release;
    if (vm->version != 8 || strncmp(vm->release, "25.", 3) != 0)
        return;
    /* JDK 8's HotSpot has a number of its own. Its description of the build has the JDK's, perhaps
     * after a vendor's. A pack lacks that, but 25.N is in update N. */
    const struct sf_vm_entry *field =
        sf_vm_table_find(&vm->tables.fields, "Abstract_VM_Version::_s_internal_vm_info_string");
    char build[512];
    uint64_t address = 0;
    const char *jdk = field && sf_read_word(&vm->memory, field->value, &address) &&
                              sf_read_string(&vm->memory, address, build, sizeof build)
                          ? strstr(build, "(1.8.")
                          : NULL;
    if (jdk)
        snprintf(summary->version_text, sizeof summary->version_text, "%.*s",
                 (int)strcspn(jdk + 1, ")"), jdk + 1);
    else
        snprintf(summary->version_text, sizeof summary->version_text, "1.8.0_%.80s",
                 vm->release + 3);
    summary->version = summary->version_text;
}

bool sf_input_note(struct sf_input *input, const char *format, ...)
{
    char *note = NULL;
    va_list arguments;
    va_start(arguments, format);
    bool made = sf_array_reserve(&input->notes, 1) && vasprintf(&note, format, arguments) >= 0;
    va_end(arguments);
    if (made)
        input->notes.items[input->notes.count++] = note;
    return made;
}

void sf_input_close(struct sf_input *input)
{
    if (!input)
        return;
    for (size_t i = 0; i < input->notes.count; i++)
        free(input->notes.items[i]);
    free((void *)input->notes.items);
    if (input->frame_reader && input->frame_reader->destroy)
        input->frame_reader->destroy(input->frame_reader);
    sf_pool_deinit(&input->pool);
    json_object_put(input->sources);
    if (input->walker)
        sf_walker_destroy(input->walker);
    input->ops->close(input);
}
