#include "replay/read/input/summary_json.h"

#include <stdio.h>
#include <string.h>

/* By their enums, whose first value is "unknown" or "none". */
static const char *const accesses[] = {NULL, "read", "write", "call", "jump", "return", "execute"};
static const char *const regions[] = {NULL,        "null_page",   "non_canonical",
                                      "unmapped",  "stack_guard", "no_access",
                                      "read_only", "writable",    "code"};
static const char *const aborts[] = {
    NULL, "jvm_error", "java_out_of_memory", "native_out_of_memory", "libc", "exception"};

static unsigned find_name(const char *name, const char *const *names, size_t count)
{
    for (unsigned i = 1; name && i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return i;
    }
    return 0;
}

#define GET_ENUM(object, key, names)                                                               \
    find_name(sf_json_get_text(object, key), names, SF_COUNT_OF(names))

struct sf_json sf_vm_to_json(const struct sf_vm_summary *vm)
{
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "version", vm->version);
    sf_json_add_text(&json, "arch", vm->arch);
    sf_json_add_text(&json, "os", vm->os);
    sf_json_add_number(&json, "pid", vm->pid != 0, (int64_t)vm->pid);
    return json;
}

void sf_vm_from_json(json_object *object, struct sf_vm_summary *vm)
{
    vm->version = sf_json_get_text(object, "version");
    vm->arch = sf_json_get_text(object, "arch");
    vm->os = sf_json_get_text(object, "os");
    vm->pid = sf_json_get_number(object, "pid");
}

/* Those that have a bit in `wanted`, by name. */
static void add_registers(struct sf_json *json, const char *key, const struct sf_crash *crash,
                          uint32_t wanted)
{
    if (!crash->arch || !wanted) {
        sf_json_add_null(json, key);
        return;
    }
    struct sf_json registers = sf_json_object();
    for (unsigned i = 0; i < crash->arch->register_count; i++) {
        if (wanted >> i & 1)
            sf_json_add_address(&registers, crash->arch->register_names[i],
                                sf_register_known(&crash->registers, i), crash->registers.value[i]);
    }
    sf_json_add(json, key, registers);
}

static void add_fault(struct sf_json *json, const struct sf_crash *crash)
{
    sf_json_add_text(json, "access", accesses[crash->access]);
    sf_json_add_text(json, "operand", crash->operand.text);
    add_registers(json, "operand_registers", crash, crash->operand.registers);
    sf_json_add_text(json, "region", regions[crash->region]);
    sf_json_add_text(json, "mapped_file", crash->file);
    sf_json_add_address(json, "mapped_offset", crash->file != NULL, crash->file_offset);
    sf_json_add_flag(json, "protection_fault", crash->is_protection_fault);
    add_registers(json, "registers", crash, crash->registers.known);
}

static void add_reason(struct sf_json *json, const struct sf_crash *crash)
{
    sf_json_add_text(json, "abort", aborts[crash->abort]);
    sf_json_add_text(json, "exception", crash->exception);
    sf_json_add_text(json, "compiling", crash->compiling);
    if (!crash->is_sent) {
        sf_json_add_null(json, "sender");
        return;
    }
    struct sf_json sender = sf_json_object();
    sf_json_add_number(&sender, "pid", crash->has_sender, (int64_t)crash->sender_pid);
    sf_json_add_number(&sender, "uid", crash->has_sender, (int64_t)crash->sender_uid);
    sf_json_add(json, "sender", sender);
}

static void get_registers(json_object *object, struct sf_crash *crash)
{
    json_object *values = sf_json_get(object, "registers");
    json_object *used = sf_json_get(object, "operand_registers");
    for (unsigned i = 0; crash->arch && i < crash->arch->register_count; i++) {
        const char *name = crash->arch->register_names[i];
        if (sf_json_get_text(values, name))
            sf_register_set(&crash->registers, i, sf_json_get_address(values, name));
        if (json_object_object_get_ex(used, name, NULL))
            crash->operand.registers |= 1U << i;
    }
}

