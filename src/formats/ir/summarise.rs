//! Makes the summary of a module. Every step visits each mention once, so the time is linear.

use std::collections::BTreeMap;

use super::addresses::{self, Follower};
use super::extract::code_of;
use super::global::{Form, Global, NotUnderstood, SHARED_MEMORY};
use super::mentions::Mentions;
use super::module::{GlobalId, Module, PRINTF_FORMATS, Referent, USED_LISTS};
use super::summary::{
    Binding, Escape, Kind, STRUCTOR_LISTS, Summary, Symbol, SymbolId, is_bookkeeping,
    is_coordinate, is_heap_function, is_runtime_function,
};
use crate::formats::digest::Digest;

/// From this many bytes of IR, a table or a function that stays a call is worth sharing. Such a
/// function takes about as long to compile as starting the tools for a slice does.
const BULKY: u32 = 32 << 10;

/// `unit_id` tells apart weak definitions that read the same but use their own unit's statics.
pub(crate) fn summarise(module: &Module, unit_id: &str) -> Result<Summary, NotUnderstood> {
    let ids = || (0..module.globals.len()).map(GlobalId);
    let mentions = ids().map(|id| Mentions::of(module, id)).collect::<Result<Vec<_>, _>>()?;
    let (used, weights) = (module.marked_used(), weights(module, &mentions));
    let describe = |id: GlobalId| describe(module, id, &mentions[id.0], used[id.0], weights[id.0]);
    let mut described = ids().map(describe).collect::<Result<Vec<_>, _>>()?;
    if !module.is_self_contained {
        add_addresses(module, &mentions, &mut described);
    }

    let matters = |id: GlobalId| {
        described[id.0].as_ref().is_some_and(|it| {
            matters(it) || module.global(id).is_copy || !mentions[id.0].assembly_words.is_empty()
        })
    };
    let is_static = |id: GlobalId| {
        described[id.0]
            .as_ref()
            .is_some_and(|it| it.binding == Binding::Local && it.kind == Kind::Variable)
    };
    let is_kept = with_local_users(module, &mentions, ids().filter(|&id| matters(id)).collect());
    let leads_to_static =
        with_local_users(module, &mentions, ids().filter(|&id| is_static(id)).collect());

    let (mut kept, mut numbers) = (Vec::new(), vec![None; described.len()]);
    for (id, symbol) in ids().zip(described) {
        if let Some(symbol) = symbol.filter(|_| is_kept[id.0]) {
            numbers[id.0] = Some(SymbolId(kept.len()));
            kept.push((id, symbol));
        }
    }
    let mut further = Further { first: kept.len(), ..Further::default() };
    let mut symbols = Vec::new();
    for (id, mut symbol) in kept {
        let (global, mentions) = (module.global(id), &mentions[id.0]);
        symbol.uses.extend(mentions.globals.iter().filter_map(|other| numbers[other.0]));
        symbol.uses.extend(mentions.assembly_words.iter().map(|word| further.in_assembly(word)));
        if global.is_copy {
            // The optimiser may inline this copy of the function. Calls that it does not inline go
            // to the real definition in another unit.
            let (name, kind) = (symbol.name.clone(), symbol.kind);
            symbol.uses.push(further.add(Symbol { name, kind, ..Symbol::default() }));
        }
        symbol.uses.sort_unstable();
        symbol.uses.dedup();
        if symbol.binding == Binding::Weak {
            let uses_statics = mentions.globals.iter().any(|other| leads_to_static[other.0]);
            symbol.body = Some(body(module, id, if uses_statics { unit_id } else { "" }));
        }
        symbols.push(symbol);
    }
    symbols.extend(further.symbols);

    let names_variable = |id| {
        module.global(id).form == Form::Alias && !module.global(module.behind_alias(id)).is_code()
    };
    let indivisible = module.named(PRINTF_FORMATS).is_some()
        || STRUCTOR_LISTS.iter().any(|list| module.find(list).is_some())
        || ids().any(names_variable);
    Ok(Summary { symbols, indivisible, not_understood: None })
}

/// Notes where addresses can go. An ordinary source has its own image in any link, and needs none of this.
fn add_addresses(module: &Module, mentions: &[Mentions], symbols: &mut [Option<Symbol>]) {
    let mut follower = Follower::new(module);
    // The planner asks what a source's kernels do with addresses only if the source has a pointer
    // to pass, or calls into another source.
    let mut is_needed = false;
    for (id, symbol) in (0..).map(GlobalId).zip(&mut *symbols) {
        let Some(symbol) = symbol else { continue };
        symbol.casts_address = addresses::casts_address(module, id);
        symbol.constants = follower.constants(id, &mentions[id.0].globals);
        is_needed |=
            symbol.takes_address || symbol.calls_indirectly || symbol.constants != Escape::Never;
        is_needed |= symbol.kind == Kind::Function && !symbol.binding.is_defined();
    }
    add_received(module, mentions, symbols, &mut follower);
    for (id, symbol) in (0..).map(GlobalId).zip(symbols) {
        let Some(symbol) = symbol.as_mut().filter(|it| it.binding.is_defined()) else { continue };
        let is_called_from_outside = matches!(symbol.binding, Binding::Strong | Binding::Weak);
        match module.global(id).form {
            Form::Variable | Form::Constant if symbol.kind == Kind::Variable || symbol.entry => {
                symbol.traffic = addresses::traffic_of_variable(module, id)
            }
            Form::Kernel if is_needed => (symbol.traffic, symbol.hands_on) = follower.traffic(id),
            Form::Function if is_needed && is_called_from_outside => {
                symbol.traffic = follower.traffic(id).0
            }
            _ => {}
        }
    }
}

