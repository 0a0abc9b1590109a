/* What single instructions do to the general registers, the stack and control, as Intel's and Arm's
 * manuals define it. `?` is a value that is not followed, and a target counts from the instruction.
 */
#include "walker/core/base/array.h"
#include "walker/core/fast/forms.h"
#include "walker/core/tests/hex.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define PC 0x7f0000001000

struct example {
    const char *bytes; /* in hex; NULL ends the list */
    const char *text;
    const char *effects;
};

static struct sf_decoder decoders[2], with_forms;

static const char *name_of(const struct sf_arch_info *arch, unsigned reg)
{
    if (reg == SF_NO_REGISTER)
        return "?";
    return reg < arch->register_count ? arch->register_names[reg] : "tmp";
}

static void print_effect(FILE *out, const struct sf_arch_info *arch, struct sf_effect effect)
{
    const char *reg = name_of(arch, effect.reg);
    const char *base = name_of(arch, effect.base);
    if (effect.kind == SF_EFFECT_SET)
        fprintf(out, " %s=%s%+d", reg, base, effect.offset);
    else if (effect.kind == SF_EFFECT_LOAD)
        fprintf(out, " %s=[%s%+d]", reg, base, effect.offset);
    else if (effect.kind == SF_EFFECT_STORE)
        fprintf(out, " [%s%+d]=%s", base, effect.offset, reg);
    else if (effect.kind == SF_EFFECT_NUMBER)
        fprintf(out, " %s=%d", reg, effect.offset);
    else if (effect.kind == SF_EFFECT_ADDRESS)
        fprintf(out, " %s=address", reg);
    else if (effect.kind == SF_EFFECT_ALIGN)
        fprintf(out, " %s=align(%s)", reg, base);
    else
        fprintf(out, " %s=%s%c%s", reg, base, effect.kind == SF_EFFECT_ADD ? '+' : '-',
                name_of(arch, (unsigned)effect.offset));
}

static void print_instruction(FILE *out, const struct sf_arch_info *arch,
                              const struct sf_instruction *instruction)
{
    static const char *const controls[] = {"",      " branch", " jump", " jump",
                                           " call", " return", " trap"};
    for (unsigned reg = 0; reg < SF_REGISTER_COUNT; reg++)
        if (instruction->clobbered >> reg & 1)
            fprintf(out, " %s=?", name_of(arch, reg));
    for (unsigned i = 0; i < instruction->effect_count; i++)
        print_effect(out, arch, instruction->effects[i]);
    fprintf(out, "%s%s%s", instruction->is_poll ? " poll" : "",
            instruction->is_system_call ? " syscall" : "", controls[instruction->control]);
    if (instruction->control >= SF_CONTROL_RETURN)
        return;
    if (instruction->target)
        fprintf(out, " %+d", (int)(instruction->target - PC));
    if (instruction->target_register != SF_NO_REGISTER)
        fprintf(out, " %s", name_of(arch, instruction->target_register));
    if (instruction->target_base != SF_NO_REGISTER || instruction->target_offset)
        fprintf(out, " [%s%+d]", name_of(arch, instruction->target_base),
                instruction->target_offset);
}

static void check_with(struct sf_decoder *decoder, struct example example)
{
    uint8_t bytes[SF_MAX_INSTRUCTION_LENGTH] = {0};
    size_t length = sf_bytes_from_hex(example.bytes, bytes);
    struct sf_instruction instruction;
    for (size_t size = 0; size <= sizeof bytes; size++) {
        char found[128] = " unknown";
        if (decoder->decode(decoder, bytes, size, PC, &instruction)) {
            if (instruction.length != length || size < length)
                fail_msg("`%s` takes %u of %zu bytes", example.text, instruction.length, size);
            memset(found, 0, sizeof found);
            FILE *out = fmemopen(found, sizeof found, "w");
            print_instruction(out, sf_arch_info(decoder->arch), &instruction);
            fclose(out);
        }
        if (size >= length && strcmp(found + 1, example.effects) != 0)
            fail_msg("`%s` gives `%s`, not `%s`", example.text, found + 1, example.effects);
    }
}

