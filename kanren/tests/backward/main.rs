//! Tests of abduction, including differential tests against a brute-force enumerator.

mod brute_force;
mod containment;
mod examples;
mod integers;
mod properties;
mod random_rules;
