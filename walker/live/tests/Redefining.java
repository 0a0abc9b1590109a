import java.io.IOException;
import java.nio.charset.StandardCharsets;

/** The part of ApiTest that replaces a running method, once the walker has cached it. */
final class Redefining {
    private static final int CALLS_UNTIL_COMPILED = 20_000;
    private static int turn;
    static int sink;

    static void underCompiledFrames() throws IOException {
        for (int i = 0; i < 2; i++) {
            byte[] next = nextVersion();
            for (int calls = CALLS_UNTIL_COMPILED; calls >= 0; calls--) {
                inlineRun(calls > 0 ? null : next);
            }
        }
    }

    /** New versions take the addresses of those that have been freed. */
    static void overFreedMethods() throws IOException {
        for (int i = 0; i < 100; i++) {
            inlineRun(nextVersion());
            if (i % 3 == 0) {
                System.gc();
            }
        }
    }

    private static byte[] nextVersion() throws IOException {
        String name = ++turn % 2 == 0 ? "VersionA" : "VersionB";
        return new String(ApiTest.classFile("Redefining$" + name), StandardCharsets.ISO_8859_1)
            .replace(name, "VersionA")
            .getBytes(StandardCharsets.ISO_8859_1);
    }

    private static void inlineRun(byte[] next) {
        VersionA.run(next);
    }

    static final class VersionA {
        static void run(byte[] next) {
            ApiTest.redefineCaller(VersionA.class, next);
        }
    }

    static final class VersionB {
        static void run(byte[] next) {
            sink++;
            ApiTest.redefineCaller(VersionB.class, next);
        }
    }
}
