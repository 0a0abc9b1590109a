/* A walker for `surefoot check --walker ./libin_process_walker.so:interpreter_walker PACK`.
 *
 * It is written as a profiler's is: it takes a ucontext, finds the thread in a pthread key, follows
 * pointers at the offsets that VMStructs gives, and survives bad ones with a handler for SIGSEGV.
 * It knows only x86-64's interpreted frames, and gives up at any other. */
#include "surefoot_guest.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <ucontext.h>

#define AT(type, base, offset) (*(type *)((const char *)(base) + (offset)))

/* Words from the frame pointer, as in HotSpot's frame_x86.hpp. */
enum {
    RETURN_ADDRESS_SLOT = 1,
    METHOD_SLOT = -3,
    CALL_WRAPPER_SLOT = -6,
};

static int bcp_slot;
static pthread_key_t thread_key;
static struct sf_guest_range interpreter, call_stub;
static sigjmp_buf escape;

static struct {
    uint64_t thread_anchor, wrapper_anchor, anchor_sp, anchor_fp, anchor_pc;
    uint64_t const_method, pool, id_number, holder, ids, code_size, bytecodes;
} offsets;

static uint64_t vm_variable(const char *name)
{
    return *(const uint64_t *)dlsym(RTLD_DEFAULT, name);
}

static uint64_t offset_of(const char *type, const char *field)
{
    uint64_t stride = vm_variable("gHotSpotVMStructEntryArrayStride");
    uint64_t type_at = vm_variable("gHotSpotVMStructEntryTypeNameOffset");
    uint64_t field_at = vm_variable("gHotSpotVMStructEntryFieldNameOffset");
    for (uint64_t row = vm_variable("gHotSpotVMStructs"); AT(char *, row, type_at); row += stride)
        if (!strcmp(AT(char *, row, type_at), type) && !strcmp(AT(char *, row, field_at), field))
            return AT(uint64_t, row, vm_variable("gHotSpotVMStructEntryOffsetOffset"));
    return 0;
}

static uint64_t size_of(const char *type)
{
    uint64_t stride = vm_variable("gHotSpotVMTypeEntryArrayStride");
    uint64_t type_at = vm_variable("gHotSpotVMTypeEntryTypeNameOffset");
    for (uint64_t row = vm_variable("gHotSpotVMTypes"); AT(char *, row, type_at); row += stride)
        if (!strcmp(AT(char *, row, type_at), type))
            return AT(uint64_t, row, vm_variable("gHotSpotVMTypeEntrySizeOffset"));
    return 0;
}

static void on_fault(int number)
{
    siglongjmp(escape, number);
}

static bool start(const struct sf_guest_jvm *jvm)
{
    thread_key = jvm->thread_key;
    bcp_slot = jvm->version == 8 ? -7 : -8;
    offsets.thread_anchor = offset_of("JavaThread", "_anchor");
    offsets.wrapper_anchor = offset_of("JavaCallWrapper", "_anchor");
    offsets.anchor_sp = offset_of("JavaFrameAnchor", "_last_Java_sp");
    offsets.anchor_fp = offset_of("JavaFrameAnchor", "_last_Java_fp");
    offsets.anchor_pc = offset_of("JavaFrameAnchor", "_last_Java_pc");
    offsets.const_method = offset_of("Method", "_constMethod");
    offsets.pool = offset_of("ConstMethod", "_constants");
    offsets.id_number = offset_of("ConstMethod", "_method_idnum");
    offsets.code_size = offset_of("ConstMethod", "_code_size");
    offsets.holder = offset_of("ConstantPool", "_pool_holder");
    offsets.ids = offset_of("InstanceKlass", "_methods_jmethod_ids");
    offsets.bytecodes = size_of("ConstMethod");
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    return offsets.anchor_fp; /* Zero has none */
}

