# From `walk --json`, lines of "TOPIC: TEXT" about the threads of Incidents.java.

def who: .virtual_name // .name;
def short: sub(".*[.]"; "");

# Under its own name if it is virtual. Those of the JVM start with a capital.
def staged:
    .threads[] | .name = ((.label // "" | capture("#[0-9]+ (?<name>.+)").name) // .name)
    | select(.name // "" | test("^[a-z]") and (test("^(main$|pool-[1-9]|process|java)") | not));

def wait:
    [.kind, (select(.reentry) | "again"), (select(.timeout) | "timed"),
     (.name // .mirror_of // .class // empty | short),
     (.readers // [.owner // empty] | map(who + (select(.state == "TERMINATED") | "(ended)") // who)
      | sort[])];

def value:
    (.missing // .value // .mirror_of // .class)
    + (if .length and (.cut or (.value | not)) then " of \(.length)" else "" end);

def local:
    "\(.type) \(.name // .slot) = \(value)"
    | sub("[$][$]Lambda.*"; "") | sub("x{80}"; "80 xs") | gsub("java[.]lang[.]"; "");

def frame_of_tiers:
    select(.signature and (.name | test("^(Tiers.(outer|inlined|values|enter)|Nameless.run|Stage.callBack)$")));

(staged | select(.waiting_for) | "wait: \([.name] + (.waiting_for | wait) | join(" "))"),

# A cycle starts at its least name, and each thread must wait for the next.
(.deadlocks[] | [.threads[] | who] | index(min) as $least
 | "deadlock: \(.[$least:] + .[:$least] | join(" "))"),

(.pinned[] | "pinned: \(.cause) \(.threads[].virtual_name)"),
(.pending_safepoints[] | "safepoint: \(.cause) \(.threads[].name)"),

(staged | select(.name | startswith("virtual")) | .name as $thread
 | .frames[] | select(.name == "Incidents.hold") | .locals[0].address as $argument
 | .locks[] | "virtual monitor: \($thread) \(.state) \(.address == $argument)"),

(staged | select(.name | test("^(interpreter|c1|c2)")) | .name as $thread | .frames[] | frame_of_tiers
 | "\($thread): \([.name, (.locks[] | .state, .class)] | join(" "))",
   (select(.name | test("values|enter|run")) | .locals[]? | "\($thread):   \(local)"),
   (select(.name | startswith("Tiers"))
    | "kinds of \($thread | rtrimstr("-blocked")): \(if .kind == "compiled" then .compiler else .kind end)"))
