// A fixed piece of work: deep calls, and allocation.
using System;
using System.Diagnostics;
using System.Linq;

static class Script {
    static int Fibonacci(int number) => number < 2 ? number : Fibonacci(number - 1) + Fibonacci(number - 2);

    static int BuildWords(int count) => Enumerable.Range(0, count).Select(number => $"word {number}").ToList().Count;

    static void Main() {
        var clock = Stopwatch.StartNew();
        for (int turn = 0; turn < 20; turn++) {
            Fibonacci(35);
            BuildWords(300_000);
        }
        Console.WriteLine($"seconds {clock.Elapsed.TotalSeconds}");
    }
}
