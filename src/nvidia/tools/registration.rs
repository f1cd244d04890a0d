//! Builds the code that registers an image of relocatable sources when the program starts.

use crate::cache::Task;
use crate::error::{CompileCause, Result};
use crate::formats::digest::Digest;
use crate::host::code::HostObject;
use crate::nvidia::toolchain::Toolchain;
use crate::runner::Runner;

const SOURCE: &str = include_str!("register.c");

pub(crate) fn object(runner: &Runner, toolchain: &Toolchain) -> Result<HostObject> {
    let step = runner.step(Task::BuildRegistration, &[]).input("its source", Digest::of(SOURCE));
    let blob = runner.store.remember(&step.clone().shared(), || {
        let scratch = runner.store.scratch()?;
        scratch.write("register.c", SOURCE)?;
        let command = toolchain.command(&toolchain.host_compiler).in_folder(&scratch);
        let command = command.args(["-x", "c", "-O2", "-fPIC", "-c", "register.c"]);
        runner.run(&step, &command, CompileCause::RegistrationCode)?;
        runner.store.put_file(&scratch.join("register.o"))
    })?;
    let (id, shown) = ("registration".to_owned(), "register.c".to_owned());
    Ok(HostObject { id, shown, relocatable: true, blob, registrations: None })
}
