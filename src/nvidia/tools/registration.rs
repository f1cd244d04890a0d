//! Builds the code that registers an image of relocatable sources when the program starts.

use crate::cache::Task;
use crate::error::{CompileCause, Result};
use crate::formats::digest::Digest;
use crate::host::code::HostObject;
use crate::nvidia::context::Context;

const SOURCE: &str = include_str!("register.c");

pub(crate) fn object(context: &Context) -> Result<HostObject> {
    let step = context.step(Task::BuildRegistration, &[]).input("its source", Digest::of(SOURCE));
    let blob = context.store.remember(&step.clone().shared(), || {
        let scratch = context.store.scratch()?;
        scratch.write("register.c", SOURCE)?;
        let command =
            context.toolchain.command(&context.toolchain.host_compiler).in_folder(&scratch);
        let command = command.args(["-x", "c", "-O2", "-fPIC", "-c", "register.c"]);
        context.run(&step, &command, CompileCause::RegistrationCode)?;
        context.store.put_file(&scratch.join("register.o"))
    })?;
    let (id, shown) = ("registration".to_owned(), "register.c".to_owned());
    Ok(HostObject { id, shown, relocatable: true, blob, registrations: None })
}
