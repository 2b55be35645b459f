//! Which workers there are, and what each should do next. Nothing here does any input or output.
//!
//! One worker is the **leader**, and only it compiles. The others are forks. When the leader has gained code, each
//! fork in turn is replaced by a new one, which has all of that code. So compiling costs the same with any number of
//! workers, and no replacement starts cold.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use super::link::Report;

/// How often a worker reports. That also shows that an idle one is alive.
pub const REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// A fork is kept for at least this long, however out of date it is, and for longer in a large pool.
const MIN_AGE: Duration = Duration::from_secs(2);
const MIN_AGE_PER_WORKER: Duration = Duration::from_millis(200);
/// An older leader gains less and less code. So a fork is also kept for this part of the leader's age, up to a limit.
const LEADERS_AGE_DIVISOR: u32 = 4;
const MAX_MIN_AGE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkerId(u64);

pub struct Member {
    pub report: Report,
    pub is_busy: bool,
    reported_at: Instant,
    born_at: Instant,
    /// The version of the code that it started with.
    born_with: u64,
    /// Whether it is to leave as soon as it is idle.
    is_retiring: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    Retire,
    Lead,
    /// To fill a vacancy, or to replace a fork that is out of date.
    Fork(Option<WorkerId>),
    Report,
}

pub struct Roster {
    pub size: usize,
    /// Otherwise each worker starts from nothing, and compiles for itself.
    uses_forks: bool,
    members: BTreeMap<WorkerId, Member>,
    leader: Option<WorkerId>,
    /// Forks are made one at a time.
    is_forking: bool,
    /// After a fork has failed, none is tried until then.
    next_fork_at: Instant,
    last_id: u64,
}

impl Roster {
    pub fn new(size: usize, uses_forks: bool) -> Self {
        Self {
            size,
            uses_forks,
            members: BTreeMap::new(),
            leader: None,
            is_forking: false,
            next_fork_at: Instant::now(),
            last_id: 0,
        }
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.members.values()
    }

    pub fn leader(&self) -> Option<WorkerId> {
        self.leader
    }

    /// How many are not on their way out.
    pub fn staying(&self) -> usize {
        self.members().filter(|member| !member.is_retiring).count()
    }

    /// Whether there is a vacancy that no fork will fill.
    pub fn needs_launch(&self) -> bool {
        self.staying() < if self.uses_forks { 1 } else { self.size }
    }

    pub fn add(&mut self, report: Report, now: Instant) -> WorkerId {
        self.last_id += 1;
        let born_with = report.code_version;
        let member = Member { report, is_busy: false, reported_at: now, born_at: now, born_with, is_retiring: false };
        self.members.insert(WorkerId(self.last_id), member);
        WorkerId(self.last_id)
    }

    pub fn remove(&mut self, id: WorkerId) -> Option<Member> {
        self.leader.take_if(|leader| *leader == id);
        self.members.remove(&id)
    }

    fn member(&mut self, id: WorkerId) -> &mut Member {
        self.members.get_mut(&id).expect("only a worker's own task removes it")
    }

    pub fn set_busy(&mut self, id: WorkerId, is_busy: bool) {
        self.member(id).is_busy = is_busy;
    }

    pub fn note_report(&mut self, id: WorkerId, report: Report, now: Instant) {
        let member = self.member(id);
        member.report = report;
        member.reported_at = now;
    }

    /// Has all the present workers leave, each once it is idle.
    pub fn retire_all(&mut self) {
        self.leader = None;
        for member in self.members.values_mut() {
            member.is_retiring = true;
        }
    }

    /// Ends a [`Duty::Fork`]. A child of a worker that is retiring has what is being replaced, and retires too.
    pub fn end_fork(&mut self, parent: WorkerId, child: Option<WorkerId>, replaced: Option<WorkerId>, now: Instant) {
        self.is_forking = false;
        let leaving = match child {
            None => return self.next_fork_at = now + REPORT_INTERVAL,
            Some(_) if self.member(parent).is_retiring => child,
            Some(_) => replaced,
        };
        if let Some(member) = leaving.and_then(|id| self.members.get_mut(&id)) {
            member.is_retiring = true;
        }
    }

    /// What an idle worker must do before it takes a request. It is taken to be done.
    pub fn take_duty(&mut self, id: WorkerId, now: Instant) -> Option<Duty> {
        if self.member(id).is_retiring {
            return Some(Duty::Retire);
        }
        let leader = match self.leader {
            Some(leader) => leader,
            None => {
                self.leader = Some(id);
                return Some(Duty::Lead);
            }
        };
        if self.uses_forks && !self.is_forking && now >= self.next_fork_at {
            // The leader has the most code, but a vacancy doesn't wait for it.
            let fills_vacancy = self.staying() < self.size && (id == leader || self.member(leader).is_busy);
            let replaced = if id == leader && !fills_vacancy { self.outdated_fork(leader, now) } else { None };
            if fills_vacancy || replaced.is_some() {
                self.is_forking = true;
                return Some(Duty::Fork(replaced));
            }
        }
        (now >= self.member(id).reported_at + REPORT_INTERVAL).then_some(Duty::Report)
    }

    /// The oldest fork that lacks some of the leader's code, if it is old enough to replace.
    fn outdated_fork(&self, leader: WorkerId, now: Instant) -> Option<WorkerId> {
        let Member { report: Report { code_version: version, .. }, born_at, .. } = self.members[&leader];
        let by_age = (now.duration_since(born_at) / LEADERS_AGE_DIVISOR).min(MAX_MIN_AGE);
        let min_age = MIN_AGE.max(MIN_AGE_PER_WORKER * self.size as u32).max(by_age);
        let is_outdated = |member: &Member| member.born_with < version && now >= member.born_at + min_age;
        let mut forks = self.members.iter().filter(|&(&id, member)| id != leader && !member.is_retiring);
        forks.find(|(_, member)| is_outdated(member)).map(|(&id, _)| id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For how many seconds a fork is kept, if it is made when its leader has this age and is out of date at once.
    fn seconds_kept(leaders_age: u64) -> Option<u64> {
        let start = Instant::now();
        let at = |seconds| start + Duration::from_secs(seconds);
        let mut roster = Roster::new(2, true);
        let leader = roster.add(Report::default(), start);
        let fork = roster.add(Report::default(), at(leaders_age));
        roster.note_report(leader, Report { code_version: 1, ..Report::default() }, at(leaders_age));
        (0..1000).find(|seconds| roster.outdated_fork(leader, at(leaders_age + seconds)) == Some(fork))
    }

    #[test]
    fn an_older_leader_replaces_its_forks_less_often() {
        assert_eq!([0, 30, 90, 3600].map(seconds_kept), [2, 10, 30, 60].map(Some));
    }
}
