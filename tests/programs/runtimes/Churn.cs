// For the given seconds, threads allocate, compile new methods, throw, and check their results. Threads come and go.
// With 0 seconds it prints the settings that it and a child see, and exits.
using System;
using System.Diagnostics;
using System.Linq;
using System.Linq.Expressions;
using System.Threading;

record Tree(Tree Left, Tree Right);

static class Churn {
    static Tree BuildTree(int depth) => depth > 0 ? new(BuildTree(depth - 1), BuildTree(depth - 1)) : new(null, null);

    static int CountNodes(Tree tree) => tree.Left is null ? 1 : 1 + CountNodes(tree.Left) + CountNodes(tree.Right);

    static void Require(bool isRight) {
        if (!isRight)
            Environment.FailFast("wrong result");
    }

    static void RunFreshCode(int round) {
        var number = Expression.Parameter(typeof(int));
        var divide = Expression.Lambda<Func<int, int>>(Expression.Divide(Expression.Constant(round), number), number);
        var compiled = divide.Compile();
        Require(compiled(1) == round);
        try {
            Require(compiled(0) < 0);
        } catch (DivideByZeroException) {
        }
    }

    static void ChurnForASecond() {
        var kept = new Tree[64];
        var clock = Stopwatch.StartNew();
        for (int round = 0; clock.ElapsedMilliseconds < 1000; round++) {
            Require(CountNodes(kept[round % 64] = BuildTree(13)) == (1 << 14) - 1);
            RunFreshCode(round);
        }
    }

    static void Main(string[] words) {
        var clock = Stopwatch.StartNew();
        for (int count = 0; clock.Elapsed.TotalSeconds < int.Parse(words[0]); count++) {
            var threads = Enumerable.Range(0, 3).Select(_ => new Thread(ChurnForASecond) { Name = $"churn {count}" }).ToList();
            threads.ForEach(thread => thread.Start());
            threads.ForEach(thread => thread.Join());
        }
        if (words[0] != "0")
            return;
        foreach (string name in Environment.GetEnvironmentVariables().Keys)
            Console.WriteLine($"{name}={Environment.GetEnvironmentVariable(name)}");
        Process.Start("env").WaitForExit();
        Console.WriteLine($"pid {Environment.ProcessId}");
    }
}
