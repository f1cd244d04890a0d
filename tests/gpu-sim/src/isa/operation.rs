//! Turns typed Rust expressions into operations on register contents.

/// How an operation reads a source, or what it produces.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Any integer of up to 32 bits.
    U32,
    U64,
    I64,
    F16,
    F32,
    F64,
    /// One lane's bit of a mask, or the scalar condition code.
    Flag,
}

impl Kind {
    /// Where a floating-point number has its sign.
    pub fn sign_bit(self) -> Option<u32> {
        match self {
            Kind::F16 => Some(15),
            Kind::F32 => Some(31),
            Kind::F64 => Some(63),
            _ => None,
        }
    }
}

pub trait Value: Copy {
    const KIND: Kind;
    fn from_register(bits: u64) -> Self;
    fn to_register(self) -> u64;
}

macro_rules! values {
    ($($type:ty: $kind:ident, $from:expr, $to:expr;)*) => {$(
        impl Value for $type {
            const KIND: Kind = Kind::$kind;
            fn from_register(bits: u64) -> Self { $from(bits) }
            fn to_register(self) -> u64 { $to(self) }
        }
    )*};
}

values! {
    u8: U32, |bits| bits as u8, u64::from;
    i8: U32, |bits| bits as i8, |value| value as u8 as u64;
    u16: U32, |bits| bits as u16, u64::from;
    i16: U32, |bits| bits as i16, |value| value as u16 as u64;
    u32: U32, |bits| bits as u32, u64::from;
    i32: U32, |bits| bits as i32, |value| value as u32 as u64;
    u64: U64, u64::from, u64::from;
    i64: I64, |bits| bits as i64, |value| value as u64;
    f32: F32, |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64: F64, f64::from_bits, f64::to_bits;
    bool: Flag, |bits| bits & 1 == 1, u64::from;
}

/// A value, a flag (a carry, a comparison's result, a condition code), or both.
pub trait Output {
    const VALUE: Option<Kind>;
    const HAS_FLAG: bool;
    fn split(self) -> (u64, bool);
}

impl<T: Value> Output for T {
    const VALUE: Option<Kind> = if Self::HAS_FLAG { None } else { Some(T::KIND) };
    const HAS_FLAG: bool = matches!(T::KIND, Kind::Flag);
    fn split(self) -> (u64, bool) {
        (self.to_register(), self.to_register() != 0)
    }
}

impl<T: Value> Output for (T, bool) {
    const VALUE: Option<Kind> = Some(T::KIND);
    const HAS_FLAG: bool = true;
    fn split(self) -> (u64, bool) {
        (self.0.to_register(), self.1)
    }
}

/// The contents of up to three sources.
pub type Sources = [u64; 3];

pub struct Operation {
    pub sources: Vec<Kind>,
    pub value: Option<Kind>,
    pub has_flag: bool,
    pub apply: Box<dyn Fn(Sources) -> (u64, bool) + Send>,
}

impl Operation {
    pub fn new<O: Output>(sources: &[Kind], body: impl Fn(Sources) -> O + Send + 'static) -> Self {
        let apply = Box::new(move |sources| body(sources).split());
        Operation { sources: sources.to_vec(), value: O::VALUE, has_flag: O::HAS_FLAG, apply }
    }
}

/// Defines a function from mnemonics to operations, from rows of `names (sources) => result;`.
macro_rules! operations {
    ($table:ident: $($($name:literal)|+ ($($source:ident: $type:ty),+) => $result:expr;)*) => {
        fn $table(mnemonic: &str) -> Option<Operation> {
            Some(match mnemonic {
                $($($name)|+ => Operation::new(&[$(<$type>::KIND),+], |[$($source,)+ ..]| {
                    $(let $source = <$type>::from_register($source);)+
                    $result
                }),)*
                _ => return None,
            })
        }
    };
}

pub(super) use operations;
