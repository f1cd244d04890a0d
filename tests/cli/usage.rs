use crate::support::assert_mentions;
use crate::*;

#[test]
fn wrong_usage_exits_with_2_and_other_failures_with_1() {
    let scratch = Scratch::new();
    scratch.write("a.a", "");
    let code = |command: &mut Command| command.output().unwrap().status.code();
    for arguments in [
        "",
        "link",
        "link -m exe a.a",
        "link a.a -o",
        "link --unknown a.a",
        "link a.a -o ./a.a",
        "link a.a -o .",
        "link a.a -o absent/uber.o",
        "cache prune --max-size big",
    ] {
        assert_eq!(code(&mut cargo_hip(&scratch, arguments)), Some(2), "{arguments}");
    }
    assert_eq!(code(cargo_hip(&scratch, "link a.a").env("ARCH_FLAGS", "gfx90a")), Some(2));
    assert_eq!(code(&mut cargo_hip(&scratch, "link a.a")), Some(1));
}

#[test]
fn cargo_finds_the_subcommand_and_bash_completes_it() {
    let scratch = Scratch::new();
    let mut cargo = Command::new(env!("CARGO"));
    cargo.env("PATH", Path::new(PROGRAM).parent().unwrap()).env("CARGO_HOME", scratch.path(""));
    let help = Outcome::of(cargo.args(["hip", "link", "--help"])).succeeds().stdout;
    assert_mentions(help, ["Usage: cargo hip link", "ARCH_FLAGS", "its own copy"]);

    let script = hip(&scratch, "completions bash").succeeds().stdout;
    let function = script.split('(').next().unwrap();
    let press_tab = format!(
        "COMP_WORDS=(cargo-hip link --ke); COMP_CWORD=2; {function} cargo-hip --ke link
         echo \"${{COMPREPLY[@]}}\""
    );
    scratch.write("complete", format!("{script}\n{press_tab}"));
    assert_eq!(run(&scratch, "bash", "complete"), "--keep-temp\n");
}

#[test]
fn colour_is_for_terminals_only() {
    let scratch = Scratch::new();
    let on_terminal = |no_colour: &str| {
        let mut script = Command::new("script");
        script.args(["-qec", r#""$PROGRAM" inspect "$PROGRAM""#]).arg(scratch.path("log"));
        script.envs([("PROGRAM", PROGRAM), ("TERM", "xterm"), ("NO_COLOR", no_colour)]);
        Outcome::of(script.env("SHELL", "/bin/sh")).succeeds().stdout
    };
    assert!(on_terminal("").contains("\x1b[1m"));
    assert!(!on_terminal("1").contains("\x1b[1m"));
    let piped = Outcome::of(cargo_hip(&scratch, "inspect").arg(PROGRAM)).succeeds();
    assert!(!(piped.stdout + &piped.stderr).contains('\x1b'));
}