static void check_x86_64(const struct example *examples)
{
    for (; examples->bytes; examples++) {
        check_with(&decoders[0], *examples);
        check_with(&with_forms, *examples);
    }
}

static void check_aarch64(const struct example *examples)
{
    for (; examples->bytes; examples++)
        check_with(&decoders[1], *examples);
}

static void x86_64_moves_words_through_the_stack(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"55",               "push rbp",                  "[rsp-8]=rbp rsp=rsp-8"},
        {"6a07",             "push 7",                    "[rsp-8]=? rsp=rsp-8"},
        {"41ff7720",         "push qword ptr [r15+0x20]", "tmp=[r15+32] [rsp-8]=tmp rsp=rsp-8"},
        {"ff3418",           "push qword ptr [rax+rbx]",  "[rsp-8]=? rsp=rsp-8"},
        {"9c",               "pushfq",                    "[rsp-8]=? rsp=rsp-8"},
        {"415d",             "pop r13",                   "r13=[rsp+0] rsp=rsp+8"},
        {"5c",               "pop rsp",                   "rsp=[rsp+0]"},
        {"8f00",             "pop qword ptr [rax]",       "rsp=rsp+8"},
        {"9d",               "popfq",                     "rsp=rsp+8"},
        {"c9",               "leave",                     "rsp=rbp+0 rbp=[rsp+0] rsp=rsp+8"},
        {"48896c2408",       "mov [rsp+8], rbp",          "[rsp+8]=rbp"},
        {"89442408",         "mov [rsp+8], eax",          "[rsp+8]=?"},
        {"488bac2400feffff", "mov rbp, [rsp-0x200]",      "rbp=[rsp-512]"},
        {"8b2c24",           "mov ebp, [rsp]",            "rbp=?"},
        {"488b2c04",         "mov rbp, [rsp+rax]",        "rbp=?"},
        {"64488b03",         "mov rax, fs:[rbx]",         "rax=?"},
        {"f30f110424",       "movss [rsp], xmm0",         "[rsp+0]=?"},
        {"f20f11442408",     "movsd [rsp+8], xmm0",       "[rsp+8]=?"},
        {"c5fa110424",       "vmovss [rsp], xmm0",        "[rsp+0]=?"},
        {"c5fb11442408",     "vmovsd [rsp+8], xmm0",      "[rsp+8]=?"},
        {"f20f100424",       "movsd xmm0, [rsp]",         ""},
        {0},
    };
    /* clang-format on */
    check_x86_64(examples);
}

static void x86_64_computes_addresses(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"4889e5",               "mov rbp, rsp",               "rbp=rsp+0"},
        {"48c7c0feffffff",       "mov rax, -2",                "rax=-2"},
        {"49ba00000000007f0000", "movabs r10, 0x7f0000000000", "r10=address"},
        {"4c8d6c2408",           "lea r13, [rsp+8]",           "r13=rsp+8"},
        {"488d24c4",             "lea rsp, [rsp+rax*8]",       "rsp=?"},
        {"4881c400100000",       "add rsp, 0x1000",            "rsp=rsp+4096"},
        {"4883ec30",             "sub rsp, 0x30",              "rsp=rsp-48"},
        {"4883ec80",             "sub rsp, -0x80",             "rsp=rsp+128"},
        {"4829c4",               "sub rsp, rax",               "rsp=?"},
        {"83c408",               "add esp, 8",                 "rsp=?"},
        {"480320",               "add rsp, [rax]",             "rsp=?"},
        {"4883e4f0",             "and rsp, -16",               "rsp=align(rsp)"},
        {0},
    };
    /* clang-format on */
    check_x86_64(examples);
}

