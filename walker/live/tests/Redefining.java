import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;

/**
 * The part of ApiTest that replaces a running method, once the walker has cached it. Its jmethodID
 * passes to the new version, and the old one has none until JVMTI lists that frame.
 */
final class Redefining {
    private static final int CALLS_UNTIL_COMPILED = 6000;
    private static Method run;
    private static int turn;
    static int sink;

    private static native int countFramesOf(Method method);
    private static native void redefine(Class<?> type, byte[] classFile);

    static void test() throws Exception {
        run = VersionA.class.getDeclaredMethod("run", Callable.class);
        underACompiledFrame();
        overFreedMethods();
        if (Double.parseDouble(System.getProperty("java.specification.version")) >= 21) {
            Method virtualThreads = Executors.class.getMethod("newVirtualThreadPerTaskExecutor");
            underAFrozenFrame((ExecutorService) virtualThreads.invoke(null));
        }
    }

    private static void underACompiledFrame() throws Exception {
        compileRun();
        VersionA.run(Redefining::replaceCaller);
    }

    /** New versions take the addresses of those that have been freed. */
    private static void overFreedMethods() throws Exception {
        for (int i = 0; i < 100; i++) {
            VersionA.run(Redefining::replaceCaller);
            if (i % 3 == 0) {
                System.gc();
            }
        }
    }

    /** A stack that is all compiled is thawed whole, and with its return addresses as they were. */
    private static void underAFrozenFrame(ExecutorService threads) throws Exception {
        Semaphore parked = new Semaphore(0);
        Semaphore resumed = new Semaphore(0);
        Callable<Integer> pause = () -> {
            countFramesOf(run);
            parked.release();
            resumed.acquire();
            return countFramesOf(run);
        };
        compileRun();
        for (int left = CALLS_UNTIL_COMPILED; left >= 0; left--) {
            Future<Integer> count = threads.submit(() -> VersionA.run(pause));
            parked.acquire();
            while (!resumed.hasQueuedThreads()) {
                Thread.yield();
            }
            if (left == 0) {
                installNextVersion();
            }
            resumed.release();
            expectFrames(count.get(), left == 0 ? 0 : 1);
        }
    }

    /** With three receivers its call is never inlined, so that a fourth deoptimises nothing. */
    private static void compileRun() throws Exception {
        for (int i = 0; i < CALLS_UNTIL_COMPILED; i++) {
            VersionA.run(() -> 1);
            VersionA.run(() -> 2);
            VersionA.run(() -> 3);
        }
    }

    private static int replaceCaller() throws Exception {
        ApiTest.compareWithJvmti();
        expectFrames(countFramesOf(run), 1);
        installNextVersion();
        expectFrames(countFramesOf(run), 0);
        ApiTest.compareWithJvmti();
        return 0;
    }

    private static void expectFrames(int found, int expected) {
        if (found != expected) {
            throw new AssertionError(found + " frames have the current version's jmethodID");
        }
    }

    private static void installNextVersion() throws Exception {
        String name = ++turn % 2 == 0 ? "VersionA" : "VersionB";
        redefine(VersionA.class,
            new String(ApiTest.classFile("Redefining$" + name), StandardCharsets.ISO_8859_1)
                .replace(name, "VersionA")
                .getBytes(StandardCharsets.ISO_8859_1));
    }

    static final class VersionA {
        static Integer run(Callable<Integer> body) throws Exception {
            return body.call();
        }
    }

    static final class VersionB {
        static Integer run(Callable<Integer> body) throws Exception {
            sink++;
            return body.call();
        }
    }
}
