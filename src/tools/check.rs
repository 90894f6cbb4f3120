//! Runs the user's checks.
