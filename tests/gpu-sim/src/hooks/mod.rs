//! The C functions that this library defines in place of other libraries'. The loader prefers them
//! because the library is preloaded. Their safety rules are those of the originals.

mod devices;
mod drm;
mod runtime;
mod settings;
mod sysfs;
