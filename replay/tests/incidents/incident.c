/* Each way to crash in JNI code. The test finds the line that it expects by its "at:" mark. */
#undef NDEBUG
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <jni.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define APART static __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

struct record {
    int padding[6];
    volatile int length;
};

static volatile int sink;
static JNIEnv *jni;
/* Its end is far beyond the library's code, and a register points there during a crash. */
static char large_table[1 << 20];

/* Hides a value from the compiler. */
APART void *opaque(uintptr_t value)
{
    __asm__ volatile("" : "+r"(value));
    return (void *)value;
}

INLINED int length_of(const struct record *record)
{
    return record->length; /* at: length_of */
}

INLINED int checksum(const struct record *record)
{
    return length_of(record) * 31; /* at: checksum */
}

APART void parse(const struct record *record)
{
    const char *in_data = opaque((uintptr_t)&large_table[sizeof large_table - 1]);
    sink = checksum(record); /* at: parse */
    __asm__ volatile("" : : "r"(in_data));
}

APART void null_pointer(void)
{
    parse(opaque(0));
    sink++;
}

APART void unmapped(void)
{
    /* In the middle of a large hole, where nothing that the error handler maps will land. */
    enum {
        SIZE = 1 << 30
    };
    char *memory = mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(memory, SIZE);
    parse((struct record *)(void *)(memory + SIZE / 2));
    sink++;
}

APART void non_canonical(void)
{
    parse(opaque(0x00adbeefdead0000));
    sink++;
}

APART void truncated_file(void)
{
    int file = open("records.dat", O_RDWR | O_CREAT, 0600);
    parse(mmap(NULL, sizeof(struct record), PROT_READ, MAP_SHARED, file, 0));
    sink++;
}

APART void stack_overflow(void)
{
    volatile char local[200];
    local[0] = 1;
    if (sink >= 0)
        stack_overflow();
    sink += local[0];
}

APART void bad_call(void)
{
    union {
        void *address;
        void (*call)(void);
    } callback = {opaque(0x12345678)};
    callback.call(); /* at: bad_call */
    sink++;
}

/* The return address lies just above where the frame pointer points. */
APART void bad_return(void)
{
    volatile uintptr_t *frame = opaque((uintptr_t)__builtin_frame_address(0));
    frame[1] = 0x0041414141414140;
}

APART void illegal_instruction(void)
{
#ifdef __aarch64__
    __asm__ volatile(".inst 0x00001234");
#else
    __asm__ volatile(".byte 0x06, 0x07"); /* push es, which 64-bit mode lacks */
#endif
    sink++;
}

APART void double_free(void)
{
    void *memory = malloc(40);
    void *again = opaque((uintptr_t)memory);
    free(memory);
    free(again); /* at: double_free */
    sink++;
}

APART void failed_assert(void)
{
    assert(sink == 42); /* at: failed_assert */
}

/* What std::vector::at() calls. */
APART void uncaught_exception(void)
{
    union {
        void *address;
        void (*call)(const char *what);
    } thrower = {dlsym(dlopen("libstdc++.so.6", RTLD_NOW), "_ZSt20__throw_out_of_rangePKc")};
    thrower.call("no record 7"); /* at: uncaught_exception */
    sink++;
}

APART void fatal_error(void)
{
    (*jni)->FatalError(jni, "no licence"); /* at: fatal_error */
    sink++;
}

APART void plain_abort(void)
{
    abort(); /* at: plain_abort */
}

static void be_sent(int number)
{
    pid_t jvm = getpid();
    FILE *note = fopen("sender", "we");
    int waiting[2];
    char end = 0;
    if (!note || pipe(waiting) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        close(waiting[1]);
        _exit(read(waiting[0], &end, 1) != 0 || kill(jvm, number) != 0);
    }
    fprintf(note, "%d\n", (int)child);
    fclose(note);
    close(waiting[1]);
    sleep(60);
}

static void sent_abort(void)
{
    be_sent(SIGABRT);
}

static void sent_fault(void)
{
    be_sent(SIGSEGV);
}

/* Under the name hsdis, the library is the JVM's disassembler, which runs in a compiler thread. */
JNIEXPORT void *decode_instructions_virtual(void);
void *decode_instructions_virtual(void)
{
    static bool has_crashed;
    if (!has_crashed) {
        has_crashed = true;
        null_pointer();
    }
    return NULL;
}

JNIEXPORT void JNICALL Java_Incident_stage(JNIEnv *env, jclass holder, jstring name);
void JNICALL Java_Incident_stage(JNIEnv *env, jclass holder, jstring name)
{
#define INCIDENT(function)                                                                         \
    {                                                                                              \
#function, function                                                                        \
    }
    static const struct {
        const char *name;
        void (*stage)(void);
    } incidents[] = {
        INCIDENT(null_pointer),       INCIDENT(unmapped),
        INCIDENT(non_canonical),      INCIDENT(truncated_file),
        INCIDENT(stack_overflow),     INCIDENT(bad_call),
        INCIDENT(bad_return),         INCIDENT(illegal_instruction),
        INCIDENT(double_free),        INCIDENT(failed_assert),
        INCIDENT(uncaught_exception), INCIDENT(fatal_error),
        INCIDENT(plain_abort),        INCIDENT(sent_abort),
        INCIDENT(sent_fault),
    };
    (void)holder;
    jni = env;
    const char *wanted = (*env)->GetStringUTFChars(env, name, NULL);
    for (size_t i = 0; i < sizeof incidents / sizeof *incidents; i++) {
        if (strcmp(wanted, incidents[i].name) == 0)
            incidents[i].stage();
    }
}
