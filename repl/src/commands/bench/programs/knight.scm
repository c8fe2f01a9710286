; Every tour of a knight over a board of 4 by 5 that starts in a corner.

(defrel (oneo a b)
  (conde ((== b `(s . ,a))) ((== a `(s . ,b)))))

(defrel (twoo a b)
  (conde ((== b `(s s . ,a))) ((== a `(s s . ,b)))))

(defrel (jumpo from to)
  (fresh (x y u v)
    (== from `(,x ,y))
    (== to `(,u ,v))
    (conde
      ((oneo x u) (twoo y v))
      ((twoo x u) (oneo y v)))))

(defrel (takeo item items rest)
  (fresh (first others)
    (== items `(,first . ,others))
    (conde
      ((== item first) (== rest others))
      ((fresh (kept)
         (== rest `(,first . ,kept))
         (takeo item others kept))))))

(defrel (touro here unvisited path)
  (conde
    ((== unvisited '()) (== path '()))
    ((fresh (next rest later)
       (== path `(,next . ,later))
       (jumpo here next)
       (takeo next unvisited rest)
       (touro next rest later)))))

(defrel (columno x ys squares rest)
  (conde
    ((== ys '()) (== squares rest))
    ((fresh (y more)
       (== ys `(s . ,y))
       (== squares `((,x ,y) . ,more))
       (columno x y more rest)))))

(defrel (boardo width height squares)
  (conde
    ((== width '()) (== squares '()))
    ((fresh (x rest)
       (== width `(s . ,x))
       (columno x height squares rest)
       (boardo x height rest)))))

(run* (path)
  (fresh (corner others)
    (boardo '(s s s s) '(s s s s s) `(,corner . ,others))
    (touro corner others path)))
