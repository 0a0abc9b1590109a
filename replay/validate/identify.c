/* Finds out what kind of JVM a home holds. */
#include "replay/validate/validation.h"
#include "walker/api/base.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define SECONDS 120
#define MAX_OUTPUT (1 << 20)

const struct sf_collector sf_collectors[SF_COLLECTOR_COUNT] = {
    {"serial", "-XX:+UseSerialGC"}, {"parallel", "-XX:+UseParallelGC"},     {"g1", "-XX:+UseG1GC"},
    {"z", "-XX:+UseZGC"},           {"shenandoah", "-XX:+UseShenandoahGC"},
};

/* Lines are like "    java.vm.name = OpenJDK 64-Bit Server VM". */
static void find_property(const char *settings, const char *name, char *out, size_t size)
{
    char start[64];
    snprintf(start, sizeof start, " %s = ", name);
    const char *line = settings ? strstr(settings, start) : NULL;
    const char *value = line ? line + strlen(start) : "";
    snprintf(out, size, "%.*s", (int)strcspn(value, "\n"), value);
}

static void locate_libjvm(struct sf_validation *validation, const char *settings, const char *name)
{
    char libraries[PATH_MAX - 32];
    find_property(settings, "sun.boot.library.path", libraries, sizeof libraries);
    const char *variant = strstr(name, "Client") ? "client" : "server";
    snprintf(validation->libjvm, sizeof validation->libjvm, "%s/%s/libjvm.so", libraries,
             validation->is_zero ? "zero" : variant);
}

static struct sf_json find_collectors(struct sf_validation *validation)
{
    struct sf_json names = sf_json_array();
    for (size_t i = 0; i < SF_COLLECTOR_COUNT; i++) {
        struct sf_child child = {0};
        sf_add_java(validation, &child, "-XX:+UnlockExperimentalVMOptions -Xmx64m");
        sf_child_add(&child, "%s", sf_collectors[i].flag);
        sf_child_add(&child, "-version");
        validation->has_collector[i] =
            sf_child_run(&child, validation->folder, "jdk", SECONDS) == 0;
        if (validation->has_collector[i])
            sf_json_add_text(&names, NULL, sf_collectors[i].name);
    }
    return names;
}

static bool describe(struct sf_validation *validation, const char *settings, struct sf_error *error)
{
    char name[128], version[128], release[32], arch[32];
    find_property(settings, "java.vm.name", name, sizeof name);
    find_property(settings, "java.runtime.version", version, sizeof version);
    find_property(settings, "java.specification.version", release, sizeof release);
    find_property(settings, "os.arch", arch, sizeof arch);
    if (!strstr(name, "HotSpot") && !strstr(name, "OpenJDK") && !strstr(name, "GraalVM"))
        return sf_fail(error, "%s is not a HotSpot JVM: %s%s", validation->home,
                       *name ? "it calls itself " : "it does not say what it is", name);
    validation->release = (int)strtol(strncmp(release, "1.", 2) ? release : release + 2, NULL, 10);
    validation->is_zero = strstr(name, "Zero");
    if (validation->release < 8)
        return sf_fail(error, "%s is Java %s, and Surefoot needs 8 or later", validation->home,
                       release);

    locate_libjvm(validation, settings, name);

    struct sf_json jdk = sf_json_object();
    sf_json_add_text(&jdk, "name", name);
    sf_json_add_text(&jdk, "version", version);
    sf_json_add_text(&jdk, "arch", arch);
    sf_json_add(&jdk, "collectors", find_collectors(validation));
    sf_json_add(&validation->report, "jdk", jdk);
    return true;
}

bool sf_identify_jdk(struct sf_validation *validation, const char *home, struct sf_error *error)
{
    if (!realpath(home, validation->home))
        return sf_fail(error, "%s: %s", home, strerror(errno));
    if (!sf_has_tool(validation, "java"))
        return sf_fail(error, "%s is not the home of a JDK or JRE: it has no bin/java", home);

    struct sf_child child = {0};
    sf_add_java(validation, &child,
                SF_UNLOCK_FLAGS " -XX:+PrintFlagsFinal -XshowSettings:properties -version");
    sf_remove_folder(validation->folder, "jdk");
    if (sf_child_run(&child, validation->folder, "jdk", SECONDS) != 0) {
        char last_error[256];
        sf_child_last_error(&child, last_error, sizeof last_error);
        return sf_fail(error, "%s/bin/java does not start: %s", home, last_error);
    }
    char *settings = sf_read_text(child.folder, "log", MAX_OUTPUT);
    char *flags = sf_read_text(child.folder, "out", MAX_OUTPUT);
    bool is_hotspot =
        (sf_vm_flags_parse(&validation->flags, flags ? flags : "") || sf_fail_no_memory(error)) &&
        describe(validation, settings, error);
    free(flags);
    free(settings);
    sf_remove_folder(validation->folder, "jdk");
    return is_hotspot;
}
