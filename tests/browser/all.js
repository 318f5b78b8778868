// Runs every browser test in one process, so that they share a browser and their profiles.
import { readdirSync } from "node:fs";
import { describe } from "node:test";
import "./harness.js";

for (const name of readdirSync(new URL(".", import.meta.url)).sort()) {
  if (name.endsWith(".test.js")) await describe(name, () => import(`./${name}`));
}
