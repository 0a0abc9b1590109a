/* Runs a workload on the process's first thread, as a program that embeds the JVM may. `java` never
 * does: that thread's stack grows on demand, and the C library does not know its bounds.
 *
 *     surefoot-primordial --libjvm=PATH [FLAGS] -jar workloads.jar NAME [SECONDS]
 *
 * Without -jar it only loads the JDK's libraries, to show that it can. */
#include <dlfcn.h>
#include <jni.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define MAX_OPTIONS 128
#define LIBRARY_OPTION "--libjvm="

typedef jint JNICALL create_function(JavaVM **vm, void **env, void *arguments);

static bool run_main(JNIEnv *env, char **words, int count)
{
    jclass run = (*env)->FindClass(env, "surefoot/Run");
    jmethodID method =
        run ? (*env)->GetStaticMethodID(env, run, "main", "([Ljava/lang/String;)V") : NULL;
    jclass string = method ? (*env)->FindClass(env, "java/lang/String") : NULL;
    jobjectArray array = string ? (*env)->NewObjectArray(env, count, string, NULL) : NULL;
    for (int i = 0; array && i < count; i++)
        (*env)->SetObjectArrayElement(env, array, i, (*env)->NewStringUTF(env, words[i]));
    if (array)
        (*env)->CallStaticVoidMethod(env, run, method, array);
    bool has_thrown = (*env)->ExceptionCheck(env);
    (*env)->ExceptionDescribe(env);
    return !has_thrown;
}

/* It may need a newer C library than libjvm does. */
static bool loads_libjava(const char *libjvm)
{
    char path[PATH_MAX];
    const char *slash = strrchr(libjvm, '/');
    snprintf(path, sizeof path, "%.*s../libjava.so", slash ? (int)(slash + 1 - libjvm) : 0, libjvm);
    bool is_loaded = dlopen(path, RTLD_LAZY);
    if (!is_loaded)
        fprintf(stderr, "%s\n", dlerror());
    return is_loaded;
}

int main(int argc, char **argv)
{
    static JavaVMOption options[MAX_OPTIONS + 1];
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .options = options};
    const char *path = NULL;
    int at = 1;
    for (; at < argc && at < MAX_OPTIONS && strcmp(argv[at], "-jar") != 0; at++) {
        if (strncmp(argv[at], LIBRARY_OPTION, strlen(LIBRARY_OPTION)) == 0)
            path = argv[at] + strlen(LIBRARY_OPTION);
        else
            options[arguments.nOptions++].optionString = argv[at];
    }
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL;
    create_function *create = NULL;
    *(void **)&create = library ? dlsym(library, "JNI_CreateJavaVM") : NULL;
    if (!create) {
        fprintf(stderr, "%s\n", path ? dlerror() : "no " LIBRARY_OPTION "PATH was given");
        return 1;
    }
    if (at == argc)
        return !loads_libjava(path);

    JavaVM *vm = NULL;
    JNIEnv *env = NULL;
    if (at + 1 == argc ||
        asprintf(&options[arguments.nOptions++].optionString, "-Djava.class.path=%s",
                 argv[at + 1]) < 0 ||
        create(&vm, (void **)&env, &arguments) != JNI_OK)
        return 1;
    bool has_run = run_main(env, argv + at + 2, argc - at - 2);
    return (*vm)->DestroyJavaVM(vm) != JNI_OK || !has_run;
}
