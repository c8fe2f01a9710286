; CROSS + ROADS = DANGER, column by column, with digits in unary.

(defrel (sumo a b total)
  (conde
    ((== a '()) (== total b))
    ((fresh (a-1 total-1)
       (== a `(i . ,a-1))
       (== total `(i . ,total-1))
       (sumo a-1 b total-1)))))

(defrel (drawo digit pool rest)
  (fresh (first others)
    (== pool `(,first . ,others))
    (conde
      ((== digit first) (== rest others))
      ((fresh (kept)
         (== rest `(,first . ,kept))
         (drawo digit others kept))))))

(defrel (digitso limit digits)
  (conde
    ((== limit '()) (== digits '()))
    ((fresh (lower rest)
       (== limit `(i . ,lower))
       (== digits `(,lower . ,rest))
       (digitso lower rest)))))

(defrel (columno carry-in a b digit carry-out)
  (fresh (partial total)
    (sumo carry-in a partial)
    (sumo partial b total)
    (conde
      ((== carry-out '()) (== total digit))
      ((== carry-out '(i)) (== total `(i i i i i i i i i i . ,digit))))))

(run* (c r o s a d n g e)
  (fresh (p0 p1 p2 p3 p4 p5 p6 p7 p8 p9 c1 c2 c3 c4)
    (digitso '(i i i i i i i i i i) p0)
    (drawo c p0 p1) (drawo o p1 p2) (drawo a p2 p3)
    (drawo s p3 p4) (drawo d p4 p5) (drawo r p5 p6)
    (columno '() s s r c1)
    (drawo e p6 p7)
    (columno c1 s d e c2)
    (drawo g p7 p8)
    (columno c2 o a g c3)
    (drawo n p8 p9)
    (columno c3 r o n c4)
    (=/= d '())
    (columno c4 c r a d)))
