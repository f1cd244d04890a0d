fn main() {
    hip_build::HipBuild::new()
        .sources(["hip/device.hip", "hip/runtime.hip"])
        .host_sources(["hip/plain.c", "hip/plain_cxx.cpp"])
        .compile("hip_api");
}
