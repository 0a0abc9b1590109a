#include "oracle/step/code_position.h"

#include "corpus/stub_names.h"
#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/method_ids.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

/* The forms in which releases record an address in an nmethod. */
enum encoding {
    ADDRESS,
    FROM_BLOB, /* an int */
    FROM_CODE, /* a u2 */
};

static struct nmethod_address {
    const char *type, *field;
    enum encoding encoding;
    enum sf_position_role role;
    int64_t offset;
} nmethod_addresses[] = {
    {"nmethod", "_entry_point", ADDRESS, SF_ROLE_ENTRY, -1},
    {"nmethod", "_verified_entry_point", ADDRESS, SF_ROLE_ENTRY, -1},
    {"nmethod", "_osr_entry_point", ADDRESS, SF_ROLE_ENTRY, -1},
    {"nmethod", "_entry_offset", FROM_CODE, SF_ROLE_ENTRY, -1},
    {"nmethod", "_verified_entry_offset", FROM_CODE, SF_ROLE_ENTRY, -1},
    {"nmethod", "_exception_offset", FROM_BLOB, SF_ROLE_HANDLER, -1},
    {"nmethod", "_deoptimize_offset", FROM_BLOB, SF_ROLE_HANDLER, -1},
    {"nmethod", "_deoptimize_mh_offset", FROM_BLOB, SF_ROLE_HANDLER, -1},
    {"CompiledMethod", "_deopt_handler_begin", ADDRESS, SF_ROLE_HANDLER, -1},
    {"CompiledMethod", "_deopt_mh_handler_begin", ADDRESS, SF_ROLE_HANDLER, -1},
    {"nmethod", "_deopt_handler_offset", FROM_BLOB, SF_ROLE_HANDLER, -1},
    {"nmethod", "_deopt_mh_handler_offset", FROM_BLOB, SF_ROLE_HANDLER, -1},
    {"nmethod", "_deopt_handler_entry_offset", FROM_BLOB, SF_ROLE_HANDLER, -1},
};

static int64_t code_offset_field, method_field, frame_size_field, original_pc_field;
static uint64_t call_stub_return;

void sf_code_positions_init(void)
{
    for (size_t i = 0; i < SF_COUNT_OF(nmethod_addresses); i++)
        nmethod_addresses[i].offset =
            sf_jvm_offset(nmethod_addresses[i].type, nmethod_addresses[i].field);
    method_field = sf_jvm_offset("CompiledMethod", "_method");
    if (method_field < 0)
        method_field = sf_jvm_offset("nmethod", "_method");
    code_offset_field = sf_jvm_offset("CodeBlob", "_code_offset");
    frame_size_field = sf_jvm_offset("CodeBlob", "_frame_size");
    original_pc_field = sf_jvm_offset("nmethod", "_orig_pc_offset");
    uint64_t variable = sf_jvm_static("StubRoutines", "_call_stub_return_address");
    call_stub_return = variable ? sf_own_word(variable, 0) : 0;
}

static enum sf_position_role role_of_codelet(const struct sf_own_codelet *codelet)
{
    if (codelet->bytecode >= 0)
        return SF_ROLE_BYTECODE;
    if (!sf_name_means(codelet->description, SF_NAMES_METHOD_ENTRY))
        return SF_ROLE_NONE;
    return sf_builds_frame(codelet->start, codelet->end) ? SF_ROLE_ENTRY : SF_ROLE_FRAMELESS_ENTRY;
}

static uint64_t address_of(const struct nmethod_address *nmethod_address, uint64_t nmethod)
{
    if (nmethod_address->encoding == ADDRESS)
        return sf_own_word(nmethod, nmethod_address->offset);
    uint32_t value = (uint32_t)sf_own_int(nmethod, nmethod_address->offset);
    if (nmethod_address->encoding == FROM_BLOB)
        return nmethod + value;
    return nmethod + (uint32_t)sf_own_int(nmethod, code_offset_field) + (uint16_t)value;
}

static jmethodID method_of(const struct sf_code_event *event, uint64_t nmethod)
{
    if (event->record_count || !sf_may_be_linker(event->method))
        return event->method;
    return sf_id_of_method(sf_own_word(nmethod, method_field));
}

static enum sf_position_role role_in_nmethod(const struct sf_code_position *position)
{
    for (size_t i = 0; i < SF_COUNT_OF(nmethod_addresses); i++) {
        if (nmethod_addresses[i].offset >= 0 &&
            address_of(&nmethod_addresses[i], position->routine) == position->pc)
            return nmethod_addresses[i].role;
    }
    const struct sf_probe_method *method = position->event && !position->event->record_count
                                               ? sf_methods_find(position->event->method)
                                               : NULL;
    if (method && strcmp(method->name, "jdk/internal/vm/Continuation.doYield()I") == 0)
        return SF_ROLE_UNMOUNT;
    return SF_ROLE_NONE;
}

static enum sf_position_role role_of_stub(const struct sf_own_blob *blob, const char *name,
                                          uint64_t pc)
{
    if (pc == call_stub_return)
        return SF_ROLE_CALL_STUB;
    if (!blob->has_frame && sf_name_means(blob->name, SF_NAMES_FOREIGN_CALL_STUB))
        return SF_ROLE_UPCALL_STUB;
    if (sf_name_means(blob->name, SF_NAMES_DEOPT_BLOB))
        return SF_ROLE_DEOPT_BLOB;
    if (sf_name_means(name, SF_NAMES_CATCH_EXCEPTION))
        return SF_ROLE_CATCH_EXCEPTION;
    if (sf_name_means(name, SF_NAMES_HANDLER_LOOKUP))
        return SF_ROLE_HANDLER_LOOKUP;
    if (sf_name_means(name, SF_NAMES_THAW))
        return SF_ROLE_THAW;
    if (sf_name_means(name, SF_NAMES_PREEMPT))
        return SF_ROLE_UNMOUNT;
    return sf_name_means(name, SF_NAMES_UNCALLED_STUB) ? SF_ROLE_UNCALLED : SF_ROLE_NONE;
}

struct sf_code_position sf_code_position_at(uint64_t pc)
{
    struct sf_own_codelet codelet;
    if (sf_own_codelet_at(pc, &codelet))
        return (struct sf_code_position){.pc = pc,
                                         .kind = SF_IN_INTERPRETER,
                                         .role = role_of_codelet(&codelet),
                                         .routine = codelet.start,
                                         .name = codelet.description};
    struct sf_own_blob blob;
    if (!sf_own_blob_at(pc, &blob))
        return (struct sf_code_position){.pc = pc, .kind = SF_IN_NATIVE_CODE, .name = "native"};

    const struct sf_code_event *event = sf_code_event_at(pc);
    struct sf_code_position position = {.pc = pc, .routine = blob.start, .name = blob.name};
    if (blob.has_frame)
        position.frame_size = (uint32_t)sf_own_int(blob.start, frame_size_field) * SF_WORD_SIZE;
    if (blob.is_nmethod) {
        position.original_pc_offset = (uint32_t)sf_own_int(blob.start, original_pc_field);
        position.kind = SF_IN_NMETHOD;
        position.event = event;
        position.method = event ? method_of(event, blob.start) : NULL;
        position.role = role_in_nmethod(&position);
        return position;
    }
    position.kind = SF_IN_STUB;
    if (event) {
        position.routine = event->start;
        position.name = event->name;
    }
    position.role = role_of_stub(&blob, position.name, pc);
    return position;
}
