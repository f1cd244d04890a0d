//! Generated programs that each press on one weak point of compiling kernels apart.

use crate::generated;
use crate::library::Library;

const RUNTIME: &str = "#include <hip/hip_runtime.h>\n";
const NOINLINE_FUNCTIONS: usize = 4;
const STEPS_PER_FUNCTION: usize = 12;
const TABLE_BYTES: usize = 1 << 20;
const LARGE_TABLE_TEXT: usize = 20_000_000;

/// The usual generated program, with rocPRIM and much of the standard library in every unit of kernels.
pub fn heavy_headers(kernel_units: usize) -> Vec<Library> {
    let mut libraries = generated::libraries(kernel_units, false);
    let steps = libraries.last_mut().expect("the last library has the kernels");
    for (_, text) in &mut steps.files {
        *text = text
            .replace(RUNTIME, "#include \"heavy.h\"\n")
            .replace("= y[i];", "= block_sum(y[i]);");
    }
    steps.files.push(("heavy.h".into(), include_str!("hip/heavy.h").into()));
    libraries
}

/// Large functions that stay calls. Each unit has a kernel that calls them all.
pub fn noinline_library(kernel_units: usize) -> Vec<Library> {
    let (mut declarations, mut definitions) = (String::new(), String::from(RUNTIME));
    let mut sum = String::from("0");
    for f in 0..NOINLINE_FUNCTIONS {
        let step =
            |at| format!("  x = exp(-x * {f}.{at}1) + log1p(x * x) / (2 + sin(x + {at}));\n");
        let body: String = (0..STEPS_PER_FUNCTION).map(step).collect();
        let signature = format!("__device__ double solve_{f}(double x)");
        declarations += &format!("{signature};\n");
        definitions +=
            &format!("__attribute__((noinline)) {signature} {{\n{body}  return x;\n}}\n");
        sum += &format!(" + solve_{f}(y[threadIdx.x])");
    }
    library_and_users(definitions, &declarations, &sum, kernel_units)
}

/// One constant table, which the kernel of every unit reads.
pub fn shared_table(kernel_units: usize) -> Vec<Library> {
    let length = TABLE_BYTES / size_of::<f64>();
    let values: Vec<_> = (0..length).map(|index| (index * index % 9973).to_string()).collect();
    let declaration = format!("extern __device__ const double table[{length}]");
    let definition = format!("{RUNTIME}{declaration} = {{{}}};\n", values.join(",\n"));
    let value = "table[unsigned(y[threadIdx.x])]";
    library_and_users(definition, &format!("{declaration};\n"), value, kernel_units)
}

/// One source with 20 MB of numbers, and a kernel that reads them.
pub fn large_table() -> Library {
    let values = Vec::from_iter(
        (0..LARGE_TABLE_TEXT / "1234567,\n".len())
            .map(|it| (1_000_000 + it * 7919 % 9_000_000).to_string()),
    );
    let text = format!(
        "{RUNTIME}__device__ const int table[] = {{{}}};
__global__ void look_up(double* y) {{ const double gain = 2; y[0] = gain * table[int(y[0])]; }}
extern \"C\" void launch(double* y) {{ look_up<<<1, 1>>>(y); }}
",
        values.join(",\n")
    );
    let files = vec![("data.hip".into(), text)];
    Library { files, entry_points: vec!["launch".into()], ..Library::named("data") }
}

/// A library of one source, and a second library whose kernels each store a multiple of `value`.
fn library_and_users(
    source: String,
    declarations: &str,
    value: &str,
    units: usize,
) -> Vec<Library> {
    let mut common = Library::named("common");
    common.files.push(("common.hip".into(), source));
    let mut users = Library { calls: Some(common.name), ..Library::named("users") };
    for unit in 0..units {
        let text = format!(
            "{RUNTIME}{declarations}
__global__ void use_{unit}(double* y) {{ y[threadIdx.x] = {unit}.5 * ({value}); }}
extern \"C\" void launch_{unit}(double* y) {{ use_{unit}<<<1, 64>>>(y); }}
"
        );
        users.files.push((format!("user_{unit}.hip"), text));
        users.entry_points.push(format!("launch_{unit}"));
    }
    vec![common, users]
}

/// Units of one trivial kernel each. `load_0` has the runtime load every one of them.
pub fn tiny_units(units: usize) -> Vec<Library> {
    let mut library = Library::named("units");
    library.files.push(("bare.h".into(), include_str!("hip/bare.h").into()));
    for unit in 0..units {
        let next = format!("load_{}()", unit + 1);
        let rest = if unit + 1 < units { &next } else { "0" };
        let text = format!(
            "#include \"bare.h\"
__global__ void store_{unit}(int* out) {{ *out = {unit}; }}
extern \"C\" int {next};
extern \"C\" int load_{unit}() {{ return load(store_{unit}) || {rest}; }}
"
        );
        library.files.push((format!("unit_{unit}.hip"), text));
    }
    library.entry_points.push("load_0".into());
    vec![library]
}
