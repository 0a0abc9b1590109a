#include "oracle/jvm/listings.h"

#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/code_events.h"
#include "oracle/jvm/codelets.h"
#include "oracle/jvm/libraries.h"
#include "oracle/jvm/methods.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#include <classfile_constants.h>

#define FULL_OPTIMIZATION 4 /* CompLevel_full_optimization */

static int64_t comp_level;
static uint64_t use_jvmci_compiler; /* the flag's address, or 0 */

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *env, jthread thread)
{
    (void)jvmti, (void)env, (void)thread;
    sf_own_libraries_refresh();
}

/* JVMTI has no event for a new library, but this one comes before any JNI function runs. */
static void JNICALL on_bind(jvmtiEnv *jvmti, JNIEnv *env, jthread thread, jmethodID method,
                            void *function, void **replacement)
{
    (void)jvmti, (void)env, (void)thread, (void)method, (void)replacement;
    if (sf_list_library_code((uintptr_t)function).is == SF_NOT_LISTED)
        sf_own_libraries_refresh();
}

bool sf_listings_start(JavaVM *vm, struct sf_error *error)
{
    comp_level = sf_jvm_offset("nmethod", "_comp_level");
    use_jvmci_compiler = sf_jvm_flag("UseJVMCICompiler");
    if (comp_level < 0)
        return sf_fail(error, "this JVM does not export nmethod::_comp_level");

    const jvmtiCapabilities capabilities = {.can_generate_native_method_bind_events = 1};
    const jvmtiEventCallbacks callbacks = {.VMInit = on_vm_init, .NativeMethodBind = on_bind};
    jvmtiEnv *jvmti;
    if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK ||
        (*jvmti)->AddCapabilities(jvmti, &capabilities) ||
        (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) ||
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL) ||
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_NATIVE_METHOD_BIND,
                                           NULL))
        return sf_fail(error, "this JVM does not report native methods through JVMTI");
    return true;
}

static uint8_t compiler_of(uint8_t tier)
{
    if (tier < FULL_OPTIMIZATION)
        return tier ? SF_COMPILER_C1 : SF_COMPILER_NONE;
    return use_jvmci_compiler && sf_own_byte(use_jvmci_compiler, 0) ? SF_COMPILER_JVMCI
                                                                    : SF_COMPILER_C2;
}

/* An adapter from an AOT cache is named after its signature alone. */
static const char *stub_name(const struct sf_code_event *stub)
{
    return strspn(stub->name, "LIJFD") == strcspn(stub->name, "(") ? "I2C/C2I adapters"
                                                                   : stub->name;
}

struct sf_listing sf_list_code(uint64_t address)
{
    struct sf_own_codelet codelet;
    if (sf_own_codelet_at(address, &codelet))
        return (struct sf_listing){
            .is = SF_LISTED_INTERPRETER, .name = codelet.description, .address = address};
    struct sf_own_blob blob;
    if (!sf_own_blob_at(address, &blob))
        return sf_list_library_code(address);
    const struct sf_code_event *event = sf_code_event_at(address);
    if (!event)
        return (struct sf_listing){0};
    if (!event->method)
        return (struct sf_listing){.is = SF_LISTED_STUB,
                                   .name = stub_name(event),
                                   .file = blob.has_frame || event->end == blob.code_end ? blob.name
                                                                                         : NULL,
                                   .address = address};
    uint8_t tier = sf_own_byte(blob.start, comp_level);
    return (struct sf_listing){
        .is = SF_LISTED_NMETHOD, .address = address, .tier = tier, .compiler = compiler_of(tier)};
}

/* As Method::line_number_from_bci: of entries with the same start, the first counts at that
 * bytecode and the last after it. */
static int32_t line_at(const struct sf_probe_method *method, int32_t bci)
{
    const jvmtiLineNumberEntry *best = NULL;
    for (jint i = 0; i < method->line_count; i++) {
        const jvmtiLineNumberEntry *entry = &method->lines[i];
        if (entry->start_location == bci)
            return entry->line_number;
        if (entry->start_location < bci && (!best || entry->start_location >= best->start_location))
            best = entry;
    }
    return best ? best->line_number : 0;
}

struct sf_listing sf_list_method(jmethodID id, int32_t bci)
{
    const struct sf_probe_method *method = sf_methods_find(id);
    if (!method)
        return (struct sf_listing){0};
    return (struct sf_listing){
        .is = method->modifiers & JVM_ACC_NATIVE ? SF_LISTED_NATIVE_METHOD : SF_LISTED_METHOD,
        .name = method->name,
        .file = method->file ? basename(method->file) : NULL,
        /* JVMTI does not say which version of a redefined method a frame runs. */
        .has_source = sf_is_first_version(method),
        .bci = bci,
        .line = line_at(method, bci)};
}