static void x86_64_writes_other_registers(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"480fafe8",   "imul rbp, rax",           "rbp=?"},
        {"4839c5",     "cmp rbp, rax",            ""},
        {"4885c5",     "test rbp, rax",           ""},
        {"480fa3c5",   "bt rbp, rax",             ""},
        {"48f7e5",     "mul rbp",                 "rax=? rdx=?"},
        {"48f7fd",     "idiv rbp",                "rax=? rdx=?"},
        {"4887eb",     "xchg rbx, rbp",           "rbx=? rbp=?"},
        {"480fc128",   "xadd [rax], rbp",         "rbp=?"},
        {"c4e2d3f6d9", "mulx rbx, rbp, rcx",      "rbx=? rbp=?"},
        {"f0480fb12b", "lock cmpxchg [rbx], rbp", "rax=?"},
        {"4899",       "cqo",                     "rax=? rdx=?"},
        {"fec4",       "inc ah",                  "rax=?"},
        {"fec5",       "inc ch",                  "rcx=?"},
        {"fec6",       "inc dh",                  "rdx=?"},
        {"fec7",       "inc bh",                  "rbx=?"},
        {"0f05",       "syscall",                 "rax=? rcx=? r11=? syscall"},
        {0},
    };
    /* clang-format on */
    check_x86_64(examples);
}

static void x86_64_polls_and_transfers_control(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"418502",     "test [r10], eax",      "poll"},
        {"41851a",     "test [r10], ebx",      ""},
        {"85c3",       "test ebx, eax",        ""},
        {"493b6728",   "cmp rsp, [r15+0x28]",  "poll"},
        {"493b6f28",   "cmp rbp, [r15+0x28]",  ""},
        {"4839c4",     "cmp rsp, rax",         ""},
        {"49856728",   "test rsp, [r15+0x28]", ""},
        {"75fa",       "jne .-4",              "branch -4"},
        {"e9fb000000", "jmp .+0x100",          "jump +256"},
        {"41ffe2",     "jmp r10",              "jump r10"},
        {"ff6340",     "jmp [rbx+0x40]",       "jump [rbx+64]"},
        {"41ff64da08", "jmp [r10+rbx*8+8]",    "jump"},
        {"e8fb000000", "call .+0x100",         "call +256"},
        {"ffd0",       "call rax",             "call rax"},
        {"ff50f8",     "call [rax-8]",         "call [rax-8]"},
        {"c3",         "ret",                  "return"},
        {"f4",         "hlt",                  "trap"},
        {"cc",         "int3",                 "trap"},
        {"0f0b",       "ud2",                  "trap"},
        {"c8100000",   "enter 16, 0",          "trap"},
        {0},
    };
    /* clang-format on */
    check_x86_64(examples);
}

