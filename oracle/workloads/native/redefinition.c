/* The native half of surefoot.Redefinition. */
#include <jvmti.h>

static jvmtiError create_environment(JNIEnv *env, jvmtiEnv **jvmti)
{
    JavaVM *vm = NULL;
    if ((*env)->GetJavaVM(env, &vm) != JNI_OK ||
        (*vm)->GetEnv(vm, (void **)jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return JVMTI_ERROR_NOT_AVAILABLE;
    const jvmtiCapabilities capabilities = {.can_redefine_classes = 1};
    return (**jvmti)->AddCapabilities(*jvmti, &capabilities);
}

JNIEXPORT jint JNICALL Java_surefoot_Redefinition_redefine(JNIEnv *env, jclass holder,
                                                           jclass target, jbyteArray class_file)
{
    static jvmtiEnv *jvmti;
    jvmtiError error = jvmti ? JVMTI_ERROR_NONE : create_environment(env, &jvmti);
    if (error != JVMTI_ERROR_NONE)
        return (jint)error;
    jbyte *bytes = (*env)->GetByteArrayElements(env, class_file, NULL);
    if (!bytes)
        return JVMTI_ERROR_OUT_OF_MEMORY;
    const jvmtiClassDefinition definition = {target, (*env)->GetArrayLength(env, class_file),
                                             (const unsigned char *)bytes};
    error = (*jvmti)->RedefineClasses(jvmti, 1, &definition);
    (*env)->ReleaseByteArrayElements(env, class_file, bytes, JNI_ABORT);
    return (jint)error;
}
