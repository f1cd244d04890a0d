//! The kinds of step. A task's name is a part of its steps' keys, and its words are only for the log.

macro_rules! tasks {
    ($($name:ident: $words:literal,)*) => {
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Task {
            $($name,)*
        }

        impl Task {
            /// With a `{}` in the place of each subject.
            pub(super) fn words(self) -> &'static str {
                match self {
                    $(Self::$name => $words,)*
                }
            }
        }
    };
}

tasks! {
    // Questions to a compiler.
    AskAboutTarget: "asked clang about {}",
    AskAboutPlainCall: "asked clang about a plain call",
    AskAboutConfiguration: "asked clang about its configuration",
    AskClangAboutLink: "asked clang about the host's link",
    AskHostAboutLink: "asked the host compiler about its link",
    AskForIncludePath: "asked for the include path",
    AskProgram: "ran {}",
    TryFlag: "tried {}",

    // Inputs.
    HashFile: "hashed {}",
    IdentifyToolchain: "identified {}",
    ListCandidates: "listed the candidates",
    CheckBitcodeLibrary: "checked {}",
    CheckLtoLibrary: "checked {} for {}",
    BundleLibrary: "bundled a library for {}",

    // Precompiled headers.
    ExamineHeader: "examined {}",
    FindSavedMacros: "looked for saved macros in {}",
    FindDeviceVariables: "looked for device variables in {}",
    FindInitialisers: "looked for initialisers in {}",
    Precompile: "precompiled {}",

    // Compiling.
    Compile: "compiled {} for {}",
    SaveTemporaries: "saved the temporaries of {} for {}",
    BuildRegistration: "built the registration code",
    ReadObject: "read {} for {}",
    ReadDeviceCode: "read the device code of {} for {}",
    SummariseOldUnit: "read {} of {}",
    AssembleOldUnit: "assembled {}",
    TakeOutCode: "took out the {} code",
    CorrectDebugPaths: "corrected the paths in debug information",

    // Linking device code.
    Extract: "extracted {} for {}",
    Link: "linked {} for {}",
    JoinSlices: "joined {} for {}",
    ListAssembly: "listed the assembly of {} for {}",
    EmitBitcode: "emitted the bitcode of {} for {}",
    Bundle: "bundled {}",
    Compress: "compressed a fat binary",
    CheckImage: "checked an image",
    WrapImage: "wrapped an image",

    // Bindings.
    AskInVain: "asked in vain about {} {}",
    ExportKernels: "exported the kernels and variables of {}",
    RenameKernels: "renamed the kernels that {} launches",
    WriteBindings: "wrote the bindings",

    // For the host's link.
    ExportFunctions: "exported the functions of {}",
    Archive: "archived {}",
    JoinRuntime: "joined {}",
    RequireSymbols: "required symbols",
}
