package surefoot;

import java.util.function.IntUnaryOperator;

/** A collection arms the entry barrier of every compiled method; then many of them are called. */
final class EntryBarriers extends Workload {
    private final IntUnaryOperator[] copies = new IntUnaryOperator[300];

    EntryBarriers() throws ReflectiveOperationException {
        for (int i = 0; i < copies.length; i++) {
            copies[i] = (IntUnaryOperator) FreshLoader.instanceOf(Increment.class);
            for (int call = 0; call < 300; call++) {
                sink = copies[i].applyAsInt(call);
            }
        }
    }

    @Override
    void round() {
        System.gc();
        int count = 0;
        for (IntUnaryOperator copy : copies) {
            count = copy.applyAsInt(count);
        }
        check(count == copies.length, "one call of each copy");
    }

    public static final class Increment implements IntUnaryOperator {
        @Override
        public int applyAsInt(int x) {
            return x + 1;
        }
    }
}