static void x86_64_vector_instructions_have_a_length_and_may_write_a_register(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"62f1f54858c2",           "vaddpd zmm0, zmm1, zmm2",        ""},
        {"62f1f54858c4",           "vaddpd zmm0, zmm1, zmm4",        ""},
        {"62f1fe486f00",           "vmovdqu64 zmm0, [rax]",          ""},
        {"62f1fe486f0424",         "vmovdqu64 zmm0, [rsp]",          ""},
        {"62f1fe486f4501",         "vmovdqu64 zmm0, [rbp+64]",       ""},
        {"62f1fe486f442401",       "vmovdqu64 zmm0, [rsp+64]",       ""},
        {"62f1fe486f842408000000", "vmovdqu64 zmm0, [rsp+8]",        ""},
        {"62f1fe486f0508000000",   "vmovdqu64 zmm0, [rip+8]",        ""},
        {"62f1fe486f04c508000000", "vmovdqu64 zmm0, [rax*8+8]",      ""},
        {"62f17d4870c101",         "vpshufd zmm0, zmm1, 1",          ""},
        {"62f17d4871d101",         "vpsrlw zmm0, zmm1, 1",           ""},
        {"62f17d4872d101",         "vpsrld zmm0, zmm1, 1",           ""},
        {"62f1fd4873d101",         "vpsrlq zmm0, zmm1, 1",           ""},
        {"62f1fd48c2c901",         "vcmppd k1, zmm0, zmm1, 1",       ""},
        {"62e17508c4c501",         "vpinsrw xmm16, xmm1, ebp, 1",    ""},
        {"62f1f548c6c201",         "vshufpd zmm0, zmm1, zmm2, 1",    ""},
        {"62f3754825c201",         "vpternlogd zmm0, zmm1, zmm2, 1", ""},
        {"62f2f54870c2",           "vpshldvw zmm0, zmm1, zmm2",      ""},
        {"62f2754850ea",           "vpdpbusd zmm5, zmm1, zmm2",      ""},
        {"62f2754814c5",           "vprorvd zmm0, zmm1, zmm5",       ""},
        {"62b1ff082ce8",           "vcvttsd2si rbp, xmm16",          "rbp=?"},
        {"6231fe082de8",           "vcvtss2si r13, xmm16",           "r13=?"},
        {"62f1ff0878c8",           "vcvttsd2usi rcx, xmm0",          "rcx=?"},
        {"6271ff0879d0",           "vcvtsd2usi r10, xmm0",           "r10=?"},
        {"62f17d4879e8",           "vcvtps2uqq zmm5, ymm0",          ""},
        {"62b17d08c5d001",         "vpextrw edx, xmm16, 1",          "rdx=?"},
        {"62c37d0814c101",         "vpextrb r9d, xmm16, 1",          "r9=?"},
        {"62e3fd0816c301",         "vpextrq rbx, xmm16, 1",          "rbx=?"},
        {"62e37d0817c601",         "vextractps esi, xmm16, 1",       "rsi=?"},
        {"62e3fd08160301",         "vpextrq [rbx], xmm16, 1",        ""},
        {"62e1fd087ec7",           "vmovq rdi, xmm16",               "rdi=?"},
        {"62c1fd087ec7",           "vmovq r15, xmm16",               "r15=?"},
        {"62a1fe087ec8",           "vmovq xmm17, xmm16",             ""},
        {"62e1fd086ec5",           "vmovq xmm16, rbp",               ""},
        {"c461fb93d9",             "kmovq r11, k1",                  "r11=?"},
        {"c5fb93e9",               "kmovd ebp, k1",                  "rbp=?"},
        {"c57b93e1",               "kmovd r12d, k1",                 "r12=?"},
        {"c4e1f8914c2408",         "kmovq [rsp+8], k1",              ""},
        {"c4e3f933ca01",           "kshiftlq k1, k2, 1",             ""},
        {"62f46418fff0",           "push2 rbx, rax",                 "unknown"},
        {"62f07c4810c1",           "an EVEX prefix with no map",     "unknown"},
        {"06",                     "push es",                        "unknown"},
        {0},
    };
    /* clang-format on */
    check_x86_64(examples);
}

static void aarch64_immediates_may_be_shifted(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"ffc300d1", "sub sp, sp, #0x30",           "sp=sp-48"},
        {"ff0f40d1", "sub sp, sp, #0x3, lsl #12",   "sp=sp-12288"},
        {"ffff7f91", "add sp, sp, #0xfff, lsl #12", "sp=sp+16773120"},
        {"fd074091", "add x29, sp, #0x1, lsl #12",  "x29=sp+4096"},
        {"280480d2", "movz x8, #0x21",              "x8=33"},
        {"2804a0d2", "movz x8, #0x21, lsl #16",     "x8=2162688"},
        {"2804c0d2", "movz x8, #0x21, lsl #32",     "x8=address"},
        {"2804a0f2", "movk x8, #0x21, lsl #16",     "x8=address"},
        {"e81f7cb2", "orr x8, xzr, #0xff0",         "x8=4080"},
        {"281d7cb2", "orr x8, x9, #0xff0",          "x8=?"},
        {0},
    };
    /* clang-format on */
    check_aarch64(examples);
}

