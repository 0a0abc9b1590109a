import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;

/** Calls the checks of api_test.c from stacks that are known. */
public final class ApiTest {
    private static final int DEEP = 3000;
    private static Object nothing;

    static native void compareWithJvmti();
    static native void expectMixedFrames(int recursions);
    static native void walkUnmappedStack();
    static native void countRequests();
    static native void replaceLibraries(String folder);
    static native void holdDeliveries();
    public static native void requestTrace();
    static native void expectDelivered(String className, String method);

    public static void main(String[] args) throws Exception {
        replaceLibraries(args[0]);
        for (int i = 0; i < 3000; i++) {
            descend(i % 7, false);
        }
        descend(DEEP, true);
        Redefining.test();
        OtherThreads.test();
        walkUnmappedStack();
        expectTheJvmsOwnFaults();
        countRequests();
        expectNamesOfAnUnloadedClass();
    }

    private static void descend(int left, boolean isDeep) {
        if (left > 0) {
            descend(left - 1, isDeep);
            return;
        }
        compareWithJvmti();
        if (isDeep) {
            expectMixedFrames(DEEP + 1);
        }
    }

    private static void expectTheJvmsOwnFaults() {
        try {
            throw new AssertionError(nothing.hashCode());
        } catch (NullPointerException expected) {
            try {
                descend(Integer.MAX_VALUE, false);
            } catch (StackOverflowError alsoExpected) {
                return;
            }
        }
        throw new AssertionError("no overflow");
    }

    public static final class Fleeting implements Runnable {
        @Override
        public void run() {
            requestTrace();
        }
    }

    static byte[] classFile(String name) throws IOException {
        try (InputStream in = ClassLoader.getSystemResourceAsStream(name + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return bytes;
        }
    }

    private static final class Loader extends ClassLoader {
        Class<?> copyOf(String name) throws IOException {
            byte[] bytes = classFile(name);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    private static WeakReference<Class<?>> runFleeting() throws Exception {
        Class<?> type = new Loader().copyOf("ApiTest$Fleeting");
        ((Runnable) type.getConstructor().newInstance()).run();
        return new WeakReference<>(type);
    }

    private static void expectNamesOfAnUnloadedClass() throws Exception {
        holdDeliveries();
        WeakReference<Class<?>> type = runFleeting();
        for (int i = 0; i < 3; i++) {
            System.gc();
        }
        if (type.get() != null) {
            throw new AssertionError("the class is still loaded");
        }
        expectDelivered("ApiTest$Fleeting", "run");
    }
}