struct sf_json sf_crash_to_json(const struct sf_crash *crash)
{
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "signal", crash->signal);
    sf_json_add_text(&json, "code", crash->code);
    sf_json_add_text(&json, "message", crash->message);
    sf_json_add_address(&json, "address", crash->has_address, crash->address);
    sf_json_add_address(&json, "pc", crash->has_pc, crash->pc);
    sf_json_add_text(&json, "place", crash->place);
    add_fault(&json, crash);
    add_reason(&json, crash);
    struct sf_json instructions = sf_json_array();
    for (size_t i = 0; i < crash->context_count; i++) {
        struct sf_json instruction = sf_json_object();
        sf_json_add_address(&instruction, "address", true, crash->context[i].address);
        sf_json_add_text(&instruction, "text", crash->context[i].text);
        sf_json_add(&instructions, NULL, instruction);
    }
    sf_json_add(&json, "instructions", instructions);
    return json;
}

void sf_crash_from_json(json_object *object, const struct sf_vm_summary *vm, struct sf_crash *crash)
{
    json_object *sender = sf_json_get(object, "sender");
    *crash = (struct sf_crash){
        .signal = sf_json_get_text(object, "signal"),
        .code = sf_json_get_text(object, "code"),
        .message = sf_json_get_text(object, "message"),
        .has_address = sf_json_get_text(object, "address") != NULL,
        .address = sf_json_get_address(object, "address"),
        .pc = sf_json_get_address(object, "pc"),
        .has_pc = sf_json_get_text(object, "pc") != NULL,
        .place = sf_json_get_text(object, "place"),
        .arch = sf_vm_summary_arch(vm),
        .access = GET_ENUM(object, "access", accesses),
        .region = GET_ENUM(object, "region", regions),
        .file = sf_json_get_text(object, "mapped_file"),
        .file_offset = sf_json_get_address(object, "mapped_offset"),
        .is_protection_fault = json_object_get_boolean(sf_json_get(object, "protection_fault")),
        .abort = GET_ENUM(object, "abort", aborts),
        .exception = sf_json_get_text(object, "exception"),
        .compiling = sf_json_get_text(object, "compiling"),
        .is_sent = sender != NULL,
        .has_sender = sf_json_get(sender, "pid") != NULL,
        .sender_pid = sf_json_get_number(sender, "pid"),
        .sender_uid = sf_json_get_number(sender, "uid"),
    };
    snprintf(crash->operand.text, sizeof crash->operand.text, "%s",
             sf_json_get_text_or(object, "operand", ""));
    get_registers(object, crash);
    json_object *instructions = json_object_object_get(object, "instructions");
    if (!json_object_is_type(instructions, json_type_array))
        return;
    for (size_t i = 0; i < json_object_array_length(instructions) && i < SF_CRASH_CONTEXT; i++) {
        json_object *item = json_object_array_get_idx(instructions, i);
        const char *text = sf_json_get_text(item, "text");
        struct sf_crash_line *instruction = &crash->context[crash->context_count++];
        instruction->address = sf_json_get_address(item, "address");
        snprintf(instruction->text, sizeof instruction->text, "%s", text ? text : "");
    }
}

void sf_thread_state_to_json(const struct sf_input_thread *thread, struct sf_json *json)
{
    sf_json_add_flag(json, "crashed", thread->crashed);
    sf_json_add_text(json, "state", thread->state);
    sf_json_add_text(json, "vm_state", thread->vm_state);
    sf_json_add_flag(json, "unmounted", thread->unmounted);
    sf_json_add(json, "waiting_for", sf_wait_to_json(thread->waiting_for));
}

void sf_thread_state_from_json(json_object *object, struct sf_input_thread *thread)
{
    thread->crashed = json_object_get_boolean(json_object_object_get(object, "crashed"));
    thread->state = sf_json_get_text(object, "state");
    thread->vm_state = sf_json_get_text(object, "vm_state");
    thread->unmounted = json_object_get_boolean(json_object_object_get(object, "unmounted"));
}
