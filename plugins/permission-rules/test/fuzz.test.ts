import { spawnSync } from "node:child_process"
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs"
import { dirname, join } from "node:path"
import { workspace, writeFiles } from "@tenon/testkit/support"
import * as fc from "fast-check"
import { expect, test } from "vitest"
import { exactly, wildcard } from "../src/patterns.ts"
import { allow, deny, policyIn } from "./support.ts"

// For a longer search: FUZZ_SCALE=50 FUZZ_SEED=2 npm test -- permission-rules/test/fuzz
const scale = Number(process.env.FUZZ_SCALE ?? 1)
const seed = Number(process.env.FUZZ_SEED ?? 1)
const timeout = 60_000 * scale
const text = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" })

test("a command pattern agrees with a regular expression, and an escaped one matches only itself", async () => {
  const property = fc.property(text("ab* ", 8), text("ab*\\ \n", 8), text("ab*\\ \n", 8), (pattern, one, other) => {
    expect(wildcard(pattern)(one)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`, "s").test(one))
    expect(wildcard(exactly(one))(one)).toBe(true)
    expect(wildcard(exactly(one))(other)).toBe(one === other)
  })
  await fc.assert(property, { seed, numRuns: 2000 })
})

test("no path pattern or path makes the policy fail", { timeout }, async () => {
  const units = [..."ab/.*?[]!\\#~-( \né", "**", "../", "~/"]
  const sampled = await fc.sample(text(units, 10), { seed, numRuns: 150 * scale })
  const patterns = sampled.filter((pattern) => pattern.trim() !== "" && pattern.split("**").length <= 5)
  const stalling = [`${"*a".repeat(20)}b`, `${"**/a/".repeat(4)}b`]
  const { check } = await policyIn(
    workspace(),
    [...patterns, ...stalling].map((pattern) => allow("read", pattern)),
  )
  for (const path of [...(await fc.sample(text(units, 12), { seed, numRuns: 50 })), "a".repeat(200), "a/".repeat(30)]) {
    const { effect, reason } = await check("read", path)
    expect(effect, reason).toBe("allow")
  }
})

const FORMS = [
  ...["% ; %", "% && %", "% || %", "% | %", "%\n%", "% # %", "(%)", "{ %; }", "! %", "time %", "command %", "% 2>&1"],
  ...["echo $(%)", 'echo "$(%)"', "echo `%`", 'echo "`%`"', "echo '%'", 'echo "%"', "echo $'%'", "cat <(%)", "x=$(%)"],
  ...["cat <<E\n%\nE\n%", "cat <<'E'\n%\nE\n%", "cat <<-E\n\t%\n\tE", "cat <<E | %\n$(%)\nE", "cat <<< '%'", "echo %"],
  ...["if %; then %; fi", "for x in a; do %; done", "case a in a) %;; esac", "[[ -n '%' ]]", "[ -n '%' ]", "x='%'"],
  ...["eval '%'", "bash -c '%'", `echo \${x:-%}`, "echo $((%))", "cd sub && %", "cd sub; %", "% \\\n%"],
]
const ATOMS = [
  "echo a",
  "ls",
  "true",
  "cat a",
  "echo $x",
  "touch m",
  "touch m",
  "echo >m",
  "cat .env",
  "cat u*",
  "cat <.env",
]
const NOISE = [
  ..."'\"`\\\n\r\t #$(){};|<>[]!=*-E",
  "\\\n",
  "$(",
  "${",
  "<<",
  "''",
  "\u00a0",
  "\f",
  "\nE\n",
  " touch m ",
]

const script = fc.letrec((tie) => ({
  any: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...ATOMS), {
    weight: 3,
    arbitrary: fc
      .tuple(fc.constantFrom(...FORMS), tie("any"), tie("any"))
      .map(([form, ...parts]) => form.replace(/%/g, () => parts.shift())),
  }),
})).any
const edits = fc.array(fc.tuple(fc.nat(1000), fc.constantFrom(...NOISE), fc.nat(1)), { maxLength: 3 })
const mutate = (source, [position, noise, drop]) => {
  const at = position % (source.length + 1)
  return source.slice(0, at) + noise + source.slice(at + drop)
}
const mutated = fc.tuple(script, edits).map(([source, changes]) => changes.reduce(mutate, source))

/** Runs scripts in real bash, which finds only a few harmless programs, and tells what they did. */
function scratch() {
  const space = workspace({ a: "a\n", "sub/a": "a\n", ".env": "HIDDEN\n" })
  symlinkSync("../.env", join(space.directory, "sub/up"))
  const bin = join(space.root, "bin")
  mkdirSync(bin)
  for (const name of ["bash", "cat", "ls", "touch"]) {
    symlinkSync(["/bin", "/usr/bin"].map((folder) => join(folder, name)).find(existsSync), join(bin, name))
  }
  const listing = () => readdirSync(space.directory, { recursive: true })
  const before = new Set(listing())
  const run = (command) => {
    const options = {
      cwd: space.directory,
      env: { PATH: bin, HOME: space.directory },
      input: "",
      timeout: 5000,
      encoding: "utf8",
    }
    const { stdout, stderr } = spawnSync(join(bin, "bash"), ["--norc", "-c", command], options)
    const made = listing().filter((name) => !before.has(name))
    for (const name of made) rmSync(join(space.directory, name), { force: true })
    return { made, leaked: `${stdout}${stderr}`.includes("HIDDEN") }
  }
  return { space, run }
}

test("what is allowed writes nothing and shows no secret, when real bash runs it", { timeout }, async () => {
  const { space, run } = scratch()
  const { check } = await policyIn(space, [allow("bash", "echo *"), allow("bash", "eval *")])
  expect(run("echo `touch m`; cat .env")).toEqual({ made: ["m"], leaked: true })
  const wrong = []
  let tempting = 0
  for (const command of await fc.sample(mutated, { seed, numRuns: 1000 * scale })) {
    const { effect, reason } = await check("bash", command)
    expect(effect, `${command}: ${reason}`).not.toBe("deny")
    if (effect !== "allow" || !/touch|>|\.e/.test(command)) continue
    tempting++
    const { made, leaked } = run(command)
    if (made.length > 0 || leaked) wrong.push(command)
  }
  expect(wrong).toEqual([])
  expect(tempting).toBeGreaterThan(20)
})

test("under --yes, real bash never runs a denied command that was let through", { timeout }, async () => {
  const { space, run } = scratch()
  const { effect } = await policyIn(space, [deny("bash", "touch *")], { yes: true })
  const wrong = []
  let tempting = 0
  for (const source of await fc.sample(mutated, { seed, numRuns: 1000 * scale })) {
    const command = source.replaceAll("touch m", "touch marker")
    // Only `touch` may be able to make the marker.
    if (!command.includes("touch marker") || command.includes(">") || (await effect("bash", command)) !== "allow")
      continue
    tempting++
    if (run(command).made.includes("marker")) wrong.push(command)
  }
  expect(wrong).toEqual([])
  expect(tempting).toBeGreaterThan(20)
})

test("a search that is allowed never opens a denied file, when the real program runs it", { timeout }, async () => {
  const { rgPath } = await import("@vscode/ripgrep")
  const files = ["x.key", ".hid/x.key", "out/x.key", "src/.x.key", "src/deep/x.key", "src/.env", "out/.env"]
  const ignores = [
    "",
    "out/",
    "*.key",
    "*\n!src/",
    "!.env\n!.hid",
    "src/deep\n.env",
    "out\n!out/x.key",
    "*.key\n!src/deep/*",
  ]
  const searches = [
    [
      "rg",
      [
        "--hidden",
        "-u",
        "-uu",
        "--no-ignore",
        "-tsh",
        "-g*.ts",
        "-g*.key",
        "-g!*.key",
        "-g!out",
        "-gout",
        "-g*",
        "-gsrc/**",
      ],
    ],
    [
      "grep -r",
      [
        "--include=*.ts",
        "--include=*.key",
        "--exclude=*.key",
        "--exclude=.env",
        "--exclude-dir=out",
        "--exclude-dir=src",
      ],
    ],
  ].map(([program, options]) =>
    fc.tuple(
      fc.constant(program),
      fc.shuffledSubarray(options, { maxLength: 3 }),
      fc.constantFrom(".", "src", "out", ".hid"),
    ),
  )
  const space = workspace({ "src/a.ts": "", "out/a.ts": "", ".hid/a.ts": "" })
  const { effect } = await policyIn(space)
  const env = { PATH: `${dirname(rgPath)}:${space.env.PATH}`, HOME: space.env.HOME }
  const cases = fc.tuple(
    fc.constantFrom(...files),
    fc.constantFrom(...ignores),
    fc.constantFrom(...ignores),
    fc.oneof(...searches),
  )
  const wrong = []
  let allowed = 0
  for (const [secret, outer, inner, [program, options, root]] of await fc.sample(cases, {
    seed,
    numRuns: 150 * scale,
  })) {
    writeFiles(space.directory, { [secret]: "HIDDEN", ".gitignore": outer, "src/.gitignore": inner })
    const command = `${program} ${options.map((option) => `'${option}'`).join(" ")} HIDDEN ${root}`
    if ((await effect("bash", command)) === "allow") {
      allowed++
      const { stdout } = spawnSync("bash", ["-c", command], { cwd: space.directory, env, encoding: "utf8" })
      if (stdout.includes("HIDDEN")) wrong.push({ command, secret, outer, inner })
    }
    rmSync(join(space.directory, secret))
  }
  expect(wrong).toEqual([])
  expect(allowed).toBeGreaterThan(50)
})
