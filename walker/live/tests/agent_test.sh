#!/usr/bin/env bash
# agent_test.sh api|safety BUILD: the agent in a real JVM. ci/cmake/LiveTests.cmake sets the environment.
set -euo pipefail
tests=$2/tests agent=$2/lib/libsurefoot-agent.so
java=("$JAVA_HOME/bin/java" -cp "$tests/agent-tests.jar:$SUREFOOT_WORKLOADS")

if [[ $1 == safety ]]; then
    # qemu hands its guest the variables in QEMU_SET_ENV, and could not load the library itself.
    preload=LD_PRELOAD=$tests/libinterposer.so
    [[ $SUREFOOT != *-emulated ]] || preload=QEMU_SET_ENV=$preload
    exec env "$preload" "${java[@]}" "-agentpath:$tests/libsoak.so=stack" \
        Together 3 mixed unloading deoptimization intrinsics threads
fi

exports=$(readelf --dyn-syms --wide "$agent" | awk '$5 == "GLOBAL" && $7 != "UND" { print $8 }')
if grep -v '^surefoot_\|^Agent_On' <<<"$exports"; then
    echo "FAILED: the agent exports more than its interface" >&2
    exit 1
fi
"${java[@]}" -Xss4m -Xbatch -XX:MaxJavaStackTraceDepth=8 "-agentpath:$agent" \
    "-agentpath:$tests/libapi_test.so" ApiTest "$tests"
"${java[@]}" "-agentpath:$agent=counts" -version 2>&1 | grep -x 'surefoot: 0 requests: 0 exact, .*'
