//! A stand-in GitHub on loopback.
