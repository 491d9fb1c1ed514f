;; For host.c.
(define (inner) (+ 1 (host-work)))
(define (outer) (+ 1 (host-call inner)))
