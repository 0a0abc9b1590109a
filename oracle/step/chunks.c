#include "oracle/step/chunks.h"

#include "oracle/jvm/vmstructs.h"
#include "oracle/step/guarded_memory.h"

#define CONTINUATION "jdk/internal/vm/Continuation"
#define CHUNK "jdk/internal/vm/StackChunk"

static jfieldID thread_continuation; /* NULL if this JVM has no continuations */
static jfieldID tail, parent, size, sp, bottom, argument_size;
static uint64_t stack_offset;

static jfieldID find_field(JNIEnv *env, const char *class_name, const char *name, const char *type)
{
    jclass holder = (*env)->FindClass(env, class_name);
    jfieldID field = holder ? (*env)->GetFieldID(env, holder, name, type) : NULL;
    (*env)->ExceptionClear(env);
    return field;
}

/* A local reference points at a slot that holds the object's address. */
static uint64_t address_of(jobject local)
{
    return sf_own_word((uintptr_t)local, 0);
}

/* A chunk's stack follows its fields, whose size in bytes is the class's layout helper. */
static uint64_t instance_size(jclass type)
{
    uint64_t klass_offset = sf_jvm_static("java_lang_Class", "_klass_offset");
    int64_t helper_offset = sf_jvm_offset("Klass", "_layout_helper");
    uint64_t klass;
    int32_t helper;
    bool is_read = klass_offset && helper_offset >= 0 &&
                   sf_read_word(&sf_guarded_memory,
                                sf_offset(address_of(type), sf_own_int(klass_offset, 0)), &klass) &&
                   sf_read_i32(&sf_guarded_memory, sf_offset(klass, helper_offset), &helper);
    return is_read ? (uint64_t)helper / SF_WORD_SIZE * SF_WORD_SIZE : 0;
}

void sf_chunks_init(JNIEnv *env)
{
    jfieldID continuation = find_field(env, "java/lang/Thread", "cont", "L" CONTINUATION ";");
    if (!continuation)
        return;
    parent = find_field(env, CHUNK, "parent", "L" CHUNK ";");
    size = find_field(env, CHUNK, "size", "I");
    sp = find_field(env, CHUNK, "sp", "I");
    bottom = find_field(env, CHUNK, "bottom", "I");
    argument_size = find_field(env, CHUNK, "argsize", "I");
    if (parent && size && sp && (bottom || argument_size)) {
        stack_offset = instance_size((*env)->FindClass(env, CHUNK));
        thread_continuation = continuation;
    }
}

static struct sf_range frames_of(JNIEnv *env, jobject chunk)
{
    uint64_t stack = address_of(chunk) + stack_offset;
    jint end = bottom ? (*env)->GetIntField(env, chunk, bottom)
                      : (*env)->GetIntField(env, chunk, size) -
                            (*env)->GetIntField(env, chunk, argument_size);
    return (struct sf_range){stack + (uint64_t)(*env)->GetIntField(env, chunk, sp) * SF_WORD_SIZE,
                             stack + (uint64_t)end * SF_WORD_SIZE};
}

void sf_chunks_of(JNIEnv *env, jthread carrier, struct sf_chunks *chunks)
{
    chunks->count = 0;
    jobject continuation =
        thread_continuation ? (*env)->GetObjectField(env, carrier, thread_continuation) : NULL;
    if (continuation && !tail) /* looking it up sooner would initialise the class */
        tail = find_field(env, CONTINUATION, "tail", "L" CHUNK ";");
    jobject chunk = continuation && tail ? (*env)->GetObjectField(env, continuation, tail) : NULL;
    while (chunk && chunks->count < SF_MAX_CHUNKS) {
        chunks->frames[chunks->count++] = frames_of(env, chunk);
        jobject older = (*env)->GetObjectField(env, chunk, parent);
        (*env)->DeleteLocalRef(env, chunk);
        chunk = older;
    }
}
