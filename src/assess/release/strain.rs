//! Where a canary's pods and its traffic are out of proportion.

use super::{Event, Happening, Release, State};

impl Release {
    /// The first state with the most load on pinned pods, and that load. A pod's usual load is 1.
    pub fn heaviest_pinned_load(&self, replicas: u32) -> Option<(&State, f64)> {
        let pinned = self.states().filter(|state| state.is_pinned && state.pods.new > 0);
        let load = |it: &State| it.traffic / 100.0 * f64::from(replicas) / f64::from(it.pods.new);
        pinned.map(|state| (state, load(state))).min_by(|a, b| b.1.total_cmp(&a.1))
    }

    /// The index of each step that ended, and the state that it left.
    pub fn after_steps(&self) -> impl Iterator<Item = (usize, &State)> {
        let is_next = |it: &&Event| matches!(it.what, Happening::Step | Happening::LastScaleUp);
        let states = self.events.iter().filter(is_next).map(|event| &event.state);
        states.filter_map(|state| Some((state.step?.checked_sub(1)?, state)))
    }

    /// Whether the gate had the canary's pods before it, and they got no request all the while.
    pub fn is_idle_during(&self, gate: usize) -> bool {
        let events = self.during(gate);
        // Background analysis is still there as the last scale-up moves the traffic.
        let mut in_steps = events.iter().take_while(|it| it.what != Happening::LastScaleUp);
        in_steps.clone().all(|event| !event.state.has_requests())
            && in_steps.any(|event| event.state.pods.new > 0)
    }

    fn states(&self) -> impl Iterator<Item = &State> {
        self.events.iter().map(|event| &event.state)
    }
}
