; A pool as the numbers of workers in each phase, for any number of threads and any sizes. pool_proof.smt2 has the claims.
;
; A step is one atomic effect. Its guard is only what the code enforces at that very moment: by a swap on ctl, by holding
; the main lock, or by being a worker in that phase. What the code merely read earlier (the queue, the sizes, a time-out)
; is left out, so this relation allows all that the code does, and more.

(define-const RUNNING Int 0)
(define-const SHUTDOWN Int 1)
(define-const STOP Int 2)
(define-const TIDYING Int 3)
(define-const TERMINATED Int 4)
(define-const CAPACITY Int 536870911)  ; 2^29 - 1

(declare-datatypes ((Pool 0)) (((pool
  (state Int) (count Int)  ; the ctl word
  (reserved Int) (idle Int) (holding Int) (running Int) (failed Int) (retired Int)
  (tidiers Int)            ; threads that have won the swap to TIDYING and not yet stored TERMINATED
  (hook_calls Int)))))     ; each of them calls `terminated` once

(define-const initial Pool (pool RUNNING 0 0 0 0 0 0 0 0 0))

; One worker changes phase. These are added to the count and to the six phases, in the order above.
(define-fun moves ((p Pool) (q Pool) (c Int) (a Int) (b Int) (h Int) (r Int) (f Int) (x Int)) Bool
  (= q (pool (state p) (+ (count p) c)
             (+ (reserved p) a) (+ (idle p) b) (+ (holding p) h) (+ (running p) r) (+ (failed p) f) (+ (retired p) x)
             (tidiers p) (hook_calls p))))
(define-const ONE_LESS Int (- 1))

; ctl is written, and no worker moves.
(define-fun writes ((p Pool) (q Pool) (new_state Int) (new_count Int) (more_tidiers Int) (more_calls Int)) Bool
  (= q (pool new_state new_count (reserved p) (idle p) (holding p) (running p) (failed p) (retired p)
             (+ (tidiers p) more_tidiers) (+ (hook_calls p) more_calls))))

; ---- The steps, under the names of the model's events ----

(define-fun reserve ((p Pool) (q Pool)) Bool
  (and (< (state p) STOP) (< (count p) CAPACITY) (moves p q 1 1 0 0 0 0 0)))

(define-fun register ((p Pool) (q Pool)) Bool  ; without a first task, or with one
  (and (< (state p) STOP) (> (reserved p) 0) (or (moves p q 0 ONE_LESS 1 0 0 0 0) (moves p q 0 ONE_LESS 0 1 0 0 0))))

(define-fun roll_back ((p Pool) (q Pool)) Bool
  (and (> (reserved p) 0) (moves p q ONE_LESS ONE_LESS 0 0 0 0 0)))

(define-fun dequeue ((p Pool) (q Pool)) Bool  ; and hand_off
  (and (> (idle p) 0) (moves p q 0 0 ONE_LESS 1 0 0 0)))

(define-fun start ((p Pool) (q Pool)) Bool
  (and (> (holding p) 0) (moves p q 0 0 0 ONE_LESS 1 0 0)))

(define-fun finish ((p Pool) (q Pool)) Bool  ; normally, or by an exception
  (and (> (running p) 0) (or (moves p q 0 0 1 0 ONE_LESS 0 0) (moves p q 0 0 0 0 ONE_LESS 1 0))))

(define-fun retire ((p Pool) (q Pool)) Bool
  (or (and (> (idle p) 0) (moves p q ONE_LESS 0 ONE_LESS 0 0 0 1))
      (and (> (failed p) 0) (moves p q ONE_LESS 0 0 0 0 ONE_LESS 1))))

(define-fun deregister ((p Pool) (q Pool)) Bool
  (and (> (retired p) 0) (moves p q 0 0 0 0 0 0 ONE_LESS)))

(define-fun advance_to ((p Pool) (q Pool) (target Int)) Bool
  (and (< (state p) target) (writes p q target (count p) 0 0)))
(define-fun advance ((p Pool) (q Pool)) Bool (or (advance_to p q SHUTDOWN) (advance_to p q STOP)))

(define-fun tidy ((p Pool) (q Pool)) Bool
  (and (>= (state p) SHUTDOWN) (< (state p) TIDYING) (= (count p) 0) (writes p q TIDYING 0 1 1)))

; A plain store, with no look at ctl: the proof shows that it overwrites nothing.
(define-fun terminate ((p Pool) (q Pool)) Bool
  (and (> (tidiers p) 0) (writes p q TERMINATED 0 ONE_LESS 0)))

; Every other event.
(define-fun stutter ((p Pool) (q Pool)) Bool (= p q))

(define-fun step ((p Pool) (q Pool)) Bool
  (or (reserve p q) (register p q) (roll_back p q) (dequeue p q) (start p q) (finish p q) (retire p q) (deregister p q)
      (advance p q) (tidy p q) (terminate p q) (stutter p q)))
