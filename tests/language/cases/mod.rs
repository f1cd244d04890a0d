//! Programs that clang's own link gets right, and that are easy to get wrong when units are cut
//! and linked apart. Each is built as one crate, as a chain of crates, and by clang alone.

mod constants;
mod declarations;
mod function_pointers;
mod linkers;
mod names;
mod sections;
mod unknown_ir;
mod unprintable_ir;
mod whole_program;

use crate::building::{self, Built};
use crate::program::{Crate, Flags, Linking, Program, Source, SourceKind, host_functions};
use crate::running::{Runnable, values_of_each};
use crate::support::{Scratch, clang_major};

#[derive(Clone, Copy, Debug)]
enum Layout {
    OneCrate,
    /// Each file's crate depends on that of the file before it.
    CrateForEachFile,
}

/// Files, of which each may use what those before it define. Their host functions are called in
/// the order in which they are written.
#[derive(Default)]
struct Case {
    header: String,
    files: Vec<File>,
    flags: Flags,
    variables: Vec<(&'static str, String)>,
    may_be_uncut: bool,
}

struct File {
    source: Source,
    linking: Linking,
}

impl Case {
    /// `header` starts every file.
    fn new(header: &str) -> Self {
        Self { header: header.to_owned(), ..Self::default() }
    }

    fn file(self, code: &str) -> Self {
        self.add(SourceKind::Relocatable, Linking::Early, code)
    }

    /// A file that uses what a later one defines.
    fn deferred_file(self, code: &str) -> Self {
        self.add(SourceKind::Relocatable, Linking::Deferred, code)
    }

    fn prebuilt_file(self, flags: &'static [&'static str], code: &str) -> Self {
        self.add(SourceKind::Prebuilt(flags), Linking::Early, code)
    }

    fn add(mut self, kind: SourceKind, linking: Linking, code: &str) -> Self {
        let code = format!("{}\n{code}", self.header);
        self.files.push(File { source: Source { kind, code }, linking });
        self
    }

    fn flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// Without this, a unit that falls back to the uncut path fails the test.
    fn may_be_uncut(self) -> Self {
        Self { may_be_uncut: true, ..self }
    }

    fn program(&self, layout: Layout) -> Program {
        let flags = self.flags;
        let sources = self.files.iter().map(|file| file.source.clone());
        let (crates, incremental) = match layout {
            Layout::OneCrate => {
                (vec![Crate { sources: sources.collect(), flags, ..Crate::default() }], "1")
            }
            Layout::CrateForEachFile => {
                let own_crate = |(id, file): (usize, &File)| Crate {
                    dependencies: Vec::from_iter(id.checked_sub(1)),
                    linking: file.linking,
                    flags,
                    sources: vec![file.source.clone()],
                };
                (self.files.iter().enumerate().map(own_crate).collect(), "0")
            }
        };
        let calls = self.files.iter().flat_map(|file| host_functions(&file.source.code)).collect();
        let mut variables = self.variables.clone();
        variables.push(("HIP_BUILD_INCREMENTAL", incremental.to_owned()));
        Program { crates, calls, variables }
    }

    #[track_caller]
    fn gives<const N: usize>(&self, expected: [i32; N]) {
        let scratch = Scratch::new();
        let reference = self.program(Layout::OneCrate).build_with_clang(&scratch);
        let reference = must(reference, "clang's own link");
        self.check(Some(&reference), &expected, |_| {});
    }

    /// Builds with hip-build alone, and shows each result to `inspect`.
    #[track_caller]
    fn check_each_layout<const N: usize>(&self, expected: [i32; N], inspect: impl Fn(&Built)) {
        self.check(None, &expected, inspect);
    }

    #[track_caller]
    fn check(&self, reference: Option<&Runnable>, expected: &[i32], inspect: impl Fn(&Built)) {
        let builds = [Layout::OneCrate, Layout::CrateForEachFile].map(|layout| {
            let (name, scratch) = (format!("{layout:?}"), Scratch::new());
            let built = must(self.program(layout).build_with_hip_build(&scratch), &name);
            inspect(&built);
            (name, built, scratch)
        });
        let ours = builds.iter().map(|(name, built, _)| (name.as_str(), &built.runnable));
        let (names, programs): (Vec<_>, Vec<_>) =
            reference.map(|it| ("clang's own program", it)).into_iter().chain(ours).unzip();
        for (name, values) in names.into_iter().zip(values_of_each(&programs)) {
            assert_eq!(must(values, name), expected, "{name}");
        }
        for (name, Built { fall_backs, .. }, _) in &builds {
            assert!(self.may_be_uncut || fall_backs.is_empty(), "{name}: {fall_backs:?}");
        }
    }
}

#[track_caller]
fn must<T>(result: building::Result<T>, what: &str) -> T {
    match result {
        Ok(value) => value,
        Err(outcome) => panic!("{what} failed: {outcome}"),
    }
}
