use super::*;
use crate::formats::ir::global::NotUnderstood;

const MODULE: &str = r#"target triple = "amdgcn-amd-amdhsa"

%struct.Pair = type { i32, %"struct.a b" }
%"struct.a b" = type { i8 }
%struct.Unused = type { i8 }

$table = comdat any

@.str.7 = private unnamed_addr addrspace(4) constant [14 x i8] c"@ghost, comdat", align 1
@count = internal addrspace(1) global %struct.Pair zeroinitializer, align 4
@table = linkonce_odr hidden addrspace(1) constant [1 x ptr] [ptr @"odd$ name"], comdat, align 8
@limit = protected addrspace(4) externally_initialized constant ptr addrspace(1) null, align 8
@tile = external hidden addrspace(3) global [0 x i32], align 4
@__hip_cuid_1 = addrspace(1) global i8 0

; Function Attrs: noinline
define internal fastcc i32 @0() #1 {
  %1 = load i32, ptr addrspace(1) @count, align 4, !tbaa !2
  ret i32 %1
}

define linkonce_odr hidden noundef float @"odd$ name"(ptr noundef align 8 dereferenceable(8) %0, i32 %1) #0 comdat align 2 {
  ret float 1.0
}

define protected amdgpu_kernel void @kernel(ptr %0) #0 {
  %2 = call fastcc i32 @0()
  %3 = load ptr, ptr addrspace(1) @table
  %4 = tail call noundef float %3(ptr noundef dereferenceable(8) %0, i32 %2) #1
  call void @elsewhere(ptr addrspace(4) @.str.7)
  ret void
}

declare hidden void @elsewhere(ptr addrspace(4))

attributes #0 = { "target-features"="+wavefrontsize64" }
attributes #1 = { noinline }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!1 = !{!"root"}
!2 = !{!1}
"#;

fn parse(text: &str) -> Module {
    Module::parse(text.to_owned(), false).unwrap()
}

fn read(text: &str) -> Result<Summary, NotUnderstood> {
    summarise(&Module::parse(text.to_owned(), false)?, "id")
}

fn symbol<'a>(summary: &'a Summary, name: &str) -> &'a Symbol {
    summary.symbols.iter().find(|symbol| symbol.name == name).unwrap()
}

fn used_by<'a>(summary: &'a Summary, name: &str) -> Vec<&'a str> {
    symbol(summary, name).uses.iter().map(|id| &*summary.symbols[id.0].name).collect()
}

#[test]
fn a_summary_leaves_out_only_the_locals_that_lead_nowhere() {
    let summary = read(MODULE).unwrap();
    let names: Vec<_> = summary.symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    assert_eq!(
        names,
        ["count", "table", "limit", "tile", "\"0", "odd$ name", "kernel", "elsewhere"]
    );
    let [count, table, limit, tile, _, _, kernel, _] = &summary.symbols[..] else { unreachable!() };
    assert_eq!((count.kind, count.entry), (Kind::Variable, false));
    assert_eq!((limit.kind, limit.entry), (Kind::Constant, true));
    assert_eq!(tile.binding, Binding::Optional);
    assert_eq!(kernel.kind, Kind::Kernel);
    assert_eq!(used_by(&summary, "kernel"), ["table", "\"0", "elsewhere"]);
    assert_eq!(used_by(&summary, "\"0"), ["count"]);
    assert_eq!((kernel.calls_indirectly, kernel.takes_address), (true, false));
    assert_eq!((table.calls_indirectly, table.takes_address), (false, true));
    let module = parse(MODULE);
    assert_eq!((module.wavefront("gfx1030"), module.code_object_version()), (Some(64), Some(5)));
}

#[test]
fn an_extract_declares_what_it_does_not_define() {
    let roles = [("kernel", Role::Exported), ("count", Role::Borrowed), ("limit", Role::Borrowed)];
    let text = extract(&parse(MODULE), "id", &roles);
    for expected in [
        r#"@"count.shared.id" = external protected addrspace(1) global %type_0, align 4"#,
        r#"@"limit" = external protected addrspace(4) constant ptr addrspace(1), align 8"#,
        r#"@"table" = external protected addrspace(1) constant [1 x ptr], align 8"#,
        r#"c"@ghost, comdat""#,
        "%type_0 = type { i32, %type_1 }\n%type_1 = type { i8 }\n",
    ] {
        assert!(text.contains(expected), "{expected} is not in\n{text}");
    }
    assert!(!text.contains("type_2") && !text.contains("odd$ name"), "{text}");
}

#[test]
fn metadata_has_an_empty_place_for_a_function_that_is_left_out() {
    let module = MODULE.replace("!2 = !{!1}", "!2 = !{ptr @\"odd$ name\", ptr @kernel}");
    let text = extract(&parse(&module), "id", &[("kernel", Role::Exported)]);
    assert!(text.contains("!{null, ptr @\"kernel\"}"), "{text}");
}

