; Claims about pool.smt2. Run: cat pool.smt2 pool_proof.smt2 | z3 -in
;
; Each query is announced by an echo. A theorem asserts its own negation, so it must be unsat. A possibility must be sat.

(define-fun holds_a_place ((p Pool)) Int (+ (reserved p) (idle p) (holding p) (running p) (failed p)))

(define-fun invariant ((p Pool)) Bool
  (and (<= RUNNING (state p) TERMINATED)
       (>= (reserved p) 0) (>= (idle p) 0) (>= (holding p) 0) (>= (running p) 0) (>= (failed p) 0) (>= (retired p) 0)
       (= (count p) (holds_a_place p))
       (<= (count p) CAPACITY)
       (=> (>= (state p) TIDYING) (= (count p) 0))
       (= (tidiers p) (ite (= (state p) TIDYING) 1 0))
       (= (hook_calls p) (ite (>= (state p) TIDYING) 1 0))))

(declare-const p Pool)
(declare-const q Pool)

; ---- The invariant is inductive, so it holds in every state that can be reached ----

(echo "theorem invariant: it holds at the start")
(push) (assert (not (invariant initial))) (check-sat) (pop)

(push)
(assert (and (invariant p) (step p q)))

(echo "theorem invariant: every step keeps it")
(push) (assert (not (invariant q))) (check-sat) (pop)

; ---- So these hold of every step that can be taken ----

(echo "theorem state_never_falls: no step lowers the state")
(push) (assert (not (<= (state p) (state q)))) (check-sat) (pop)

(echo "theorem count_matches_workers: the count is the workers that hold a place")
(push) (assert (not (= (count q) (holds_a_place q)))) (check-sat) (pop)

(echo "theorem ctl_packing: the count stays within its 29 bits")
(push) (assert (not (<= 0 (count q) CAPACITY))) (check-sat) (pop)

(echo "theorem no_worker_after_stop: from STOP on, none is reserved or registered")
(define-fun registered ((p Pool)) Int (+ (idle p) (holding p) (running p) (failed p) (retired p)))
(push)
(assert (not (=> (>= (state p) STOP) (and (<= (reserved q) (reserved p)) (<= (registered q) (registered p))))))
(check-sat)
(pop)

(echo "theorem terminates_at_zero_workers: from TIDYING on, no worker holds a place or runs a task")
(push) (assert (not (=> (>= (state q) TIDYING) (= 0 (count q) (holds_a_place q) (running q))))) (check-sat) (pop)

(echo "theorem terminated_once: the hook is called at most once, and once by TERMINATED")
(push) (assert (not (and (<= (hook_calls q) 1) (=> (= (state q) TERMINATED) (= (hook_calls q) 1))))) (check-sat) (pop)
(pop)

; ---- None of that is vacuous: each kind of step can be taken, within five steps of the start ----

(declare-const p1 Pool) (declare-const p2 Pool) (declare-const p3 Pool) (declare-const p4 Pool)
(assert (and (step initial p1) (step p1 p2) (step p2 p3) (step p3 p4) (step p4 p)))

(echo "possible reserve") (push) (assert (reserve p q)) (check-sat) (pop)
(echo "possible register") (push) (assert (register p q)) (check-sat) (pop)
(echo "possible roll_back") (push) (assert (roll_back p q)) (check-sat) (pop)
(echo "possible dequeue") (push) (assert (dequeue p q)) (check-sat) (pop)
(echo "possible start") (push) (assert (start p q)) (check-sat) (pop)
(echo "possible finish") (push) (assert (finish p q)) (check-sat) (pop)
(echo "possible retire") (push) (assert (retire p q)) (check-sat) (pop)
(echo "possible deregister") (push) (assert (deregister p q)) (check-sat) (pop)
(echo "possible advance") (push) (assert (advance p q)) (check-sat) (pop)
(echo "possible tidy") (push) (assert (tidy p q)) (check-sat) (pop)
(echo "possible terminate") (push) (assert (terminate p q)) (check-sat) (pop)
