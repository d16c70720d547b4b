; StealingQueue::empty, for any number of lanes and threads: each answer is true of all the lanes at one moment of the call.
; It is what lets pool.py and wake_up.py treat the lanes as one number of queued tasks. Run: z3 lanes.smt2
;
; A round visits the lanes one by one while other threads push and pop. The lanes are three groups, each with the sums of
; its counters: those that the round has passed, the one that it is at, and those ahead. A new lane has counters of 0, and
; joins those passed, since the list grows at its head. The second round begins at the head again, so it has every lane ahead.

(set-logic QF_LIA)

; A state, and with a 2, the state after one step.
(declare-const pops_passed Int) (declare-const pops_here Int) (declare-const pops_ahead Int)
(declare-const pushes_passed Int) (declare-const pushes_here Int) (declare-const pushes_ahead Int)
(declare-const pops_passed2 Int) (declare-const pops_here2 Int) (declare-const pops_ahead2 Int)
(declare-const pushes_passed2 Int) (declare-const pushes_here2 Int) (declare-const pushes_ahead2 Int)
(declare-const sum Int) (declare-const sum2 Int) ; of what this round has read

; The totals at the moment between the rounds, and what the first round's sum came to.
(declare-const pops_between Int) (declare-const pushes_between Int) (declare-const all_popped Int)

(assert (and (<= 0 pops_passed pushes_passed) (<= 0 pops_here pushes_here) (<= 0 pops_ahead pushes_ahead)))
(assert (<= 0 pops_between pushes_between))

; Any pushes and pops of other threads.
(define-const pops_rise Bool (and (<= pops_passed pops_passed2) (<= pops_here pops_here2) (<= pops_ahead pops_ahead2)))
(define-const pushes_rise Bool (and (<= pushes_here pushes_here2) (<= pushes_ahead pushes_ahead2)))
(define-const others_act Bool (and pops_rise pushes_rise (= sum2 sum)))

; A round reads one counter of the lane that it is at, and goes on to the next.
(define-const goes_on Bool (and
  (= pops_passed2 (+ pops_passed pops_here)) (= (+ pops_here2 pops_ahead2) pops_ahead)
  (= pushes_passed2 (+ pushes_passed pushes_here)) (= (+ pushes_here2 pushes_ahead2) pushes_ahead)))
(define-const reads_pops Bool (and goes_on (= sum2 (+ sum pops_here))))
(define-const reads_pushes Bool (and goes_on (= sum2 (+ sum pushes_here))))

(define-const begins Bool (and (= sum 0) (= pushes_passed 0)))
(define-const has_ended Bool (= 0 pushes_here pushes_ahead))

; What each round keeps true.
(define-fun first_round ((read Int) (passed Int)) Bool (<= read passed))
(define-fun second_round ((read Int) (here Int) (ahead Int)) Bool (>= (+ read here ahead) pushes_between))

(echo "theorem no_stranded_task: the first round never counts more pops than the lanes that it has passed have had")
(push 1)
(assert (not (and (=> begins (first_round sum pops_passed))
                  (=> (and (first_round sum pops_passed) (or others_act reads_pops)) (first_round sum2 pops_passed2)))))
(check-sat)
(pop 1)

(echo "theorem no_stranded_task: the second round will count every push that came before it")
(push 1)
(assert (not (and (=> (and begins (= pushes_between (+ pushes_here pushes_ahead))) (second_round sum pushes_here pushes_ahead))
                  (=> (and (second_round sum pushes_here pushes_ahead) (or others_act reads_pushes))
                      (second_round sum2 pushes_here2 pushes_ahead2)))))
(check-sat)
(pop 1)

(define-const says_empty Bool (and (first_round all_popped pops_between) (second_round sum pushes_here pushes_ahead)
                                   has_ended (= all_popped sum)))

(echo "theorem no_stranded_task: if the two sums are equal, no task was queued between the rounds")
(push 1) (assert (and says_empty (< pops_between pushes_between))) (check-sat) (pop 1)

; It says no if a lane's pushes, read later, are more than its pops, read earlier. If the sums differ, that is so of some lane.
(echo "theorem no_stranded_task: if it says no, that lane had a task at the first read, or got one before the second")
(push 1)
(assert (and others_act (distinct pops_here pushes_here2)))
(assert (not (or (< pops_here pushes_here) (< pushes_here pushes_here2))))
(check-sat)
(pop 1)

(echo "possible answer: it can say yes of lanes that have been used")
(push 1) (assert (and says_empty (> sum 0))) (check-sat) (pop 1)