#[test]
fn an_extract_does_not_change_with_the_numbering_around_it() {
    let renumbered = (MODULE.replace("#1", "#5").replace("!2", "!9"))
        .replace("@.str.7", "@.str.8")
        .replace("%struct.Pair", "%struct.Pair.3");
    let roles =
        [("kernel", Role::Exported), ("table", Role::Private), ("odd$ name", Role::Private)];
    let text = extract(&parse(MODULE), "id", &roles);
    assert_eq!(extract(&parse(&renumbered), "id", &roles), text);
    assert_eq!(text.matches("comdat").count(), 1, "{text}");
}

#[test]
fn no_cut_of_a_module_makes_the_reader_panic() {
    let mut understood = 0;
    for length in 0..MODULE.len() {
        let Ok(summary) = read(&MODULE[..length]) else { continue };
        let defined = summary.symbols.iter().filter(|symbol| symbol.binding.is_exported());
        let roles: Vec<_> = defined.map(|symbol| (symbol.name.as_str(), Role::Exported)).collect();
        let text = extract(&parse(&MODULE[..length]), "id", &roles);
        assert!(roles.iter().all(|(name, _)| text.contains(name)), "{text}");
        understood += 1;
    }
    assert!((20..MODULE.len() / 2).contains(&understood), "{understood}");
}

#[test]
fn whatever_is_not_known_is_refused() {
    let in_kernel = |line: &str| MODULE.replace("  ret void", &format!("  {line}\n  ret void"));
    for (text, sign) in [
        (format!("{MODULE}!3 =é\n!99999999 = !{{}}\n"), "!99999999"),
        (format!("{MODULE}module asm \"nop\"\n"), "module asm"),
        (format!("{MODULE}!future.list = !{{}}\n"), "!future.list"),
        (format!("{MODULE}@chosen = ifunc void (), ptr @kernel\n"), "ifunc"),
        (format!("{MODULE}@llvm.future = appending global [0 x ptr] []\n"), "llvm.future"),
        (format!("{MODULE}declare i1 @llvm.type.test(ptr, metadata)\n"), "llvm.type.test"),
        (MODULE.replace("comdat any", "comdat largest"), "largest"),
        (MODULE.replace("define linkonce_odr", "define future_odr"), "future_odr"),
        (MODULE.replace("@count = internal", "@count = common"), "common"),
        (MODULE.replace("@count = internal", "@count = internal thread_local"), "thread_local"),
        (MODULE.replace("i8 0", "i8 0, section \".init_array\""), ".init_array"),
        (MODULE.replace("i8 0", "i8 0, !associated !1"), "!associated"),
        (MODULE.replace("comdat align 2", "partition \"p\""), "partition"),
        (in_kernel("call void @nowhere()"), "@nowhere"),
        (in_kernel(r#"call void asm "s_mov_b32 s0, count@abs32@lo", ""()"#), "count"),
        (in_kernel(r#"call void asm sideeffect "nop\0A.globl x", ""()"#), ".globl"),
    ] {
        let why = read(&text).unwrap_err().to_string();
        assert!(why.contains(sign), "{sign}: {why}");
    }
}

#[test]
fn words_of_assembly_are_possible_symbols_but_operands_and_constraints_are_not() {
    let line = r#"call void asm sideeffect "s_nop $0\0A\09s_call far@rel32", "count"(i32 1)"#;
    let summary = read(&MODULE.replace("  ret void", &format!("  {line}\n  ret void"))).unwrap();
    let words = summary.symbols.iter().filter(|symbol| symbol.binding == Binding::InAssembly);
    assert_eq!(Vec::from_iter(words.map(|it| &it.name)), ["s_nop", "s_call", "far", "rel32"]);
}

#[test]
fn any_bytes_are_one_name_however_they_are_spelt() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let alphabet = b"a0 \\\"5C(),;@\xc3\xb6\xff\n";
        let bytes: Vec<_> =
            (0..random.usize(1..8)).map(|_| *random.choice(alphabet).unwrap()).collect();
        let mut spelling = || -> String {
            let spell = |&byte: &u8| match byte {
                b'\\' if random.bool() => "\\\\".to_owned(),
                _ if random.bool() => format!("\\{byte:02x}"),
                _ => name_of(&[byte]),
            };
            bytes.iter().map(spell).collect()
        };
        let (defined, used) = (spelling(), spelling());
        let text = format!("@\"{defined}\" = global i8 0\n@user = global ptr @\"{used}\"\n");
        let summary = read(&text).unwrap();
        assert_eq!(used_by(&summary, "user"), [name_of(&bytes)], "{text}");
        assert_eq!(name_bytes(&summary.symbols[0].name), bytes);
    }
}
