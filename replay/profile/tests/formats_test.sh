#!/usr/bin/env bash
# formats_test.sh collapsed|page|jfr KNOWN_PROFILE: what others read from the files of known_profile.c.
export SUREFOOT_WORKLOADS=
# shellcheck source=replay/tests/common.sh
source "$(dirname "$0")/../../tests/common.sh"
known_profile=$2

hostile=$'</pre></script><img src=x onerror="document.title=\'taken\'">&amp;\\u000a\xef\xbf\xbd'

test_collapsed() {
    "$known_profile" 1 >/dev/null
    same "collapsed stacks" "[${hostile/;/:} tid=100];call_stub;app/Main.main;app/Odd.${hostile/;/:} 5
[main tid=100];[incomplete: too_deep];call_stub;app/Main.main;JavaCalls::call;[libz.so.1] 1
[main tid=100];call_stub;app/Main.main;app/Sum.all;[approximate];app/Far.away 1
[main tid=100];call_stub;app/Main.main;app/Sum.all;app/Sum.add 3" "$(<known.collapsed)"
}

# with_paths AWK: known.html with the paths that this prints.
with_paths() {
    awk '/id="paths"/ { printf "<pre hidden id=\"paths\">"; is_old = 1; '"$1"' }
         /^<\/pre>/ { is_old = 0 } !is_old' known.html
}

test_page() {
    command -v chromium >/dev/null || skip "there is no chromium"
    "$known_profile" 1 >/dev/null
    ! grep -E '(src|href)="?(http|//)|@import' known.html || fail "the page is not self-contained"
    with_paths '' >empty.html
    # A thousand stacks of a hundred frames, each wide enough to draw, that differ from the first on.
    with_paths 'for (i = 0; i < 1000; i++) {
        printf "1 0"; for (bit = 9; bit > -91; bit--) printf " %d", 16 + 16 * (int(i / 2 ^ bit) % 2); print ""
    }' >wide.html
    with_paths 'for (i = 1; i <= 2; i++) {
        printf "1 0"; for (depth = 0; depth < 6000; depth++) printf " %d", 16 * (i + depth % 2); print ""
    }' >deep.html
    cp "$(dirname "$0")/page_test.html" driven.html
    "$(dirname "$0")/../../tests/page-dom" driven.html >dom
    same "what the page shows" "title: <b>known</b>
summary: 10 samples of 10 ms
colours: 6 light, 6 dark, 0 in common; the page is light, then dark
width: 30%
hover: app/Odd.$hostile
numbers: Java, compiled. 5 samples (50.00%), 5 in itself
kinds: Java, 67% inlined, 33% interpreted|Stub|VM|Native|Incomplete stack|Thread
borrowed: hatched; Java, inlined, approximate. 1 sample (10.00%), 1 in itself
zoomed: 75%, 8 frames; focus on app/Sum.all
keys: app/Sum.add|[approximate]|app/Far.away|[approximate]|app/Sum.add|app/Sum.all
back: 30%, 17 frames; focus on app/Sum.all
search: 2 frames; Found in 4 of 10 samples (40.00%)
reversed: app/Odd.$hostile|app/Sum.add|app/Far.away|[libz.so.1]
table: 50.00% 5 50.00% Java, compiled app/Odd.$hostile|30.00% 3 30.00% Java, 67% inlined, 33% interpreted app/Sum.add
by total: call_stub; found: app/Sum.add|app/Sum.all
from the table: #view=reversed&zoom=1.1; focus on app/Sum.add, called by app/Sum.all
address: #zoom=2.4&search=app.sum&theme=dark
restored: 75%, 8 frames; app.sum; dark
hostile address: 17 frames; <img src=x>; injected: 0
empty: This profile is empty: no thread was sampled while it used the CPU.
wide: within limits; says that frames are left out
deep: within limits; after a zoom the frame has the focus, and is in sight; it reaches row 6000; back in sight" \
        "$(sed -n '/^NOTES$/,/^END$/{//d; s/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g; p}' dom)"
}

test_jfr() {
    [[ -x $JAVA_HOME/bin/jfr ]] || skip "this JDK has no Flight Recorder"
    local root='app.Main.main(I)V:42 Interpreted|stub.call_stub()V:-1 Native code'
    local inlined="whole|app.Sum.add(I)V:42 Inlined|app.Sum.all(I)V:42 JIT compiled|$root"
    local interpreted=${inlined/Inlined/Interpreted}
    local borrowed=${inlined/Sum.add(I)V:42 Inlined/Far.away(I)V:42 Inlined|inlined.[approximate]()V:-1 Native code}
    local native="libz.so.1.[libz.so.1]()V:-1 Native code|libjvm.so.JavaCalls::call()V:-1 Native code|$root"
    local odd="whole|app.Odd.$hostile(I)V:42 JIT compiled|$root"
    "$known_profile" 140000 >/dev/null
    "$JAVA_HOME/bin/jfr" summary known.jfr | grep -x ' Chunks: 2'
    "$JAVA_HOME/bin/java" -cp "$PROFILE_TESTS_JAR" Events known.jfr | cut -d'|' -f1,3- | uniq -c |
        sed 's/^ *//' >events
    same "what RecordingFile reads" "1 jdk.ExecutionSample|main||$borrowed
1 jdk.AsyncStackTrace|main|1 biased|$borrowed
2 jdk.ExecutionSample|main||$inlined
1 jdk.AsyncStackTrace|main|2|$inlined
1 jdk.ExecutionSample|main||$interpreted
1 jdk.AsyncStackTrace|main|2|$interpreted
1 jdk.ExecutionSample|main||truncated|$native
1 jdk.AsyncStackTrace|main|3 failed|truncated|$native
140000 jdk.AsyncStackTrace|$hostile|fffffffffffffffe|whole|$native
5 jdk.ExecutionSample|$hostile||$odd
1 jdk.AsyncStackTrace|$hostile|4|$odd" "$(<events)"

    "$known_profile" 1 >/dev/null
    "$JAVA_HOME/bin/java" -cp "$PROFILE_TESTS_JAR" Types known.jfr >types
    ! grep ' has ' types || fail "types are not as the JDK's"
    # JDK 8 and 11 list no fields for their own Class and Thread.
    local compared=(jdk.ExecutionSample jdk.types.{Method,StackFrame,StackTrace})
    ((SUREFOOT_JDK < 17)) ||
        compared+=(java.lang.{Class,Thread} jdk.types.{ClassLoader,Module,Package,ThreadGroup})
    for type in "${compared[@]}"; do
        grep -qxF "$type" types || fail "$type was not compared"
    done
    "$JAVA_HOME/bin/jfr" print known.jfr >printed
    same "samples in jfr print" 10 "$(grep -c '^jdk.ExecutionSample {' printed)"
    grep -q '^    app.Sum.add(int) line: 42' printed || fail "jfr print shows: $(<printed)"
    same "tags in JSON" '[1,2,2,3,-2,4]' "$("$JAVA_HOME/bin/jfr" print --json --events AsyncStackTrace known.jfr |
        jq -c '[.recording.events[].values.tag]')"
}

"test_$1"
