; The arithmetic of src/tpe/detail/pool/ctl.h, over 32-bit words, for every state and every count up to the capacity. It is
; what lets pool.py treat the word as two integers. Run: z3 ctl.smt2

(set-logic QF_BV)

(define-sort Word () (_ BitVec 32))
(define-const ONE Word #x00000001)
(define-const COUNT_BITS Word (_ bv29 32))
(define-const CAPACITY Word (bvsub (bvshl ONE COUNT_BITS) ONE))

; States are numbered 0 (running) to 4 (terminated).
(define-fun pack ((state Word) (count Word)) Word (bvor (bvshl (bvsub state ONE) COUNT_BITS) count))
(define-fun state_of ((ctl Word)) Word (bvadd (bvashr ctl COUNT_BITS) ONE))
(define-fun count_of ((ctl Word)) Word (bvand ctl CAPACITY))
(define-fun is_running ((ctl Word)) Bool (bvslt ctl #x00000000))
(define-fun has_reached ((ctl Word) (state Word)) Bool (bvsge ctl (pack state #x00000000)))

(declare-const state Word)
(declare-const count Word)
(declare-const other_state Word)
(define-const ctl Word (pack state count))
(assert (and (bvule state #x00000004) (bvule other_state #x00000004) (bvule count CAPACITY)))

(echo "theorem ctl_packing: the state and the count come back out")
(push 1) (assert (not (and (= (state_of ctl) state) (= (count_of ctl) count)))) (check-sat) (pop 1)

(echo "theorem ctl_packing: a signed comparison orders the states, whatever the count")
(push 1) (assert (not (= (has_reached ctl other_state) (bvuge state other_state)))) (check-sat) (pop 1)

(echo "theorem ctl_packing: the word is negative exactly in RUNNING")
(push 1) (assert (not (= (is_running ctl) (= state #x00000000)))) (check-sat) (pop 1)

(echo "theorem ctl_packing: below the capacity, adding one changes only the count, and does not overflow")
(push 1)
(assert (bvult count CAPACITY))
(assert (not (and (= (bvadd ctl ONE) (pack state (bvadd count ONE))) (bvsgt (bvadd ctl ONE) ctl))))
(check-sat)
(pop 1)

(echo "theorem ctl_packing: above zero, subtracting one changes only the count, and does not overflow")
(push 1)
(assert (bvugt count #x00000000))
(assert (not (and (= (bvsub ctl ONE) (pack state (bvsub count ONE))) (bvslt (bvsub ctl ONE) ctl))))
(check-sat)
(pop 1)

(echo "possible overflow: at the capacity, adding one would change the state")
(push 1) (assert (distinct (state_of (bvadd ctl ONE)) state)) (check-sat) (pop 1)
