;; guile busy.scm SECONDS: does in threads whatever changes the VM's stack or its code, and checks every result.
(use-modules (ice-9 control) (ice-9 threads) (srfi srfi-1) (system base compile) (system foreign))

(define (recurse depth)
  (if (zero? depth) 0 (+ 1 (recurse (- depth 1)))))

(define (garbage)
  (= 20000 (length (list-tabulate 20000 (lambda (n) (make-vector (modulo n 50) (number->string n)))))))

;; Guile 3.0.8 crashes, with or without judder, if one thread collects while another's stack grows.  So the jobs that
;; need a deep stack take turns with the others.
(define (in-turns deep-jobs other-jobs)
  (append (map (lambda (job) (join-thread (call-with-new-thread job))) deep-jobs)
          (map join-thread (map (lambda (job) (call-with-new-thread (lambda () (repeat job 0.2)))) other-jobs))))

;; A new thread's stack is moved each time that it grows.
(define (grow-stack)
  (= 1000000 (recurse 1000000)))

(define (coroutines)
  (define (count-up) (do ((n 0 (+ n 1))) ((= n 2000) 'done) (abort-to-prompt 'yield n)))
  (let resume ((next count-up) (sum 0))
    (let ((step (call-with-prompt 'yield next cons)))
      (if (pair? step) (resume (car step) (+ sum (cdr step))) (= sum 1999000)))))

(define (continuations)
  (= 500 (count (lambda (n) (= n (call/cc (lambda (return) (sort '(2 1) (lambda _ (return n))))))) (iota 500))))

(define (errors)
  (every (lambda (n) (catch #t (lambda () (hash-map->list car n) #f) (const #t))) (iota 500)))

(define (callbacks)
  (let ((through-c (pointer->procedure int (procedure->pointer int recurse (list int)) (list int))))
    (equal? (iota 300) (sort (map through-c (reverse (iota 300))) (lambda (a b) (< a b))))))

(define (fresh-code)
  (= 1000000 ((compile '(lambda (n) (let loop ((i 0)) (if (< i n) (loop (+ i 1)) i)))) 1000000)))

(define (repeat job seconds)
  (let ((end (+ (get-internal-real-time) (* seconds internal-time-units-per-second))))
    (let loop ()
      (and (job) (or (> (get-internal-real-time) end) (loop))))))

(define (all-jobs)
  (every identity (in-turns (list grow-stack callbacks fresh-code) (list garbage garbage coroutines continuations errors))))

(exit (repeat all-jobs (string->number (cadr (command-line)))))
