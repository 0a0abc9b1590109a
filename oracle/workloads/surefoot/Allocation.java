package surefoot;

/** Allocations that the flags send through runtime stubs into the JVM. */
final class Allocation extends Workload {
    private final Object[] kept = new Object[4];
    private int length = 3;

    @Override
    void round() {
        kept[0] = new Object();
        kept[1] = new long[length];
        kept[2] = new String[length];
        int[][] grid = new int[length][length];
        kept[3] = grid;
        check(grid[2][2] == 0, "zeroed memory");
    }
}