static void add_stub(const char *name, const void *code, int size)
{
    struct sf_guest_range range = {code, (const char *)code + size};
    if (!strcmp(name, "Interpreter"))
        interpreter = range;
    else if (!strcmp(name, "call_stub"))
        call_stub = range;
}

static bool holds(struct sf_guest_range range, const char *pc)
{
    return pc >= range.start && pc < range.end;
}

struct cursor {
    const char *pc;
    const char *const *fp;
    const char *bcp; /* of the top frame, whose slot is out of date; else NULL */
};

static void read_context(const ucontext_t *context, struct cursor *cursor)
{
#ifdef __x86_64__
    const greg_t *registers = context->uc_mcontext.gregs;
    *cursor = (struct cursor){(const char *)registers[REG_RIP], (const void *)registers[REG_RBP],
                              (const char *)registers[REG_R13]};
#else
    (void)context, (void)cursor;
#endif
}

/* False if no Java frame is noted there. */
static bool read_anchor(const char *anchor, struct cursor *cursor)
{
    const char *const *sp = AT(const char *const *, anchor, offsets.anchor_sp);
    const char *pc = AT(const char *, anchor, offsets.anchor_pc);
    if (sp)
        *cursor = (struct cursor){pc ? pc : sp[-1], AT(void *, anchor, offsets.anchor_fp), NULL};
    return sp;
}

/* False unless the cursor is at a whole interpreted frame. */
static bool read_frame(const struct cursor *cursor, struct sf_frame *frame)
{
    const char *const_method = AT(const char *, cursor->fp[METHOD_SLOT], offsets.const_method);
    const char *holder = AT(char *, AT(char *, const_method, offsets.pool), offsets.holder);
    const uint64_t *ids = AT(uint64_t *, holder, offsets.ids); /* their count comes first */
    uint16_t number = AT(uint16_t, const_method, offsets.id_number);
    uint16_t size = AT(uint16_t, const_method, offsets.code_size);
    const char *bcp = cursor->bcp ? cursor->bcp : cursor->fp[bcp_slot];
    uint64_t bci = (uint64_t)bcp - (uint64_t)(const_method + offsets.bytecodes);
    bool is_native = size == 0 && !cursor->bcp;
    *frame = (struct sf_frame){.kind = is_native ? SF_FRAME_JNI : SF_FRAME_INTERPRETED,
                               .method_id = number < ids[0] ? ids[1 + number] : 0,
                               .bci = is_native ? SF_NO_BCI : (int32_t)bci};
    return is_native || bci < size;
}

static enum sf_end follow_frames(const ucontext_t *context, struct sf_trace *trace)
{
    const char *thread = pthread_getspecific(thread_key);
    struct cursor cursor = {0};
    read_context(context, &cursor);
    if (thread && !holds(interpreter, cursor.pc))
        read_anchor(thread + offsets.thread_anchor, &cursor);
    while (trace->count < trace->capacity) {
        if (trace->count && holds(call_stub, cursor.pc)) {
            if (!read_anchor(cursor.fp[CALL_WRAPPER_SLOT] + offsets.wrapper_anchor, &cursor))
                return SF_END_ROOT;
        }
        if (!holds(interpreter, cursor.pc))
            return SF_END_UNKNOWN_CODE;
        if (!read_frame(&cursor, &trace->frames[trace->count]))
            return SF_END_BAD_METADATA;
        trace->count++;
        cursor = (struct cursor){cursor.fp[RETURN_ADDRESS_SLOT], (const void *)cursor.fp[0], NULL};
    }
    return SF_END_TOO_DEEP;
}

static void walk(const struct sf_guest_sample *sample, struct sf_trace *trace)
{
    if (sigsetjmp(escape, true))
        trace->end = SF_END_UNREADABLE_STACK;
    else
        trace->end = follow_frames(sample->ucontext, trace);
}

const struct sf_in_process_walker interpreter_walker = {SF_IN_PROCESS_VERSION, start, add_stub,
                                                        walk};
