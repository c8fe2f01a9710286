; An interpreter with environments, run forward on arithmetic with Church numerals.

(defrel (findo name env value)
  (fresh (key bound rest)
    (== env `((,key ,bound) . ,rest))
    (conde
      ((== key name) (== bound value))
      ((=/= key name) (findo name rest value)))))

(defrel (valueo expr env value)
  (conde
    ((symbolo expr) (findo expr env value))
    ((numbero expr) (== value expr))
    ((fresh (name body)
       (== expr `(fn ,name ,body))
       (== value `(closure ,name ,body ,env))))
    ((fresh (f x name body home argument)
       (== expr `(,f ,x))
       (valueo f env `(closure ,name ,body ,home))
       (valueo x env argument)
       (valueo body `((,name ,argument) . ,home) value)))))

; Negates a boolean two to the power of nine times.
(run* (value)
  (valueo
    '((fn two ((fn three ((fn not ((((((two three) two) not) (fn a (fn b a))) 1) 0))
                          (fn p (fn a (fn b ((p b) a))))))
               (fn f (fn x (f (f (f x)))))))
      (fn f (fn x (f (f x)))))
    '()
    value))