static void aarch64_computes_addresses(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"fd030091", "mov x29, sp",             "x29=sp+0"},
        {"e0031caa", "mov x0, x28",             "x0=x28+0"},
        {"e0031c2a", "mov w0, w28",             "x0=?"},
        {"fe03012a", "mov w30, w1",             "x30=?"},
        {"e00701aa", "orr x0, xzr, x1, lsl #1", "x0=?"},
        {"ff63288b", "add sp, sp, x8",          "sp=sp+x8"},
        {"ff6329cb", "sub sp, sp, x9",          "sp=sp-x9"},
        {"ff6f29cb", "sub sp, sp, x9, lsl #3",  "sp=?"},
        {"2040228b", "add x0, x1, w2, uxtw",    "x0=?"},
        {"e003028b", "add x0, xzr, x2",         "x0=?"},
        {"9fee7c92", "and sp, x20, #-16",       "sp=align(x20)"},
        {"2000028a", "and x0, x1, x2",          "x0=?"},
        {"5e000010", "adr x30, .+8",            "x30=address"},
        {"08000090", "adrp x8, .",              "x8=address"},
        {"48000058", "ldr x8, .+8",             "x8=address"},
        {"3d7c029b", "mul x29, x1, x2",         "x29=?"},
        {"bf0301eb", "cmp x29, x1",             ""},
        {"bf0301ab", "cmn x29, x1",             ""},
        {"bf0301ea", "tst x29, x1",             ""},
        {"a00341fa", "ccmp x29, x1, #0, eq",    ""},
        {"a00341ba", "ccmn x29, x1, #0, eq",    ""},
        {"1d00669e", "fmov x29, d0",            "x29=?"},
        {"2028e21e", "fadd h0, h1, h2",         ""},
        {0},
    };
    /* clang-format on */
    check_aarch64(examples);
}

static void aarch64_moves_words_through_the_stack(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"fd7bbfa9", "stp x29, x30, [sp, #-16]!", "sp=sp-16 [sp+0]=x29 [sp+8]=x30"},
        {"ff2702a9", "stp xzr, x9, [sp, #32]",    "[sp+32]=? [sp+40]=x9"},
        {"fd7bc1a8", "ldp x29, x30, [sp], #16",   "x29=[sp+0] x30=[sp+8] sp=sp+16"},
        {"bd7b40a9", "ldp x29, x30, [x29]",       "x30=[x29+8] x29=[x29+0]"},
        {"be7740a9", "ldp x30, x29, [x29]",       "x30=[x29+0] x29=[x29+8]"},
        {"e0074029", "ldp w0, w1, [sp]",          "x0=? x1=?"},
        {"fe0700f9", "str x30, [sp, #8]",         "[sp+8]=x30"},
        {"ac831ef8", "stur x12, [x29, #-24]",     "[x29-24]=x12"},
        {"28fd9fc8", "stlr x8, [x9]",             "[x9+0]=x8"},
        {"e00300b9", "str w0, [sp]",              ""},
        {"e06b21f8", "str x0, [sp, x1]",          ""},
        {"bd0340f9", "ldr x29, [x29]",            "x29=[x29+0]"},
        {"b6835bf8", "ldur x22, [x29, #-72]",     "x22=[x29-72]"},
        {"e06b61f8", "ldr x0, [sp, x1]",          "x0=?"},
        {"c81e4038", "ldrb w8, [x22, #1]!",       "x8=? x22=x22+1"},
        {"40047fc8", "ldxp x0, x1, [x2]",         "x0=? x1=?"},
        {"20fc08c8", "stlxr w8, x0, [x1]",        "x8=?"},
        {"28000039", "strb w8, [x1]",             ""},
        {"e007bfad", "stp q0, q1, [sp, #-32]!",   "sp=sp-32"},
        {"e07f880c", "st1 {v0.1d}, [sp], x8",     "sp=sp+x8"},
        {"e07fdf4c", "ld1 {v0.2d}, [sp], #16",    "sp=sp+16"},
        {0},
    };
    /* clang-format on */
    check_aarch64(examples);
}

