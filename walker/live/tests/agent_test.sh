#!/usr/bin/env bash
# agent_test.sh api|collections|safety|guest BUILD: the agent in a real JVM. ci/cmake/LiveTests.cmake sets the environment.
set -euo pipefail
tests=$2/tests agent=$2/lib/libsurefoot-agent.so
java=("$JAVA_HOME/bin/java" -cp "$tests/agent-tests.jar:$SUREFOOT_WORKLOADS")

# qemu hands its guest the variables in QEMU_SET_ENV, and could not load a library itself.
preload=LD_PRELOAD
[[ $SUREFOOT != *-emulated ]] || preload=QEMU_SET_ENV=$preload

if [[ $1 == guest ]]; then
    hook=$tests/libclock_hook.so
    guest=("${java[@]}" -Xbatch -Xss1m "-agentpath:$tests/libguest_test.so" GuestTest)
    env "$preload=$hook" "${guest[@]}"
    env "$preload=$hook:$(find -L "$JAVA_HOME" -name libjsig.so -print -quit)" "${guest[@]}"
    [[ $SUREFOOT == *-emulated ]] || "$tests/refusing" process_vm_writev env "$preload=$hook" "${guest[@]}"
    exit
elif [[ $1 == safety ]]; then
    exec env "$preload=$tests/libinterposer.so" "${java[@]}" "-agentpath:$tests/libsoak.so=stack" \
        Together 3 mixed unloading deoptimization intrinsics threads
fi

if [[ $1 == collections ]]; then
    for collector in Serial Z; do
        LD_PRELOAD=$tests/libinterposer.so "${java[@]}" "-agentpath:$tests/libsoak.so=dense,blocked" \
            "-XX:+Use${collector}GC" -Xmx64m Together 2 MovingChunks
    done
    exit
fi

exports=$(readelf --dyn-syms --wide "$agent" | awk '$5 == "GLOBAL" && $7 != "UND" { print $8 }')
if grep -v '^surefoot_\|^Agent_On' <<<"$exports"; then
    echo "FAILED: the agent exports more than its interface" >&2
    exit 1
fi
needed=$(readelf --dynamic "$agent" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p')
if grep -Ev '^(ld-linux.*|lib(c|dl|pthread|rt|asan|ubsan))\.so' <<<"$needed"; then
    echo "FAILED: the agent needs more than the C library" >&2
    exit 1
fi
"${java[@]}" -Xss4m -Xbatch -XX:MaxJavaStackTraceDepth=8 "-agentpath:$agent" \
    "-agentpath:$tests/libapi_test.so" ApiTest "$tests"
"${java[@]}" "-agentpath:$agent=counts" -version 2>&1 | grep -x 'surefoot: 0 requests: 0 exact, .*'
