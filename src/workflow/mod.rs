//! What the commands do, apart from their flags and their printing.

pub mod audit;
pub mod fix;
pub mod forecast;
pub mod history;
pub mod review;
pub mod run;
