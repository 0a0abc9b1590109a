# Sums the reports of one row of ci/matrix, lists every cause, and says which rates are missed.
# Runs share the JVM's own code, so their distinct pcs cannot be added up: the largest run's count.
# A sample is unjudged wherever AGCT has no answer, so only steps have a limit for that.

def total: .exact + .incomplete + .wrong + .unjudged;
def percent($whole): if $whole == 0 then 0 else (. * 1e6 / $whole | round) / 1e4 end;
# ci/matrix repeats such a run without the walker that crashed it.
def is_repeated($runs): .name as $name | any($runs[].name; . == "\($name).no-agct" or . == "\($name).no-guest");
def summed: [.[].walkers.surefoot // empty] as $scores
    | reduce ("exact", "incomplete", "wrong", "unjudged") as $verdict
        ({}; .[$verdict] = ([$scores[][$verdict]] | add // 0));

[inputs | .name = (input_filename | sub(".*/"; "") | rtrimstr(".json"))] as $runs
| ($runs | summed) as $ours
| ($ours | total) as $all
| ([$runs[].physical_frames.walked] | add // 0) as $frames
| ([$runs[].physical_frames.compared] | add // 0 | percent($frames)) as $frames_compared
| ([$runs[].steps_not_judged] | add // 0) as $not_judged
| ([$runs[].walkers.surefoot.distinct_pcs // empty | total] | max // 0) as $most_pcs
| ([$runs[].fast_path.compared] | add // 0) as $compared
| ([$runs[].fast_path.differ] | add // 0) as $differ
| [ (select($all < $steps) | "fewer than \($steps) \($unit)"),
    (select($most_pcs < $pcs) | "fewer than \($pcs) pcs"),
    (select($ours.wrong > 0) | "wrong walks"),
    (select($differ > 0) | "the fast path differs from the reference"),
    (select($compared == 0) | "nothing was compared with the reference"),
    (select($ours.incomplete * 100 > $all * $most_incomplete)
        | "over \($most_incomplete)% incomplete"),
    (select($unit == "steps" and $ours.unjudged * 100 > $all) | "over 1% unjudged"),
    (select($frames_compared < $least_compared)
        | "under \($least_compared)% of physical frames compared"),
    ($runs[] | select(.trouble and (is_repeated($runs) | not)) | "\(.name): \(.trouble)"),
    ($runs[] | select(.walkers.surefoot // empty | .incomplete * 100 > total * $most_in_a_run)
        | "\(.name) over \($most_in_a_run)% incomplete")
  ] as $misses
| "\($row): \($all) \($unit) in \($runs | length) runs, \($most_pcs) pcs in the largest;"
    + " \($ours.wrong) wrong, \($ours.incomplete) incomplete (\($ours.incomplete | percent($all))%),"
    + " \($ours.unjudged) unjudged (\($ours.unjudged | percent($all))%);"
    + " \($frames_compared)% of physical frames compared;"
    + if $unit == "steps"
        then " \($not_judged) more steps not judged (\($not_judged | percent($all + $not_judged))%);"
        else "" end
    + " \($differ) of \($compared) differ from the reference",
  ($runs[] | select(is_repeated($runs)) | "    in \(.name), \(.trouble); it ran again without that"),
  ($runs[] | .name as $name | .walkers.surefoot.causes[]?
    | select($unit == "steps" or .verdict != "unjudged")
    | "    \(.count) \(.verdict) in \($name), at \(.code): \(.cause)"),
  ($runs[] | .name as $name | .differences[]? | "    in \($name), at \(.pc): \(.cause)"),
  ($misses[] | "    FAILED: \(.)")
