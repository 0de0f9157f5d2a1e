//! Figures are checked in the JSON output, whose names are a contract.

mod additions;
mod costs;
mod failures;
mod properties;
mod recall;
mod verdicts;

use serde_json::{Value, json};

use super::fixture::*;
use super::*;
use crate::record::run::{AgentRecord, ArmRecord, Ending, TrialRecord};

fn figures(run: &RunRecord) -> Value {
    serde_json::to_value(analyse(run)).unwrap()
}

fn of_one_trial(arms: Vec<ArmRecord>) -> Value {
    figures(&run([on_notebook(arms)]))
}

/// `actual` has at least the fields of `expected`, and numbers are equal but for rounding.
#[track_caller]
fn assert_has(actual: &Value, expected: Value) {
    fn has(actual: &Value, expected: &Value, path: &str) -> Result<(), String> {
        match (actual, expected) {
            (Value::Object(actual), Value::Object(fields)) => {
                fields.iter().try_for_each(|(name, field)| {
                    let path = format!("{path}.{name}");
                    has(
                        actual.get(name).ok_or(format!("{path} is missing"))?,
                        field,
                        &path,
                    )
                })
            }
            (Value::Array(actual), Value::Array(items)) if actual.len() == items.len() => {
                let mut pairs = actual.iter().zip(items).enumerate();
                pairs.try_for_each(|(index, (actual, item))| {
                    has(actual, item, &format!("{path}[{index}]"))
                })
            }
            (Value::Number(one), Value::Number(other))
                if (one.as_f64().unwrap() - other.as_f64().unwrap()).abs() < 1e-9 =>
            {
                Ok(())
            }
            _ if actual == expected => Ok(()),
            _ => Err(format!("{path} is {actual}, not {expected}")),
        }
    }
    if let Err(difference) = has(actual, &expected, "") {
        panic!("{difference}");
    }
}

#[track_caller]
fn assert_says(text: &Value, words: &str) {
    assert!(text.to_string().contains(words), "{text} lacks {words:?}");
}
