// Code that is compiled and deoptimised while threads run it. The JVM finds null pointers, division
// by zero and stack overflows by their signals.
import java.util.TreeMap;
import java.util.function.LongUnaryOperator;

public class Tiers {
    static long apply(LongUnaryOperator step, long[] seed, long divisor) {
        long value = seed[0] / divisor;
        for (int i = 0; i < 50; i++) value = step.applyAsLong(value);
        return value;
    }

    static long work(LongUnaryOperator step) {
        TreeMap<Long, Long> kept = new TreeMap<>();
        long faults = 0;
        for (long i = 1; i <= 30000; i++) {
            try {
                kept.put(i % 500, apply(step, i % 7000 == 0 ? null : new long[] {i}, i % 9000));
            } catch (NullPointerException | ArithmeticException error) {
                faults++;
            }
        }
        return kept.hashCode() * 100L + faults;
    }

    static int overflow() {
        return overflow() + 1;
    }

    public static void main(String[] arguments) throws Exception {
        System.out.println(work(x -> x * 31 + 7));
        long[] other = new long[1];
        Thread thread = new Thread(() -> other[0] = work(x -> x ^ x << 5));
        thread.start();
        System.out.println(work(x -> x / 3 + 11));
        System.gc();
        thread.join();
        System.out.println(other[0]);
        try {
            overflow();
        } catch (StackOverflowError error) {
            System.out.println("overflowed");
        }
        System.out.println(new ProcessBuilder("sh", "-c", "exit 5").start().waitFor());
    }
}