static void aarch64_polls_and_transfers_control(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"1f0140b9", "ldr wzr, [x8]",    "poll"},
        {"000140b9", "ldr w0, [x8]",     "x0=?"},
        {"1f0100b9", "str wzr, [x8]",    ""},
        {"ff6328eb", "cmp sp, x8",       "poll"},
        {"02000014", "b .+8",            "jump +8"},
        {"4e000054", "b.al .+8",         "jump +8"},
        {"c8ffff54", "b.hi .-8",         "branch -8"},
        {"400000b4", "cbz x0, .+8",      "branch +8"},
        {"40000035", "cbnz w0, .+8",     "branch +8"},
        {"40001836", "tbz x0, #3, .+8",  "branch +8"},
        {"40001837", "tbnz x0, #3, .+8", "branch +8"},
        {"00011fd6", "br x8",            "jump x8"},
        {"00015fd6", "ret x8",           "jump x8"},
        {"02000094", "bl .+8",           "call +8"},
        {"00013fd6", "blr x8",           "call x8"},
        {"c0035fd6", "ret",              "return"},
        {"010000d4", "svc #0",           "syscall"},
        {"200020d4", "brk #1",           "trap"},
        {"200040d4", "hlt #1",           "trap"},
        {"2100a0d4", "dcps1 #1",         "trap"},
        {"00000000", "udf #0",           "trap"},
        {"ffff0000", "udf #0xffff",      "trap"},
        {"ffffffff", "unallocated",      ""},
        {"00000100", "unallocated",      "unknown"},
        {0},
    };
    /* clang-format on */
    check_aarch64(examples);
}

static void aarch64_extensions_are_known_by_their_class(void **state)
{
    (void)state;
    /* clang-format off */
    static const struct example examples[] = {
        {"1f2003d5", "nop",                   ""},
        {"5f2403d5", "bti c",                 ""},
        {"3f2303d5", "paciasp",               ""},
        {"be03c1da", "pacia x30, x29",        ""},
        {"fd43c1da", "xpaci x29",             ""},
        {"ff0b5fd6", "retaa",                 "return"},
        {"ff0f5fd6", "retab",                 "return"},
        {"1f091fd6", "braaz x8",              "jump"},
        {"090d1fd7", "brab x8, x9",           "jump"},
        {"1f093fd6", "blraaz x8",             "call"},
        {"090d3fd7", "blrab x8, x9",          "call"},
        {"5d00e1f8", "ldaddal x1, x29, [x2]", "x1=? x29=?"},
        {"5f8030b8", "swp w16, wzr, [x2]",    "x16=?"},
        {"22fce8c8", "casal x8, x2, [x1]",    "x2=? x8=?"},
        {"e37faf88", "cas w15, w3, [sp]",     "x3=? x15=?"},
        {"ff573f04", "addvl sp, sp, #-1",     "sp=?"},
        {"5f507d04", "addpl sp, x29, #2",     "sp=?"},
        {"e7e31825", "ptrue p7.b",            ""},
        {"4100e304", "add z1.d, z2.d, z3.d",  ""},
        {0},
    };
    /* clang-format on */
    check_aarch64(examples);
}

