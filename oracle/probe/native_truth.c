#include "probe/native_truth.h"

#include "core/support/array.h"
#include "step/own_blobs.h"

#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <signal.h>

/* libc's code for returning from a signal handler: a move and a system call. */
#define TRAMPOLINE_SIZE 9
static uint64_t trampoline;

void sf_native_truth_init(void)
{
    struct sigaction action;
    sigaction(SIGSEGV, NULL, &action);
    trampoline = (uint64_t)action.sa_restorer;
}

static uint64_t register_of(unw_cursor_t *cursor, int number)
{
    unw_word_t value = 0;
    unw_get_reg(cursor, number, &value);
    return value;
}

/* Where a function has no CFI, libunwind invents a one-byte function and goes on by guessing. */
static bool has_cfi(unw_cursor_t *cursor)
{
    unw_proc_info_t function;
    return unw_get_proc_info(cursor, &function) == 0 && function.end_ip - function.start_ip > 1;
}

static void save_registers(unw_cursor_t *cursor, ucontext_t *context)
{
    static const int numbers[][2] = {{REG_RIP, UNW_X86_64_RIP}, {REG_RSP, UNW_X86_64_RSP},
                                     {REG_RBP, UNW_X86_64_RBP}, {REG_RBX, UNW_X86_64_RBX},
                                     {REG_R12, UNW_X86_64_R12}, {REG_R13, UNW_X86_64_R13},
                                     {REG_R14, UNW_X86_64_R14}, {REG_R15, UNW_X86_64_R15}};
    for (size_t i = 0; i < SF_COUNT_OF(numbers); i++)
        context->uc_mcontext.gregs[numbers[i][0]] = (greg_t)register_of(cursor, numbers[i][1]);
}

/* Returns why it stopped, or NULL at the root. */
static const char *unwind(unw_cursor_t *cursor, struct sf_native_truth *truth)
{
    while (truth->account.count < SF_MAX_NATIVE_FRAMES) {
        uint64_t pc = register_of(cursor, UNW_REG_IP);
        truth->claims[truth->account.count++] = (struct sf_claim){
            .pc = pc, .sp = register_of(cursor, UNW_REG_SP), SF_NO_BCI, .flags = SF_CLAIM_PHYSICAL};
        struct sf_own_blob blob;
        if (sf_own_blob_at(pc, &blob)) {
            truth->reached_generated_code = true;
            save_registers(cursor, &truth->generated);
            return "libunwind stops at generated code";
        }
        truth->is_caller = pc - trampoline >= TRAMPOLINE_SIZE;
        int result = has_cfi(cursor) ? unw_step(cursor) : -1;
        if (result <= 0)
            return result ? "libunwind has no CFI" : NULL;
    }
    return "too many native frames";
}

void sf_native_truth(const ucontext_t *context, struct sf_native_truth *truth)
{
    struct sf_account *account = &truth->account;
    *account = (struct sf_account){
        .claims = truth->claims, .lists = SF_CLAIM_BOTH, .source = SF_SOURCE_LIBUNWIND};
    truth->reached_generated_code = false;
    truth->is_caller = false;
    truth->generated = *context;

    unw_cursor_t cursor;
    unw_context_t registers = *context;
    account->cause = unw_init_local2(&cursor, &registers, UNW_INIT_SIGNAL_FRAME)
                         ? "libunwind cannot start"
                         : unwind(&cursor, truth);
    if (account->cause) {
        account->lists = SF_CLAIM_PHYSICAL;
        truth->claims[account->count++] = SF_HOLE(SF_CLAIM_PHYSICAL);
    }
}
