//! The transcripts in the README and in `docs/`, run from the root of the repository.
//!
//! A `console` block is trycmd's. The `repl` blocks of one page are one session: an entry starts
//! with the prompt and continues in lines indented as far, and the other lines are its output.

use std::path::{Path, PathBuf};

use crate::runner::{TestDirectory, get_workspace_root};

const PROMPT: &str = "kanren> ";

#[test]
fn the_manual_shows_what_the_command_prints() {
    // trycmd runs a page's commands in the current directory. No other test relies on it.
    std::env::set_current_dir(get_workspace_root()).unwrap();
    let docs = std::fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|suffix| suffix == "md"));
    let pages: Vec<PathBuf> = pages.chain(["README.md".into()]).collect();
    let sessions =
        pages.iter().fold(TestDirectory::new(), |directory, page| add_session(directory, page));

    let cases = trycmd::TestCases::new();
    cases.register_bin("kanren", Path::new(env!("CARGO_BIN_EXE_kanren"))).env("NO_COLOR", "1");
    pages.iter().fold(&cases, |cases, page| cases.case(page)).case(sessions.path().join("*.toml"));
    cases.run();
}

/// Writes a page's session, if it has one, as a case for trycmd.
fn add_session(directory: TestDirectory, page: &Path) -> TestDirectory {
    let text = std::fs::read_to_string(page).unwrap();
    let (mut input, mut output) = (String::new(), String::new());
    for block in text.split("```repl\n").skip(1) {
        let mut is_entry = false;
        for line in block.lines().take_while(|line| *line != "```") {
            let is_continuation = is_entry && line.starts_with(&" ".repeat(PROMPT.len()));
            is_entry = is_continuation || line.starts_with(PROMPT);
            let (target, line) =
                if is_entry { (&mut input, &line[PROMPT.len()..]) } else { (&mut output, line) };
            target.extend([line, "\n"]);
        }
    }
    if input.is_empty() {
        return directory;
    }
    let has_error = output.lines().any(|line| line.starts_with("error:"));
    let status = if output.contains("cut short") { 3 } else { 2 * i32::from(has_error) };
    let case = format!("bin.name = 'kanren'\nstderr-to-stdout = true\nstatus.code = {status}\n");
    let name = page.file_stem().unwrap().display();
    let files = [("toml", case), ("stdin", input), ("stdout", output)];
    files.iter().fold(directory, |directory, (extension, text)| {
        directory.with_file(&format!("{name}.{extension}"), text)
    })
}
