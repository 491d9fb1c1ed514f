;; guile library.scm ROUNDS [times|calls]: puts Guile's own library to work on its own source.
;; With a second argument it runs under statprof, and prints a line for each procedure: name, file, line, samples and calls.
(use-modules (judder) (statprof) (ice-9 match) (ice-9 pretty-print) (ice-9 textual-ports) (srfi srfi-1)
             (sxml simple) (system vm debug) (system vm vm) (texinfo string-utils))

(define text (call-with-input-file (%search-load-path "srfi/srfi-1.scm") get-string-all))

(define (read-all port)
  (unfold eof-object? identity (lambda (_) (read port)) (read port)))

(define numbers (iota 1200))
(define page
  (call-with-output-string (lambda (port) (sxml->xml `(page ,@(map (lambda (n) `(p (@ (n ,n)) "a < b")) (iota 100))) port))))

(define (work rounds)
  (do ((round 0 (+ round 1))) ((= round rounds))
    (call-with-output-string
      (lambda (port) (for-each (lambda (form) (pretty-print form port)) (take (call-with-input-string text read-all) 20))))
    (lset-intersection (lambda (a b) (= a b)) numbers (reverse numbers))
    (fill-string (substring text 0 8000) #:line-width 40)
    (xml->sxml page)))

(define (print-row data)
  (let ((source ((@@ (statprof) call-data-source) data)))
    (format #t "~a\t~a\t~a\t~a\t~a~%" ((@@ (statprof) call-data-printable) data)
            (or (and source (source-file source)) "") (if source (source-line-for-user source) 0)
            (statprof-call-data-self-samples data) (or (statprof-call-data-calls data) 0))))

(work 1)
(match (cdr (command-line))
  ((rounds)
   (call-with-profile (lambda () (work (string->number rounds)))))
  ((rounds mode)
   ;; While it counts, it takes no samples, whose handler makes calls too.
   (if (string=? mode "calls") (statprof-reset 1000 0 #t) (statprof-reset 0 1000 #f))
   (set-vm-engine! (if (string=? mode "calls") 'debug 'regular))
   (call-with-vm (lambda () (statprof-start) (work (string->number rounds)) (statprof-stop)))
   (statprof-fold-call-data (lambda (data _) (print-row data)) #f)))
