//! Runs a query that assumes its inputs.

use std::io::Write;
use std::time::Duration;

use borrowck::query::Direction;
use cpu_time::ProcessTime;
use kanren::Error;
use kanren::ir::Query;

use super::settings::QuerySettings;
use crate::output::note;
use crate::progress::start_spinner;
use crate::render::answers::AnswerPrinter;
use crate::status::{Status, report_warning};

pub fn run_query(
    query: &Query,
    direction: &Direction,
    QuerySettings { limits, tracing, .. }: &QuerySettings,
    mut printer: AnswerPrinter,
) -> anyhow::Result<Status> {
    let mut solutions = direction.solve(query, limits.start_limits())?;
    let has_warned =
        solutions.get_incompleteness_warning().inspect(|first| report_warning(first)).is_some();
    let mut cpu_time = Duration::ZERO;
    let stop = loop {
        let (spinner, start) = (start_spinner("searching; Ctrl-C stops"), ProcessTime::now());
        let next = solutions.next();
        cpu_time += start.elapsed();
        drop(spinner);
        match next {
            Some(Err(Error::CutShort(_))) | None => break solutions.stop(),
            Some(solution) => printer.print_solution(&solution?)?,
        }
        printer.out.flush()?;
        if !printer.confirm_next()? {
            solutions.cancel();
        }
    };
    solutions
        .get_incompleteness_warning()
        .filter(|_| !has_warned)
        .into_iter()
        .for_each(report_warning);
    let status = printer.print_summary(stop.expect("the iterator has ended"))?;
    if tracing.stats {
        let (answers, steps) = (printer.answer_count, solutions.get_step_count());
        note!("answers={answers} steps={steps} reorders=0 solve_s={:.6}", cpu_time.as_secs_f64());
    }
    if tracing.needs_events() || tracing.plan {
        note!("a query that assumes its inputs has no plan, trace, profile or tree");
    }
    Ok(status)
}
