//! Sets the runtime's own variables to suit the simulated GPU, before the runtime reads them.

const SETTINGS: [(&str, &str); 3] = [
    // The GPU has no copy engines, so the runtime copies with kernels.
    ("HSA_ENABLE_SDMA", "0"),
    // Each allocation and each image comes to the driver alone, which lets it check their bounds.
    ("HSA_DISABLE_FRAGMENT_ALLOCATOR", "1"),
    // Textures are not modelled.
    ("HSA_DISABLE_IMAGE", "1"),
];

#[used]
#[unsafe(link_section = ".init_array")]
static APPLY_BEFORE_MAIN: extern "C" fn() = apply;

extern "C" fn apply() {
    for (name, value) in SETTINGS {
        // SAFETY: a preloaded library starts before the program has a second thread.
        unsafe { std::env::set_var(name, value) };
    }
}
