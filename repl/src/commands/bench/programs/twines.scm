; Pairs of different programs that evaluate to each other.

(defrel (boundo name env value)
  (fresh (key stored rest)
    (== env `((,key . ,stored) . ,rest))
    (conde
      ((== name key) (== value stored))
      ((=/= name key) (boundo name rest value)))))

(defrel (freeo keyword env)
  (conde
    ((fresh (key stored rest)
       (== env `((,key . ,stored) . ,rest))
       (=/= keyword key)
       (freeo keyword rest)))
    ((== env '()))))

(defrel (resulto expr env value)
  (conde
    ((== expr `(quote ,value)) (freeo 'quote env) (absento 'function value))
    ((fresh (items)
       (== expr `(list . ,items))
       (freeo 'list env)
       (absento 'function items)
       (resultso items env value)))
    ((symbolo expr) (boundo expr env value))
    ((fresh (f x name body home argument)
       (== expr `(,f ,x))
       (resulto f env `(function ,name ,body ,home))
       (resulto x env argument)
       (resulto body `((,name . ,argument) . ,home) value)))
    ((fresh (name body)
       (== expr `(lambda (,name) ,body))
       (symbolo name)
       (freeo 'lambda env)
       (== value `(function ,name ,body ,env))))))

(defrel (resultso exprs env results)
  (conde
    ((== `(,exprs ,results) '(() ())))
    ((fresh (expr value more-exprs more-results)
       (== `(,exprs ,results) `((,expr . ,more-exprs) (,value . ,more-results)))
       (resulto expr env value)
       (resultso more-exprs env more-results)))))

(run 40 (p q)
  (=/= p q)
  (resulto p '() q)
  (resulto q '() p))
