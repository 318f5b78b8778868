// Runs every browser test in one process, so that they share a browser and their profiles.
import { readdirSync } from "node:fs";
import { describe } from "node:test";
import "./harness.js";

// One suite holds them all, since the harness cleans up as soon as no test is waiting.
describe("the viewer", async () => {
  for (const name of readdirSync(new URL(".", import.meta.url)).sort()) {
    if (name.endsWith(".test.js")) await import(`./${name}`);
  }
});
