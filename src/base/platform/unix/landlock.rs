//! The Landlock rules.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};

/// Older kernels enforce the part of it that they know.
const NEWEST: ABI = ABI::V10;

/// What installed programs need. Not all of `/usr`, `/opt` or `/etc`: projects live in
/// `/usr/src` and `/opt`, and credentials in `/etc`.
const SYSTEM: [&str; 27] = [
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/usr/bin",
    "/usr/sbin",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/share",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/local/libexec",
    "/usr/local/share",
    "/nix/store",
    "/etc/alternatives",
    "/etc/group",
    "/etc/ld.so.cache",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/perl",
    "/etc/ssl/openssl.cnf",
    "/dev/random",
    "/dev/urandom",
    "/dev/zero",
];

pub fn confine_this_thread(writable: &[&Path], tools: &[PathBuf]) -> Result<()> {
    let (read, all) = (AccessFs::from_read(NEWEST), AccessFs::from_all(NEWEST));
    let restrict = || {
        Ruleset::default()
            .handle_access(all)?
            .handle_access(AccessNet::from_all(NEWEST))?
            .scope(Scope::from_all(NEWEST))?
            .create()?
            .add_rules(path_beneath_rules(SYSTEM, read))?
            .add_rules(path_beneath_rules(tools, read))?
            .add_rules(path_beneath_rules(["/dev/null"], all))?
            .add_rules(path_beneath_rules(writable, all))?
            .restrict_self()
    };
    restrict().map(drop).context("cannot confine the command")
}

/// What no version of Landlock guards.
const ALWAYS_OPEN: &str = "change the permissions, times and attributes of your files";

/// What this kernel cannot keep a command from doing.
pub fn gap() -> Option<String> {
    type Requirement = fn(Ruleset) -> Result<Ruleset, RulesetError>;
    let protections: [(&str, Requirement); 6] = [
        ("read and write your files", |rules| {
            rules.handle_access(AccessFs::ReadFile)
        }),
        ("truncate your files", |rules| {
            rules.handle_access(AccessFs::Truncate)
        }),
        ("use TCP", |rules| {
            rules.handle_access(AccessNet::ConnectTcp)
        }),
        ("use UDP", |rules| rules.handle_access(AccessNet::BindUdp)),
        ("reach Unix sockets", |rules| {
            rules.handle_access(AccessFs::ResolveUnix)
        }),
        ("signal your processes", |rules| rules.scope(Scope::Signal)),
    ];
    let strict = || Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let lacking = protections
        .iter()
        .filter(|(_, need)| need(strict()).is_err());
    let open: Vec<_> = lacking.map(|(what, _)| *what).collect();
    let landlock = match open.len() {
        0 => return Some(format!("checks can {ALWAYS_OPEN}")),
        count if count == protections.len() => "no",
        _ => "an older",
    };
    let open = open.join(", ");
    Some(format!(
        "this kernel has {landlock} Landlock, so checks can {open}, and {ALWAYS_OPEN}"
    ))
}
