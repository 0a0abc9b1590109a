package surefoot;

import java.util.function.IntUnaryOperator;

/**
 * Classes that are initialised, compiled and unloaded, so that their memory and code are reused.
 */
final class Unloading extends Workload {
    // Older JVMs crash if a class goes before JVMTI has reported its code, so each outlives a
    // round.
    private final IntUnaryOperator[] recent = new IntUnaryOperator[20];

    @Override
    void round() throws ReflectiveOperationException {
        for (int copy = 0; copy < recent.length; copy++) {
            IntUnaryOperator adder = (IntUnaryOperator) FreshLoader.instanceOf(Adder.class);
            recent[copy] = adder;
            for (int i = 0; i < 8000; i++) {
                check(adder.applyAsInt(i) == i + 3, "three initialisers to have run");
            }
        }
        System.gc();
    }

    public static final class Adder implements IntUnaryOperator {
        static final int TERM = Middle.TERM + 1;

        @Override
        public int applyAsInt(int x) {
            return x + TERM;
        }
    }

    static final class Middle { static final int TERM = Inner.TERM + 1; }

    static final class Inner { static final int TERM = Integer.parseInt("1"); }
}
