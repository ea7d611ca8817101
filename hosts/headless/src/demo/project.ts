// The demo's repository. It is plain POSIX shell, which every machine that can start Tenon has.
export const FAULTY_LINE = "  [ $(($1 % 4)) -eq 0 ] && [ $(($1 % 100)) -ne 0 ]"

export const projectFiles: Readonly<Record<string, string>> = {
  "AGENTS.md": "Run the tests with `sh test.sh`. Use only POSIX shell.\n",
  "leap.sh": `# Succeeds if the year is a leap year.
is_leap() {
${FAULTY_LINE}
}
`,
  "test.sh": `. ./leap.sh
failed=0

expect() {
  if is_leap "$1"; then got=leap; else got=common; fi
  if [ "$got" = "$2" ]; then
    echo "ok    $1 is a $2 year"
  else
    echo "FAIL  $1 is a $2 year, but is_leap says $got"
    failed=$((failed + 1))
  fi
}

expect 2023 common
expect 2024 leap
expect 1900 common
expect 2000 leap
echo "$((4 - failed)) passed, $failed failed"
[ "$failed" -eq 0 ]
`,
  ".tenon/skills/fix-failing-test/SKILL.md": `---
name: fix-failing-test
description: How to fix a failing test in this repository. Use it when a test fails.
---

Fix the code, never the test. Read the function first, change as little as you can, and run \`sh test.sh\` again.
`,
  ".tenon/skills/release-notes/SKILL.md": `---
name: release-notes
description: Write the release notes for a new version.
---

List what changed for users, one line each.
`,
}
