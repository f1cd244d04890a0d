//! Whether an address on the GPU can travel between a kernel and the host.
//!
//! Each image has its own copy of a function or a constant, so such an address means nothing in
//! another image. To tell, we follow a pointer through a function and through those that it calls.

use std::collections::{HashMap, HashSet};

use super::global::{Form, Global};
use super::module::{GlobalId, Module};
use super::names::{NUMBERED, global_name};
use super::scan::{split, words};
use super::summary::{Binding, Escape, Traffic, is_coordinate};
use crate::sys::os::occurrences;

/// The types that hold no address. `i8` is not among them, because any object can be copied in bytes.
const NARROW: [&str; 7] = ["i1", "i16", "i32", "half", "bfloat", "float", "double"];
/// Instructions whose result points to where an operand does.
const DERIVING: [&str; 7] =
    ["getelementptr", "addrspacecast", "bitcast", "phi", "select", "extractvalue", "freeze"];
/// Intrinsics that only describe a pointer.
const INERT: [&str; 3] = ["@llvm.dbg.", "@llvm.lifetime.", "@llvm.assume"];
/// Calls are followed this deep, which also ends a recursion.
const DEEPEST_CALL: usize = 12;

/// What code does with the pointer that we follow.
#[derive(Clone, Copy, Default)]
pub(crate) struct Fate {
    /// The pointer is stored or compared, or goes where we cannot follow it.
    pub is_lost: bool,
    pub is_returned: bool,
    /// A function that we do not follow it into receives the pointer.
    pub is_handed_on: bool,
    /// Something that is read or written through the pointer is wide enough to be an address.
    pub moves_wide: bool,
}

impl Fate {
    pub fn escape(self) -> Escape {
        match self {
            Self { is_lost: true, .. } => Escape::Shown,
            Self { is_returned: false, is_handed_on: false, .. } => Escape::Never,
            _ => Escape::Passed,
        }
    }

    /// What can pass through a parameter of this fate.
    pub fn traffic(self) -> Traffic {
        if self.is_lost || self.moves_wide { Traffic::Possible } else { Traffic::Never }
    }
}

pub(super) struct Follower<'m> {
    module: &'m Module,
    /// The answers so far, by function and by the positions of the parameters that receive the
    /// pointer.
    known: HashMap<(GlobalId, Vec<usize>), Fate>,
}

