#!/usr/bin/env bash
# A JVM that ends abruptly, even just after its start, leaves its last samples.
# shellcheck source=replay/profile/tests/samples.sh
source "$(dirname "$0")/samples.sh"
ulimit -c 0

for ending in kill crash exec; do
    expect 1 profile -o out.collapsed --interval 1ms -- "${jvm[@]}" Weights 50 inJava $ending
    said 'the JVM broke off'
    between 25 100 'Weights.main;Weights.take;Weights.inJava'
done

expect 1 profile -o out.collapsed -- "${jvm[@]}" Weights 800 inJava kill
about 80 'Weights.main;Weights.take;Weights.inJava'
