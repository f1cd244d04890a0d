fn main() {
    // `primes` and `squares` both write to a variable of `tally`, and neither knows of the other.
    // This call joins them around one copy of it. Without it, the link fails and says so.
    hip_build::HipBuild::new().compile("census");
}
