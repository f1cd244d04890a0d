fn main() {
    hip_build::HipBuild::new().rdc_source("hip/primes.hip").compile("primes");
}
