package surefoot;

/** Call sites with several receiver classes (vtable and itable stubs) and with just one. */
final class Dispatch extends Workload {
    interface Sided {
        int sides();
    }

    abstract static class Shape implements Sided {
        abstract int corners();

        @Override
        public int sides() {
            return corners();
        }
    }

    static final class Circle extends Shape {
        @Override
        int corners() {
            return 0;
        }

        @Override
        public int sides() {
            return 1;
        }
    }

    static final class Triangle extends Shape {
        @Override
        int corners() {
            return 3;
        }
    }

    static final class Square extends Shape {
        @Override
        int corners() {
            return 4;
        }
    }

    private final Shape[] shapes = {new Circle(), new Triangle(), new Square()};
    private final Sided[] sided = {shapes[0], shapes[1], shapes[2], () -> 2};

    @Override
    void round() {
        int sum = shapes[1].corners();
        for (Shape shape : shapes) {
            sum += shape.corners();
        }
        for (Sided each : sided) {
            sum += each.sides();
        }
        check(sum == 20, "twenty corners and sides");
    }
}
