use std::fs;

use crate::support::assert_mentions;
use crate::*;

/// An archive whose one member has a name that `ar` would not write.
fn archive_with_member(name: &str, contents: &[u8]) -> Vec<u8> {
    let header = |name: &str, size: usize| format!("{name:<48}{size:<10}`\n");
    let names = format!("{:\n<64}", format!("{name}/"));
    let start = ["!<arch>\n", &header("//", 64), &names, &header("/0", contents.len())].concat();
    [start.as_bytes(), contents].concat()
}

#[test]
fn each_bad_file_is_named_with_its_member_and_nothing_is_written() {
    let scratch = Scratch::new();
    archive(&scratch, "good", "", "ON_GPU(answer, 42)");
    let [object, library] = ["good/kernels.o", "libgood.a"].map(|it| fs::read(scratch.path(it)));
    let (object, library) = (object.unwrap(), library.unwrap());
    let absolute = archive_with_member("/x", &object);
    let cases: [(&str, &[u8], &[&str]); 7] = [
        ("empty.a", b"", &["it is empty"]),
        ("foreign.a", b"GIF89a", &["it is not"]),
        ("cut.o", &object[..object.len() / 2], &["truncated"]),
        ("cut.a", &library[..library.len() - 100], &["(kernels.o)", "truncated"]),
        ("member.a", &archive_with_member("half.o", &object[..200]), &["(half.o)", "truncated"]),
        ("up.a", &archive_with_member("../x", &object), &["(../x)", "leads out"]),
        ("root.a", &absolute, &["(/x)", "leads out"]),
    ];
    let output = scratch.write("uber.o", "earlier");
    for (file, contents, expected) in cases {
        scratch.write(file, contents);
        let before = listing(&scratch.path(""));
        for command in ["inspect", "link -t temp libgood.a"] {
            let error = hip(&scratch, &format!("{command} {file}")).fails().stderr;
            assert_mentions(error, expected.iter().copied().chain([file]));
        }
        assert_eq!(listing(&scratch.path("")), before);
    }
    assert_eq!(fs::read_to_string(output).unwrap(), "earlier");
}

#[test]
fn what_is_no_readable_file_is_refused_before_reading() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("folder")).unwrap();
    fs::File::create(scratch.path("huge")).unwrap().set_len(5 << 30).unwrap();
    for (file, expected) in
        [("absent", "No such file"), ("folder", "not a file"), ("huge", "4 GiB")]
    {
        for command in ["inspect", "link"] {
            let error = hip(&scratch, &format!("{command} {file}")).fails().stderr;
            assert_mentions(error, [file, expected]);
        }
    }
}

#[test]
fn a_name_in_a_file_cannot_control_the_terminal() {
    let scratch = Scratch::new();
    scratch.write("odd.a", archive_with_member("\x1b[2Jname", b"text"));
    let warning = hip(&scratch, "inspect odd.a").succeeds().stderr;
    assert!(warning.contains("[2Jname") && !warning.contains('\x1b'), "{warning:?}");
}
