; A join of five goals over a long table of random edges.

; EDGES

(run* (a b c d)
  (edgeo a b)
  (edgeo b c)
  (edgeo c a)
  (edgeo d a)
  (edgeo d c))
