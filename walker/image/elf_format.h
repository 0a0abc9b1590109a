/* <elf.h>, or the little of it that is used here, on a system that has none. The System V ABI
 * defines all of this, under "Object Files" and "Program Loading and Dynamic Linking". */
#ifndef SF_IMAGE_ELF_FORMAT_H
#define SF_IMAGE_ELF_FORMAT_H

#if __has_include(<elf.h>)
#include <elf.h>
#else
#include <stdint.h>

typedef struct {
    unsigned char e_ident[16];
    uint16_t e_type, e_machine;
    uint32_t e_version;
    uint64_t e_entry, e_phoff, e_shoff;
    uint32_t e_flags;
    uint16_t e_ehsize, e_phentsize, e_phnum, e_shentsize, e_shnum, e_shstrndx;
} Elf64_Ehdr;

typedef struct {
    uint32_t p_type, p_flags;
    uint64_t p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align;
} Elf64_Phdr;

typedef struct {
    uint32_t sh_name, sh_type;
    uint64_t sh_flags, sh_addr, sh_offset, sh_size;
    uint32_t sh_link, sh_info;
    uint64_t sh_addralign, sh_entsize;
} Elf64_Shdr;

typedef struct {
    uint32_t st_name;
    unsigned char st_info, st_other;
    uint16_t st_shndx;
    uint64_t st_value, st_size;
} Elf64_Sym;

typedef struct {
    int64_t d_tag;
    union {
        uint64_t d_val;
    } d_un;
} Elf64_Dyn;

typedef struct {
    uint64_t r_offset, r_info;
    int64_t r_addend;
} Elf64_Rela;

typedef struct {
    uint32_t n_namesz, n_descsz, n_type;
} Elf64_Nhdr;

#define ELFMAG "\177ELF"
#define ELF64_ST_TYPE(info) ((info)&0xfU)
#define ELF64_R_SYM(info) ((info) >> 32)
#define ELF64_R_TYPE(info) ((info)&0xffffffffU)

/* clang-format off */
enum { SELFMAG = 4, EI_CLASS = 4, EI_DATA = 5, ELFCLASS64 = 2, ELFDATA2LSB = 1 };
enum { ET_EXEC = 2, ET_DYN = 3, EM_X86_64 = 62, EM_AARCH64 = 183 };
enum { PT_LOAD = 1, PT_DYNAMIC = 2, PT_INTERP = 3, PT_NOTE = 4 };
enum { PT_GNU_EH_FRAME = 0x6474e550, PT_GNU_RELRO = 0x6474e552 };
enum { PF_X = 1, PF_W = 2, PF_R = 4 };
enum { SHT_NULL = 0, SHT_NOTE = 7, SHT_NOBITS = 8, SHN_UNDEF = 0, SHN_XINDEX = 0xffff };
enum { STT_OBJECT = 1, STT_FUNC = 2, STT_GNU_IFUNC = 10, NT_GNU_BUILD_ID = 3 };
enum { DT_NULL = 0, DT_PLTRELSZ = 2, DT_HASH = 4, DT_STRTAB = 5, DT_SYMTAB = 6, DT_RELA = 7 };
enum { DT_RELASZ = 8, DT_STRSZ = 10, DT_DEBUG = 21, DT_TEXTREL = 22, DT_JMPREL = 23 };
enum { DT_FLAGS = 30, DT_GNU_HASH = 0x6ffffef5, DF_TEXTREL = 4 };
enum { R_X86_64_GLOB_DAT = 6, R_X86_64_JUMP_SLOT = 7, R_X86_64_RELATIVE = 8 };
enum { R_AARCH64_JUMP_SLOT = 1026, R_AARCH64_RELATIVE = 1027 };
/* clang-format on */
#endif

#endif
