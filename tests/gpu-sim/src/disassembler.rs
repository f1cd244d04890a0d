//! Turns one instruction into text, with `libamd_comgr`. The HIP runtime loads that library anyway,
//! so the simulator needs no LLVM tools and starts no process.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::LazyLock;

use crate::libraries::Library;
use crate::target::TARGET;
use crate::{Result, or_abort};

pub struct Disassembly {
    pub text: String,
    pub size: u64,
}

/// What comgr hands back to the callbacks.
struct Job<'a> {
    bytes: &'a [u8],
    text: String,
}

type Handle = u64;
type Read = unsafe extern "C" fn(u64, *mut u8, u64, &mut Job) -> u64;
type Print = unsafe extern "C" fn(*const c_char, &mut Job);
type Annotate = extern "C" fn(u64, *mut c_void);
type Create = unsafe extern "C" fn(*const c_char, Read, Print, Annotate, &mut Handle) -> c_int;
type Disassemble = unsafe extern "C" fn(Handle, u64, *mut Job, &mut u64) -> c_int;

struct Disassembler {
    handle: Handle,
    disassemble: Disassemble,
}

static DISASSEMBLER: LazyLock<Disassembler> = LazyLock::new(|| or_abort(Disassembler::new()));

impl Disassembler {
    fn new() -> Result<Disassembler> {
        // The runtime may copy memory with a kernel before it first needs comgr.
        let comgr = Library::loaded("libamd_comgr.so").or_else(|error| {
            [c"libamd_comgr.so.3", c"libamd_comgr.so.2"]
                .into_iter()
                .find_map(Library::open)
                .ok_or(error)
        })?;
        let isa = CString::new(format!("amdgcn-amd-amdhsa--{}", TARGET.processor.name))?;
        let mut handle = 0;
        // SAFETY: the signatures, the callbacks' included, are those of amd_comgr.h.
        unsafe {
            let create: Create = comgr.function(c"amd_comgr_create_disassembly_info")?;
            if create(isa.as_ptr(), read, print, annotate, &mut handle) != 0 {
                return Err(format!("comgr has no disassembler for {isa:?}").into());
            }
            let disassemble = comgr.function(c"amd_comgr_disassemble_instruction")?;
            Ok(Disassembler { handle, disassemble })
        }
    }
}

/// Reads the instruction at the start of `bytes`.
pub fn disassemble(bytes: &[u8]) -> Result<Disassembly> {
    let (mut job, mut size) = (Job { bytes, text: String::new() }, 0);
    // SAFETY: the job outlives the call. Kernels run one at a time, so nothing shares the handle.
    match unsafe { (DISASSEMBLER.disassemble)(DISASSEMBLER.handle, 0, &mut job, &mut size) } {
        0 => Ok(Disassembly { text: job.text, size }),
        _ => Err(format!("the bytes {bytes:02x?} are not an instruction").into()),
    }
}

unsafe extern "C" fn read(offset: u64, to: *mut u8, size: u64, job: &mut Job) -> u64 {
    let rest = job.bytes.get(offset as usize..).unwrap_or_default();
    let size = rest.len().min(size as usize);
    // SAFETY: comgr's buffer has room for as many bytes as it asked for.
    unsafe { to.copy_from_nonoverlapping(rest.as_ptr(), size) };
    size as u64
}

unsafe extern "C" fn print(text: *const c_char, job: &mut Job) {
    // SAFETY: comgr passes a C string.
    job.text = unsafe { CStr::from_ptr(text) }.to_string_lossy().trim().to_owned();
}

/// Is told a branch's target, which the instruction's text already gives.
extern "C" fn annotate(_target: u64, _job: *mut c_void) {}
