/* Seeds for the target `unwind`, by KIND. Each describes code at 0x1000, counted from `origin`. */
#define CODE (origin + 0x1000)

        .data
        .byte 2 * KIND
origin:
#if KIND == 0 /* .eh_frame_hdr */
        .quad 0
header: .byte 1, 0x1b, 0x03, 0x3b
        .long cie - ., 1
        .long CODE - header, fde - header
#elif KIND == 1 /* __unwind_info */
        .long 1, common - origin, 1, 0, 0, index - origin, 3
common: .long 0x01010001                                /* rbp, and rbx below it */
index:  .long 0x1000, regular - origin, 0
        .long 0x1100, compressed - origin, 0
        .long 0x1200, 0, 0
regular:
        .long 2
        .short 8, 2
        .long 0x1000, 0x04000000 + fde - origin - 1
        .long 0x1080, 0x02080804                        /* no frame, and two registers */
compressed:
        .long 3
        .short 12, 2, 20, 1
        .long 0x00000000, 0x01000040, 0x03042000
#endif

cie:    .long fde - 1f
#if KIND == 3 /* .debug_frame */
1:      .long -1
        .byte 4, 0, 8, 0, 1, -8 & 0x7f, 16
#else
1:      .long 0
        .byte 1
        .asciz "zPLR"
        .byte 1, -8 & 0x7f, 16, 7, 0x9b, 0, 0, 0, 0, 0xff, 0x1b
#endif
        .byte 0x0c, 7, 8, 0x90, 1                       /* cfa = rsp + 8; ra at cfa - 8 */

fde:    .long end - 2f
#if KIND == 3
2:      .long 0
        .quad 0x1000, 0x80
#else
2:      .long . - cie, CODE - ., 0x80
        .byte 0
#endif
        .byte 0x41, 0x0e, 16, 0x86, 2                   /* push rbp */
        .byte 0x43, 0x0d, 6, 0x0a                       /* cfa by rbp; remember */
        .byte 0x02, 9, 0x0c, 7, 8, 0xc6, 0x41, 0x0b     /* an early return; restore */
        .byte 0x41, 0x0f, 3, 0x76, 0x78, 0x06           /* cfa = *(rbp - 8) */
        .byte 0x10, 6, 2, 0x76, 0, 0x09, 7, 8           /* rbp at rbp + 0; rsp in r8 */
        .byte 0x41, 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22 /* a PLT */
        .byte 0x44, 0x07, 16                            /* a root */
end:
