//! Progress indicators on standard error. They appear only on a terminal, and clear when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

/// The time without output after which a progress line appears.
pub const PROGRESS_DELAY: Duration = Duration::from_millis(400);

/// While the bar exists, print results inside [`ProgressBar::suspend`].
pub fn create_bar(label: &'static str, item_count: usize) -> ProgressBar {
    let template = "{prefix} [{bar:30}] {pos}/{len} {wide_msg}";
    apply_template(ProgressBar::new(item_count as u64), template).with_prefix(label)
}

/// A line that shows its message when it is ticked.
pub fn create_line() -> ProgressBar {
    apply_template(ProgressBar::no_length(), "{spinner} {wide_msg}")
}

/// A line that appears after [`PROGRESS_DELAY`] and ticks itself, for work that reports no progress.
pub fn start_spinner(message: impl Into<String>) -> ProgressBar {
    let spinner = create_line();
    if !spinner.is_hidden() {
        spinner.set_draw_target(ProgressDrawTarget::hidden());
        let weak_spinner = spinner.downgrade();
        std::thread::spawn(move || {
            std::thread::sleep(PROGRESS_DELAY);
            if let Some(spinner) = weak_spinner.upgrade() {
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                spinner.enable_steady_tick(Duration::from_millis(100));
            }
        });
    }
    spinner.with_message(message.into())
}

fn apply_template(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}
