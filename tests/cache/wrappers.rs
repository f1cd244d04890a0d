//! Commands that go before the compiler, and sccache with a Redis on this machine.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::standalone::{Project, script};
use crate::support::crates::app;
use crate::support::{Outcome, Scratch, Workspace, assert_mentions, toolchain};

#[test]
fn wrapper_gets_its_arguments_and_then_each_pass() {
    let mut project = Project::of("42");
    script(&project.scratch, "my tools/note", r#"echo "$1 $2" >>notes; shift; exec "$@""#);
    let words = format!("'{}' 'a b'", project.scratch.path("my tools/note").display());
    assert_eq!(project.env("HIP_BUILD_WRAPPER", words).value(), 42);
    let notes = fs::read_to_string(project.scratch.path("notes")).unwrap();
    assert_eq!(notes, format!("a b {}\n", toolchain().clang().display()).repeat(2));
}

#[test]
fn rustc_wrapper_is_used_only_if_it_is_sccache_and_ours_is_unset() {
    let mut project = Project::of("42");
    let [other, sccache, ours] = ["other", "sccache", "our wrapper"]
        .map(|name| script(&project.scratch, name, &format!("echo {name} ran >&2; exit 1")));
    assert_eq!(project.env("RUSTC_WRAPPER", other).value(), 42);
    assert_mentions(project.env("RUSTC_WRAPPER", sccache).clean().error(), ["sccache ran"]);
    assert_mentions(project.env("HIP_BUILD_WRAPPER", ours).error(), ["our wrapper ran"]);
}

#[test]
fn missing_wrapper_names_the_variable() {
    let error = Project::of("42").env("HIP_BUILD_WRAPPER", "no-such-wrapper").error();
    assert_mentions(error, ["no-such-wrapper", "HIP_BUILD_WRAPPER"]);
}

/// A child that listens on a loopback port until it is dropped.
struct Server {
    process: Child,
    port: String,
}

impl Server {
    fn start(command: impl FnOnce(&str) -> Command) -> Self {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        let port = address.port().to_string();
        let mut command = command(&port);
        let process = command.stdout(Stdio::null()).spawn();
        let process = process.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let mut server = Self { process, port };
        while TcpStream::connect(address).is_err() {
            assert_eq!(server.process.try_wait().unwrap(), None, "{command:?} ended");
            std::thread::sleep(Duration::from_millis(50));
        }
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}

/// sccache without the settings of whoever runs the tests, which may name a real cache.
fn sccache(home: &Scratch, port: &str) -> Command {
    let mut command = Command::new("sccache");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    command.env("HOME", home.path("")).env("SCCACHE_SERVER_PORT", port);
    command
}

/// Builds as another machine would: with a new sccache that has only Redis. Gives hits and misses.
fn clean_build(workspace: &mut Workspace, redis: &Server) -> [u32; 2] {
    let home = Scratch::new();
    let server = Server::start(|port| {
        let mut command = sccache(&home, port);
        command.env("SCCACHE_START_SERVER", "1").env("SCCACHE_NO_DAEMON", "1");
        command.env("SCCACHE_REDIS_ENDPOINT", format!("redis://127.0.0.1:{}", redis.port));
        command
    });
    workspace.env("SCCACHE_SERVER_PORT", &server.port).env("HIP_BUILD_CACHE_SIZE", "0");
    workspace.cargo(["clean", "--package", "app"]).succeeds();
    let mut build = workspace.cargo_command();
    build.arg("build").env("RUSTC_WRAPPER", "sccache").env_remove("SCCACHE_SERVER_UDS");
    workspace.finish(build.env("SCCACHE_CONF", home.write("config", ""))).succeeds();

    // Stopping waits for the writes to Redis, and prints the statistics.
    let report = Outcome::of(sccache(&home, &server.port).arg("--stop-server")).succeeds().stdout;
    assert_mentions(&report, ["redis"]);
    let count = |name: &str| {
        let number = |line: &str| line.strip_prefix(name)?.trim().parse::<u32>().ok();
        report.lines().find_map(number).unwrap_or(0)
    };
    ["Cache hits", "Cache misses"].map(|name| count(name) - count(&format!("{name} (Rust)")))
}

#[test]
fn second_clean_build_gets_every_pass_from_sccache_and_redis() {
    let folder = Scratch::new();
    let help = Outcome::of(sccache(&folder, "0").arg("--help")).stdout.replace(' ', "");
    assert!(help.contains("Redis:true"), "this needs sccache 0.10 or later, built with Redis");
    let redis = Server::start(|port| {
        let mut command = Command::new("redis-server");
        command.args(["--bind", "127.0.0.1", "--port", port, "--save", ""]);
        command.current_dir(folder.path(""));
        command
    });
    let code = |name| {
        format!(
            "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device.h\"\n#else\n#define NUMBER 0\n#endif
             ON_GPU({name}, NUMBER)"
        )
    };
    let program = app([], ["a", "b"]).file("hip/device.h", "#define NUMBER 1");
    let mut workspace =
        Workspace::of([program.rdc("a.hip", &code("a")).ordinary("b.hip", &code("b"))]);
    assert_eq!(clean_build(&mut workspace, &redis), [0, 4]);
    assert_eq!(clean_build(&mut workspace, &redis), [4, 0]);
    assert_eq!(workspace.run_built("app").values(), [1, 1]);

    // A hit must still tell which headers were read.
    workspace.edit("app/hip/device.h", "1", "2");
    assert_eq!(workspace.run("app").values(), [2, 2]);
    assert_eq!(clean_build(&mut workspace, &redis), [2, 2]);
    assert_eq!(workspace.run_built("app").values(), [2, 2]);
}
