#include "replay/read/input/summary_json.h"

#include <stdio.h>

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

struct sf_json sf_crash_to_json(const struct sf_crash *crash)
{
    struct sf_json json = sf_json_object();
    sf_json_add_text(&json, "signal", crash->signal);
    sf_json_add_text(&json, "code", crash->code);
    sf_json_add_text(&json, "message", crash->message);
    sf_json_add_address(&json, "address", crash->has_address, crash->address);
    sf_json_add_address(&json, "pc", crash->pc != 0, crash->pc);
    sf_json_add_text(&json, "place", crash->place);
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

void sf_crash_from_json(json_object *object, struct sf_crash *crash)
{
    *crash = (struct sf_crash){
        .signal = sf_json_get_text(object, "signal"),
        .code = sf_json_get_text(object, "code"),
        .message = sf_json_get_text(object, "message"),
        .has_address = sf_json_get_text(object, "address") != NULL,
        .address = sf_json_get_address(object, "address"),
        .pc = sf_json_get_address(object, "pc"),
        .place = sf_json_get_text(object, "place"),
    };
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
}

void sf_thread_state_from_json(json_object *object, struct sf_input_thread *thread)
{
    thread->crashed = json_object_get_boolean(json_object_object_get(object, "crashed"));
    thread->state = sf_json_get_text(object, "state");
    thread->vm_state = sf_json_get_text(object, "vm_state");
    thread->unmounted = json_object_get_boolean(json_object_object_get(object, "unmounted"));
}
