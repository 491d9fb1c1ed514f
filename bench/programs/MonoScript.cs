// A fixed mix of calls, allocation and library work, some 40 frames deep.
using System;
using System.Collections.Generic;
using System.Diagnostics;

class Script {
    static int Fibonacci(int n) {
        return n < 2 ? n : Fibonacci(n - 1) + Fibonacci(n - 2);
    }

    static int CountWords() {
        var counts = new Dictionary<string, int>();
        for (int index = 0; index < 200000; index++) {
            string word = "word" + index % 5000;
            int count;
            counts.TryGetValue(word, out count);
            counts[word] = count + 1;
        }
        return counts.Count;
    }

    static int Nest(int depth) {
        return depth == 0 ? Fibonacci(32) + CountWords() : Nest(depth - 1) + 1;
    }

    static void Main() {
        var clock = Stopwatch.StartNew();
        long sum = 0;
        for (int round = 0; round < 50; round++) sum += Nest(20);
        Console.WriteLine(FormattableString.Invariant($"sum {sum}\nseconds {clock.Elapsed.TotalSeconds}"));
    }
}
