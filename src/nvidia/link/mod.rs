//! Links images with `nvlink`, bundles them with `fatbinary`, and learns what the host's link needs.

pub(crate) mod bundle;
pub(crate) mod host_link;
pub(crate) mod image;
