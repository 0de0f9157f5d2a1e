//! How an agent ended, and what follows from it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    Replied,
    Refused,
    CutOff,
    NoParsableReply,
    TurnLimit,
    /// A program ran past its time.
    TimedOut,
    WindowFilled,
    /// The agent changed the scratch copy that it was to judge.
    ChangedWorkspace,
    PromptTooLong,
    /// The transcript holds the key's canary.
    Voided,
    ServiceFailed,
    BudgetSpent,
    Awaited,
    /// Interrupted, or never started.
    Unfinished,
}

/// What an ending means for comparisons and for `resume`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Valid,
    /// Counts as misses, and is never rolled again.
    OwnFailure,
    /// A separate limit, never part of a crossover.
    DoesNotFit,
    /// Neither its findings nor its trial count.
    Void,
    /// Not the agent's doing: left out of comparisons until `resume` has run it.
    Open,
}

impl Ending {
    pub fn label(self) -> &'static str {
        match self {
            Self::Replied => "replied",
            Self::Refused => "refused",
            Self::CutOff => "cut off",
            Self::NoParsableReply => "no parsable reply",
            Self::TurnLimit => "turn limit",
            Self::TimedOut => "timed out",
            Self::WindowFilled => "window filled",
            Self::ChangedWorkspace => "changed its workspace",
            Self::PromptTooLong => "prompt too long",
            Self::Voided => "voided",
            Self::ServiceFailed => "service failed",
            Self::BudgetSpent => "budget spent",
            Self::Awaited => "reply awaited",
            Self::Unfinished => "not run to the end",
        }
    }

    pub fn standing(self) -> Standing {
        match self {
            Self::Replied => Standing::Valid,
            Self::Refused
            | Self::CutOff
            | Self::NoParsableReply
            | Self::TurnLimit
            | Self::TimedOut
            | Self::WindowFilled
            | Self::ChangedWorkspace => Standing::OwnFailure,
            Self::PromptTooLong => Standing::DoesNotFit,
            Self::Voided => Standing::Void,
            Self::ServiceFailed | Self::BudgetSpent | Self::Awaited | Self::Unfinished => {
                Standing::Open
            }
        }
    }
}
