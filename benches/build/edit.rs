//! The edits that are timed. Each changes one constant in one file.

use crate::options::{Case, Workload};

pub struct Edit {
    pub library: &'static str,
    pub file: &'static str,
    /// The constant lies between the first occurrence of this text and the next of `end`.
    start: &'static str,
    end: &'static str,
}

impl Edit {
    pub fn of(workload: Workload, case: Case) -> Option<Self> {
        use Workload::{Beam, Data, Heavy, Independent, Large, Shared, Sort};
        let (library, file, start, end) = match (workload, case) {
            (Beam, Case::Kernel) => ("beam", "fee.h", "const FLOAT delu = ", ";"),
            (Beam, Case::Host) => ("beam", "fee.h", "\"n_max exceeds ", " value"),
            (Sort, Case::Kernel) => ("sort", "sort.hip", "const double gain = ", ";"),
            (Data, Case::Kernel) => ("data", "data.hip", "const double gain = ", ";"),
            (Sort, Case::Host) => ("sort", "sort.hip", "const double offset = ", ";"),
            (Independent | Shared | Large | Heavy, Case::Kernel) => {
                ("steps", "steps_0.hip", "const double t = ", ";")
            }
            (Independent | Shared | Heavy, Case::Host) => {
                ("steps", "steps_0.hip", "const double step = ", ";")
            }
            (Independent | Shared, Case::Library) => {
                ("models", "models_0.hip", "const double weights = ", ";")
            }
            _ => return None,
        };
        Some(Self { library, file, start, end })
    }

    /// Each `serial` gives another value, so no cache has seen the result.
    pub fn apply(&self, source: &str, serial: u32) -> Option<String> {
        let Self { start, end, .. } = self;
        let (before, rest) = source.split_once(start)?;
        let (_, after) = rest.split_once(end)?;
        Some(format!("{before}{start}6.{serial:05}1{end}{after}"))
    }
}
