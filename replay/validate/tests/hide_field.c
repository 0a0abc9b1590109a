/* An agent that takes the fields named by its option, as ",TYPE::FIELD,TYPE::FIELD,", out of the
 * JVM's VMStructs. */
#include "oracle/jvm/vmstructs.h"

#include <dlfcn.h>
#include <jvmti.h>
#include <stdio.h>

static uint64_t variable(const char *name)
{
    return sf_own_word((uint64_t)dlsym(RTLD_DEFAULT, name), 0);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)vm;
    (void)reserved;
    for (uint64_t entry = variable("gHotSpotVMStructs");;
         entry += variable("gHotSpotVMStructEntryArrayStride")) {
        const char *type =
            *(const char **)(entry + variable("gHotSpotVMStructEntryTypeNameOffset"));
        const char **field =
            (const char **)(entry + variable("gHotSpotVMStructEntryFieldNameOffset"));
        if (!type)
            return JNI_OK;
        char name[256];
        snprintf(name, sizeof name, ",%s::%s,", type, *field);
        if (strstr(options, name))
            ++*field; /* another name, still within libjvm, where a pack finds it */
    }
}
