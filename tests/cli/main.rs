//! Drives the real binary, with a cleared environment, against servers on loopback.

mod audit;
mod budget;
mod caching;
mod context;
mod faults;
mod generate;
mod import;
mod invariants;
mod keys;
mod kill;
mod layers;
mod lint;
mod plant;
mod probe;
mod prove;
mod providers;
mod recorded;
mod released;
mod report;
mod review;
mod run;
mod score;
mod support;
mod sweep;
mod tools;
mod verify;
