; miniKanren's names for the relations on binary numerals.

; `x * y = z`: `timeso`.
(defrel (*o x y z) (timeso x y z))

; `n = quotient * d + remainder` and `remainder < d`: `divo`.
(defrel (/o n d quotient remainder) (divo n d quotient remainder))

; `x < y`: `lesso`.
(defrel (<o x y) (lesso x y))

; `x <= y`: `at_mosto`.
(defrel (<=o x y) (at_mosto x y))
