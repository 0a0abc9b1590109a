import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * LockPrograms FIRST LAST: writes ProgramN.java for each seed N. Each program's threads go down a
 * chain of methods that take locks in every way, meet, and then block on each other or rest. The
 * main thread first runs each chain as often as the seed says, so that it may be compiled.
 */
public final class LockPrograms {
    private static final String[] OBJECTS = {
        "new Object()", "new int[2]", "new String(\"x\")", "new java.util.ArrayList<String>()"};
    private static final int[] WARMTH = {0, 400, 20_000, 20_000};

    private final Random random;
    private final StringBuilder members = new StringBuilder();
    private final StringBuilder start = new StringBuilder();
    private final StringBuilder finish = new StringBuilder();
    private final List<Target> targets = new ArrayList<>();
    private int names;

    /** A statement that blocks for as long as a thread holds what it has taken. */
    private static final class Target {
        final int thread;
        final String statement;
        final String state;

        Target(int thread, String statement, String state) {
            this.thread = thread;
            this.statement = statement;
            this.state = state;
        }
    }

    private LockPrograms(long seed) {
        random = new Random(seed * 0x9e3779b97f4a7c15L);
    }

    private String field(String type, String value) {
        String name = "field" + names++;
        // The compilers treat a final field's object as a constant.
        members.append(String.format(
            "static %s%s %s = %s;%n", random.nextBoolean() ? "final " : "", type, name, value));
        return name;
    }

    private String newObject() {
        String name = field("Object", OBJECTS[random.nextInt(OBJECTS.length)]);
        if (random.nextInt(4) == 0) {
            start.append("Stage.sink = System.identityHashCode(" + name + ");\n");
        }
        return name;
    }

    private String block(int thread, List<String> held, String body) {
        String object = newObject();
        held.add(object);
        targets.add(new Target(thread, "synchronized (" + object + ") { count++; }", "BLOCKED"));
        return "synchronized (" + object + ") { " + body + " }";
    }

    private String synchronizedMethod(int thread, String modifier, String body) {
        String type = "Holder" + names++;
        members.append(String.format("static final class %s { %s synchronized void hold() { %s } "
                + "%2$s synchronized void enter() { count++; } }%n",
            type, modifier, body));
        String receiver = modifier.isEmpty() ? field(type, "new " + type + "()") : type;
        targets.add(new Target(thread, receiver + ".enter();", "BLOCKED"));
        return receiver + ".hold();";
    }

    private String nativeMethod(int thread, boolean isStatic, String body) {
        String method =
            isStatic ? "Stage.callBackInClassLock" : field("Stage", "new Stage()") + ".callBack";
        targets.add(new Target(thread, method + "(() -> count++);", "BLOCKED"));
        return method + "(() -> { " + body + " });";
    }

    private String guarded(String lock, String body) {
        return lock + ".lock(); try { " + body + " } finally { " + lock + ".unlock(); }";
    }

    private String lock(int thread, String body) {
        if (random.nextBoolean()) {
            String lock = field("Lock", "new ReentrantLock(" + random.nextBoolean() + ")");
            targets.add(new Target(thread, guarded(lock, "count++;"), "WAITING"));
            return guarded(lock, body);
        }
        String lock = field("ReadWriteLock", "new ReentrantReadWriteLock()");
        String wanted = lock + (random.nextBoolean() ? ".readLock()" : ".writeLock()");
        targets.add(new Target(thread, guarded(wanted, "count++;"), "WAITING"));
        return guarded(lock + ".writeLock()", body);
    }

    /** The body of one method of a chain, around the call of the next. */
    private String link(int thread, int depth, List<String> held, String call) {
        switch (random.nextInt(11)) {
            case 0:
                return block(thread, held, block(thread, held, call));
            case 1:
                return held.isEmpty() ? call
                                      : "synchronized (" + held.get(random.nextInt(held.size()))
                        + ") { " + call + " }";
            case 2:
                return synchronizedMethod(thread, "", call);
            case 3:
                return synchronizedMethod(thread, "static", call);
            case 4:
                return nativeMethod(thread, thread == 0 && depth < 2, call);
            case 5:
                return "synchronized (new Object()) { " + call + " }";
            case 6:
                return "synchronized (" + newObject() + ") { count++; } " + call;
            case 7:
                return lock(thread, call);
            case 8:
                // A loop that is long enough for on-stack replacement, inside a monitor.
                return block(thread, held,
                    "for (int i = Stage.loopLength(); i > 0; i--) { count += i; } " + call);
            default:
                return block(thread, held, call);
        }
    }

    private String restingStatement(String thread) {
        String object = newObject();
        String waiting = "synchronized (" + object + ") { Stage.waitOn(" + object + "); }";
        int choice = random.nextInt(4);
        finish.append(
            "Stage.await(" + (choice == 0 ? "TIMED_WAITING" : "WAITING") + ", " + thread + ");\n");
        if (choice == 3) {
            finish.append(String.format("Stage.await(WAITING, Stage.start(\"%s-notifier\", () -> { "
                    + "synchronized (%s) { %2$s.notify(); Stage.pass(); } }));%n"
                    + "Stage.await(BLOCKED, %1$s);%n",
                thread, object));
        }
        return choice == 0 ? "Stage.sleep();" : choice == 1 ? "Stage.pass();" : waiting;
    }

    private String lastStatement(int thread) {
        List<Target> others = new ArrayList<>(targets);
        others.removeIf(target -> target.thread == thread);
        if (others.isEmpty() || random.nextInt(4) == 0) {
            return restingStatement("thread" + thread);
        }
        Target target = others.get(random.nextInt(others.size()));
        finish.append("Stage.await(" + target.state + ", thread" + thread + ");\n");
        return target.statement;
    }

    private String program(String name) {
        int threads = 3 + random.nextInt(6);
        int[] depths = new int[threads];
        for (int t = 0; t < threads; t++) {
            List<String> held = new ArrayList<>();
            depths[t] = 1 + random.nextInt(7);
            for (int d = 0; d < depths[t]; d++) {
                String body = link(t, d, held, String.format("chain%d_%d();", t, d + 1));
                members.append(String.format("static void chain%d_%d() { %s }%n", t, d, body));
            }
        }
        for (int t = 0; t < threads; t++) {
            members.append(String.format("static void chain%d_%d() { Stage.meet(MEETING); %s }%n",
                t, depths[t], lastStatement(t)));
            start.append(String.format("for (int i = 0; i < %d; i++) { chain%d_0(); }%n",
                WARMTH[random.nextInt(WARMTH.length)], t));
        }
        for (int t = 0; t < threads; t++) {
            start.append(String.format(
                "Thread thread%d = Stage.start(\"thread%1$d\", () -> chain%1$d_0());%n", t));
        }
        return String.format("import static java.lang.Thread.State.*;%n"
                + "import java.util.concurrent.locks.*;%n"
                + "public final class %s {%nstatic int count;%n"
                + "static final Stage.Meeting MEETING = new Stage.Meeting(%d);%n%s"
                + "public static void main(String[] args) throws Exception {%nStage.sink = 0;%n"
                + "%sStage.awaitEnd(MEETING);%n%s%sStage.rest();%n}%n}%n",
            name, threads, members, start, finish, random.nextBoolean() ? "System.gc();\n" : "");
    }

    public static void main(String[] args) throws IOException {
        for (int seed = Integer.parseInt(args[0]); seed <= Integer.parseInt(args[1]); seed++) {
            String name = "Program" + seed;
            Files.write(Paths.get(name + ".java"),
                new LockPrograms(seed).program(name).getBytes(StandardCharsets.UTF_8));
        }
    }
}
