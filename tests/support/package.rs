//! The description of one crate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::crate_files::{CrateFiles, path_dependency, sibling_dependency};
use super::prebuilt::shared_hip_build;
use super::scratch::hip_source;
use super::{PROJECT, TEST_INCLUDE};

/// A crate, from which its `Cargo.toml`, `build.rs` and Rust source are written.
#[derive(Clone, Default)]
pub struct Package {
    pub name: String,
    is_program: bool,
    links: bool,
    has_script: bool,
    real_headers: bool,
    hip_build: PathBuf,
    dependencies: Vec<String>,
    build_dependencies: Vec<String>,
    manifest_tail: String,
    builder_calls: String,
    compile_name: String,
    script_body: Option<String>,
    script_tail: String,
    printed: Vec<String>,
    sources: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
}

impl Package {
    /// A library with `links`, whose script calls `compile(name)`. With no sources, it forwards.
    pub fn library(name: &str) -> Self {
        Self { links: true, has_script: true, ..Self::named(name) }
    }

    /// A binary without `links`. It has no build script until something here needs one.
    pub fn program(name: &str) -> Self {
        Self { is_program: true, ..Self::named(name) }
    }

    fn named(name: &str) -> Self {
        let (name, compile_name) = (name.to_owned(), name.to_owned());
        Self { name, compile_name, hip_build: PROJECT.into(), ..Self::default() }
    }

    /// Adds the relocatable source `hip/<name>`, after a line that includes `test.h`.
    pub fn rdc(self, name: &str, code: &str) -> Self {
        self.unlisted(name, code).with(&format!(".rdc_source({:?})", format!("hip/{name}")))
    }

    /// Adds the ordinary source `hip/<name>`.
    pub fn ordinary(self, name: &str, code: &str) -> Self {
        self.unlisted(name, code).with(&format!(".source({:?})", format!("hip/{name}")))
    }

    /// Writes the source `hip/<name>` without telling the builder.
    pub fn unlisted(mut self, name: &str, code: &str) -> Self {
        self.sources.insert(format!("hip/{name}"), code.to_owned());
        self
    }

    /// Adds `include/<name>`, with `#pragma once`, and exports its folder.
    pub fn header(self, name: &str, code: &str) -> Self {
        let export = r#".export_include("include")"#;
        let package = self.file(&format!("include/{name}"), &format!("#pragma once\n{code}\n"));
        if package.builder_calls.contains(export) { package } else { package.with(export) }
    }

    /// Adds any file as it is. It takes the place of a generated one, such as `src/main.rs`.
    pub fn file(mut self, path: &str, content: &str) -> Self {
        self.files.insert(path.to_owned(), content.to_owned());
        self
    }

    /// Adds builder calls, as Rust text: `.with(r#".define("N", "3").unity(true)"#)`.
    pub fn with(mut self, calls: &str) -> Self {
        self.builder_calls += calls;
        self.compiles()
    }

    /// Leaves the device link to a dependent.
    pub fn deferred(self) -> Self {
        self.with(".early_rdc(false)")
    }

    /// Gives a program a script that calls `compile`.
    pub fn compiles(self) -> Self {
        Self { has_script: true, ..self }
    }

    /// Passes `name` to `compile` instead of the package's name.
    pub fn compiles_as(self, name: &str) -> Self {
        Self { compile_name: name.to_owned(), ..self.compiles() }
    }

    /// Replaces the script's `compile` statement. There, `hip()` gives a builder that can compile
    /// this package's sources, and `HipBuild` and `Output` are in scope.
    pub fn script(self, statements: &str) -> Self {
        Self { script_body: Some(statements.to_owned()), ..self.compiles() }
    }

    /// Adds statements to the end of the script, where `artifacts` is what `compile` returned.
    pub fn then(mut self, statements: &str) -> Self {
        self.script_tail += statements;
        self.compiles()
    }

    pub fn without_script(self) -> Self {
        Self { has_script: false, links: false, ..self }
    }

    pub fn without_links(self) -> Self {
        Self { links: false, ..self }
    }

    /// Starts every source with `hip_runtime.h`, which costs over a second per pass.
    pub fn real_headers(self) -> Self {
        Self { real_headers: true, ..self }
    }

    /// Builds with another copy of hip-build. See `Workspace::copy_hip_build`.
    pub fn using_hip_build(self, folder: &Path) -> Self {
        Self { hip_build: folder.to_owned(), ..self }
    }

    pub fn depends_on(mut self, packages: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.dependencies.extend(packages.into_iter().map(Into::into));
        self
    }

    pub fn build_depends_on(mut self, package: &str) -> Self {
        self.build_dependencies.push(package.to_owned());
        self.compiles()
    }

    /// Adds tables to the end of `Cargo.toml`.
    pub fn manifest(mut self, tables: &str) -> Self {
        self.manifest_tail += tables;
        self
    }

    /// Makes `main` call each `extern "C" int function()` and print `function = <result>`. A
    /// library gets `pub fn print()` instead.
    pub fn prints(mut self, functions: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.printed.extend(functions.into_iter().map(Into::into));
        self
    }

    /// Every file, by its path in the package.
    pub fn render(&self) -> BTreeMap<String, String> {
        let mut build_dependencies = vec![match self.hip_build == Path::new(PROJECT) {
            true => shared_hip_build(),
            false => path_dependency("hip-build", &self.hip_build),
        }];
        build_dependencies.extend(self.build_dependencies.iter().map(|it| sibling_dependency(it)));
        let cargo_side = CrateFiles {
            name: self.name.clone(),
            is_program: self.is_program,
            links: self.links,
            dependencies: self.dependencies.clone(),
            build_dependencies,
            manifest_tail: self.manifest_tail.clone(),
            script: self.has_script.then(|| self.render_script()),
            rust: self.render_rust(),
        };
        let mut files = cargo_side.render();
        for (path, code) in &self.sources {
            files.insert(path.clone(), hip_source(code, self.real_headers));
        }
        files.extend(self.files.clone());
        files
    }

    fn render_rust(&self) -> String {
        let opening = if self.is_program { "fn main() {\n" } else { "pub fn print() {\n" };
        let mut text = opening.to_owned();
        for function in &self.printed {
            text += &format!(
                "    {{\n        unsafe extern \"C\" {{ safe fn {function}() -> i32; }}\n        \
                 println!(\"{function} = {{}}\", {function}());\n    }}\n"
            );
        }
        text + "}\n"
    }

    fn render_script(&self) -> String {
        let Self { name, builder_calls, compile_name, script_tail, .. } = self;
        let compile = format!("let artifacts = hip(){builder_calls}.compile({compile_name:?});");
        let body = self.script_body.as_ref().unwrap_or(&compile);
        let headers = if self.real_headers { "" } else { r#".flag("-nogpuinc")"# };
        format!(
            r#"#![allow(unused)]
use hip_build::{{HipBuild, Output}};

fn hip() -> HipBuild {{
    let mut build = HipBuild::new();
    build.include({TEST_INCLUDE:?}){headers};
    build
}}

fn main() {{
    std::fs::File::create("../scripts-run/{name}").unwrap();
    {body}
    {script_tail}
}}
"#
        )
    }
}