/* An encoding numbers the registers otherwise than DWARF does. */
static void x86_64_writes_a_register_by_any_of_its_names(void **state)
{
    (void)state;
    static const char *const encoded[] = {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                          "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
    for (unsigned reg = 0; reg < SF_COUNT_OF(encoded); reg++) {
        char bytes[6][16];
        char effects[8];
        unsigned high = reg / 8;
        unsigned low = reg % 8;
        snprintf(effects, sizeof effects, "%s=?", encoded[reg]);
        snprintf(bytes[0], sizeof *bytes, "%02xfe%02x", 0x40 + high, 0xc0 + low);
        snprintf(bytes[1], sizeof *bytes, "66%02xff%02x", 0x40 + high, 0xc0 + low);
        snprintf(bytes[2], sizeof *bytes, "%02xff%02x", 0x40 + high, 0xc0 + low);
        snprintf(bytes[3], sizeof *bytes, "%02xff%02x", 0x48 + high, 0xc0 + low);
        snprintf(bytes[4], sizeof *bytes, "62%02xfd087e%02x", high ? 0xc1 : 0xe1, 0xc0 + low);
        snprintf(bytes[5], sizeof *bytes, "62%02xff082c%02x", high ? 0x31 : 0xb1, 0xc0 + 8 * low);
        check_x86_64((const struct example[]){{bytes[0], "inc r8", effects},
                                              {bytes[1], "inc r16", effects},
                                              {bytes[2], "inc r32", effects},
                                              {bytes[3], "inc r64", effects},
                                              {bytes[4], "vmovq r64, xmm16", effects},
                                              {bytes[5], "vcvttsd2si r64, xmm16", effects},
                                              {0}});
    }
}

static void aarch64_has_no_instruction_at_an_odd_address(void **state)
{
    (void)state;
    static const uint8_t nop[] = {0x1f, 0x20, 0x03, 0xd5};
    struct sf_instruction instruction;
    for (uint64_t pc = PC; pc <= PC + 4; pc++)
        assert_int_equal(sf_decode_with_capstone(&decoders[1], nop, sizeof nop, pc, &instruction),
                         pc % 4 == 0);
}

static int create_decoders(void **state)
{
    (void)state;
    static struct sf_forms forms;
    struct sf_error error;
    bool created = sf_decoder_init(&decoders[0], SF_ARCH_X86_64, &error) &&
                   sf_decoder_init(&decoders[1], SF_ARCH_AARCH64, &error) &&
                   sf_decoder_init(&with_forms, SF_ARCH_X86_64, &error);
    sf_forms_install(&forms, &with_forms);
    return !created;
}

static int destroy_decoders(void **state)
{
    (void)state;
    sf_decoder_deinit(&decoders[0]);
    sf_decoder_deinit(&decoders[1]);
    sf_decoder_deinit(&with_forms);
    return 0;
}

/* Capstone allocates while it decodes, which a signal handler must not leave to malloc. */
static void capstones_small_blocks_are_static(void **state)
{
    (void)state;
    Dl_info object;
    assert_true(dladdr(decoders[0].decoded, &object));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_moves_words_through_the_stack),
        cmocka_unit_test(x86_64_computes_addresses),
        cmocka_unit_test(x86_64_writes_other_registers),
        cmocka_unit_test(x86_64_polls_and_transfers_control),
        cmocka_unit_test(x86_64_vector_instructions_have_a_length_and_may_write_a_register),
        cmocka_unit_test(aarch64_immediates_may_be_shifted),
        cmocka_unit_test(aarch64_computes_addresses),
        cmocka_unit_test(aarch64_moves_words_through_the_stack),
        cmocka_unit_test(aarch64_polls_and_transfers_control),
        cmocka_unit_test(aarch64_extensions_are_known_by_their_class),
        cmocka_unit_test(x86_64_writes_a_register_by_any_of_its_names),
        cmocka_unit_test(aarch64_has_no_instruction_at_an_odd_address),
        cmocka_unit_test(capstones_small_blocks_are_static),
    };
    return cmocka_run_group_tests(tests, create_decoders, destroy_decoders);
}
