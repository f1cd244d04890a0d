//! However a function's type is spelt or cast, whoever takes its address shares an image with
//! whoever calls it.

use super::Case;

#[test]
fn parameter_of_a_template_that_the_taker_never_instantiates() {
    Case::new("template <class T> struct Box { T x; }; __device__ int open(Box<int>);")
        .file("__device__ int open(Box<int> box) { return box.x + 1; }")
        .file("WITH_MAIL(take, mail[0] = (void*)&open, 0)")
        .file("WITH_MAIL(call, ((int (*)(Box<int>))mail[0])({41}))")
        .gives([0, 42]);
}

#[test]
fn parameter_and_result_of_a_struct_that_the_taker_only_declares() {
    let pair = "struct Pair { int a, b; };";
    Case::new("struct Pair; __device__ Pair swap(Pair);")
        .file(&format!("{pair} __device__ Pair swap(Pair p) {{ return {{p.b, p.a}}; }}"))
        .file("WITH_MAIL(take, mail[0] = (void*)&swap, 0)")
        .file(&format!("{pair}\nWITH_MAIL(call, ((Pair (*)(Pair))mail[0])({{1, 42}}).a)"))
        .gives([0, 42]);
}

#[test]
fn vtable_that_is_made_where_a_parameter_is_incomplete() {
    let header = "struct Load; template <int> struct Scale { __device__ virtual int weigh(Load); };
                  template <> __device__ int Scale<0>::weigh(Load);";
    let load = "struct Load { int grams; };";
    Case::new(header)
        .file(&format!(
            "{load} template <> __device__ int Scale<0>::weigh(Load it) {{ return it.grams * 2; }}"
        ))
        .file("WITH_MAIL(make, new (mail) Scale<0>, 0)")
        .file(&format!("{load}\nWITH_MAIL(call, ((Scale<0>*)mail)->weigh({{21}}))"))
        .gives([0, 42]);
}

#[test]
fn call_through_a_pointer_of_another_type() {
    // A struct of one pointer, a pointer and a 64-bit integer all travel in the same registers.
    Case::new("__device__ int low_bits(void*);")
        .file("__device__ int low_bits(void* bits) { return (long)bits & 0xff; }")
        .file("WITH_MAIL(take, mail[0] = (void*)&low_bits, 0)")
        .file("WITH_MAIL(call, ((int (*)(long))mail[0])(0x12a))")
        .gives([0, 42]);
}

#[test]
fn taker_that_declares_a_c_function_without_its_parameters() {
    Case::new("")
        .file(r#"extern "C" __device__ int add(int a, int b) { return a + b; }"#)
        .file(
            r#"extern "C" __device__ void add();
               WITH_MAIL(take, mail[0] = (void*)&add, 0)"#,
        )
        .file("WITH_MAIL(call, ((int (*)(int, int))mail[0])(40, 2))")
        .gives([0, 42]);
}
