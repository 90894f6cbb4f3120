//! `shipkit uninstall`.

use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Flags {}

pub fn main(_flags: &Flags) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
