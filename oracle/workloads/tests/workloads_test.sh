#!/usr/bin/env bash
# Every workload of the listing runs with its flags, passes its own checks and prints nothing.
set -euo pipefail
java=$JAVA_HOME/bin/java
failed=0

while IFS=$'\t' read -r name _ min_jdk flags _; do
    if [[ $name == '#'* ]] || ((SUREFOOT_JDK < min_jdk)); then
        continue
    fi
    read -ra options <<<"${flags%-}"
    if ! output=$("$java" "${options[@]}" -jar "$SUREFOOT_WORKLOADS" "$name" 0.05 2>&1) ||
        [[ $output ]]; then
        echo "$name failed: $output"
        failed=1
    fi
    last=$name
done < <("$java" -jar "$SUREFOOT_WORKLOADS" --list)
[[ ${last:?the listing is empty} ]]

status=0
message=$("$java" -jar "$SUREFOOT_WORKLOADS" absent 2>&1) || status=$?
[[ $status == 64 && $message == 'no workload is named absent'* ]]
exit "$failed"
