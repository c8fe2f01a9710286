//! Whether the runs of one query found the same answers.

use itertools::Itertools;
use kanren::Stop;

use super::measurement::Measurement;

/// How one run's set of answers relates to the reference set, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Agreement {
    /// It equals the set of an exhausted search, or the set common to all runs with N answers.
    Yes,
    /// The run stopped early with a subset of that set.
    Subset,
    /// No search was exhausted, so the complete set is unknown.
    Unknown,
    /// It has an answer that an exhausted search lacks, or it was exhausted and lacks one.
    No,
}

pub fn compute_agreements(runs: &[Measurement]) -> Vec<Agreement> {
    let get_answer_sets =
        |stop| runs.iter().filter(move |run| run.stop == Some(stop)).map(|run| &run.answer_hashes);
    let complete_set = get_answer_sets(Stop::Exhausted).next();
    let reference = complete_set.or(get_answer_sets(Stop::Enough).all_equal_value().ok());
    let classify = |Measurement { stop, answer_hashes: answers, .. }: &_| match reference {
        Some(set) if answers == set => Agreement::Yes,
        Some(set) if *stop != Some(Stop::Exhausted) && answers.is_subset(set) => Agreement::Subset,
        _ if complete_set.is_some() => Agreement::No,
        _ => Agreement::Unknown,
    };
    runs.iter().map(classify).collect()
}

#[cfg(test)]
mod tests {
    use kanren::Cutoff;
    use kanren::Stop::{Enough, Exhausted};

    use super::Agreement::*;
    use super::*;

    fn compare_runs(runs: &[(Stop, &[u64])]) -> Vec<Agreement> {
        let runs = runs.iter().map(|&(stop, hashes)| {
            let answer_hashes = hashes.iter().copied().collect();
            Measurement { stop: Some(stop), answer_hashes, ..Measurement::default() }
        });
        compute_agreements(&runs.collect_vec())
    }

    #[test]
    fn only_an_exhausted_search_can_contradict_another() {
        let cut = Stop::CutShort(Cutoff::Steps);
        let runs: [(Stop, &[u64]); 5] =
            [(cut, &[1]), (Exhausted, &[1, 2]), (cut, &[2, 1]), (cut, &[3]), (Exhausted, &[1])];
        assert_eq!(compare_runs(&runs), [Subset, Yes, Yes, No, No]);
        assert_eq!(compare_runs(&[(cut, &[]), (cut, &[])]), [Unknown, Unknown]);
        assert_eq!(compare_runs(&[(Enough, &[1]), (Enough, &[2])]), [Unknown, Unknown]);
        let runs: [(Stop, &[u64]); 4] = [(Enough, &[1]), (Enough, &[1]), (cut, &[]), (cut, &[2])];
        assert_eq!(compare_runs(&runs), [Yes, Yes, Subset, Unknown]);
    }
}
