/* Built into macOS libraries that need no system. The chain from top() to bottom() has each kind of
 * frame, and saves each preserved register in some of them. */
#define FUNCTION __attribute__((noinline, disable_tail_calls))

#ifdef __x86_64__
#define SET(name, value) __asm__ volatile("mov $" #value ", %%" #name : : : #name)
#define SET_A(value) SET(rbx, value)
#define SET_B(value) SET(r12, value)
#define SET_C(value) SET(r13, value)
#define SET_D(value) SET(r14, value)
#define SET_E(value) SET(r15, value)
#define TRAP "int3"
#define OTHER_REGISTER "r10"
#else
#define SET(name, value) __asm__ volatile("mov " #name ", #" #value : : : #name)
#define SET_A(value) SET(x19, value)
#define SET_B(value) SET(x22, value)
#define SET_C(value) SET(x23, value)
#define SET_D(value) SET(x26, value)
#define SET_E(value) SET(x28, value)
#define TRAP "brk #0"
#define OTHER_REGISTER "x9"
#endif

int gHotSpotVMFixture = 1;

FUNCTION static void bottom(void)
{
    SET_E(0);
    __asm__ volatile(TRAP);
}

/* No compact encoding can say this, so it falls back on DWARF. */
FUNCTION void only_dwarf(void)
{
    SET_D(0);
    __asm__ volatile(".cfi_same_value " OTHER_REGISTER);
    bottom();
}

FUNCTION void large(void)
{
    char room[3000];
    __asm__ volatile("" : : "r"(room) : "memory");
    SET_A(0);
    SET_C(0);
    only_dwarf();
}

FUNCTION void saves_all(void)
{
    SET_A(0);
    SET_B(0);
    SET_C(0);
    SET_D(0);
    SET_E(0);
    large();
}

FUNCTION void saves_some(void)
{
    SET_B(0);
    SET_E(0);
    saves_all();
}

FUNCTION void top(void)
{
    SET_A(101);
    SET_B(102);
    SET_C(103);
    SET_D(104);
    SET_E(105);
    saves_some();
}

/* Stand-ins for the system's. */
FUNCTION void thread_start(void)
{
    top();
}

FUNCTION void _sigtramp(void (*handler)(void))
{
    handler();
}

FUNCTION void abort(void)
{
    for (;;)
        __asm__ volatile(TRAP);
}
