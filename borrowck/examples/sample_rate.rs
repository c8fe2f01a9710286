//! Measures how many random programs of each code come in a second of wall time, setup included.
//!
//! `cargo run --release -p borrowck --features proptest --example sample_rate -- SIZE [PRELUDE]`

use std::error::Error;
use std::time::Instant;

use borrowck::prelude::Prelude;
use borrowck::program::{FailingPrograms, Question};
use borrowck::rules::RuleSet;
use kanren::Limits;
use kanren::backward::Shard;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

const PROGRAM_COUNT: usize = 4000;

type Outcome = Result<(), Box<dyn Error>>;

/// Half of the programs are near misses. It runs on all cores.
fn draw_samples(question: &Question, size: usize) -> Outcome {
    let samples = question.samples(size, 0, Shard::WHOLE, Limits::default())?;
    Ok(samples.take(PROGRAM_COUNT / 2).try_for_each(|sample| sample.map(drop))?)
}

/// Every program fails. The values are drawn on one core.
fn draw_values(question: &Question, size: usize) -> Outcome {
    let (strategy, mut runner) =
        (FailingPrograms::new(question, size..=size)?, TestRunner::deterministic());
    for _ in 0..PROGRAM_COUNT {
        strategy.new_tree(&mut runner).map_err(|reason| reason.to_string())?.current();
    }
    Ok(())
}

fn main() -> Outcome {
    let size = std::env::args().nth(1).ok_or("usage: sample_rate SIZE [PRELUDE]")?.parse()?;
    let mut question = Question::errors(&RuleSet::Polonius.program()?)?;
    if let Some(path) = std::env::args().nth(2) {
        question = question.with_prelude(&Prelude::open(path)?)?;
    }
    println!("code\tsamples\tstrategy");
    // Only edited rules give the code `error`.
    for code in question.iter_codes().filter(|code| code.name() != "error") {
        let Ok(question) = question.clone().with_codes([code]) else { continue };
        let [samples, values] = [draw_samples, draw_values].map(|draw| {
            let start = Instant::now();
            let rate = draw(&question, size)
                .map(|()| PROGRAM_COUNT as f64 / start.elapsed().as_secs_f64());
            rate.map_or_else(|error| error.to_string(), |rate| format!("{rate:.0}"))
        });
        println!("{code}\t{samples}\t{values}");
    }
    Ok(())
}
