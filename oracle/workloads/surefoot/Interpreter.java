package surefoot;

/** Short calls of every kind, for an interpreter that mostly builds and removes frames. */
final class Interpreter extends Workload {
    interface Step {
        long next(long x);
    }

    private final Step step = x -> x + 1;

    @Override
    void round() {
        check(step.next(locked(manyLocals(1))) == 10, "one more than nine");
        check(manyLines(1) == 33, "33");
        check(Math.sqrt(Math.abs(-4.0)) == 2, "the root of four");
        check(deepOperands(1) == 12, "twelve");
        sink = hashCode();
    }

    /** On AArch64, the callee's whole frame fits into the operand stack that is not in use. */
    private static long deepOperands(long a) {
        a = same(a);
        return a + (a + (a + (a + (a + (a + (a + (a + (a + (a + (a + a))))))))));
    }

    private static long same(long a) {
        return a;
    }

    private static long manyLocals(long a) {
        long b = a, c = b, d = c, e = d, f = e, g = f, h = g;
        return a + b + c + d + e + f + g + h;
    }

    private synchronized long locked(long x) {
        return x + 1;
    }

    /** Makes no call, so its bytecode pointer is never saved in the frame. */
    private static int manyLines(int x) {
        x += 2;
        x *= 5;
        x -= 4;
        x <<= 2;
        x ^= 13;
        return x;
    }
}
