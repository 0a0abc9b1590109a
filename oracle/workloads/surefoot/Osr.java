package surefoot;

import java.util.function.IntUnaryOperator;

/** On-stack replacement, once for each frame of a recursion that began in the interpreter. */
final class Osr extends Workload {
    @Override
    void round() throws ReflectiveOperationException {
        IntUnaryOperator loops = (IntUnaryOperator) FreshLoader.instanceOf(Loops.class);
        check(loops.applyAsInt(80) == 80 * 780, "eighty sums of 0 to 39");
    }

    public static final class Loops implements IntUnaryOperator {
        @Override
        public int applyAsInt(int depth) {
            int sum = depth > 1 ? applyAsInt(depth - 1) : 0;
            // The monitor has to move to the compiled frame too.
            synchronized (this) {
                for (int i = 0; i < 40; i++) {
                    sum += i;
                }
            }
            return sum;
        }
    }
}