/// Finds the functions that would show the address of a constant if another function passed it on.
fn add_received(
    module: &Module,
    mentions: &[Mentions],
    symbols: &mut [Option<Symbol>],
    follower: &mut Follower,
) {
    let may_return_one = |symbol: &Option<Symbol>| {
        symbol.as_ref().is_some_and(|it| {
            it.kind == Kind::Function
                && (matches!(it.binding, Binding::Undefined | Binding::Optional | Binding::Weak)
                    || it.constants == Escape::Passed)
        })
    };
    let mut passes: Vec<_> = symbols.iter().map(may_return_one).collect();
    let mut pending: Vec<_> = (0..symbols.len()).collect();
    while let Some(id) = pending.pop() {
        let is_users = |it: &&mut Symbol| {
            it.binding.is_defined() && !is_runtime_function(&it.name) && !is_heap_function(&it.name)
        };
        let Some(symbol) =
            symbols[id].as_mut().filter(is_users).filter(|_| module.globals[id].is_code())
        else {
            continue;
        };
        let is_public = symbol.kind == Kind::Function
            && matches!(symbol.binding, Binding::Strong | Binding::Weak);
        if !is_public
            && !symbol.calls_indirectly
            && !mentions[id].globals.iter().any(|it| passes[it.0])
        {
            continue;
        }
        let escape = follower.received(GlobalId(id), is_public, |callee| passes[callee.0]);
        symbol.shows_received = escape == Escape::Shown;
        if escape == Escape::Passed && !std::mem::replace(&mut passes[id], true) {
            pending.extend(
                (0..mentions.len())
                    .filter(|&caller| mentions[caller].globals.contains(&GlobalId(id))),
            );
        }
    }
}

/// The symbols of a summary that are not globals of the module, such as words in assembly. They are
/// numbered after the globals.
#[derive(Default)]
struct Further {
    first: usize,
    symbols: Vec<Symbol>,
    words: BTreeMap<String, SymbolId>,
}

impl Further {
    fn add(&mut self, symbol: Symbol) -> SymbolId {
        self.symbols.push(symbol);
        SymbolId(self.first + self.symbols.len() - 1)
    }

    fn in_assembly(&mut self, word: &str) -> SymbolId {
        if !self.words.contains_key(word) {
            let id = self.add(Symbol {
                name: word.into(),
                binding: Binding::InAssembly,
                ..Symbol::default()
            });
            self.words.insert(word.into(), id);
        }
        self.words[word]
    }
}

/// The symbol for a global, without what it uses. `None` for what LLVM and clang keep for themselves.
fn describe(
    module: &Module,
    id: GlobalId,
    mentions: &Mentions,
    marked_used: bool,
    weight: u32,
) -> Result<Option<Symbol>, NotUnderstood> {
    let (global, target) = (module.global(id), module.global(module.behind_alias(id)));
    let name = global.name.as_str();
    let is_structor_list = STRUCTOR_LISTS.contains(&name);
    if is_bookkeeping(name) || name.starts_with("llvm.") && !is_structor_list {
        let is_inert = USED_LISTS.contains(&name) || name == "llvm.global.annotations";
        // An intrinsic that tests a type may concern any class or function of the whole program
        // that has a `!type`, and not only those of this unit.
        let asks_for_types =
            name.starts_with("llvm.type.") || name.starts_with("llvm.public.type.");
        let is_known = global.is_code() && !asks_for_types || is_bookkeeping(name) || is_inert;
        return if is_known { Ok(None) } else { Err(NotUnderstood::Entry(format!("@{name}"))) };
    }
    let kind = match target.form {
        Form::Kernel => Kind::Kernel,
        Form::Function | Form::Alias => Kind::Function,
        _ if module.at(&target.address_space) == SHARED_MEMORY || is_coordinate(name) => {
            Kind::Transient
        }
        Form::Variable if !is_structor_list => Kind::Variable,
        Form::Variable | Form::Constant => Kind::Constant,
    };
    let binding = match (global.binding, kind) {
        _ if global.is_copy => Binding::Local,
        // The launch gives `extern __shared__` memory its size.
        (Binding::Undefined, Kind::Transient) => Binding::Optional,
        (Binding::Weak, Kind::Transient) => Binding::Inline,
        (binding, _) => binding,
    };
    // From clang 23, a `const` variable that the host registers is only marked as used.
    let for_the_host = global.externally_initialized && binding != Binding::Local;
    let is_entry = kind == Kind::Kernel
        || for_the_host
        || marked_used
        || is_structor_list
        || global.section.is_some();
    let is_own_constant = kind == Kind::Constant && global.binding.is_defined();
    Ok(Some(Symbol {
        name: name.to_owned(),
        entry: is_entry && global.binding.is_defined() && kind != Kind::Transient,
        takes_address: mentions.takes_address,
        calls_indirectly: mentions.calls_indirectly,
        section: global.section.clone().filter(|_| global.binding.is_defined()),
        weight: if kind == Kind::Kernel || !global.is_code() && weight >= BULKY {
            weight
        } else {
            0
        },
        // HIP 7's `assert` calls a large function. Sharing that would put every kernel that asserts
        // into one slice, so that an edit to any of them would cost them all.
        is_bulky: weight >= BULKY
            && (is_own_constant || stays_a_call(module, id) && !is_runtime_function(name)),
        address_matters: kind == Kind::Constant && !global.unnamed_addr,
        kind,
        binding,
        ..Symbol::default()
    }))
}