impl<'m> Follower<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, known: HashMap::new() }
    }

    /// What can pass through a function's parameters, and whether it hands one to another source.
    pub fn traffic(&mut self, function: GlobalId) -> (Traffic, bool) {
        let fate = self.follow(function, self.pointer_parameters(function), 0);
        (fate.traffic(), fate.is_handed_on)
    }

    /// What `user` does with the addresses of the constants among `mentioned`.
    pub fn constants(&mut self, user: GlobalId, mentioned: &[GlobalId]) -> Escape {
        let module = self.module;
        let constants = mentioned.iter().map(|&id| module.global(id)).filter(|it| {
            it.form == Form::Constant && !it.unnamed_addr && !is_toolchains_constant(&it.name)
        });
        let spellings: HashSet<_> =
            constants.filter_map(|it| words(module.at(&it.span)).next()).collect();
        if spellings.is_empty() {
            return Escape::Never;
        } else if !module.global(user).is_code() {
            return Escape::Shown;
        }
        self.follow(user, spellings, 0).escape()
    }

    /// What `function` does with the pointers that it gets from `callees`, and from its own callers
    /// if it `is_public`.
    pub fn received(
        &mut self,
        function: GlobalId,
        is_public: bool,
        callees: impl Fn(GlobalId) -> bool,
    ) -> Escape {
        let module = self.module;
        let result_of = |Instruction { result, opcode, operands }: Instruction<'m>| {
            let is_pointer = opcode == "call" && !result.is_empty() && is_wide_result(operands);
            let (callee, _) = callee_in(operands).filter(|_| is_pointer)?;
            let named = callee.strip_prefix('@').and_then(|it| module.find(&global_name(it)));
            named.is_none_or(|id| callees(module.behind_alias(id))).then_some(result)
        };
        let body = module.at(&module.global(function).span).lines().map(Instruction::parse);
        let mut followed: HashSet<_> = body.filter_map(result_of).collect();
        followed.extend(is_public.then(|| self.pointer_parameters(function)).into_iter().flatten());
        if followed.is_empty() {
            Escape::Never
        } else {
            self.follow(function, followed, 0).escape()
        }
    }

    fn pointer_parameters(&self, function: GlobalId) -> HashSet<&'m str> {
        let may_point = |it: &&str| it.starts_with(['%', '{', '[']) || it.contains("ptr");
        self.parameters(function).filter(may_point).filter_map(name_in).collect()
    }

    fn parameters(&self, function: GlobalId) -> impl Iterator<Item = &'m str> + use<'m> {
        let signature = self.module.at(&self.module.global(function).signature);
        callee_in(signature).into_iter().flat_map(|(_, list)| split(list, b',').map(str::trim))
    }

    fn follow(&mut self, function: GlobalId, mut followed: HashSet<&'m str>, depth: usize) -> Fate {
        let body = self.module.at(&self.module.global(function).span);
        let instructions = Vec::from_iter(body.lines().skip(1).map(Instruction::parse));
        // The local variable into which each value points. Unoptimised code keeps every pointer in
        // one, and we then follow the variable too.
        let mut variables = HashMap::new();
        for Instruction { result, opcode, operands } in &instructions {
            let variable = match *opcode {
                "alloca" => Some(*result),
                "getelementptr" | "addrspacecast" | "bitcast" => {
                    values_in(operands).find_map(|it| variables.get(it).copied())
                }
                _ => None,
            };
            variables.extend(variable.map(|variable| (*result, variable)));
        }
        let mut fate = Fate::default();
        loop {
            let before = followed.len();
            for instruction in &instructions {
                let is_followed = |it| followed.contains(variables.get(it).copied().unwrap_or(it));
                let has = |text: &'m str| values_in(text).any(is_followed);
                if has(instruction.operands) {
                    let variable = |text| values_in(text).find_map(|it| variables.get(it).copied());
                    let next = self.step(instruction, &has, &variable, &mut fate, depth);
                    followed.extend(next.filter(|it| !it.is_empty()));
                }
            }
            if followed.len() == before {
                return fate;
            }
        }
    }

    /// Notes what an instruction does with the pointer, and gives the value that holds it afterwards.
    /// `has` tells whether an operand is the pointer, and `variable` which local variable it is in.
    fn step(
        &mut self,
        &Instruction { result, opcode, operands }: &Instruction<'m>,
        has: &dyn Fn(&'m str) -> bool,
        variable: &dyn Fn(&'m str) -> Option<&'m str>,
        fate: &mut Fate,
        depth: usize,
    ) -> Option<&'m str> {
        let mut parts = split(operands, b',');
        let (first, second) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let type_name = words(first).find(|it| !matches!(*it, "volatile" | "atomic"));
        let is_wide = !type_name.is_some_and(is_narrow);
        match opcode {
            _ if operands.contains("ptrtoint") => fate.is_lost = true,
            _ if DERIVING.contains(&opcode) => return Some(result),
            "load" if variable(second).is_some() => return is_wide.then_some(result),
            "load" => fate.moves_wide |= is_wide,
            "store" if variable(second).is_some() => return variable(second),
            "store" => {
                fate.is_lost |= has(first);
                fate.moves_wide |= has(second) && is_wide;
            }
            "atomicrmw" | "cmpxchg" if !has(second) && words(second.trim()).any(is_narrow) => {}
            "icmp" => {
                let is_equality = first.starts_with("eq ") || first.starts_with("ne ");
                let has_null = [first, second].iter().any(|it| it.ends_with(" null"));
                fate.is_lost |= is_equality && has(first) != has(second) && !has_null;
            }
            "ret" => fate.is_returned = true,
            "call" => {
                let passed = |list| split(list, b',').enumerate().filter(|(_, it)| has(it));
                match callee_in(operands) {
                    Some((callee, _)) if INERT.iter().any(|it| callee.starts_with(it)) => {}
                    Some((callee, list)) if callee.starts_with("@llvm.") => {
                        fate.moves_wide = true;
                        // A copy of a local variable takes with it the pointer that the variable holds.
                        let mut arguments = split(list, b',');
                        if let (Some(to), Some(from)) = (arguments.next(), arguments.next()) {
                            if has(from) && variable(from).is_some() {
                                fate.is_lost |= variable(to).is_none();
                                return variable(to);
                            }
                        }
                    }
                    Some((callee, list)) if passed(list).all(|it| variable(it.1).is_none()) => {
                        self.call(callee, passed(list).map(|it| it.0).collect(), fate, depth)
                    }
                    _ => fate.is_lost = true,
                }
                return is_wide_result(operands).then_some(result);
            }
            _ => fate.is_lost |= !opcode.starts_with('#'),
        }
        None
    }

    fn call(&mut self, callee: &str, positions: Vec<usize>, fate: &mut Fate, depth: usize) {
        let found = callee.strip_prefix('@').and_then(|it| self.module.find(&global_name(it)));
        // Once the pointer is lost, following it into further calls would seldom change the answer.
        let Some(id) = found.filter(|_| depth < DEEPEST_CALL && !fate.is_lost) else {
            return fate.is_lost = true;
        };
        let id = self.module.behind_alias(id);
        let Global { binding, .. } = self.module.global(id);
        if !binding.is_defined() || *binding == Binding::Weak {
            return fate.is_handed_on = true;
        }
        let key = (id, positions);
        if !self.known.contains_key(&key) {
            let names = Vec::from_iter(self.parameters(id).map(name_in));
            let names: Option<_> = key.1.iter().map(|&at| *names.get(at)?).collect();
            let lost = Fate { is_lost: true, ..Fate::default() };
            let inner = names.map_or(lost, |names| self.follow(id, names, depth + 1));
            self.known.insert(key.clone(), inner);
        }
        let inner = self.known[&key];
        fate.is_lost |= inner.is_lost;
        fate.is_handed_on |= inner.is_handed_on;
        fate.moves_wide |= inner.moves_wide;
    }
}

