package surefoot;

import java.util.function.IntBinaryOperator;

/** Compiles a recursion and then, at its bottom, breaks what every one of its frames assumed. */
final class Deoptimization extends Workload {
    private static final int DEPTH = 30;
    private static final int NOTHING = 0, LOAD_SUBCLASS = 1, TAKE_NEW_BRANCH = 2;

    @Override
    void round() throws ReflectiveOperationException {
        // With the flags' thresholds, 10 descents reach C1 and 80 reach C2.
        surprise(10, LOAD_SUBCLASS);
        surprise(80, LOAD_SUBCLASS);
        surprise(80, TAKE_NEW_BRANCH);
    }

    private static void surprise(int descents, int event) throws ReflectiveOperationException {
        IntBinaryOperator victim = (IntBinaryOperator) FreshLoader.instanceOf(Victim.class);
        for (int i = 0; i < descents; i++) {
            check(victim.applyAsInt(DEPTH, NOTHING) == DEPTH, "one for each frame");
        }
        check(victim.applyAsInt(DEPTH, event) == 2 * DEPTH, "each frame to see the change");
    }

    public static class One {
        int value() {
            return 1;
        }
    }

    public static final class Two extends One {
        /** Keeps the verifier from loading this class along with Victim. */
        static One create() {
            return new Two();
        }

        @Override
        int value() {
            return 2;
        }
    }

    public static final class Victim implements IntBinaryOperator {
        One term = new One();
        boolean doubled;
        volatile int progress;

        @Override
        public int applyAsInt(int depth, int event) {
            int below = inlined(depth, event);
            return below + (doubled ? 2 : term.value());
        }

        int inlined(int depth, int event) {
            return depth == 1 ? bottom(event) : applyAsInt(depth - 1, event);
        }

        int bottom(int event) {
            doubled = event == TAKE_NEW_BRANCH;
            if (event == LOAD_SUBCLASS) {
                term = Two.create();
                // Stays here while the callers await deoptimization.
                for (int i = 0; i < 5000; i++) {
                    progress = i;
                }
            }
            return 0;
        }
    }
}
