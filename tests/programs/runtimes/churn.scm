;; Makes garbage in three threads, and prints a sum and then how many collections there were.
(use-modules (ice-9 threads))

(define (churn rounds)
  (let loop ((left rounds) (sum 0))
    (if (zero? left)
        sum
        (loop (- left 1) (+ sum (apply + (iota 1000)))))))

(define workers (map (lambda (rounds) (call-with-new-thread (lambda () (churn rounds)))) '(500 600)))
(format #t "~a~%" (apply + (churn 700) (map join-thread workers)))
(gc)
(gc-disable)
(format #t "~a~%" (assq-ref (gc-stats) 'gc-times))
