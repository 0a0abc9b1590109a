#include "replay/validate/shrink.h"

#include "replay/validate/run_command.h"
#include "replay/validate/run_result.h"

#include <string.h>

struct trial {
    const struct sf_validation *validation;
    struct sf_planned_run run;
};

void sf_shrink_words(char *words, bool (*fails)(void *context, const char *words), void *context)
{
    for (size_t at = 0; words[at];) {
        size_t next = at + strcspn(words + at, " ");
        next += words[next] == ' ';
        char fewer[SF_SETTING_SIZE];
        snprintf(fewer, sizeof fewer, "%.*s%s", (int)(at && !words[next] ? at - 1 : at), words,
                 words + next);
        if (!fails(context, fewer)) {
            at = next;
            continue;
        }
        memcpy(words, fewer, strlen(fewer) + 1);
        at = at < strlen(words) ? at : strlen(words);
    }
}

static bool fails_with(void *context, const char *words)
{
    struct trial *trial = context;
    const struct sf_validation *validation = trial->validation;
    struct sf_child child;
    snprintf(trial->run.setting, sizeof trial->run.setting, "%s", words);
    if (!sf_start_run(validation, &trial->run, 0, &child) || !sf_child_wait(&child, 1))
        return false;
    json_object *output = sf_child_json(&child);
    bool is_wrong = sf_has_wrong_walk(&validation->options->limits, output);
    bool has_broken = child.has_hung || !output || sf_json_get_text(output, "trouble");
    json_object_put(output);
    return !sf_is_interrupted() &&
           (is_wrong || (has_broken && !sf_fails_without_probe(validation, &trial->run)));
}

void sf_shrink_run(struct sf_validation *validation, const struct sf_planned_run *run,
                   struct sf_json *result)
{
    struct trial trial = {validation, *run};
    snprintf(trial.run.name, sizeof trial.run.name, "shrinking");
    char words[SF_SETTING_SIZE];
    memcpy(words, run->setting, sizeof words);
    sf_shrink_words(words, fails_with, &trial);
    sf_remove_folder(validation->folder, trial.run.name);

    char *command = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&command, &size);
    if (stream) {
        snprintf(trial.run.setting, sizeof trial.run.setting, "%s", words);
        sf_print_run_command(stream, validation, &trial.run);
    }
    result->failed |= !stream || fclose(stream) != 0;
    sf_json_add_text(result, "fewest_flags", words);
    sf_json_add_text(result, "command", command);
    sf_add_finding(validation, SF_SUSPECT_SUREFOOT, false, "%s fails with %s: %s", run->name,
                   *words ? words : "none of its flags too", command ? command : "");
    free(command);
}
