fn main() {
    // A crate with HIP sources gets the runtime anyway. This one has none, so it asks.
    hip_build::HipBuild::new().link_lib("amdhip64").compile("hip_runtime");
}
