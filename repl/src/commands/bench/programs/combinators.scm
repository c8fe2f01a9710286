; Terms of the S and K combinators that have the type of composition.

(defrel (typeo term type)
  (conde
    ((fresh (a b)
       (== term 'k)
       (== type `(,a -> (,b -> ,a)))))
    ((fresh (a b c)
       (== term 's)
       (== type `((,a -> (,b -> ,c)) -> ((,a -> ,b) -> (,a -> ,c))))))
    ((fresh (f x from)
       (== term `(,f ,x))
       (typeo f `(,from -> ,type))
       (typeo x from)))))

(run 1500 (term)
  (typeo term '((b -> c) -> ((a -> b) -> (a -> c)))))
