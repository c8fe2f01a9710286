//! The options that bound a run.

use std::time::{Duration, Instant};

use kanren::Limits;

use crate::interrupt::INTERRUPT_FLAG;

/// Bounds on time, steps and memory.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct LimitArgs {
    /// Stop after this many seconds
    #[arg(long, help_heading = "Limits", value_name = "SECONDS", value_parser = parse_seconds)]
    pub timeout: Option<Duration>,
    /// Stop after this many steps: calls unfolded, or rows derived
    #[arg(long, help_heading = "Limits", value_name = "N")]
    pub max_steps: Option<u64>,
    /// Stop when the work holds this much memory, such as 500M or 8G [default: 2G]
    #[arg(long, help_heading = "Limits", value_name = "SIZE", value_parser = parse_size)]
    pub max_memory: Option<usize>,
}

impl LimitArgs {
    /// Limits whose timeout starts now, and which Ctrl-C interrupts.
    pub fn start_limits(&self) -> Limits {
        Limits {
            steps: self.max_steps,
            memory: self.max_memory.unwrap_or(Limits::DEFAULT_MEMORY),
            deadline: self.timeout.and_then(|timeout| Instant::now().checked_add(timeout)),
            interrupt: INTERRUPT_FLAG.clone(),
        }
    }
}

pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.ok_or("expected a number of seconds, such as 10 or 0.5")
}

/// A bare number is rejected, because it could mean bytes or megabytes.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_uppercase();
    let text = text.trim_end_matches(['I', 'B']);
    let size = "KMGT".chars().zip(1..).find_map(|(unit, exponent)| {
        let number: f64 = text.strip_suffix(unit)?.trim().parse().ok()?;
        (number > 0.0).then(|| (number * 1024f64.powi(exponent)) as usize)
    });
    size.ok_or("expected a size with its unit, such as 500M or 8G")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_require_a_unit() {
        assert_eq!(parse_size("500M"), Ok(500 << 20));
        assert_eq!(parse_size("1.5GiB"), Ok(3 << 29));
        assert_eq!(parse_size("64kb"), Ok(64 << 10));
        for invalid in ["500", "G", "-1G", "0M", "nanG"] {
            assert!(parse_size(invalid).is_err(), "{invalid}");
        }
    }

    #[test]
    fn seconds_are_finite_and_not_negative() {
        assert_eq!(parse_seconds("0.5"), Ok(Duration::from_millis(500)));
        for invalid in ["-1", "inf", "soon"] {
            assert!(parse_seconds(invalid).is_err(), "{invalid}");
        }
    }
}
