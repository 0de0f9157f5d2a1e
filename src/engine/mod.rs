//! Spending.

pub mod provider;
