//! `shipkit tasks`.

use std::ffi::OsString;
use std::process::ExitCode;

pub fn main(_arguments: Vec<OsString>) -> anyhow::Result<ExitCode> {
    anyhow::bail!("not built yet")
}
