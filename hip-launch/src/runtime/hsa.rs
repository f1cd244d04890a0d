//! Asks HSA, the library beneath HIP, which GPUs there are.
//!
//! Before 5.6, HIP aborts the process in its very first call if any linked code does not suit every
//! visible GPU. So we cannot ask HIP itself.

use std::ffi::{CStr, c_int, c_void};

use libloading::Library;

// From `hsa_agent_info_t`, `hsa_device_type_t` and `hsa_isa_info_t`.
const DEVICE_TYPE: c_int = 17;
const ISA: c_int = 19;
const GPU: u64 = 1;
const NAME_LENGTH: c_int = 0;
const NAME: c_int = 1;

type Init = unsafe extern "C" fn() -> c_int;
type Visit = extern "C" fn(u64, &mut Vec<u64>) -> c_int;
type Iterate = unsafe extern "C" fn(Visit, &mut Vec<u64>) -> c_int;
type GetInfo = unsafe extern "C" fn(u64, c_int, *mut c_void) -> c_int;

/// The target id of each GPU that `hip` will use. If HSA fails, HIP will say why.
pub(super) fn visible_archs(hip: &Library) -> Vec<String> {
    let all = all_archs(hip).unwrap_or_default();
    let variables = ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"].map(std::env::var);
    match variables.into_iter().flatten().find(|list| !list.is_empty()) {
        Some(list) => {
            list.split(',').map_while(|it| all.get(it.parse::<usize>().ok()?).cloned()).collect()
        }
        None => all,
    }
}

fn all_archs(hip: &Library) -> Option<Vec<String>> {
    extern "C" fn collect(agent: u64, agents: &mut Vec<u64>) -> c_int {
        agents.push(agent);
        0
    }
    let (succeeds, mut agents, mut archs) =
        (|status| (status == 0).then_some(()), Vec::new(), Vec::new());
    // SAFETY: the types are those of HSA's header, and each result has room for what is asked. HSA
    // counts its users, so HIP can start it again.
    unsafe {
        succeeds(hip.get::<Init>(b"hsa_init").ok()?())?;
        succeeds(hip.get::<Iterate>(b"hsa_iterate_agents").ok()?(collect, &mut agents))?;
        let of_agent = *hip.get::<GetInfo>(b"hsa_agent_get_info").ok()?;
        let of_isa = *hip.get::<GetInfo>(b"hsa_isa_get_info_alt").ok()?;
        let number = |get: GetInfo, subject, attribute| {
            let mut value = 0u64;
            succeeds(get(subject, attribute, (&raw mut value).cast())).map(|()| value)
        };
        for agent in agents.into_iter().filter(|&it| number(of_agent, it, DEVICE_TYPE) == Some(GPU))
        {
            let isa = number(of_agent, agent, ISA)?;
            let mut name = vec![0u8; number(of_isa, isa, NAME_LENGTH)? as usize + 1];
            succeeds(of_isa(isa, NAME, name.as_mut_ptr().cast()))?;
            // It is written as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
            archs.push(
                CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?.split_once("--")?.1.into(),
            );
        }
    }
    Some(archs)
}
