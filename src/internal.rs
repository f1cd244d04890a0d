//! What `cargo hip` needs of the library. It is no part of the API, and changes in any release.
