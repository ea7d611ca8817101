// A process that saves grants one by one, as soon as it gets a line on stdin.
import { once } from "node:events"
import { addGrants } from "../src/grants.ts"

const [home, project, name] = process.argv.slice(2)
console.log("ready")
await once(process.stdin, "data")
for (let index = 0; index < 25; index++)
  await addGrants({ home, project }, [{ action: "edit", resource: name + index }])
process.exit(0)
