; Every way to write a number as the sum of two squares, in binary with the lowest bit first.

(defrel (bitso carry a b low high)
  (conde
    ((== `(,carry ,a ,b ,low ,high) '(0 0 0 0 0)))
    ((== `(,carry ,a ,b ,low ,high) '(0 0 1 1 0)))
    ((== `(,carry ,a ,b ,low ,high) '(0 1 0 1 0)))
    ((== `(,carry ,a ,b ,low ,high) '(0 1 1 0 1)))
    ((== `(,carry ,a ,b ,low ,high) '(1 0 0 1 0)))
    ((== `(,carry ,a ,b ,low ,high) '(1 0 1 0 1)))
    ((== `(,carry ,a ,b ,low ,high) '(1 1 0 0 1)))
    ((== `(,carry ,a ,b ,low ,high) '(1 1 1 1 1)))))

; Words of one width. A sum that overflows has no answer.
(defrel (addo carry xs ys zs)
  (conde
    ((== xs '()) (== ys '()) (== zs '()) (== carry 0))
    ((fresh (x y z xr yr zr high)
       (== xs `(,x . ,xr))
       (== ys `(,y . ,yr))
       (== zs `(,z . ,zr))
       (bitso carry x y z high)
       (addo high xr yr zr)))))

(defrel (mulo multiplier word start product)
  (conde
    ((== multiplier '()) (== product start))
    ((fresh (bit lower doubled next)
       (== multiplier `(,bit . ,lower))
       (addo 0 start start doubled)
       (conde
         ((== bit 0) (== next doubled))
         ((== bit 1) (addo 0 doubled word next)))
       (mulo lower word next product)))))

(defrel (squareo word square)
  (fresh (a b c d e f)
    (== word `(,a ,b ,c ,d ,e ,f 0 0 0 0 0 0 0))
    (mulo `(,f ,e ,d ,c ,b ,a) word '(0 0 0 0 0 0 0 0 0 0 0 0 0) square)))

(run* (x y)
  (fresh (xx yy)
    (squareo x xx)
    (squareo y yy)
    (addo 0 xx yy '(1 0 1 1 0 0 1 0 0 0 0 1 0))))
