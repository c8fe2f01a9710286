; Ackermann's function on unary numbers: one long, deep and deterministic computation.

(defrel (ackermanno m n value)
  (conde
    ((== m '()) (== value `(s . ,n)))
    ((fresh (m-1)
       (== m `(s . ,m-1))
       (conde
         ((== n '()) (ackermanno m-1 '(s) value))
         ((fresh (n-1 inner)
            (== n `(s . ,n-1))
            (ackermanno m n-1 inner)
            (ackermanno m-1 inner value))))))))

(run* (value)
  (ackermanno '(s s s) '(s s s s s s) value))
