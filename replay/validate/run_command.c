#include "replay/validate/run_command.h"

/* A run ends after this time or this many steps or samples, times a factor. The javac
 * workload checks the time only when it writes class files. */
#define STEPPED_SECONDS 1.0
#define SAMPLED_SECONDS 0.5
#define STEPS 50000
#define SAMPLES 1000
#define DEFAULT_FACTOR 0.7
#define LONG_FACTOR 4
#define SPARE_SECONDS 120
#define SECONDS_WITHOUT_PROBE 2

static void add_program(const struct sf_validation *validation, const struct sf_planned_run *run,
                        double seconds, struct sf_child *child)
{
    sf_add_java(validation, child, run->flags);
    sf_child_add(child, "-XX:ErrorFile=" SF_CRASH_LOG);
    sf_child_add_words(child, run->setting[0] ? SF_UNLOCK_FLAGS : "");
    sf_child_add_words(child, run->setting);
    sf_add_workload(validation, child, run->workload, seconds);
}

static double factor_of(const struct sf_validation *validation, const struct sf_planned_run *run)
{
    if (run->is_drawn)
        return 1;
    return validation->options->is_long ? LONG_FACTOR : DEFAULT_FACTOR;
}

/* Returns for how many seconds the workload runs. */
static double write_command(const struct sf_validation *validation,
                            const struct sf_planned_run *run, unsigned repeats,
                            struct sf_child *child)
{
    double factor = factor_of(validation, run) * (1U << repeats);
    double seconds = (run->steps ? STEPPED_SECONDS : SAMPLED_SECONDS) * factor;
    *child = (struct sf_child){0};
    sf_child_add_surefoot(child, "verify --json -o " SF_FAILURES_PACK);
    sf_child_add(child, "--count=%.0f", (run->steps ? STEPS : SAMPLES) * factor);
    sf_child_add_words(child, run->steps ? "--step --interval 3ms" : "");
    /* Or the steps would all be those of the JVM's start. */
    sf_child_add_words(child, run->is_drawn ? "--delay 150ms" : "");
    sf_child_add_words(child, sf_asks_agct(validation, run) ? "" : "--no-agct");
    if (validation->options->walker)
        sf_child_add(child, "--walker=%s", validation->options->walker);
    sf_child_add(child, "--");
    add_program(validation, run, seconds, child);
    return seconds;
}

void sf_print_run_command(FILE *stream, const struct sf_validation *validation,
                          const struct sf_planned_run *run)
{
    struct sf_child child;
    write_command(validation, run, 0, &child);
    fputs("surefoot", stream);
    for (size_t i = 1; i < child.word_count && child.words[i]; i++) {
        bool is_plain = sf_regex_matches("^[-+=:,./_a-z0-9]+$", child.words[i]);
        fputs(is_plain ? " " : " '", stream);
        for (const char *at = child.words[i]; *at; at++)
            fputs(*at == '\'' ? "'\\''" : (char[]){*at, '\0'}, stream);
        fputs(is_plain ? "" : "'", stream);
    }
}

bool sf_start_run(const struct sf_validation *validation, const struct sf_planned_run *run,
                  unsigned repeats, struct sf_child *child)
{
    double seconds = write_command(validation, run, repeats, child);
    sf_remove_folder(validation->folder, run->name);
    return sf_child_start(child, validation->folder, run->name,
                          (unsigned)seconds * 4 + SPARE_SECONDS);
}

bool sf_fails_without_probe(const struct sf_validation *validation,
                            const struct sf_planned_run *run)
{
    struct sf_child child = {0};
    add_program(validation, run, SECONDS_WITHOUT_PROBE, &child);
    return sf_child_run(&child, validation->folder, run->name, SPARE_SECONDS / 2) != 0;
}
