//! Rust closures as relations.

use serde::de::DeserializeOwned;

use super::encode::ToTerm;
use super::error::{build_error, is_depth_error};
use crate::error::Result;
use crate::term::Term;

/// A closure that [`add_function`](crate::Program::add_function) takes: `Fn(A, …) -> Option<R>`,
/// with one to four arguments that `serde` can deserialize, and a result that is [`ToTerm`].
pub trait RustFunction<Inputs>: Send + Sync + 'static {
    #[doc(hidden)]
    const INPUT_COUNT: usize;

    #[doc(hidden)]
    fn apply(&self, inputs: &[Term]) -> Result<Option<Term>>;
}

macro_rules! impl_rust_function {
    ($count:literal: $($input:ident $type:ident),*) => {
        impl<F, R: ToTerm, $($type: DeserializeOwned),*> RustFunction<($($type,)*)> for F
        where
            F: Fn($($type),*) -> Option<R> + Send + Sync + 'static,
        {
            const INPUT_COUNT: usize = $count;

            fn apply(&self, inputs: &[Term]) -> Result<Option<Term>> {
                let [$($input),*] = inputs else { return Ok(None) };
                $(let Some($input) = decode_argument($input)? else { return Ok(None) };)*
                self($($input),*).map(|result| check_ground(result.to_term()?)).transpose()
            }
        }
    };
}

impl_rust_function!(1: a A);
impl_rust_function!(2: a A, b B);
impl_rust_function!(3: a A, b B, c C);
impl_rust_function!(4: a A, b B, c C, d D);

/// `None` if `term` is not a `T`. A `term` that is nested too deeply to decode is an error.
fn decode_argument<T: DeserializeOwned>(term: &Term) -> Result<Option<T>> {
    match term.decode() {
        Err(error) if is_depth_error(&error) => Err(error),
        decoded => Ok(decoded.ok()),
    }
}

fn check_ground(result: Term) -> Result<Term> {
    let message = "a function's result holds a variable";
    if result.is_ground() { Ok(result) } else { Err(build_error(message)) }
}
