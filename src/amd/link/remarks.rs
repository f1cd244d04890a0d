//! What `-Rpass…` reports about relocatable code, which is optimised only when it is linked.

use crate::formats::symbol_name::demangle_within;
use crate::formats::target::Target;
use crate::sys::command::Printed;

/// How lld begins a remark about code that has no debug information.
const NO_PLACE: &str = "<unknown>:0:0: ";

/// All that lld said when it generated the code of `what`. Its remarks go to standard output.
pub(super) fn with_warnings(printed: Printed, what: &str, target: &Target) -> String {
    if printed.stdout.is_empty() {
        return printed.stderr;
    }
    let (remarks, what) = (printed.stdout.replace(NO_PLACE, ""), demangle_within(what));
    format!("hip-build: remarks on {what} for {target}:\n{remarks}{}", printed.stderr)
}
