#include "oracle/step/descriptions.h"

#include "oracle/jvm/listings.h"
#include "walker/api/inspection.h"

/* Frames that were found right. Naming costs more than a walk, and most frames recur. */
static uint64_t agreed[1U << 16];

static uint64_t hash_of(const struct sf_frame *frame)
{
    uint64_t rest = (uint64_t)(uint32_t)frame->bci << 32 | (uint32_t)frame->kind << 16 |
                    (uint32_t)frame->compiler << 8 | frame->tier;
    return sf_hash_word(sf_hash_word(sf_hash_word(sf_listed_address(frame)) ^ rest) ^
                        frame->method ^ frame->stub_name);
}

/* The probe gives the walker a new library's tables between bursts, from another thread. */
static bool awaits_tables(struct sf_walker *walker, const struct sf_listing *code)
{
    const struct sf_module *module = sf_module_at(sf_walker_vm(walker)->modules, code->address);
    return code->is == SF_LISTED_LIBRARY && !(module && module->function_count);
}

const char *sf_check_descriptions(struct sf_walker *walker, const struct sf_trace *trace,
                                  const struct sf_claim *claims, size_t *index)
{
    for (*index = 0; *index < trace->count; ++*index) {
        const struct sf_frame *frame = &trace->frames[*index];
        uint64_t hash = hash_of(frame);
        uint64_t *slot = &agreed[hash % SF_COUNT_OF(agreed)];
        if (*slot == hash || frame->kind == SF_FRAME_GAP)
            continue;
        struct sf_listing code = sf_list_code(sf_listed_address(frame));
        if (awaits_tables(walker, &code))
            continue;
        struct sf_listing method =
            sf_list_method((jmethodID)claims[*index].method, sf_listed_bci(frame));
        struct sf_description names;
        sf_describe(walker, frame, &names);
        const char *cause = sf_misdescription(frame, &names, &code, &method);
        if (cause)
            return cause;
        if (code.is != SF_NOT_LISTED) /* its event may yet come */
            *slot = hash;
    }
    return NULL;
}
