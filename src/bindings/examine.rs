//! Has the compiler describe one source for the host or for one target.

use std::collections::BTreeSet;

use super::model::Interface;
use super::named;
use super::probe::{self, Teller};
use super::question::Question;
use super::read;
use super::user_files::{self, UserFiles};
use crate::cache::{Blobs, Task, blobs};
use crate::context::Context;
use crate::error::{BindingsCause, Error, ErrorKind, Result};
use crate::formats::digest::Digest;
use crate::formats::json;
use crate::formats::kernel_bodies::{Bodies, Shape};
use crate::formats::target::{Platform, Target};
use crate::sources::compiled::Output;
use crate::sources::described::{DebugPass, Subject};
use crate::sources::instances;
use crate::sys::paths;
use crate::vendor::Vendor;

/// Limits the rounds of questions. A template's members may point to a new instance of it, and so
/// on without end.
const MOST_ROUNDS: usize = 6;

pub(super) struct Examiner<'a> {
    pub context: &'a Context<'a>,
    pub vendor: Vendor<'a>,
    pub subject: &'a Subject<'a>,
    /// A hash of the names of the source's kernels and variables. An edit in a kernel's body can
    /// change them, by instantiating a template.
    pub symbols: Digest,
}

struct Examined {
    interface: Digest,
    /// The [`Shape`] that the kernels had when the interface was made.
    shape: Digest,
}
blobs!(Examined { interface, shape });

/// The passes over one text for one side.
#[derive(Clone, Copy)]
struct Passes<'a> {
    examiner: &'a Examiner<'a>,
    target: Option<&'a Target>,
    text: &'a str,
    /// `text` is not the source's own, but a copy in which the lines after the kernels' bodies have
    /// moved.
    is_moved: bool,
}

impl Examiner<'_> {
    /// Gives the blob of the source's interface for one side. `first` is the interface from the
    /// source's first pass, whose types this pass describes too where it can. That first pass gets
    /// `None`, and also looks for the names from `bind`.
    ///
    /// An edit within a kernel's body repeats no pass, unless it could move `__LINE__` or
    /// `__COUNTER__`. The first such edit has the compiler show whether that matters.
    pub fn examine(&self, target: Option<&Target>, first: Option<&Interface>) -> Result<Digest> {
        let (store, text) = (self.context.store, &self.text()?);
        let passes = Passes { examiner: self, target, text, is_moved: false };
        let names = self.context.request.bindings.names.iter();
        let questions: &Vec<_> = &match first {
            Some(first) => passes.teller().questions_from(first).into_iter().collect(),
            None => names.flat_map(|name| named::questions(name)).collect(),
        };
        let bodies = Bodies::of(text);
        let outline = Digest::of_all([&*bodies.outline()].into_iter().chain(bodies.shared_names()));

        let Examined { interface, shape } = passes.cached("", outline, questions)?;
        let shape: Shape = store.read_json(shape)?;
        if shape == bodies.shape() {
            return Ok(interface);
        }
        let moved = Passes { text: &bodies.moved(&shape), is_moved: true, ..passes };
        match moved.cached(" with longer kernels", outline, questions) {
            Ok(moved) if moved.interface == interface => Ok(interface),
            Err(error) if error.kind() != ErrorKind::Compile => Err(error),
            _ => Ok(passes.cached(" again", Digest::of(text), questions)?.interface),
        }
    }

    /// The interface of a source without kernels, if it has templates of some.
    pub fn templates_alone(&self) -> Result<Option<Digest>> {
        let mut interface = Interface::default();
        user_files::list_templates(&mut interface, &self.text()?, &self.subject.source.shown);
        (!interface.items.is_empty()).then(|| self.context.store.put(json(&interface))).transpose()
    }

    fn text(&self) -> Result<String> {
        let source = self.subject.source;
        // The source is hashed before it is read, so that an edit from here on is noticed when the
        // pass has ended.
        if source.members().is_empty() {
            self.context.input(&source.path)?;
        }
        Ok(paths::text_in(&source.path))
    }
}

