#include "oracle/jvm/own_jvm.h"

#include <stdio.h>
#include <string.h>

static struct sf_own_jvm jvm;

bool sf_own_jvm_init(JavaVM *vm)
{
    jvm.vm = vm;
    if ((*vm)->GetEnv(vm, (void **)&jvm.jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return false;

    /* Since JDK 9, JVMTI's major version is the JDK's. */
    jint version = 0;
    (*jvm.jvmti)->GetVersionNumber(jvm.jvmti, &version);
    int major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    jvm.release = major == 1 ? 8 : major;

    char name[128] = "";
    sf_own_jvm_property("java.vm.name", name, sizeof name);
    jvm.is_zero = strstr(name, "Zero");
    return true;
}

const struct sf_own_jvm *sf_own_jvm(void)
{
    return &jvm;
}

void sf_own_jvm_property(const char *name, char *out, size_t size)
{
    char *value = NULL;
    if ((*jvm.jvmti)->GetSystemProperty(jvm.jvmti, name, &value) == JVMTI_ERROR_NONE)
        snprintf(out, size, "%s", value);
    (*jvm.jvmti)->Deallocate(jvm.jvmti, (unsigned char *)value);
}
