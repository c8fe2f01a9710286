//! Prints a plan, with the reason for each order.

use std::fmt::Write;

use itertools::Itertools;

use super::abstraction::BodyGoal;
use super::analysis::VariantId;
use super::cost::CostModel;
use super::order::{BodyContext, Estimate, PlannedBody, Policy, Unfolding, is_recursive_call};
use super::planner::{Planner, Verdict};
use crate::error::format_count;
use crate::search::code::{CompiledQuery, DelayedGoal};
use crate::search::compile::formula::Primitive;
use crate::source::Span;

/// A longer goal is shortened to this many characters.
const MAX_GOAL_WIDTH: usize = 40;

impl Planner {
    /// A paragraph for each variant that has a body of several goals, and then the verdict. `code` is as written.
    pub fn explain(&mut self, code: &CompiledQuery) -> String {
        let (model, mut text) = (&mut self.model, String::new());
        for (&variant, bodies) in &self.plan.0 {
            let bodies = bodies.iter().enumerate().filter(|(_, body)| body.goals.len() > 1);
            let explain = |(clause, body)| {
                model.with_body(code, variant, clause, |model, context| {
                    explain_body(model, context, body)
                })
            };
            let orders: String = bodies.map(explain).collect();
            if !orders.is_empty() {
                let estimate =
                    model.estimate_variant(code, variant, Unfolding::new(Policy::Cheapest));
                let name = format_variant(model, code, variant);
                _ = write!(text, "{name}: {}\n{orders}", describe_estimate(estimate));
            }
        }
        text + match self.verdict {
            Verdict::Same => "the plan is the written order",
            Verdict::SameCalls => "the plan moves only constraints and arithmetic",
            Verdict::Equal => "the plan and the written order should cost about the same",
            Verdict::Cheaper => "the plan should cost less than the written order",
            Verdict::Necessary => "the plan avoids a search that the written order makes",
        }
    }
}

fn explain_body(model: &mut CostModel, context: BodyContext, body: &PlannedBody) -> String {
    let (mut order, mut rows) = (model.start_order(context), Vec::new());
    for (&index, callee) in body.goals.iter().zip(&body.callees) {
        let (goal, store) = (&context.clause.goals[index], order.state.store);
        let reason = match *callee {
            Some(callee) => {
                let name = format_variant(model, context.code, callee);
                let estimate = describe_estimate(model.estimate_goal(context, &order.state, index));
                let kind = if is_recursive_call(context, index) { "recursive, " } else { "" };
                format!("{name}: {kind}{estimate}")
            }
            None if store.is_ground(goal.variables) => "a test on ground values".into(),
            None if goal.is_ready(&store) => "computed from ground values".into(),
            None => "posted as a constraint".into(),
        };
        rows.push((format_goal(context, index), reason));
        model.extend_order(context, &mut order, index);
    }
    let reason = match body.is_written() {
        true if context.clause.is_fixed => "as written, which is its only order".into(),
        true => "as written, since no order is much cheaper".into(),
        false => {
            format!("reordered, since {}", explain_change(model, context, order.get_estimate()))
        }
    };
    let span = (0..body.goals.len()).find_map(|index| get_span(context, index));
    let location = span.map_or_default(|span| format!("{span}: "));
    let width = rows.iter().map(|(goal, _)| goal.chars().count()).max().unwrap_or(0);
    let rows = rows.iter().map(|(goal, reason)| format!("    {goal:width$}  {reason}\n"));
    format!("  {location}{reason}\n{}", rows.format(""))
}

/// What is wrong with the written order, given the estimate of the `planned` one.
fn explain_change(model: &mut CostModel, context: BodyContext, planned: Estimate) -> String {
    let mut written = model.start_order(context);
    for index in 0..context.clause.goals.len() {
        model.extend_order(context, &mut written, index);
        if let Some(&Some(callee)) = written.body.callees.last()
            && planned.is_finite
            && !written.get_estimate().is_finite
        {
            let name = format_variant(model, context.code, callee);
            return format!("the written order calls {name}, which may not end");
        }
    }
    match written.get_estimate().get_score() / planned.get_score() {
        _ if !planned.is_finite => "fewer calls that may not end are then reached".into(),
        ratio @ 1.05.. => format!("the written order costs about {ratio:.1} times as much"),
        _ => "deterministic calls go first, and other recursive ones last".into(),
    }
}

fn describe_estimate(estimate: Estimate) -> String {
    match estimate.answers {
        _ if !estimate.is_finite => "may not end".into(),
        _ if estimate.is_deterministic() => "deterministic".into(),
        answers @ ..1e6 => format!("about {}", format_count(answers.ceil() as usize, "answer")),
        _ => "over a million answers".into(),
    }
}

fn format_variant(model: &CostModel, code: &CompiledQuery, variant: VariantId) -> String {
    let (id, mode) = model.analysis.get_variant(variant);
    let procedure = &code.procedures[id as usize];
    format!("{}({})", procedure.name.escape_debug(), mode.display(procedure.arity))
}

/// An auxiliary procedure has no text of its own, and most constraints have no span.
fn get_span<'a>(context: BodyContext<'a>, index: usize) -> Option<&'a Span> {
    match (&context.clause.goals[index].source, get_delayed_goal(context, index)) {
        (BodyGoal::Call(site, _), _) if !context.code.get_callee(*site).is_auxiliary => {
            Some(&context.code.sites[*site as usize].span)
        }
        (_, Some(DelayedGoal::Integer(_, spans))) => spans.last(),
        _ => None,
    }
}

fn get_delayed_goal<'a>(context: BodyContext<'a>, index: usize) -> Option<&'a DelayedGoal> {
    let BodyGoal::Delayed(Primitive::Delayed(id, _)) = context.clause.goals[index].source else {
        return None;
    };
    Some(&context.code.delayed_goals[id as usize])
}

/// The source text of the goal `index`, on one line.
fn format_goal(context: BodyContext, index: usize) -> String {
    let text = match (
        get_span(context, index),
        get_delayed_goal(context, index),
        &context.clause.goals[index].source,
    ) {
        (Some(span), ..) => span.text().split_whitespace().take(MAX_GOAL_WIDTH).join(" "),
        (_, Some(DelayedGoal::Not(name, _)), _) => format!("!{name}(…)"),
        (_, Some(DelayedGoal::Function(name, _)), _) => format!("{name}(…)"),
        (.., BodyGoal::Delayed(Primitive::Disunify(_))) => "… =/= …".into(),
        (.., BodyGoal::Delayed(Primitive::Constraint(constraint, _))) => {
            format!("{}(…)", constraint.get_name())
        }
        _ => "(…)".into(),
    };
    let text = text.replace(char::is_control, " ");
    match text.char_indices().nth(MAX_GOAL_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
