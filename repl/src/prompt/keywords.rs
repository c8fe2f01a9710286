//! The keywords and built-in goals of the language, for `:doc` and for completion.

/// The name, the syntax and the description of each.
pub const KEYWORDS: [(&str, &str, &str); 11] = [
    ("==", "a == b", "The terms are equal: each unknown part of one is that part of the other."),
    ("=/=", "a =/= b", "The terms differ, now and later."),
    ("run", "run N (x y) GOAL", "Asks for N answers, showing x and y. `run*` asks for all."),
    ("fresh", "fresh (x y) { GOAL }", "The goal holds for some new x and y."),
    ("conda", "conda { TEST -> GOAL ; GOAL }", "Commits to the first arm whose test holds."),
    ("condu", "condu { TEST -> GOAL ; GOAL }", "As `conda`, with the test's first answer only."),
    ("onceo", "onceo { GOAL }", "The goal's first answer only."),
    ("absento", "absento(t, x)", "The term t occurs nowhere in x, now or later."),
    ("numbero", "numbero(x)", "x is an integer, now or later."),
    ("stringo", "stringo(x)", "x is a string, now or later."),
    ("symbolo", "symbolo(x)", "x is a symbol, now or later."),
];
