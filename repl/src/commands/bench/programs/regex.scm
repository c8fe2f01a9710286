; Regular expressions that match each of three words.

(defrel (matcho regex input rest)
  (conde
    ((symbolo regex) (== input `(,regex . ,rest)))
    ((fresh (first second middle)
       (== regex `(seq ,first ,second))
       (matcho first input middle)
       (matcho second middle rest)))
    ((fresh (one other)
       (== regex `(alt ,one ,other))
       (conde ((matcho one input rest)) ((matcho other input rest)))))
    ((fresh (body)
       (== regex `(star ,body))
       (conde
         ((== input rest))
         ((fresh (middle)
            (=/= input middle)
            (matcho body input middle)
            (matcho regex middle rest))))))))

(run 3000 (regex)
  (matcho regex '(a b c) '())
  (matcho regex '(a b a b c) '())
  (matcho regex '(c) '()))
