//! Checks each access to memory against those before it.

use gpu_compiler::{FaultKind, Passing, Site};

use super::{
    access::{Access, Kind, Sites},
    history::{Event, Links},
    order::Order,
    report::{self, Account},
    variable::Variable,
};
use crate::{fiber::Fiber, launch::Launch, position::ThreadId};

/// What an access does with the value in memory.
#[derive(Clone, Copy)]
pub enum Use {
    Reads,
    Ignores,
    /// It stores the same again.
    Repeats,
}

/// A race with `rival`, or else a read of what is unwritten.
pub struct Finding {
    address: usize,
    size: usize,
    access: Access,
    pub rival: Option<Access>,
}

pub struct Memory {
    variables: Vec<Variable>,
    links: Links,
    sites: Sites,
    pub order: Order,
    pub finding: Option<Finding>,
}

impl Memory {
    pub fn new(kernel: Site) -> Self {
        let sites = Sites::new(kernel);
        Self { variables: Vec::new(), links: Links::default(), sites, order: Order::default(), finding: None }
    }

    #[cold]
    pub fn start_block(&mut self, fiber: &Fiber, is_first: bool) {
        self.order.start_block();
        if is_first {
            let pairs = fiber.launch.program.signature().parameters.iter().zip(fiber.launch.arguments);
            self.variables.extend(pairs.enumerate().filter_map(|(index, (parameter, argument))| {
                let is_shared = parameter.passing == Passing::Shared;
                let start = if is_shared {
                    fiber.scratch.shared_argument(fiber.launch, index)
                } else {
                    argument.address
                };
                Variable::argument(parameter, argument, start.addr())
            }));
        }
    }

    pub fn allocation(&mut self, site: Site, start: usize, bytes: usize, type_name: &'static str) {
        if bytes > 0 && !self.variables.iter().any(|known| known.holds(start)) {
            self.variables.push(Variable::allocation(start, bytes, site, type_name));
        }
    }

    /// For a scalar of `1 << shift` bytes. Returns whether the access is fine, and otherwise leaves a finding.
    #[inline(always)]
    pub fn access(
        &mut self,
        rank: usize,
        site: Site,
        address: usize,
        shift: usize,
        kind: Kind,
        usage: Use,
    ) -> bool {
        let Some(variable) = self.variables.iter_mut().find(|variable| variable.holds(address)) else {
            return true;
        };
        let (access, is_shared) =
            (Access::new(kind, rank, self.sites.number(site), self.order.now()), variable.is_shared);
        let event =
            Event { access, kind, repeats: matches!(usage, Use::Repeats), is_shared, order: &self.order };
        let outcome = variable.shadow.record(address - variable.start, shift, &mut self.links, &event);
        if !outcome.is_ok_and(|written| written || !is_shared || !matches!(usage, Use::Reads)) {
            self.finding = Some(Finding { address, size: 1 << shift, access, rival: outcome.err() });
            return false;
        }
        if kind.is_atomic() {
            self.order.atomic(rank, address, is_shared, kind.writes());
        }
        true
    }

    pub fn describe(&self, launch: &Launch, finding: &Finding) -> (Site, FaultKind, String) {
        let account = |access: Access| Account {
            site: self.sites.of(access),
            thread: ThreadId::new(self.order.block_of(access), access.rank()),
            kind: access.kind(),
        };
        let variable = self.variables.iter().find(|variable| variable.holds(finding.address));
        let place =
            variable.expect("it has a history").describe(launch.program, finding.address, finding.size);
        let own = account(finding.access);
        match finding.rival.map(account) {
            Some(rival) => (own.site, FaultKind::DataRace, report::race(launch, &place, &rival, &own)),
            None => (own.site, FaultKind::UnwrittenRead, report::unwritten(&launch.geometry, &place, &own)),
        }
    }
}
