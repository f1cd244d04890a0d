//! Which values Rust is known to pass to a host function as C++ does.
//!
//! On x86-64 a value of more than 16 bytes goes through memory. A smaller one goes in registers,
//! which are chosen by the types of its fields, so Rust must see exactly the fields that C++ has.

use super::Unit;
use super::catalog::Catalog;
use crate::bindings::model::{Body, Form, Type};

const LARGEST_IN_REGISTERS: u64 = 16;

impl<'a> Catalog<'a> {
    pub fn is_passed_alike(&self, unit: &'a Unit, of: &'a Type) -> bool {
        match of.form {
            Form::Void => true,
            // A parameter cannot be an array, so this is a `matrix_type`.
            Form::Array { .. } => false,
            _ if of.size <= LARGEST_IN_REGISTERS => self.takes_same_registers(unit, of),
            Form::Defined(_) => !self.may_be_vector(unit, of),
            _ => false,
        }
    }

    fn takes_same_registers(&self, unit: &'a Unit, of: &'a Type) -> bool {
        let defined = match &of.form {
            // Nothing has compared the fields of the user's type with these.
            Form::Defined(_) if self.is_bound_opaque(of) => return false,
            Form::Bool | Form::Pointer { .. } => return true,
            // Compilers have changed their minds about 128-bit integers.
            Form::Number(_) => return of.size <= 8,
            Form::Array { of, len } => return *len > 0 && self.takes_same_registers(unit, of),
            Form::Defined(key) => self.find(unit, key),
            _ => return false,
        };
        match (&defined.definition.body, self.layout(defined)) {
            (Body::Enum { .. }, _) => of.size <= 8,
            (_, Some((record, Ok(layout)))) => {
                let has_padding_field = layout.gaps.iter().any(|&gap| gap > 0);
                !(record.is_imitation
                    || record.fields.is_empty()
                    || layout.is_packed
                    || has_padding_field)
                    && record
                        .fields
                        .iter()
                        .all(|it| self.takes_same_registers(defined.unit, &it.of))
            }
            _ => false,
        }
    }

    /// With AVX, a large vector goes in a register, even if a struct is wrapped around it.
    fn may_be_vector(&self, unit: &'a Unit, of: &'a Type) -> bool {
        match &of.form {
            Form::Array { of, .. } => self.may_be_vector(unit, of),
            Form::Defined(key) if of.size > LARGEST_IN_REGISTERS => {
                let defined = self.find(unit, key);
                let Body::Record(record) = &defined.definition.body else { return true };
                record.is_imitation
                    || record.fields.iter().any(|it| self.may_be_vector(defined.unit, &it.of))
            }
            _ => false,
        }
    }
}
