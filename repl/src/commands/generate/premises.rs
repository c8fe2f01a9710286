//! `kanren gen premises`.

use std::io::Write;

use anyhow::Result;
use borrowck::program;
use borrowck::query::annotate_source;
use borrowck::rules::RuleSet;
use kanren::backward::{Options, Premise, Role, Witness, list_premises};
use serde_json::{Value, json};

use crate::limits::LimitArgs;
use crate::output::{BOLD, Output, OutputFormat, note};
use crate::render::fact_set::FactSetView;
use crate::render::program::build_program_json;
use crate::status::Status;
use kanren::format_count;

const EXAMPLES: &str = "\
Examples:
  kanren gen premises                                 why each premise of the borrow check is there
  kanren gen premises --programs                      the same, shown by Rust programs
  kanren gen premises --rules graph.kr --goal cycle   the same for rules of your own";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct PremisesArgs {
    /// The rules: polonius, nll, alpha, lexical, accumulating or a file
    #[arg(long, value_name = "RULES", default_value_t)]
    rules: RuleSet,
    /// The relation that has a row if an input is rejected
    #[arg(long, value_name = "RELATION", default_value = "error")]
    goal: String,
    /// Show Rust programs, instead of sets of facts
    #[arg(long)]
    programs: bool,
    /// The maximum size to try for each premise [default: 8 facts, or 4 statements]
    #[arg(long, value_name = "K")]
    max_size: Option<usize>,
    /// How to print each result
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    #[command(flatten)]
    limits: LimitArgs,
}

impl PremisesArgs {
    pub fn run(&self, out: &mut Output) -> Result<Status> {
        let max_size = self.max_size.or(Some(if self.programs { 4 } else { 8 }));
        let limits = self.limits.start_limits();
        let options = || Options { max_size, limits: limits.clone(), ..Options::default() };
        if self.programs {
            let premises = program::Premises::new(&self.rules.program()?, &self.goal)?;
            self.print_roles(premises.iter(), |premise| premises.find_role(premise, options()), out)
        } else {
            let premises = list_premises(&self.rules.open_program()?, &self.goal)?;
            self.print_roles(premises.iter(), |premise| premise.find_role(options()), out)
        }
    }

    fn print_roles<'a, W: Counterexample>(
        &self,
        premises: impl ExactSizeIterator<Item = &'a Premise>,
        find_role: impl Fn(&Premise) -> kanren::Result<Role<W>>,
        out: &mut Output,
    ) -> Result<Status> {
        let (goal, total) = (&self.goal, format_count(premises.len(), "premise"));
        let (mut needed_count, mut unknown_count) = (0, 0);
        let bar = crate::progress::create_bar("dropping premises", premises.len());
        for premise in bar.wrap_iter(premises) {
            let role = find_role(premise)?;
            needed_count += usize::from(matches!(role, Role::Prevents(_) | Role::Causes(_)));
            unknown_count += usize::from(matches!(role, Role::Unknown(_)));
            bar.suspend(|| match self.format {
                OutputFormat::Text => print_text(premise, role, goal, out),
                OutputFormat::Json => Ok(writeln!(out, "{}", build_json(premise, role, goal)?)?),
            })?;
            out.flush()?;
        }
        drop(bar);
        let undecided = (unknown_count > 0).then(|| format!(", {unknown_count} undecided"));
        note!("{total}, {needed_count} shown to be needed{}", undecided.unwrap_or_default());
        Ok(if unknown_count > 0 { Status::CutShort } else { Status::Done })
    }
}

fn print_text<W: Counterexample>(
    Premise { rule, text, span, .. }: &Premise,
    role: Role<W>,
    goal: &str,
    out: &mut Output,
) -> Result<()> {
    let description = match role {
        Role::Prevents(witness) => witness.describe_error(goal, true),
        Role::Causes(witness) => witness.describe_error(goal, false),
        Role::NoneUpTo(size) => format!("judges every {} the same", W::describe_bound(size)),
        Role::None => "judges every input the same".into(),
        Role::Unknown(reason) => format!("is not known to differ: {}", reason.message),
    };
    let heading = out.apply_style(BOLD, format!("{rule} without {text}"));
    let mut lines = description.lines();
    writeln!(out, "{heading}  ({span})\n  {}", lines.next().unwrap_or_default())?;
    lines.try_for_each(|line| writeln!(out, "{}", format!("    {line}").trim_end()))?;
    Ok(writeln!(out)?)
}

fn build_json(premise: &Premise, role: Role<impl Counterexample>, goal: &str) -> Result<Value> {
    let (key, value) = match role {
        Role::Prevents(witness) => ("wrongly_rejected", witness.to_json(goal)?),
        Role::Causes(witness) => ("wrongly_accepted", witness.to_json(goal)?),
        Role::NoneUpTo(size) => ("same_up_to", size.into()),
        Role::None => ("same", true.into()),
        Role::Unknown(reason) => ("unknown", reason.message.into()),
    };
    let Premise { rule, text, span, .. } = premise;
    Ok(json!({ "rule": rule.as_str(), "premise": text, "at": span.to_string(), key: value }))
}

/// An input that the rules misjudge without one premise.
trait Counterexample {
    /// Names the inputs of this kind up to `size`.
    fn describe_bound(size: usize) -> String;
    /// A line that states the wrong verdict, followed by the text of the input.
    fn describe_error(&self, goal: &str, is_rejected: bool) -> String;
    fn to_json(&self, goal: &str) -> Result<Value>;
}

impl Counterexample for Witness {
    fn describe_bound(size: usize) -> String {
        format!("input of up to {size} facts")
    }

    fn describe_error(&self, goal: &str, is_rejected: bool) -> String {
        let verb = if is_rejected { "derives" } else { "misses" };
        let rows = FactSetView::new(goal, self).format_verdict();
        format!("wrongly {verb} {rows} from {}\n{self:#}", format_count(self.size(), "fact"))
    }

    fn to_json(&self, goal: &str) -> Result<Value> {
        let mut text = Vec::new();
        FactSetView::new(goal, self).write_json(None, &mut text)?;
        Ok(serde_json::from_slice(&text)?)
    }
}

impl Counterexample for program::Witness {
    fn describe_bound(size: usize) -> String {
        format!("program up to size {size}")
    }

    fn describe_error(&self, _goal: &str, is_rejected: bool) -> String {
        let verb = if is_rejected { "rejects" } else { "accepts" };
        format!("wrongly {verb}\n{}", annotate_source(self, []))
    }

    fn to_json(&self, _goal: &str) -> Result<Value> {
        Ok(build_program_json(self))
    }
}
