//! The generated code base: a device library, and units of kernels that call it.

use crate::library::Library;

const FUNCTIONS_PER_UNIT: usize = 4;
const KERNELS_PER_UNIT: usize = 3;
const PRELUDE: &str = "#include <hip/hip_runtime.h>\n#include \"models.h\"\n";

/// With `shared`, every kernel also reads one `__constant__` variable.
pub fn libraries(kernel_units: usize, shared: bool) -> Vec<Library> {
    let model_units = kernel_units.div_ceil(8);
    let mut models = Library::named("models");
    models.files.push(("models.h".into(), header(model_units)));
    for unit in 0..model_units {
        models.files.push((format!("models_{unit}.hip"), model_unit(unit, shared)));
    }
    let mut steps = Library::named("steps");
    steps.calls = Some(models.name);
    for unit in 0..kernel_units {
        steps.files.push((format!("steps_{unit}.hip"), kernel_unit(unit, model_units, shared)));
        steps.entry_points.extend((0..KERNELS_PER_UNIT).map(|k| format!("launch_{unit}_{k}")));
    }
    vec![models, steps]
}

fn header(units: usize) -> String {
    let mut text = String::from(
        "#pragma once
#include <hip/hip_runtime.h>
extern __constant__ double damping;
__device__ double blend(double a, double b, double c, double d);
",
    );
    for unit in 0..units {
        for f in 0..FUNCTIONS_PER_UNIT {
            text += &format!("__device__ double model_{unit}_{f}(double x, double t);\n");
        }
    }
    text
}

fn model_unit(unit: usize, shared: bool) -> String {
    let mut text = String::from(PRELUDE);
    for f in 0..FUNCTIONS_PER_UNIT {
        let (gain, rounds, frequency) = (1 + unit, 3 + f, 2 + f);
        text += &format!(
            "
__device__ double model_{unit}_{f}(double x, double t) {{
  double p = {gain}.{f}5 * x;
  for (int i = 0; i < {rounds}; ++i)
    p -= (exp(-p * t) * p - log1p(x * x)) / (1.0 + sqrt(fabs(p)));
  return p + sin(t * {frequency}.0);
}}
"
        );
    }
    if unit == 0 {
        text += "
__device__ double blend(double a, double b, double c, double d) {
  const double weights = 6.0;
  return (a + 2 * b + 2 * c + d) / weights;
}
";
        if shared {
            text += "__constant__ double damping = 1.0;\n";
        }
    }
    text
}

fn kernel_unit(unit: usize, model_units: usize, shared: bool) -> String {
    let mut text = String::from(PRELUDE);
    let damped = if shared { " * damping" } else { "" };
    for k in 0..KERNELS_PER_UNIT {
        let first = format!("model_{}_{k}", unit % model_units);
        let second =
            format!("model_{}_{}", (unit + 1) % model_units, (unit + k) % FUNCTIONS_PER_UNIT);
        text += &format!(
            "
__global__ void step_{unit}_{k}(double* y, int n, double h) {{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const double t = {unit}.{k};
  double v = y[i]{damped};
  double a = {first}(v, t), b = {second}(v + h * a / 2, t + h / 2);
  double c = {first}(v + h * b / 2, t + h / 2), d = {second}(v + h * c, t + h);
  y[i] = v + h * blend(a, b, c, d);
}}
extern \"C\" void launch_{unit}_{k}(double* y, int n) {{
  const double step = 0.01;
  step_{unit}_{k}<<<(n + 63) / 64, 64>>>(y, n, step);
}}
"
        );
    }
    text
}
