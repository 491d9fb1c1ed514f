;; guile game.scm SCENE.  Each scene is late in frame 10, or hangs there.
(use-modules (judder) (ice-9 rdelim))

(define (add-up count)
  (let loop ((left count) (sum 0))
    (if (zero? left) sum (loop (- left 1) (logand (+ sum left) #xffff)))))

(define (find-path)
  (let ((end (+ (get-internal-run-time) (quotient internal-time-units-per-second 4))))
    (while (< (get-internal-run-time) end)
      (add-up 1000000))))

(define (save-game)
  (usleep 200000)
  'saved)

;; C calls this, so its frame stands above a native one.
(define (compare-slowly a b)
  (save-game)
  (< a b))

(define (rank-scores)
  (list (sort (list 2 1) compare-slowly)))

(define (ask-player)
  (list (read-line)))

(define (update frame scene)
  (when (= frame 10)
    (scene))
  (usleep 10000)
  (mark-frame))

(define (play scene)
  (do ((frame 0 (+ frame 1))) ((= frame 20))
    (update frame scene)))

(play (module-ref (current-module) (string->symbol (cadr (command-line)))))
