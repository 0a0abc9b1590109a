package surefoot;

import java.lang.reflect.Method;
import java.util.function.IntUnaryOperator;

/** On a virtual thread, deoptimises a frame that has been thawed while its caller has not. */
final class FrozenCaller extends Workload {
    private static final int CALLS = 1500;

    private final Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);

    FrozenCaller() throws NoSuchMethodException {}

    @Override
    void round() throws ReflectiveOperationException, InterruptedException {
        IntUnaryOperator victim = (IntUnaryOperator) FreshLoader.instanceOf(Victim.class);
        Runnable task = () -> {
            for (int left = CALLS; left >= 0; left--) {
                check(
                    victim.applyAsInt(left) == (left == 0 ? -1 : left), "the new branch only once");
            }
        };
        ((Thread) start.invoke(null, task)).join();
    }

    public static final class Victim implements IntUnaryOperator {
        @Override
        public int applyAsInt(int left) {
            Thread.yield();
            return left == 0 ? -1 : left;
        }
    }
}
