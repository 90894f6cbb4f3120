#!/usr/bin/env node
// Starts the binary for this system. Only the terminal comes through here: the hooks run the binary itself.

const { spawn } = require("node:child_process");

const SYSTEMS = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64", "win32-x64"];

/** @returns {string} */
function findBinary() {
  // Windows on ARM runs the x64 build.
  const system = process.platform === "win32" ? "win32-x64" : `${process.platform}-${process.arch}`;
  const name = `shipkit-loop-${system}`;
  try {
    return require.resolve(`${name}/shipkit${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    const cure = SYSTEMS.includes(system)
      ? "install shipkit-loop again, with --include=optional"
      : "build it with Rust";
    console.error(`error: shipkit's binary for ${system} is missing; ${cure}`);
    process.exit(1);
  }
}

/**
 * @param {string} binary
 * @param {string[]} words
 * @returns {void}
 */
function runAsChild(binary, words) {
  const child = spawn(binary, words, { stdio: "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => {
      // On Windows the child gets Ctrl-C itself, and any signal from here would kill it before it has saved its state.
      if (process.platform !== "win32") child.kill(signal);
    });
  }
  child.on("error", (error) => {
    console.error(`error: cannot start ${binary}: ${error.message}`);
    process.exit(1);
  });
  child.on("exit", (code, signal) => {
    process.exitCode = code ?? 1;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

const binary = findBinary();
const words = process.argv.slice(2);
// From Node 22.15 the binary can take this process over, and so gets every signal itself.
if (process.execve && process.platform !== "win32") {
  process.execve(binary, [binary, ...words], process.env);
} else {
  runAsChild(binary, words);
}
