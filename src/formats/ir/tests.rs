use super::*;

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

fn module() -> Module {
    Module::parse(MODULE.to_owned())
}

#[test]
fn a_summary_sees_through_local_functions_and_strings() {
    let summary = Summary::of(&module());
    let names: Vec<_> = summary.symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    assert_eq!(names, ["count", "table", "limit", "tile", "odd$ name", "kernel", "elsewhere"]);
    let [count, table, limit, tile, _, kernel, _] = &summary.symbols[..] else { unreachable!() };
    assert_eq!((count.kind, count.entry), (Kind::Variable, false));
    assert_eq!((limit.kind, limit.entry), (Kind::Constant, true));
    assert_eq!(tile.binding, Binding::Optional);
    assert_eq!((kernel.kind, &kernel.uses[..]), (Kind::Kernel, &[0, 1, 6][..]));
    assert_eq!(kernel.calls, Some(vec!["float(*,i32)".to_owned()]));
    assert_eq!(table.takes, kernel.calls);
    assert_eq!(
        (module().wavefront("gfx1030"), module().code_object_version()),
        (Some(64), Some(5))
    );
}

#[test]
fn an_extract_declares_what_it_does_not_define() {
    let roles = [("kernel", Role::Exported), ("count", Role::Borrowed), ("limit", Role::Borrowed)];
    let text = extract(&module(), "id", &roles);
    for expected in [
        r#"@"count.shared.id" = external protected addrspace(1) global %struct.Pair , align 4"#,
        r#"@"limit" = external protected addrspace(4) constant ptr addrspace(1), align 8"#,
        r#"@"table" = external protected addrspace(1) constant [1 x ptr] , align 8"#,
        r#"c"@ghost, comdat""#,
        r#"%"struct.a b" = type"#,
    ] {
        assert!(text.contains(expected), "{expected} is not in\n{text}");
    }
    assert!(!text.contains("Unused") && !text.contains("odd$ name"), "{text}");
}

#[test]
fn an_extract_does_not_change_with_the_numbering_around_it() {
    let renumbered = MODULE.replace("#1", "#5").replace("!2", "!9").replace("@.str.7", "@.str.8");
    let roles =
        [("kernel", Role::Exported), ("table", Role::Private), ("odd$ name", Role::Private)];
    let text = extract(&module(), "id", &roles);
    assert_eq!(extract(&Module::parse(renumbered), "id", &roles), text);
    assert_eq!(text.matches("comdat").count(), 1, "{text}");
}

#[test]
fn no_cut_of_a_module_makes_the_reader_panic() {
    for length in 0..MODULE.len() {
        let module = Module::parse(MODULE[..length].to_owned());
        let summary = Summary::of(&module);
        let defined = summary.symbols.iter().filter(|symbol| symbol.binding.is_defined());
        let roles: Vec<_> = defined.map(|symbol| (symbol.name.as_str(), Role::Exported)).collect();
        let text = extract(&module, "id", &roles);
        assert!(roles.iter().all(|(name, _)| text.contains(name)), "{text}");
    }
}

#[test]
fn malformed_numbered_entries_are_ignored() {
    let module = Module::parse(format!("{MODULE}!3 =é\n!99999999999 = !{{}}\n"));
    assert_eq!(module.metadata.len(), 3);
}
