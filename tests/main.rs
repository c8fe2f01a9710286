//! End-to-end tests of the `kanren` command.

mod against;
mod check;
mod declared;
mod gen_facts;
mod gen_rust;
mod instrumentation;
mod language;
mod large_inputs;
mod preludes;
mod programs;
mod prompt;
mod run;
mod runner;
mod scope;
mod search;
mod souffle;
mod terminal;
mod transcripts;
