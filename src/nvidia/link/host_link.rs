//! Learns from the host compiler which libraries its own link of a program would add for the user's
//! flags, and adds the CUDA runtime. That is static, so that a program needs only the driver.

use crate::cache::Task;
use crate::error::{FlagCause, Result};
use crate::formats::digest::Digest;
use crate::host::libraries::Runtime;
use crate::host::link_command::{self, HostLibrary};
use crate::nvidia::context::Context;
use crate::nvidia::flags::arguments;
use crate::nvidia::flags::user_flags::Meaning;
use crate::nvidia::toolchain::STATIC_RUNTIME;
use crate::settings::flag::Side;

pub(crate) fn runtime(context: &Context) -> Result<Runtime> {
    let (request, toolchain, mut flags) =
        (context.request, &context.toolchain, context.flags.clone());
    let of_sources = request.flags.by_file.iter().filter(|it| !request.sources.is_host(&it.source));
    let of_sources: Vec<_> = of_sources.map(|it| it.flag.clone()).collect();
    flags.read(context.call(), &of_sources, Side::Both, "`file_flag`")?;
    let mut flags = [flags.both, flags.host].concat();
    flags.retain(|meaning| matches!(meaning, Meaning::Host(_)));
    let words = arguments::plain(&flags);

    let step = context.step(Task::AskHostAboutLink, &[]).input("a flag", Digest::of_all(&words));
    let printed = context.store.text(&step, || {
        let command = toolchain.command(&toolchain.host_compiler).args(&words);
        let command = command.args(["-###", "-x", "c++", "/dev/null", "-lstdc++", "-o", "program"]);
        Ok(command.run(FlagCause::DriverFailed)?.stderr)
    })?;
    // The link is the last command that the compiler prints, and only commands are indented.
    let linker = printed.lines().rfind(|line| line.starts_with(' ')).and_then(shlex::split);
    let mut link = link_command::read(&linker.unwrap_or_default())?;
    link.folders.push(toolchain.library_dir.clone());
    let path = toolchain.library_dir.join(STATIC_RUNTIME);
    link.libraries.push(HostLibrary::File { path, whole: false });
    Ok(Runtime { shared: None, link, linker: toolchain.command("ld") })
}
