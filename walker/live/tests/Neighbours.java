import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.IntConsumer;

/**
 * Native code that shares a process with the agent, and that an empty signal handler would not
 * harm. Each neighbour runs for about so many milliseconds, and throws if it was harmed.
 *
 * <p>Neighbours SECONDS: all of them in turn, again and again. Neighbours MILLISECONDS NAME...:
 * those, once. The name "wait" writes the pid to the file "ready", and waits for a line of input.
 */
public final class Neighbours {
    private static final String LIBRARIES =
        new File(Neighbours.class.getProtectionDomain().getCodeSource().getLocation().getPath())
            .getParent();
    private static final Map<String, IntConsumer> ALL = new LinkedHashMap<>();
    private static final int TURN_MILLISECONDS = 100;
    private static final int MILLISECONDS_IN_A_LIBRARY = 10;

    static {
        System.load(LIBRARIES + "/libneighbours.so");
        ALL.put("smallThread", Neighbours::smallThread);
        ALL.put("coroutine", Neighbours::coroutine);
        ALL.put("shortSleeps", time -> expectNone(shortSleeps(time), "sleeps were interrupted"));
        ALL.put("shortThreads", time -> shortThreads(time / 2, 2000));
        ALL.put("blockedThread", Neighbours::blockedThread);
        ALL.put("forks", time -> expectNone(forks(time), "children failed"));
        for (Swap swap : Swap.values()) {
            ALL.put(swap.name(), swap::play);
        }
        ALL.put("signalTaker", Neighbours::signalTaker);
        ALL.put("goRuntime", Neighbours::goRuntime);
    }

    /** A thread with a stack of 16 KB, or the least that the system allows. */
    static native void smallThread(int milliseconds);

    /** A stack from makecontext(), with little more room than a signal's frame takes. */
    static native void coroutine(int milliseconds);

    /** Takes SIGURG for good, and runs on a stack that has no room for a signal's frame. */
    static native void goRuntime(int milliseconds);

    /** Handles SIGPROF and the signals of all samplers, and then resets them to the default. */
    static native void signalTaker(int milliseconds);

    /** Returns how many ended with EINTR. */
    static native int shortSleeps(int milliseconds);

    /** So many threads, one after the other, which each use so much CPU time. */
    static native void shortThreads(int count, int microseconds);

    /** A thread that blocks all signals. */
    static native void blockedThread(int milliseconds);

    /** Returns how many children failed. */
    static native int forks(int milliseconds);

    /**
     * Opens the library, runs in plugin_a() or plugin_b(), and closes it. Half way it binds a
     * native method.
     */
    static native void runPlugin(String path, boolean isB, int milliseconds);

    static native void neverCalled();

    /** Ends the process at once, by "kill", "crash" or "exec". */
    static native void end(String how);

    /** Ways for a library to take another's place. */
    enum Swap {
        otherPath,
        samePath,
        rewritten,
        noBuildId;

        void play(int milliseconds) {
            try {
                Path file = Files.createTempFile(Paths.get("").toAbsolutePath(), "plugin", ".so");
                for (int turn = 0; turn * MILLISECONDS_IN_A_LIBRARY < milliseconds; turn++) {
                    boolean isB = turn % 2 == 1;
                    runPlugin(put(isB, file).toString(), isB, MILLISECONDS_IN_A_LIBRARY);
                }
                Files.delete(file);
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }

        private Path put(boolean isB, Path file) throws IOException {
            String name =
                (isB ? "libplugin_b" : "libplugin_a") + (this == noBuildId ? "_bare" : "");
            Path built = Paths.get(LIBRARIES, name + ".so");
            if (this == samePath) {
                Files.delete(file);
            }
            return this == otherPath ? built : Files.write(file, Files.readAllBytes(built));
        }
    }

    private static void expectNone(int count, String what) {
        if (count != 0) {
            throw new AssertionError(count + " " + what);
        }
    }

    public static void playAllFor(int seconds) {
        long end = System.nanoTime() + seconds * 1000000000L;
        while (true) {
            for (IntConsumer neighbour : ALL.values()) {
                if (System.nanoTime() >= end) {
                    return;
                }
                neighbour.accept(TURN_MILLISECONDS);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        int time = Integer.parseInt(args[0]);
        if (args.length == 1) {
            playAllFor(time);
        }
        for (String name : Arrays.copyOfRange(args, 1, args.length)) {
            if (name.equals("wait")) {
                Files.write(Paths.get("ready"),
                    new File("/proc/self").getCanonicalFile().getName().getBytes());
                System.in.read();
            } else {
                ALL.get(name).accept(time);
            }
        }
    }
}
