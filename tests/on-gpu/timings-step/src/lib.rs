//! Only device code. See `include/step.h`.
