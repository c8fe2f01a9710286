; Every colouring of a grid of 5 by 5 in three colours, with no two neighbours alike, that passes
; a late test of symmetry. The disequalities come first and prune as the cells are filled.

(defrel (coloro cell)
  (conde ((== cell 'red)) ((== cell 'green)) ((== cell 'blue))))

(defrel (all-coloro cells)
  (conde
    ((== cells '()))
    ((fresh (cell rest)
       (== cells `(,cell . ,rest))
       (coloro cell)
       (all-coloro rest)))))

(defrel (acrosso row)
  (conde
    ((fresh (last) (== row `(,last))))
    ((fresh (left right rest)
       (== row `(,left ,right . ,rest))
       (=/= left right)
       (acrosso `(,right . ,rest))))))

(defrel (downo upper lower)
  (conde
    ((== upper '()) (== lower '()))
    ((fresh (u us l ls)
       (== upper `(,u . ,us))
       (== lower `(,l . ,ls))
       (=/= u l)
       (downo us ls)))))

(defrel (grido upper rows)
  (conde
    ((== rows '()))
    ((fresh (row rest)
       (== rows `(,row . ,rest))
       (downo upper row)
       (acrosso row)
       (all-coloro row)
       (grido row rest)))))

(run* (top r2 r3 r4 bottom)
  (fresh (corner a b c d e f)
    (== top `(,corner ,a ,b ,c ,corner))
    (== bottom `(,corner ,d ,e ,f ,corner))
    (acrosso top)
    (all-coloro top)
    (grido top `(,r2 ,r3 ,r4 ,bottom))
    (== `(,a ,b ,c) `(,d ,e ,f))
    (== r2 r4)))
