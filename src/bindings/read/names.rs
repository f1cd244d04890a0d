//! The C++ names of nodes.

use super::{Reader, spelling};
use crate::bindings::model::Name;
use crate::formats::cpp;
use crate::formats::ir::metadata::Node;
use crate::formats::symbol_name::demangle;

/// How clang and GCC write a template argument that has no name.
const NAMELESS: [&str; 7] =
    ["(anonymous ", "(lambda ", "(unnamed ", "{anonymous}", "<lambda(", "<unnamed", "_GLOBAL__N_"];

impl<'a> Reader<'a> {
    /// A static member's definition leaves its scope to its declaration.
    fn scope(&self, node: &Node) -> Node<'a> {
        let declaration = self.metadata.follow(node, "declaration");
        self.metadata.follow(if declaration.kind.is_empty() { node } else { &declaration }, "scope")
    }

    pub(super) fn is_in_function(&self, node: &Node) -> bool {
        let scope = self.scope(node);
        matches!(scope.kind, "DISubprogram" | "DILexicalBlock")
            || !scope.kind.is_empty() && self.is_in_function(&scope)
    }

    pub(super) fn name(&self, node: &Node) -> Name {
        let (scope, own) = (self.scope(node), self.own_name(node));
        let mut name = match scope.kind {
            "DINamespace" | "DICompositeType" => self.name(&scope),
            _ => Name::default(),
        };
        match node.kind {
            // C++ code does not mention an unnamed or inline namespace either.
            "DINamespace" if own.is_empty() || node.word("exportSymbols") == "true" => {}
            "DINamespace" => name.namespaces.push(own),
            _ if name.rest.is_empty() => name.rest = own,
            _ => name.rest = format!("{}::{own}", name.rest),
        }
        name
    }

    /// A type without a name is called after its typedef, or else the member that has it.
    fn own_name(&self, node: &Node) -> String {
        if node.kind != "DICompositeType" || !node.word("name").is_empty() {
            let name = spelling::canonical(&node.text("name"));
            return if self.restores_hip_names {
                name.replace("__nv_bfloat16", "__hip_bfloat16")
            } else {
                name
            };
        }
        let is_its_own = |member: &Node| {
            let mut of = self.metadata.follow(member, "baseType");
            while of.number != node.number && !of.word("baseType").is_empty() {
                of = self.metadata.follow(&of, "baseType");
            }
            of.number == node.number
        };
        let member = || self.members(&self.scope(node)).into_iter().find(|it| is_its_own(&it.node));
        typedef_name(node).or_else(|| Some(member()?.name)).unwrap_or_else(|| "unnamed".into())
    }

    /// How code at the end of the source can refer to a struct, union or enum.
    pub(super) fn path(&self, node: &Node) -> Option<String> {
        let keyword = match node.tag() {
            _ if node.word("name").is_empty() => "",
            "union_type" => "union ",
            "enumeration_type" => "enum ",
            _ => "struct ",
        };
        let (mut path, mut node) = (String::new(), node.clone());
        loop {
            let name = Some(node.text("name")).filter(|name| !name.is_empty());
            match node.kind {
                "DINamespace" if name.is_none() => {}
                "DINamespace" | "DICompositeType" => {
                    path = format!("::{}{path}", name.or_else(|| typedef_name(&node))?);
                }
                "DISubprogram" | "DILexicalBlock" => return None,
                _ => break,
            }
            node = self.scope(&node);
        }
        let is_described = NAMELESS.iter().any(|it| path.contains(it));
        (!is_described).then(|| keyword.to_owned() + &path)
    }

    pub(super) fn template_argument(&mut self, node: &Node) -> String {
        match node.word("value").rsplit(' ').next().filter(|value| !value.is_empty()) {
            Some(value) => value.to_owned(),
            None => self.type_of(&self.metadata.follow(node, "type")).spelling,
        }
    }
}

/// `typedef struct { … } Point` gives the struct the mangled name of `Point`.
fn typedef_name(node: &Node) -> Option<String> {
    let described = demangle(&node.text("identifier"));
    let name = described.rsplit([' ', ':']).next()?;
    (cpp::is_name(name) && !name.starts_with("_ZTS")).then(|| name.to_owned())
}
