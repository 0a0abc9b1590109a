# Reads `surefoot walk --json` of the pack $pack, and prints each hard case that an exact snapshot of
# it shows: case, pack, snapshot. $baseline has the verdicts.

def of($workload): $pack | test($workload);
def at($pattern): (.label // "") | test($pattern);
def physical: [.frames[] | select(.kind != "inlined")];
def named($pattern): (.name // "") | test($pattern);
def through($pattern): any(.frames[]; named($pattern));
def top: physical[0];
def in_workload: top | named("^surefoot\\.");
def kinds: [physical[].kind] | join(" ");

def cases: {
    "prologue": (at("^nmethod.*prologue") and in_workload),
    "epilogue": (at("^nmethod.*(epilogue|return_poll)") and in_workload),
    "large-frame": (at("^nmethod.*(prologue|epilogue)") and (top | named("LargeFrames.wide"))),
    "entry-barrier": at("entry_barrier.*callee"),
    "push-in-body": (at("^nmethod.*body") and top.compiler == "c2" and (top.sp | endswith("8"))),
    "frame-register-as-data": (of("calls-stepped") and [physical[:3][].compiler] == ["c2", "c2", "c2"]),
    "between-debug-records": (.frames[0] | .kind == "inlined" and .approximate),
    "scope-at-intrinsic": (at("^stub: .*arraycopy") and physical[1].compiler == "c2"),
    "osr": (top.osr and at("prologue")),
    "deopt-pending": (of("deoptimization") and at("^nmethod.*handler")),
    "deopt-running": through("Deoptimization::unpack_frames"),
    "exception": at("ExceptionBlob"),
    "safepoint-poll": at("SafepointBlob"),
    "interpreter-entry": at("method entry point.*prologue"),
    "interpreter-exit": at("^interpreter: .?return\\+.*epilogue"),
    "bytecode-pointer": (at("^interpreter: (iadd|ladd|imul|lmul|iinc)\\+") and top.bci > 0),
    "extended-frame": (kinds | startswith("interpreted compiled")),
    "adapter": at("I2C/C2I adapters"),
    "method-handle-linker": at("^stub: _linkTo"),
    "hidden-frame": (top | named("LambdaForm\\$")),
    "dispatch-stub": at("[vi]table stub"),
    "intrinsic-stub": at("^stub: (sha[0-9]|md5|ghash|updateBytesCRC32)"),
    "stub-names": at("^stub: .*disjoint_arraycopy"),
    "runtime-stub": at("new_instance.*body"),
    "gc-barrier": at("g1_p(re|ost)_barrier"),
    "entry-frame": (at("call_stub") and (kinds | test("native.* jni"))),
    "partial-anchor": at("_new_(array|instance).*callee"),
    "jni-wrapper": (at("^native wrapper") and in_workload),
    "leaf-call": (kinds | test("^(native )+compiled")),
    "vdso": ((top.module // "") | test("vdso")),
    "downcall": at("invoker"),
    "upcall": (top.kind == "stub" and (top | named("(?i)upcall"))),
    "thread-lifecycle": through("^JavaThread::exit"),
    "signal-frame": any(.frames[]; .found_by == "signal_context" and .kind != "native"),
    "no-unwind-tables": (of("no-unwind-tables") and top.kind == "native"
        and (top.module | test("workloads")) and physical[1].found_by != "cfi"),
    "stack-limit": (of("stack-overflow") and at("ExceptionBlob") and (.frames | length) > 1000),
    "mounted": (any(.frames[]; .carrier) and in_workload),
    "partly-thawed": (any(.frames[]; .frozen) and in_workload),
    "freeze-thaw": (through("(?i)return.?barrier") and any(.frames[]; .inferred and .frozen)),
    "unlinked-chunk": any(.frames[]; .inferred and (.frozen | not)),
    "preempted": (top | named("(?i)cont.*preempt")),
    "code-reuse": (of("unloading") and top.kind == "compiled" and (top | named("Unloading\\$Adder"))),
    "class-unloading": (of("unloading") and (top | named("Unloading\\$Adder"))),
    "redefinition": (at("kind = native.*epilogue") and (physical[1] | named("Redefinition.install"))),
    "code-heaps": (of("single-code-heap") and (kinds | startswith("compiled compiled")))
};

($baseline | gsub("\\s"; "")) as $verdicts
| .threads[] | select($verdicts[.snapshot:.snapshot + 1] == "e") | .snapshot as $snapshot
| cases | to_entries[] | select(.value) | [.key, $pack, $snapshot] | @tsv
