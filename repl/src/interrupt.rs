//! Ctrl-C handling.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use kanren::Cutoff;

/// 128 plus the number of SIGINT, as shells expect.
pub const EXIT_STATUS: u8 = 130;

/// Set by Ctrl-C. The handler is installed on first use.
pub static INTERRUPT_FLAG: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    // Without a handler Ctrl-C still ends the process, so an error is ignored.
    let _ = ctrlc::set_handler(|| {
        if io::stderr().is_terminal() {
            // The next message overwrites the terminal's `^C`.
            let _ = io::stderr().write_all(b"\r");
        }
        if INTERRUPT_FLAG.swap(true, SeqCst) || IS_WAITING_FOR_INPUT.load(SeqCst) {
            exit_unless_interactive();
        }
    });
    Arc::default()
});

static IS_INTERACTIVE: AtomicBool = AtomicBool::new(false);
static IS_WAITING_FOR_INPUT: AtomicBool = AtomicBool::new(false);

pub fn is_interrupted() -> bool {
    LazyLock::get(&INTERRUPT_FLAG).is_some_and(|flag| flag.load(SeqCst))
}

/// After this call Ctrl-C never ends the process, even if it is repeated.
pub fn enable_interactive_mode() {
    IS_INTERACTIVE.store(true, SeqCst);
    LazyLock::force(&INTERRUPT_FLAG);
}

fn exit_unless_interactive() {
    if !IS_INTERACTIVE.load(SeqCst) {
        std::process::exit(EXIT_STATUS.into());
    }
}

/// Calls `read`. On Ctrl-C a script exits immediately, and an interactive session clears the flag.
pub fn wait_for_input<T>(read: impl FnOnce() -> T) -> T {
    IS_WAITING_FOR_INPUT.store(true, SeqCst);
    if INTERRUPT_FLAG.load(SeqCst) {
        exit_unless_interactive();
    }
    let input = read();
    IS_WAITING_FOR_INPUT.store(false, SeqCst);
    INTERRUPT_FLAG.fetch_and(!IS_INTERACTIVE.load(SeqCst), SeqCst);
    input
}

/// Runs `work`, which does not poll for interrupts, on a thread that Ctrl-C detaches.
pub fn run_interruptibly<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> anyhow::Result<T> {
    let (flag, (sender, receiver)) = (&*INTERRUPT_FLAG, mpsc::channel());
    // The nesting limits assume the stack size of the main thread.
    std::thread::Builder::new().stack_size(8 << 20).spawn(move || drop(sender.send(work())))?;
    loop {
        match receiver.recv_timeout(Duration::from_millis(20)) {
            Err(RecvTimeoutError::Timeout) => (!flag.load(SeqCst)).ok_or(Cutoff::Interrupted)?,
            result => return Ok(result?),
        }
    }
}
