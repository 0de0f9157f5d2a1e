//! What a run will ask, of whom, and how the replies are read. Nothing here calls a model.

pub mod agent;
pub mod arm;
pub mod cost;
pub mod division;
pub mod experiment;
pub mod fix;
pub mod model;
pub mod slot;
pub mod source;
pub mod stage;
