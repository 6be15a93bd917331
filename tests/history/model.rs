//! The rules of history, for someone who knows the true order of events.

/// A surviving step of the run, with what any worker has recorded of it.
pub struct Step {
    pub iteration: i64,
    pub epoch: u32,
    /// Whether the counter went back to it without a takeover.
    begins_lap: bool,
    pub scores: Vec<(String, f64)>,
    pub evaluations: Vec<(String, f64)>,
}

#[derive(Default)]
pub struct Model {
    pub steps: Vec<Step>,
    /// Whether the next step takes the place of one that began a lap.
    reopens_lap: bool,
}

/// The worker, the iteration and the value.
pub type Row = (String, i64, f64);

impl Model {
    /// A launch trains from `iteration` on, or rewinds to it. `epoch` is given if the launch states it.
    pub fn take_over(&mut self, iteration: i64, epoch: Option<u32>) {
        if self.steps.last().is_some_and(|last| epoch > Some(last.epoch)) {
            return;
        }
        while let Some(step) = self.steps.pop_if(|step| step.iteration >= iteration) {
            self.reopens_lap = step.begins_lap && step.iteration == iteration;
            if self.reopens_lap {
                break;
            }
        }
    }

    pub fn train(&mut self, iteration: i64, epoch: u32, scores: Vec<(String, f64)>) {
        let went_back = self.steps.last().is_some_and(|last| iteration < last.iteration);
        let begins_lap = std::mem::take(&mut self.reopens_lap) || went_back;
        self.steps.push(Step { iteration, epoch, begins_lap, scores, evaluations: Vec::new() });
    }

    /// The steps since the counter last went back.
    pub fn last_lap(&mut self) -> &mut [Step] {
        let start = self.steps.iter().rposition(|step| step.begins_lap).unwrap_or(0);
        &mut self.steps[start..]
    }

    /// In the order that they were recorded, since values only grow.
    pub fn rows(&self, of: fn(&Step) -> &[(String, f64)]) -> Vec<Row> {
        let rows = self
            .steps
            .iter()
            .flat_map(|step| of(step).iter().map(|(worker, value)| (worker.clone(), step.iteration, *value)));
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|a, b| a.2.total_cmp(&b.2));
        rows
    }
}
