;; Makes known numbers of calls: in a profile, outside it, in threads, and past errors and signals.
(use-modules (judder) (ice-9 threads))

(define (fibonacci n)
  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (- n 2)))))

(define (forgotten) 1)
(define (outside) 2)
(define (in-thread) (string-reverse "abc"))
(define (fail) (throw 'failed))
(define (repeat count thunk)
  (do ((done 0 (+ done 1))) ((= done count))
    (thunk)))

(define (refused? thunk)
  (catch 'system-error (lambda () (thunk) #f) (const #t)))

(call-with-profile (lambda () (repeat 5 forgotten)))
(profile-reset)
(repeat 7 outside)
(profile-start)
(write (list (profile-active?) (refused? profile-reset)))
(repeat 3 (lambda () (catch 'failed fail noop)))
(for-each join-thread (map (lambda (count) (call-with-new-thread (lambda () (repeat count in-thread)))) '(1000 234)))
(fibonacci 20)
(profile-stop)
(write (list (profile-active?) (refused? profile-stop)))
(newline)
(profile-display)
