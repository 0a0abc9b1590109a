#include "oracle/jvm/native_truth.h"

#include "oracle/jvm/code_cache.h"
#include "oracle/jvm/loader_lock.h"
#include "oracle/jvm/machine.h"
#include "oracle/jvm/vmstructs.h"
#include "walker/api/base.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>

/* libunwind numbers the general registers as DWARF does. */
static uint64_t register_of(unw_cursor_t *cursor, unsigned number)
{
    unw_word_t value = 0;
    unw_get_reg(cursor, (int)number, &value);
    return value;
}

/* Where a function has no CFI, libunwind invents a one-byte function and goes on by guessing. */
static const char *why_no_cfi(unw_cursor_t *cursor)
{
    unw_proc_info_t function;
    if (unw_get_proc_info(cursor, &function) != 0 || function.end_ip - function.start_ip <= 1)
        return "libunwind has no CFI";
    return sf_ends_in_long_jump(sf_own_pointer(function.end_ip)) ? "the CFI of longjmp is false"
                                                                 : NULL;
}

static void save_registers(unw_cursor_t *cursor, struct sf_registers *registers)
{
    const unsigned numbers[] = {sf_machine.sp, sf_machine.fp, sf_machine.bytecode_pointer};
    for (size_t i = 0; i < SF_COUNT_OF(numbers); i++)
        registers->value[numbers[i]] = register_of(cursor, numbers[i]);
}

/* Returns why it stopped, or NULL at the root. */
static const char *unwind(unw_cursor_t *cursor, uint64_t pc, struct sf_native_truth *truth)
{
    while (truth->account.count < SF_MAX_NATIVE_FRAMES) {
        truth->fps[truth->account.count] = register_of(cursor, sf_machine.fp);
        truth->claims[truth->account.count++] =
            (struct sf_claim){.pc = pc,
                              .sp = register_of(cursor, sf_machine.sp),
                              SF_NO_BCI,
                              .flags = SF_CLAIM_PHYSICAL};
        struct sf_own_blob blob;
        if (sf_own_blob_at(pc, &blob)) {
            truth->reached_generated_code = true;
            truth->generated.pc = pc;
            save_registers(cursor, &truth->generated);
            return "libunwind stops at generated code";
        }
        const char *obstacle = why_no_cfi(cursor);
        if (obstacle)
            return obstacle;
        truth->is_caller = !sf_is_signal_return(sf_own_pointer(pc));
        int result = unw_step(cursor);
        if (result <= 0)
            return result ? "libunwind cannot follow the CFI" : NULL;
        pc = register_of(cursor, UNW_REG_IP);
    }
    return "too many native frames";
}

static void unwind_from(const ucontext_t *context, bool is_caller, struct sf_native_truth *truth)
{
    struct sf_account *account = &truth->account;
    *account = (struct sf_account){
        .claims = truth->claims, .lists = SF_CLAIM_PHYSICAL, .source = SF_SOURCE_LIBUNWIND};
    truth->reached_generated_code = false;
    truth->is_caller = is_caller;
    sf_registers_from_context(context, &truth->generated);

    account->cause = "the dynamic loader is busy";
    if (sf_loader_try_lock()) {
        unw_cursor_t cursor;
        int flags = is_caller ? 0 : UNW_INIT_SIGNAL_FRAME;
        account->cause = unw_init_local2(&cursor, (unw_context_t *)context, flags)
                             ? "libunwind cannot start"
                             : unwind(&cursor, truth->generated.pc, truth);
        sf_loader_unlock();
    }
    if (account->cause)
        truth->claims[account->count++] = SF_HOLE(SF_CLAIM_PHYSICAL);
}

void sf_native_truth(const ucontext_t *context, struct sf_native_truth *truth)
{
    unwind_from(context, false, truth);
}

/* Returns why it stopped, or NULL at the root, where fp is 0. */
static const char *follow_frame_records(uint64_t pc, uint64_t fp, struct sf_native_truth *truth)
{
    for (truth->account.count = 0; truth->account.count < SF_MAX_NATIVE_FRAMES;) {
        truth->fps[truth->account.count] = fp;
        truth->claims[truth->account.count++] =
            (struct sf_claim){.pc = pc, .bci = SF_NO_BCI, .flags = SF_CLAIM_PHYSICAL};
        struct sf_own_blob blob;
        unw_proc_info_t function;
        truth->reached_generated_code = sf_own_blob_at(pc, &blob);
        if (truth->reached_generated_code)
            return "frame records stop at generated code";
        if (!fp)
            return NULL;
        if (unw_get_proc_info_by_ip(unw_local_addr_space, pc - 1, &function, NULL) != 0 ||
            !sf_has_frame_record(function.start_ip, pc))
            return "no frame record";
        pc = sf_own_word(fp, SF_WORD_SIZE) & SF_ADDRESS_MASK;
        fp = sf_own_word(fp, 0);
    }
    return "too many native frames";
}

void sf_native_truth_of_caller(const struct sf_registers *caller, struct sf_native_truth *truth)
{
    ucontext_t context = {0};
    sf_set_context(&context, caller);
    unwind_from(&context, true, truth);
    /* libunwind 1.6 cannot read the CFI of a function that may sign its return address. */
    if (sf_machine.arch == SF_ARCH_AARCH64 && truth->account.cause &&
        !truth->reached_generated_code && sf_loader_try_lock()) {
        truth->is_caller = true;
        truth->account.cause =
            follow_frame_records(caller->pc, caller->value[sf_machine.fp], truth);
        sf_loader_unlock();
        if (truth->account.cause)
            truth->claims[truth->account.count++] = SF_HOLE(SF_CLAIM_PHYSICAL);
    }
}
