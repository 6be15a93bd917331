//! How to rank runs.

use crate::analysis::{Goal, Ranking};
use clap::Args;

#[derive(Args, Clone)]
pub struct RankingArgs {
    /// Rank by the score, or by this named scalar; words such as `accuracy` or `reward` put the highest first
    #[arg(help_heading = "Ranking", long, value_name = "TAG", default_value = "score")]
    by: String,
    /// Put the lowest first, whatever the name
    #[arg(help_heading = "Ranking", long, conflicts_with = "descending")]
    ascending: bool,
    /// Put the highest first, whatever the name
    #[arg(help_heading = "Ranking", long)]
    descending: bool,
    /// Rank by each run's best value, and not by its last
    #[arg(help_heading = "Ranking", long)]
    best: bool,
}

impl RankingArgs {
    pub fn is_given(&self) -> bool {
        self.by != "score" || self.ascending || self.descending || self.best
    }

    /// `figures` are further scalars to show, with their goals.
    pub fn build(&self, figures: &[(&String, Goal)]) -> Ranking {
        let ranking = figures.iter().fold(Ranking::default(), |it, &(tag, goal)| it.with_figure(tag, goal));
        let stated = figures.iter().rfind(|(tag, _)| **tag == self.by).map(|&(_, goal)| goal);
        let goal = self.ascending.then_some(Goal::Lowest).or(self.descending.then_some(Goal::Highest));
        ranking.with_key(&self.by, goal.or(stated)).with_best(self.best)
    }
}
