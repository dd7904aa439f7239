//! `-O`, for every command that compiles.

use chiaro::Optimization;
use clap::Args;

#[derive(Args)]
pub struct Level {
    /// Optimise: -O for speed, -Os for size, -O0 not at all
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["s", "0"], num_args = 0..=1, require_equals = true)]
    #[arg(overrides_with = "optimise", hide_possible_values = true)]
    optimise: Option<Option<String>>,
}

impl Level {
    pub fn optimization(&self) -> Optimization {
        match self.optimise.as_ref().map(Option::as_deref) {
            Some(None) => Optimization::Speed,
            Some(Some("s")) => Optimization::Size,
            _ => Optimization::None,
        }
    }
}
