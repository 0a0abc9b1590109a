package surefoot;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.util.function.IntUnaryOperator;

/** Method handles that are not constants, so that calls go through each of the JVM's linkers. */
final class Handles extends Workload {
    static class Target implements IntUnaryOperator {
        static int byStatic(int x) {
            return x + 1;
        }

        int byVirtual(int x) {
            return x + 1;
        }

        final int bySpecial(int x) {
            return x + 1;
        }

        @Override
        public int applyAsInt(int x) {
            return x + 1;
        }
    }

    /** With it and the lambda, no compiler can bind a call ahead of time. */
    static final class Other extends Target {
        @Override
        int byVirtual(int x) {
            return 1 + x;
        }
    }

    private final MethodHandle[] handles;
    private final Method reflected = Target.class.getDeclaredMethod("byStatic", int.class);

    Handles() throws ReflectiveOperationException {
        MethodHandle direct = MethodHandles.lookup().unreflect(reflected);
        IntUnaryOperator lambda = x -> x + 1;
        handles = new MethodHandle[] {direct, bound(Target.class, "byVirtual", new Target()),
            bound(Target.class, "byVirtual", new Other()),
            bound(Target.class, "bySpecial", new Target()),
            bound(IntUnaryOperator.class, "applyAsInt", new Target()),
            bound(IntUnaryOperator.class, "applyAsInt", lambda),
            MethodHandles.filterReturnValue(direct, direct)};
    }

    private static MethodHandle bound(Class<?> holder, String name, Object receiver)
        throws ReflectiveOperationException {
        return MethodHandles.lookup()
            .findVirtual(holder, name, methodType(int.class, int.class))
            .bindTo(receiver);
    }

    @Override
    void round() throws Throwable {
        int count = (Integer) reflected.invoke(null, 0);
        for (MethodHandle handle : handles) {
            count = (int) handle.invokeExact(count);
        }
        check(count == 9, "nine increments");
    }
}
