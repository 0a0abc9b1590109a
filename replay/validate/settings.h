/* What a JDK offers beyond its defaults, and users turn on: archives, headers and locking modes. */
#ifndef SF_REPLAY_VALIDATE_SETTINGS_H
#define SF_REPLAY_VALIDATE_SETTINGS_H

#include "replay/validate/validation.h"

/* Where the archives are, beside the folders of the runs. */
#define SF_ARCHIVE_FOLDER "archives"

struct sf_setting {
    const char *name;
    const char *workload;
    /* It applies if the JVM has this flag and, if a value is given, has another by default. */
    const char *flag, *value;
    const char *flags;
    const char *training; /* flags for a run of the workload that comes first; or NULL */
    const char *dumping;  /* flags that then make the archive; or NULL */
};

/* The last has no name. */
extern const struct sf_setting sf_settings[];

bool sf_setting_applies(const struct sf_validation *validation, const struct sf_setting *setting);

/* Makes its archive, if it has one. Returns why the JVM cannot run with it, or NULL. */
const char *sf_prepare_setting(const struct sf_validation *validation,
                               const struct sf_setting *setting);

bool sf_jvm_starts_with(const struct sf_validation *validation, const char *flags);

#endif
