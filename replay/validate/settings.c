#include "replay/validate/settings.h"

#include <string.h>

#define SECONDS 120
#define TRAINING_SECONDS 0.2
#define ARCHIVES "../" SF_ARCHIVE_FOLDER "/"

const struct sf_setting sf_settings[] = {
    {"no-cds", "method-handles", "SharedArchiveFile", NULL, .flags = "-Xshare:off"},
    {"cds", "method-handles", "SharedArchiveFile", NULL,
     .flags = "-Xshare:on -XX:SharedArchiveFile=" ARCHIVES "jdk.jsa",
     .dumping = "-Xshare:dump -XX:SharedArchiveFile=jdk.jsa"},
    {"app-cds", "adapters", "DumpLoadedClassList", NULL,
     .flags = "-Xshare:on -XX:SharedArchiveFile=" ARCHIVES "app.jsa",
     "-XX:DumpLoadedClassList=app.list",
     "-Xshare:dump -XX:SharedClassListFile=app.list -XX:SharedArchiveFile=app.jsa"},
    {"aot-cache", "adapters", "AOTCache", NULL,
     .flags = "-XX:AOTMode=on -XX:AOTCache=" ARCHIVES "app.aot",
     "-XX:AOTMode=record -XX:AOTConfiguration=app.conf",
     "-XX:AOTMode=create -XX:AOTConfiguration=app.conf -XX:AOTCache=app.aot"},
    {"compact-headers", "dispatch", "UseCompactObjectHeaders", "true",
     .flags = "-XX:+UseCompactObjectHeaders"},
    {"wide-headers", "dispatch", "UseCompactObjectHeaders", "false",
     .flags = "-XX:-UseCompactObjectHeaders"},
    {"biased-locking", "javac", "UseBiasedLocking", "true", .flags = "-XX:+UseBiasedLocking"},
    {"no-biased-locking", "javac", "UseBiasedLocking", "false", .flags = "-XX:-UseBiasedLocking"},
    {"heavy-monitors", "javac", "UseHeavyMonitors", "true", .flags = "-XX:+UseHeavyMonitors"},
    {"monitor-locking", "javac", "LockingMode", "0", .flags = "-XX:LockingMode=0"},
    {"stack-locking", "javac", "LockingMode", "1", .flags = "-XX:LockingMode=1"},
    {"lightweight-locking", "javac", "LockingMode", "2", .flags = "-XX:LockingMode=2"},
    {0},
};

bool sf_setting_applies(const struct sf_validation *validation, const struct sf_setting *setting)
{
    const char *value = sf_vm_flag_value(&validation->flags, setting->flag);
    return value && !(setting->value && strcmp(value, setting->value) == 0);
}

static void add_java(const struct sf_validation *validation, struct sf_child *child,
                     const char *flags)
{
    sf_add_java(validation, child, SF_UNLOCK_FLAGS);
    sf_child_add_words(child, flags);
}

static void add_class_path(const struct sf_validation *validation, struct sf_child *child)
{
    sf_child_add(child, "-cp");
    sf_child_add(child, "%s/workloads.jar", validation->data);
}

static bool succeeds(const struct sf_validation *validation, struct sf_child *child)
{
    return sf_child_run(child, validation->folder, SF_ARCHIVE_FOLDER, SECONDS) == 0;
}

bool sf_jvm_starts_with(const struct sf_validation *validation, const char *flags)
{
    struct sf_child child = {0};
    add_java(validation, &child, flags);
    add_class_path(validation, &child);
    sf_child_add(&child, "-version");
    return succeeds(validation, &child);
}

const char *sf_prepare_setting(const struct sf_validation *validation,
                               const struct sf_setting *setting)
{
    if (setting->dumping && validation->release == 8)
        return "JDK 8 gives up its archive for an agent";
    struct sf_child child = {0};
    if (setting->training) {
        add_java(validation, &child, setting->training);
        sf_add_workload(validation, &child, setting->workload, TRAINING_SECONDS);
        if (!succeeds(validation, &child))
            return "the JVM fails in the training run";
    }
    if (setting->dumping) {
        child = (struct sf_child){0};
        add_java(validation, &child, setting->dumping);
        if (setting->training)
            add_class_path(validation, &child);
        if (!succeeds(validation, &child))
            return "the JVM cannot make the archive";
    }
    return sf_jvm_starts_with(validation, setting->flags) ? NULL : "the JVM refuses the flags";
}
