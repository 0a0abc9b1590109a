# The walkers side by side, by kind of fault, over the runs of ci/matrix in which all were asked.

def percent($whole): (. * 1e5 / $whole | round) as $thousandths
    | "\($thousandths / 1000 | floor).\($thousandths % 1000 + 1000 | tostring[1:])%";
def line: "    \((.[0] + " " * 10)[:10])" + (.[1:] | map((" " * 15 + .)[-15:]) | add);

[inputs | select(input_filename | test("\\.no-(agct|guest)\\.json$") | not) | .walkers // empty] as $runs
| ([$runs[].surefoot | .exact + .incomplete + .wrong + .unjudged] | add) as $all
| select($all > 0)
| "    on the same \($all) \($unit):",
  (["", "false frame", "missing frame", "position", "incomplete", "unjudged", "exact"] | line),
  (("surefoot", "agct", "guest") as $walker
    | [$runs[][$walker] // empty
        | [(.wrong_kinds | .false_frame, .missing_frame, .position), .incomplete, .unjudged, .exact]]
    | select(length > 0)
    | [$walker] + (transpose | map(add | if . == 0 then "0" else percent($all) end))
    | line)
