//! What safe code must not be able to do. Each example fails with the error that it names.
//!
//! A type with invalid bit patterns cannot lie where a device writes.
//!
//! ```compile_fail,E0277
//! hip_launch::Buffer::from_slice(&[true]);
//! ```
//! ```compile_fail,E0277
//! hip_launch::Buffer::from_pointers(&[&1]);
//! ```
//! ```compile_fail,E0277
//! hip_launch::Pinned::<&u8>::zeroed(1);
//! ```
//! ```compile_fail,E0277
//! fn f(buffer: hip_launch::Buffer<u8>) { buffer.cast::<bool>(); }
//! ```
//!
//! Nothing writes through a shared borrow, and no borrow outlives its memory.
//!
//! ```compile_fail,E0277
//! fn f(stream: hip_launch::Stream, to: hip_launch::Pinned<u8>) { stream.copy(&[1], &to); }
//! ```
//! ```compile_fail,E0502
//! fn f(stream: hip_launch::Stream, mut host: hip_launch::Pinned<u8>) {
//!     let elements = host.as_slice();
//!     stream.copy(&[1], &mut host);
//!     drop(elements);
//! }
//! ```
//! ```compile_fail,E0502
//! fn f(stream: hip_launch::Stream, mut it: hip_launch::Buffer<u8>) { stream.copy(&it, &mut it); }
//! ```
//! ```compile_fail,E0277
//! fn f(stream: hip_launch::Stream, it: hip_launch::InPlace<u8>) { stream.copy(it, it); }
//! ```
//! ```compile_fail,E0277
//! fn f(it: hip_launch::InPlace<'static, u8>) { std::thread::spawn(move || drop(it)); }
//! ```
//! ```compile_fail,E0515
//! fn f(it: hip_launch::Buffer<u8>) -> hip_launch::Slice<'static, u8> { it.slice(..).unwrap() }
//! ```
//!
//! A copy trusts only our own types, and another crate's memory takes a promise.
//!
//! ```compile_fail,E0277
//! struct Wild;
//! impl hip_launch::Destination<u8> for Wild {}
//! ```
//! ```compile_fail,E0133
//! hip_launch::Buffer::<u8>::view(std::ptr::null_mut(), 1);
//! ```
//!
//! The hidden items that trust their caller take `unsafe` from it.
//!
//! ```compile_fail
//! #[derive(Clone, Copy)]
//! struct Reference(&'static u8);
//! hip_launch::plain_data!(Reference: any_bytes);
//! ```
//! ```compile_fail
//! #[derive(Clone, Copy)]
//! struct Reference(&'static u8);
//! hip_launch::plain_data!(safe Reference: any_bytes);
//! ```
//! ```compile_fail,E0133
//! static LIBRARY: hip_launch::internal::Library = hip_launch::internal::Library::without_code();
//! fn f(launch: hip_launch::Launch) -> hip_launch::Result<()> {
//!     hip_launch::launch! { kernel: (LIBRARY, 0), launch: launch, arguments: [], }
//! }
//! ```
//! ```compile_fail,E0133
//! fn f(library: &'static hip_launch::internal::Library) {
//!     hip_launch::Variable::<&u8>::new(library, 0);
//! }
//! ```
//! ```compile_fail,E0133
//! fn f(code: hip_launch::internal::Code) { hip_launch::internal::Library::new(code); }
//! ```
//! ```compile_fail,E0133
//! hip_launch::field!((&u8,), [.0], &u8, 0);
//! ```
//! ```compile_fail,E0133
//! hip_launch::constant!(0usize, usize, 0);
//! ```
//! ```compile_fail,E0133
//! fn f(kernel: hip_launch::Kernel) { kernel.launch(hip_launch::Launch::over(1), ()); }
//! ```
