/* x86-64 functions with every kind of CFI that the reader handles. They are never run: the
 * tests ask for the rule at each exported label. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define AT(name) .globl name; name:

        .text
FUNCTION(framed)
        push %rbp
        .cfi_def_cfa_offset 16
        .cfi_offset %rbp, -16
AT(framed_after_push)
        mov %rsp, %rbp
        .cfi_def_cfa_register %rbp
        push %rbx
        .cfi_offset %rbx, -24
        test %edi, %edi
        je 1f
        .cfi_remember_state
        leave
        .cfi_def_cfa %rsp, 8
        .cfi_restore %rbx
        .cfi_restore %rbp
AT(framed_early_return)
        ret
        .cfi_restore_state
1:
AT(framed_after_early_return)
        call getpid@PLT
        ud2
END(framed)

AT(without_cfi)
        ret

/* What gcc emits when it realigns the stack through r10. */
FUNCTION(realigned)
        lea 8(%rsp), %r10
        .cfi_def_cfa %r10, 0
        and $-32, %rsp
AT(realigned_by_register)
        push -8(%r10)
        push %rbp
        mov %rsp, %rbp
        .cfi_escape 0x10, 6, 2, 0x76, 0             /* rbp at rbp + 0 */
        push %r10
        .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06       /* cfa = *(rbp - 8) */
AT(realigned_by_slot)
        nop
        .cfi_escape 0x0f, 5, 0x77, 40, 0x06, 0x23, 8 /* cfa = *(rsp + 40) + 8, as in OpenSSL */
AT(realigned_with_addend)
        nop
        .cfi_escape 0x0f, 5, 0x77, 0, 0x76, 0, 0x1e /* cfa = rsp * rbp */
AT(beyond_rules)
        ud2
END(realigned)

/* As vfork does. */
FUNCTION(popped)
        pop %rdi
        .cfi_def_cfa_offset 0
        .cfi_register %rip, %rdi
AT(popped_return_address)
        jmp *%rdi
END(popped)

/* As longjmp does, with its buffer in rdi. */
FUNCTION(jumping)
        .cfi_def_cfa %rdi, 0
        .cfi_register %rsp, %r8
        .cfi_register %rip, %rdx
        .cfi_offset %rbx, 8
        mov %r8, %rsp
        jmp *%rdx
END(jumping)

FUNCTION(outermost)
        .cfi_undefined %rip
        hlt
END(outermost)

FUNCTION(trampoline)
        .cfi_signal_frame
        syscall
END(trampoline)

#ifdef AS_MUSL
        .protected exit, pthread_exit
        .type exit, @function
        .type pthread_exit, @function
AT(exit)
        hlt
AT(pthread_exit)
        hlt
        call *%rbx
AT(after_main)
        mov %eax, %edi
        call exit
        call *(%rbx)
AT(after_start_routine)
        mov %rax, %rdi
        call pthread_exit
AT(after_thread_exit)
        call *%rbx
AT(after_warning)
        mov %ebp, %edi
        call exit
#endif

        .type unexported, @function
AT(before_unexported)
unexported:
        ret
        .size unexported, 1

        .data
        .globl gHotSpotVMFixture, other_variable
        .type gHotSpotVMFixture, @object
        .type other_variable, @object
gHotSpotVMFixture:
        .quad 0
        .size gHotSpotVMFixture, 8
other_variable:
        .quad 0
        .size other_variable, 8

        .section .data.rel.ro, "aw"
        .quad unexported

        .section .rodata
        .ascii VARIANT

        .section .note.GNU-stack, "", @progbits

#ifdef PATCHED_CONSTANT
        .section .rodata
        .balign 8
patched:
        .quad patched
#endif
