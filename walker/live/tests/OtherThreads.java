import java.lang.reflect.Method;
import java.util.concurrent.locks.LockSupport;

/**
 * The part of ApiTest that samples threads from outside, as a wall-clock profiler does. Each target
 * stays beneath a known number of frames of descend().
 */
final class OtherThreads {
    private static final int SHALLOW = 7, DEEP = 2500;
    private static volatile boolean isOver;
    static volatile Object sink;

    /** Returns the number by which the others know the calling thread, or its carrier. */
    private static native int enrol();
    private static native boolean hasEnv(int target, Object thread);
    private static native void expectFrames(int target, int descents, int times);
    private static native void expectRefusals(int target, int another);
    private static native void walkUntilGone(int target);

    private static final class Target implements Runnable {
        final int depth;
        final Runnable activity;
        volatile int number = -1;
        Thread thread;

        Target(int depth, Runnable activity) {
            this.depth = depth;
            this.activity = activity;
        }

        @Override
        public void run() {
            descend(depth);
        }

        /** After the yield, a virtual thread's frames are frozen. */
        private void descend(int left) {
            if (left > 1) {
                descend(left - 1);
                return;
            }
            Thread.yield();
            number = enrol();
            while (!isOver) {
                activity.run();
            }
        }

        Target start(Method starter) throws Exception {
            if (starter == null) {
                thread = new Thread(this);
                thread.setDaemon(true);
                thread.start();
            } else {
                thread = (Thread) starter.invoke(null, this);
            }
            while (number < 0) {
                Thread.sleep(1);
            }
            return this;
        }
    }

    static void test() throws Exception {
        Target parked = new Target(DEEP, LockSupport::park).start(null);
        Target busy = new Target(SHALLOW, () -> sink = new int[8]).start(null);
        expectFrames(parked.number, DEEP, 2);
        expectFrames(busy.number, SHALLOW, 20);
        expectRefusals(parked.number, busy.number);
        expect(hasEnv(busy.number, busy.thread) && !hasEnv(busy.number, parked.thread));
        if (Double.parseDouble(System.getProperty("java.specification.version")) >= 21) {
            Method starter = Thread.class.getMethod("startVirtualThread", Runnable.class);
            Target virtual = new Target(40, () -> sink = new int[8]).start(starter);
            expectFrames(virtual.number, 40, 20);
            expect(hasEnv(-1, virtual.thread));
        }

        isOver = true;
        LockSupport.unpark(parked.thread);
        walkUntilGone(parked.number);
        expect(hasEnv(-1, parked.thread) && hasEnv(-1, "no thread") && hasEnv(-1, null));
    }

    private static void expect(boolean condition) {
        if (!condition) {
            throw new AssertionError();
        }
    }
}
