package surefoot;

/** Loads and stores of references while a concurrent collection is always under way. */
final class Barriers extends Workload {
    static final class Node {
        Node next;
        Object payload;
    }

    private static final int NODES = 50_000;

    private Node cursor = new Node();

    Barriers() {
        Node last = cursor;
        for (int i = 1; i < NODES; i++) {
            last.next = new Node();
            last = last.next;
        }
        last.next = cursor;
        startDaemon("collector", () -> {
            while (running()) {
                System.gc();
            }
        });
    }

    @Override
    void round() {
        Node node = cursor;
        for (int i = 0; i < 100; i++) {
            node.payload = new int[] {i};
            node = node.next;
        }
        check(node != cursor, "a ring longer than one round");
        cursor = node;
    }
}
