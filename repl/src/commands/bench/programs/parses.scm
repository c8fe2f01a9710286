; Every way to bracket a formula so that it is a false implication.

(defrel (applyo operator left right value)
  (conde
    ((== operator 'and) (conde ((== left #t) (== value right)) ((== left #f) (== value #f))))
    ((== operator 'or) (conde ((== left #t) (== value #t)) ((== left #f) (== value right))))
    ((== operator 'then) (conde ((== left #t) (== value right)) ((== left #f) (== value #t))))))

(defrel (splito tokens before operator after)
  (fresh (operand next rest)
    (== tokens `(,operand ,next . ,rest))
    (conde
      ((== before `(,operand)) (== operator next) (== after rest))
      ((fresh (more)
         (== before `(,operand ,next . ,more))
         (splito rest more operator after))))))

(defrel (parseo tokens tree value)
  (conde
    ((== tokens `(,value)) (== tree value))
    ((fresh (before operator after left right l r)
       (== tree `(,operator ,left ,right))
       (splito tokens before operator after)
       (parseo before left l)
       (parseo after right r)
       (applyo operator l r value)))))

(run* (tree)
  (fresh (left right)
    (parseo '(#t or #f and #t or #t and #f then #t or #f and #t or #t and #t then #f or #f) tree #f)
    (== tree `(then ,left ,right))))