/// Whether the planner must see a symbol for its own sake, and not only for what it uses.
fn matters(symbol: &Symbol) -> bool {
    let is_plain = matches!(symbol.kind, Kind::Function | Kind::Constant | Kind::Transient);
    let deals_in_pointers = symbol.takes_address
        || symbol.calls_indirectly
        || symbol.casts_address
        || symbol.shows_received;
    let is_shared = symbol.is_bulky || symbol.address_matters;
    symbol.binding != Binding::Local || !is_plain || symbol.entry || deals_in_pointers || is_shared
}

fn stays_a_call(module: &Module, id: GlobalId) -> bool {
    let Global { form: Form::Function, signature, .. } = module.global(id) else { return false };
    let after_parameters =
        module.references_of(id).iter().find(|it| it.span.start >= signature.end);
    let Some(Referent::Attributes(number)) = after_parameters.map(|it| it.to) else { return false };
    let attributes = module.attributes[number].as_ref().map_or("", |it| module.at(&it.span));
    // At -O0 clang marks every function `noinline`. That says nothing about its size, and such code
    // is quick to compile.
    attributes.contains(" noinline ") && !attributes.contains(" optnone ")
}

/// Marks the globals in `pending`, and each local global that leads to a marked one.
fn with_local_users(
    module: &Module,
    mentions: &[Mentions],
    mut pending: Vec<GlobalId>,
) -> Vec<bool> {
    let mut local_users = vec![Vec::new(); mentions.len()];
    for (user, mentions) in
        mentions.iter().enumerate().filter(|(it, _)| module.globals[*it].is_implied())
    {
        mentions.globals.iter().for_each(|used| local_users[used.0].push(GlobalId(user)));
    }
    let mut marked = vec![false; mentions.len()];
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut marked[id.0], true) {
            pending.extend(&local_users[id.0]);
        }
    }
    marked
}

/// For each global, its bytes of IR and those of every function that it calls, once for each call.
fn weights(module: &Module, mentions: &[Mentions]) -> Vec<u32> {
    let mut weights = vec![0_u32; mentions.len()];
    let mut started = vec![false; mentions.len()];
    // A chain of calls can be longer than the stack is deep, so this does not recurse.
    let mut pending: Vec<_> = (0..mentions.len()).map(|id| (id, false)).collect();
    while let Some((id, callees_are_done)) = pending.pop() {
        let callees =
            mentions[id].globals.iter().map(|it| it.0).filter(|&it| module.globals[it].is_code());
        let global = &module.globals[id];
        if callees_are_done {
            let own = u32::try_from(global.span.len()).unwrap_or(u32::MAX);
            let callees = callees.filter(|_| global.is_code());
            weights[id] = callees.fold(own, |sum, callee| sum.saturating_add(weights[callee]));
        } else if !std::mem::replace(&mut started[id], true)
            && (global.binding.is_defined() || global.is_copy)
        {
            pending.push((id, true));
            pending
                .extend(callees.filter(|&callee| !started[callee]).map(|callee| (callee, false)));
        }
    }
    weights
}

fn body(module: &Module, id: GlobalId, owner: &str) -> Digest {
    let name = &module.global(id).name;
    let has_runtimes_heap = || module.code_object_version().is_some_and(|version| version >= 5);
    match is_runtime_function(name) || is_heap_function(name) && has_runtimes_heap() {
        true => Digest::default(),
        false => Digest::of_all([&*code_of(module, id), owner]),
    }
}
