//! The options of `:set`, which are those of `kanren run` without their dashes.

use std::collections::BTreeMap;
use std::error::Error as _;
use std::path::Path;
use std::sync::LazyLock;

use borrowck::prelude::Prelude;
use borrowck::rules::RuleSet;
use clap::{Arg, Args, Command, FromArgMatches};
use itertools::chain;
use kanren::Diagnostic;

use crate::commands::run::settings::QuerySettings;
use crate::render::text::row;

/// The options that replace the base program of the session.
const SESSION_OPTIONS: [&str; 2] = ["rules", "prelude"];

static PARSER: LazyLock<Command> = LazyLock::new(|| {
    QuerySettings::augment_args(Command::new(":set").no_binary_name(true).disable_help_flag(true))
});

pub struct OptionValues {
    /// The value of each option that was set. A flag that is on has no value.
    values: BTreeMap<String, Option<String>>,
    pub settings: QuerySettings,
}

impl OptionValues {
    pub fn parse(values: BTreeMap<String, Option<String>>) -> Result<OptionValues, clap::Error> {
        let words = values.iter().map(|(name, value)| match value {
            Some(value) => format!("--{name}={value}"),
            None => format!("--{name}"),
        });
        let matches = PARSER.clone().try_get_matches_from(words)?;
        Ok(OptionValues { settings: QuerySettings::from_arg_matches(&matches)?, values })
    }

    /// The value `default` resets any option.
    pub fn set_value(&mut self, name: &str, value: &str) -> kanren::Result<()> {
        let unknown = Diagnostic::new(format!("unknown option `{name}`"));
        let option = find_option(name).ok_or(unknown.help("`:set` lists the options"))?;
        let invalid = Diagnostic::new(format!("`{name}` cannot be `{value}`"));
        let expected = format!("it takes {}", list_values(option).join(", "));
        let mut values = self.values.clone();
        match (takes_value(name), value) {
            (_, "default") | (false, "off") => values.remove(name),
            (false, "" | "on") => values.insert(name.into(), None),
            (false, _) => return Err(invalid.help(expected).into()),
            (true, _) => values.insert(name.into(), Some(value.into())),
        };
        *self = OptionValues::parse(values)
            .map_err(|error| invalid.help(error.source().map_or(expected, ToString::to_string)))?;
        Ok(())
    }

    /// The name, the value and the description of each option.
    pub fn build_rows(&self, rules: &RuleSet, prelude: Option<&Path>) -> Vec<Vec<String>> {
        let rows = PARSER.get_arguments().map(|option| {
            let name = option.get_long().unwrap_or_default();
            let value = match (self.values.get(name), option.get_default_values()) {
                (Some(value), _) => value.as_deref().unwrap_or("on").into(),
                (None, _) if !takes_value(name) => "off".into(),
                (None, [default, ..]) => default.to_string_lossy(),
                (None, []) => "default".into(),
            };
            row![name, value, option.get_help().cloned().unwrap_or_default()]
        });
        let rules = row!["rules", rules, RuleSet::NAMES.join(", ") + " or a file"];
        let prelude = row![
            "prelude",
            prelude.unwrap_or(Path::new("none")).display(),
            "std, a Rust file or none"
        ];
        chain!([rules, prelude], rows).collect()
    }
}

fn find_option(name: &str) -> Option<&'static Arg> {
    PARSER.get_arguments().find(|option| option.get_long() == Some(name))
}

pub fn takes_value(name: &str) -> bool {
    SESSION_OPTIONS.contains(&name)
        || find_option(name).is_some_and(|option| option.get_action().takes_values())
}

fn list_values(option: &Arg) -> Vec<String> {
    if !option.get_action().takes_values() {
        return row!["on", "off", "default"];
    }
    let values = option.get_possible_values().into_iter().map(|value| value.get_name().into());
    chain!(values, ["default".into()]).collect()
}

/// The words that can follow `:set` and `preceding_text`.
pub fn list_completions(preceding_text: &str) -> Vec<String> {
    let names = PARSER.get_arguments().filter_map(Arg::get_long).chain(SESSION_OPTIONS);
    match preceding_text {
        "" => names.map(|name| format!("{name} ")).collect(),
        "rules" => RuleSet::NAMES.map(String::from).into(),
        "prelude" => row![Prelude::STANDARD_NAME, "none"],
        name => find_option(name).map(list_values).unwrap_or_default(),
    }
}
