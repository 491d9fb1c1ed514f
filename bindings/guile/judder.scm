;;; (judder): marks frames, and profiles chosen parts of a Guile program.  See docs/runtimes.md.

(define-module (judder)
  #:use-module (system foreign)
  #:export (mark-frame
            profile-start
            profile-stop
            profile-reset
            profile-active?
            profile-display
            call-with-profile))

;; The library that was installed with this file, or else the one that the loader finds.
(define libjudder
  (let* ((own-file (%search-load-path "judder.scm"))
         (beside (and own-file (string-append (dirname own-file) "/../../../../lib/libjudder.so.0"))))
    (dynamic-link (if (and beside (file-exists? beside))
                      (canonicalize-path beside)
                      "libjudder.so.0"))))

(define (c-function library result name . parameters)
  (pointer->procedure result (dynamic-func name library) parameters))

(define jd-frame (c-function libjudder void "jd_frame"))
(define jd-profile-start (c-function libjudder int "jd_profile_start"))
(define jd-profile-stop (c-function libjudder int "jd_profile_stop"))
(define jd-profile-reset (c-function libjudder int "jd_profile_reset"))
(define jd-profile-is-active (c-function libjudder int "jd_profile_is_active"))
(define jd-profile-print (c-function libjudder int "jd_profile_print" '*))
(define open-memstream (c-function (dynamic-link) '* "open_memstream" '* '*))
(define fclose (c-function (dynamic-link) int "fclose" '*))
(define free (c-function (dynamic-link) void "free" '*))

;; libjudder's functions return a negative errno.
(define* (check caller result #:optional message)
  (when (negative? result)
    (scm-error 'system-error caller "~A" (list (or message (strerror (- result)))) (list (- result)))))

(define (mark-frame)
  "Say that a frame has just been presented."
  (jd-frame)
  *unspecified*)

(define (profile-start)
  "Start the profile, for all threads.  Starts nest, and the stretches add up."
  (check "profile-start" (jd-profile-start)))

(define (profile-stop)
  "Undo one @code{profile-start}."
  (check "profile-stop" (jd-profile-stop) "The profile has not been started"))

(define (profile-reset)
  "Forget the results so far.  The profile must be stopped."
  (check "profile-reset" (jd-profile-reset) "The profile is running"))

(define (profile-active?)
  "Return true while the profile runs."
  (not (zero? (jd-profile-is-active))))

(define* (profile-display #:optional (port (current-output-port)))
  "Write the profile to @var{port}, as a table with a row for each procedure."
  (let* ((text (make-c-struct '(*) (list %null-pointer)))
         (size (make-c-struct (list size_t) '(0)))
         (stream (open-memstream text size)))
    (check "profile-display" (if (null-pointer? stream) (- ENOMEM) 0))
    (let ((result (jd-profile-print stream)))
      (fclose stream)
      (let ((table (pointer->string (dereference-pointer text) (car (parse-c-struct size (list size_t))) "UTF-8")))
        (free (dereference-pointer text))
        (check "profile-display" result)
        (display table port)))))

(define (call-with-profile thunk)
  "Call @var{thunk} with the profile running, and return its values."
  (dynamic-wind profile-start thunk profile-stop))
