;; A fixed piece of work: deep calls, and allocation.
(define (fibonacci n)
  (if (< n 2) n (+ (fibonacci (- n 1)) (fibonacci (- n 2)))))

(define (build-words count)
  (length (sort (map number->string (iota count)) string<?)))

(define start (get-internal-real-time))
(do ((round 0 (+ round 1))) ((= round 20))
  (fibonacci 33)
  (build-words 20000))
(format #t "seconds ~a~%" (/ (- (get-internal-real-time) start) 1.0 internal-time-units-per-second))