impl Passes<'_> {
    fn teller(&self) -> Teller {
        match (self.examiner.context.tools.platform, self.target) {
            (Platform::Amd, Some(_)) => Teller::ClangForDevice,
            (Platform::Amd, None) => Teller::ClangForHost,
            (Platform::Nvidia, Some(_)) => Teller::NvccForDevice,
            (Platform::Nvidia, None) => Teller::Gcc,
        }
    }

    /// Runs all the passes for one interface as one cached step, so that a pass that failed is not
    /// tried again in the next build.
    fn cached(&self, purpose: &str, key: Digest, questions: &[Question]) -> Result<Examined> {
        let Examiner { context, subject, .. } = self.examiner;
        let attempt = |asked: &[Question]| {
            let keep = |first: Interface| {
                let interface = context.store.put(json(&self.inquire(first, asked, questions)?))?;
                let shape = context.store.put(json(&Bodies::of(self.text).shape()))?;
                Ok(Examined { interface, shape })
            };
            let key = Digest::of_all([key, Digest::of(format!("{questions:?}"))]);
            self.run(purpose, key, asked, &keep)
        };
        // No name is both a type and a value, so some question about one is sure to fail.
        let must_fail = |it: &Question| matches!(it, Question::Type(name) if questions.contains(&Question::Whole(name.clone())));
        if questions.is_empty() || questions.iter().any(must_fail) {
            return attempt(&[]);
        }
        // Usually every question compiles, and one pass answers them all.
        let side = self.target.map_or("", Target::as_str);
        let has_failed = context.step(Task::AskInVain, &[&subject.source.shown, &side]);
        let has_failed = has_failed.input("a question", Digest::of(format!("{questions:?}")));
        if context.store.lookup::<()>(&has_failed)?.is_none() {
            match attempt(questions) {
                Err(error) if error.kind() == ErrorKind::Compile => {
                    context.store.record(&has_failed, &())?
                }
                result => return result,
            }
        }
        attempt(&[])
    }

    /// Runs more passes until every question is answered or has proved to have no answer.
    fn inquire(
        &self,
        mut interface: Interface,
        answered: &[Question],
        wanted: &[Question],
    ) -> Result<Interface> {
        let store = self.examiner.context.store;
        let (mut answered, mut tried) = (answered.to_vec(), BTreeSet::from_iter(answered.to_vec()));
        for _ in 0..MOST_ROUNDS {
            let open = self.teller().open_questions(&interface).into_iter().chain(wanted.to_vec());
            let new: Vec<_> = open.filter(|question| tried.insert(question.clone())).collect();
            let mut asked = [&answered[..], &new].concat();
            while asked.len() > answered.len() {
                let keep = |interface| store.put(json(&interface));
                match self.run(" with questions", Digest::of(self.text), &asked, &keep) {
                    Ok(blob) => (interface, answered) = (store.read_json(blob)?, asked.clone()),
                    Err(error) if error.kind() != ErrorKind::Compile => return Err(error),
                    Err(error) => asked = probe::not_blamed(&asked, error.compilers_output()),
                }
            }
        }
        Ok(interface)
    }

    fn run<T: Blobs>(
        &self,
        purpose: &str,
        key: Digest,
        questions: &[Question],
        keep: &dyn Fn(Interface) -> Result<T>,
    ) -> Result<T> {
        let (&Examiner { context, vendor, subject, symbols }, teller) =
            (self.examiner, self.teller());
        let (is_hip, package) = (!context.request.options.cuda, &context.library.package);
        let keep = &|output: &Output| {
            let bytes = paths::read(output.file)?;
            let files = UserFiles::new(package, &context.roots, output, subject.source, self.text);
            let unreadable = || Error::of(BindingsCause::Unreadable(subject.source.shown.clone()));
            let mut interface = read::interface(&bytes, teller, is_hip, &|path| files.find(path))
                .ok_or_else(unreadable)?;
            teller.apply_answers(&mut interface, questions);
            files.add_guesses(&mut interface);
            keep(interface)
        };
        let epilogue =
            &(instances::epilogue(context.request, subject.source) + &teller.epilogue(questions));
        let key = Digest::of_all([key, Digest::of(epilogue), symbols]);
        let text = self.is_moved.then_some(self.text);
        vendor.describe(
            subject,
            &DebugPass { target: self.target, purpose, key, text, epilogue },
            keep,
        )
    }
}
