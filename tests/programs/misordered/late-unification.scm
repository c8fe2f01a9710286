; The recursive call comes before the unification that would bound it.
(defrel (splito front back whole)
  (conde
    ((== front '()) (== back whole))
    ((fresh (item front-rest whole-rest)
       (splito front-rest back whole-rest)
       (== front (cons item front-rest))
       (== whole (cons item whole-rest))))))

(run* (front back) (splito front back '(a b)))