struct Instruction<'m> {
    /// The local value that the instruction defines, such as `%3`. Empty if it defines none.
    result: &'m str,
    opcode: &'m str,
    operands: &'m str,
}

impl<'m> Instruction<'m> {
    fn parse(line: &'m str) -> Self {
        let line = line.trim_start();
        let assignment = line.starts_with('%').then(|| line.split_once(" = ")).flatten();
        let (result, rest) = assignment.unwrap_or(("", line));
        let (opcode, operands) = rest.split_once(' ').unwrap_or((rest, ""));
        Self { result, opcode: if opcode.ends_with("tail") { "call" } else { opcode }, operands }
    }
}

/// The locals and globals that `text` names.
fn values_in(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split([' ', ',', '(', ')']);
    pieces.filter(|it| matches!(it.as_bytes(), [b'%' | b'@', ..]))
}

fn name_in(parameter: &str) -> Option<&str> {
    words(parameter).last().filter(|it| it.starts_with('%'))
}

/// The function of a call or a signature, and the text between its brackets.
pub(super) fn callee_in(text: &str) -> Option<(&str, &str)> {
    let is_named = |word: &&str| word.starts_with(['@', '%']);
    words(text)
        .filter(is_named)
        .find_map(|it| it.trim_end_matches(',').strip_suffix(')')?.split_once('('))
}

fn is_wide_result(call: &str) -> bool {
    !words(call).take_while(|it| !it.starts_with('@')).any(is_narrow)
}

/// Whether a type is too narrow to hold an address. An array or a vector, such as `[4 x float]`, is
/// judged by its element.
fn is_narrow(type_name: &str) -> bool {
    let element = type_name.trim_end_matches([']', '>']).rsplit(' ').next().unwrap_or_default();
    // The optimiser copies structs as vectors of integers.
    NARROW.contains(&element) && !(type_name.starts_with('<') && element.starts_with('i'))
}

/// What the host can read or write through a variable.
pub(super) fn traffic_of_variable(module: &Module, id: GlobalId) -> Traffic {
    let type_name = words(module.at(&module.global(id).signature)).last();
    if type_name.is_some_and(is_narrow) { Traffic::Never } else { Traffic::Possible }
}

/// Whether the user's code turns an address into a number or back, other than to find a distance or
/// an alignment. A number can travel in any way.
pub(super) fn casts_address(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    let text = module.at(&global.span);
    let is_arithmetic = |at: usize| {
        let line = text[..at].rsplit('\n').next().unwrap_or_default();
        let result = line.trim_start().strip_suffix(" = ");
        let mut later = text[at..].lines().skip(1).map(Instruction::parse);
        let user = later.find(|it| values_in(it.operands).any(|value| Some(value) == result));
        user.is_some_and(|it| ["sub", "and", "urem"].contains(&it.opcode))
    };
    let is_toolchains = global.name.starts_with("__") || global.name.starts_with(NUMBERED);
    let has_cast = || {
        occurrences(text, "inttoptr ").next().is_some()
            || !occurrences(text, "ptrtoint ").all(is_arithmetic)
    };
    global.is_code() && !is_toolchains && has_cast()
}

/// The compilers' own constants, whose addresses no program compares.
pub(super) fn is_toolchains_constant(name: &str) -> bool {
    name.starts_with("__") || is_coordinate(name)
}

/// Whether IR that we do not otherwise understand does anything with a function but call it by name.
pub(super) fn may_use_function_pointers(text: &str) -> bool {
    let is_function = |line: &&str| line.starts_with("define ") || line.starts_with("declare ");
    let functions = text.lines().filter(is_function).filter_map(callee_in).map(|(name, _)| name);
    let functions: HashSet<_> = functions.collect();
    // Metadata and LLVM's own lists name functions too, but no code reads those.
    let code = text.lines().filter(|line| {
        !is_function(line) && !line.starts_with(['!', ';']) && !line.starts_with("@llvm.")
    });
    code.map(Instruction::parse).any(|Instruction { opcode, operands, .. }| {
        let callee = callee_in(operands).filter(|_| opcode == "call").map(|(callee, _)| callee);
        // The address of a label is given with that of its function.
        let operands = operands.replace("blockaddress(@", "");
        let mentions = values_in(&operands)
            .filter(|it| functions.contains(it.trim_end_matches([']', '}'])))
            .count();
        let is_indirect =
            callee.is_some_and(|it| it.starts_with('%')) || operands.contains("pc_b64");
        is_indirect || mentions > usize::from(callee.is_some())
    })
}
