// A fixed mix of calls, allocation and library work, some 40 frames deep.
import java.util.HashMap;
import java.util.Map;

public class Script {
    static int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }

    static int countWords() {
        Map<String, Integer> counts = new HashMap<>();
        for (int index = 0; index < 400000; index++) counts.merge("word" + index % 5000, 1, Integer::sum);
        return counts.size();
    }

    static int nest(int depth) {
        return depth == 0 ? fibonacci(32) + countWords() : nest(depth - 1) + 1;
    }

    public static void main(String[] words) {
        long start = System.nanoTime();
        long sum = 0;
        for (int round = 0; round < 80; round++) sum += nest(20);
        System.out.println("sum " + sum + "\nseconds " + (System.nanoTime() - start) / 1e9);
    }
}
