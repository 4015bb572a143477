//! The kinds of figure that reports use. All are legible without colour.

mod dot_plot;
mod frame;
mod heat_map;
mod histogram;
mod line_plot;
mod panels;
mod rosette;
mod scatter_plot;
mod stacked_bars;

pub use crate::canvas::Point;
pub use dot_plot::{DotPanel, PointEstimate, render_dot_plot};
pub use frame::AxisTitles;
pub use heat_map::{HeatMap, HeatMapAxis, HeatMapCell};
pub use histogram::{ReferenceLine, render_histogram};
pub use line_plot::{LinePoint, create_line_panel};
pub use panels::{Panel, render_panels};
pub use rosette::{LabeledOffset, render_rosette};
pub use scatter_plot::render_scatter_plot;
pub use stacked_bars::{BarGroup, StackedBar, render_stacked_bars};
