#include "commands/command.h"
#include "core/support/error.h"
#include "judging/guest.h"
#include "judging/pack_check.h"
#include "judging/score_report.h"

#include <dlfcn.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPTION_JSON = 256,
    OPTION_LIST,
    OPTION_SNAPSHOT,
    OPTION_UPDATE_BASELINE,
    OPTION_WALKER,
};

struct request {
    struct sf_check check;
    struct sf_probe_options guest;
    bool has_unusable_input;
};

static bool parse_options(int argc, char **argv, struct request *request)
{
    static const struct option known[] = {
        {"json", no_argument, NULL, OPTION_JSON},
        {"list", no_argument, NULL, OPTION_LIST},
        {"snapshot", required_argument, NULL, OPTION_SNAPSHOT},
        {"update-baseline", no_argument, NULL, OPTION_UPDATE_BASELINE},
        {"walker", required_argument, NULL, OPTION_WALKER},
        {0},
    };
    struct sf_check *check = &request->check;
    for (int option; (option = sf_next_option(argc, argv, "", known)) != -1;) {
        check->json |= option == OPTION_JSON;
        check->list |= option == OPTION_LIST;
        check->update_baseline |= option == OPTION_UPDATE_BASELINE;
        if (option == '?' ||
            (option == OPTION_WALKER && !sf_guest_option(optarg, &request->guest)) ||
            (option == OPTION_SNAPSHOT &&
             !sf_option_number("--snapshot", optarg, 0, UINT32_MAX, &check->snapshot)))
            return false;
    }
    if (optind == argc)
        sf_usage_error("check needs a pack, or a folder of packs");
    else if (check->update_baseline && check->snapshot != SF_ALL_SNAPSHOTS)
        sf_usage_error("--update-baseline needs every snapshot, so it cannot go with --snapshot");
    else
        return true;
    return false;
}

static bool load_guest(struct request *request, struct sf_error *error)
{
    if (!request->guest.guest_library[0])
        return true;
    void *library = dlopen(request->guest.guest_library, RTLD_NOW);
    void *symbol = library ? dlsym(library, request->guest.guest_symbol) : NULL;
    memcpy(&request->check.guest, &symbol, sizeof symbol);
    return symbol || sf_fail(error, "cannot load the walker: %s", dlerror());
}

static void check_file(struct request *request, const char *path)
{
    struct sf_error error;
    if (!sf_check_pack(&request->check, path, &error)) {
        sf_message("%s", error.message);
        request->has_unusable_input = true;
    }
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%" PRIu64 " snapshots\r",
                sf_score_total(request->check.tally.scorecard, SF_GRADED_SUREFOOT));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void check_folder(struct request *request, char *path)
{
    size_t found = 0;
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        const char *extension = strrchr(entry->fts_name, '.');
        if (entry->fts_info == FTS_DNR) {
            sf_message("%s: %s", entry->fts_path, strerror(entry->fts_errno));
            request->has_unusable_input = true;
        } else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP && extension &&
                   strcmp(extension, ".pack") == 0) {
            check_file(request, entry->fts_path);
            found++;
        }
    }
    if (tree)
        fts_close(tree);
    if (!found) {
        sf_message("%s: the folder holds no *.pack file", path);
        request->has_unusable_input = true;
    }
}

static int report(struct request *request)
{
    const struct sf_check *check = &request->check;
    const struct sf_scorecard *scorecard = check->tally.scorecard;
    uint64_t guest_failures = scorecard->verdicts[SF_GRADED_GUEST][SF_VERDICT_WRONG];
    bool is_empty = !sf_score_total(scorecard, SF_GRADED_SUREFOOT);
    bool passed = !check->failure_count && !(check->guest && guest_failures) && !is_empty &&
                  !request->has_unusable_input;
    if (is_empty && !request->has_unusable_input)
        sf_message("there are no snapshots to check");
    if (check->json && check->pack_count) {
        struct sf_json json = sf_score_json(scorecard);
        sf_json_add_number(&json, "packs", true, (int64_t)check->pack_count);
        sf_json_add(&json, "failures", check->failures);
        request->check.failures.value = NULL;
        sf_json_add_flag(&json, "passed", passed);
        passed &= sf_score_print_json(json);
    } else if (!is_empty) {
        sf_score_print(scorecard, "snapshots");
        puts(passed ? "\nPassed." : "\nFailed.");
    }
    if (request->has_unusable_input)
        return SF_EXIT_UNUSABLE;
    return passed ? SF_EXIT_OK : SF_EXIT_PARTIAL;
}

static int check_paths(struct request *request, char **paths)
{
    request->check.failures = sf_json_array();
    for (; *paths; paths++) {
        struct stat status;
        if (stat(*paths, &status) == 0 && S_ISDIR(status.st_mode))
            check_folder(request, *paths);
        else
            check_file(request, *paths);
    }
    int status = report(request);
    json_object_put(request->check.failures.value);
    return status;
}

static int run(int argc, char **argv)
{
    struct request request = {.check.snapshot = SF_ALL_SNAPSHOTS};
    struct sf_error error;
    if (!parse_options(argc, argv, &request))
        return SF_EXIT_USAGE;
    if (!load_guest(&request, &error))
        return sf_unusable(&error);

    struct sf_scorecard *scorecard =
        mmap(NULL, sizeof *scorecard, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    sf_fail_no_memory(&error);
    if (scorecard == MAP_FAILED)
        return sf_unusable(&error);
    int status = sf_tally_init(&request.check.tally, scorecard)
                     ? check_paths(&request, argv + optind)
                     : sf_unusable(&error);
    sf_tally_deinit(&request.check.tally);
    munmap(scorecard, sizeof *scorecard);
    return status;
}

const struct sf_command sf_check_command = {
    "check",
    "replay packs against their recorded truth",
    "Usage: surefoot check [OPTION]... PATH...\n"
    "Walks every snapshot of the packs, or of each *.pack under a folder, and judges the walk.\n"
    "Fails on a wrong walk, and on a verdict worse than NAME.baseline beside NAME.pack has.\n\n"
    "  --list                print the verdict of every snapshot\n"
    "  --snapshot N          judge only this one, and show the stacks whatever the verdict\n"
    "  --update-baseline     write each pack's verdicts as its baseline\n"
    "  --walker LIB:SYMBOL   also grade a walker that follows surefoot_guest.h, as \"guest\"\n"
    "  --json                print the report as JSON\n\n"
    "Examples:\n"
    "  surefoot check app.pack\n"
    "  surefoot check --snapshot 17 app.pack\n"
    "  surefoot check --walker ./libmine.so:my_walk corpus/packs\n",
    run,
};
