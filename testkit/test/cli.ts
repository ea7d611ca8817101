// Runs the built bin/tenon in a test's workspace. Not published.
import { spawn } from "node:child_process"
import { join } from "node:path"
import { onTestFinished } from "vitest"

export const TENON = join(import.meta.dirname, "../../bin/tenon")

/**
 * Starts the command, which is killed when the test ends. `stdin` is a text to pipe in, or "open" for a pipe that the
 * test writes to through `child.stdin`. `until(pattern)` resolves with the match once stdout or stderr holds it.
 */
export function spawnTenon(
  workspace,
  args,
  { env = {}, stdin = undefined, cwd = workspace.directory, command = TENON } = {},
) {
  const stdio = [stdin === undefined ? "ignore" : "pipe", "pipe", "pipe"]
  const child = spawn(command, args, { cwd, env: { ...workspace.env, ...env }, stdio })
  const output = { stdout: "", stderr: "" }
  const watchers = new Set()
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (text) => {
      output[name] += text
      for (const watcher of watchers) watcher()
    })
  }
  child.stdin?.on("error", () => {})
  if (stdin !== undefined && stdin !== "open") child.stdin.end(stdin)
  const exited = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...output }))
  })
  onTestFinished(() => void child.kill("SIGKILL"))
  const until = (pattern) =>
    new Promise((resolve, reject) => {
      const check = () => {
        const match = output.stdout.match(pattern) ?? output.stderr.match(pattern)
        if (!match) return
        watchers.delete(check)
        resolve(match)
      }
      watchers.add(check)
      check()
      exited.then(() => reject(new Error(`tenon ended without ${pattern}:\n${output.stdout}${output.stderr}`)), reject)
    })
  return { child, output, until, exited }
}

/** Runs the command to its end, and gives `{ code, stdout, stderr }`. */
export async function runTenon(workspace, args, options = {}) {
  const { code, stdout, stderr } = await spawnTenon(workspace, args, options).exited
  return { code, stdout, stderr }
}

/** The events that `--json` printed. */
export const jsonLines = (stdout) =>
  stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line))
