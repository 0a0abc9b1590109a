package surefoot;

import java.nio.charset.StandardCharsets;

/** Redefines a class under one of its running methods, whose frame keeps the old code and lines. */
final class Redefinition extends Workload {
    static {
        Run.loadNativeLibrary();
    }

    private final byte[] original = FreshLoader.classFile(VersionA.class.getName());
    private final byte[] replacement =
        new String(FreshLoader.classFile(VersionB.class.getName()), StandardCharsets.ISO_8859_1)
            .replace("VersionB", "VersionA")
            .getBytes(StandardCharsets.ISO_8859_1);

    /** Returns JVMTI's error code. */
    private static native int redefine(Class<?> target, byte[] classFile);

    @Override
    void round() {
        check(VersionA.run(replacement) == 'A', "the old code to finish");
        check(VersionA.run(original) == 'B', "the new code to start");
    }

    static void install(byte[] classFile) {
        check(redefine(VersionA.class, classFile) == 0, "JVMTI to redefine the class");
    }

    static final class VersionA {
        static char run(byte[] next) {
            install(next);
            for (int i = 0; i < 20_000; i++) {
                sink = i;
            }
            return 'A';
        }
    }

    static final class VersionB {
        static char run(byte[] next) {
            int left = 20_000;
            install(next);
            while (left > 0) {
                sink = left--;
            }
            return 'B';
        }
    }
}
