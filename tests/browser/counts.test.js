// A recording of `sonde count`, served and exported.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, open, profiles } from "./harness.js";
import { askBoth, exportedSource, servedSource } from "./offline_sources.js";
import { card, eventually, texts } from "./page_parts.js";
import { marked, press, shows } from "./stack_parts.js";

for (const mode of MODES) {
  test(`counts have calls, costs per call and jumps (${mode})`, async (t) => {
    const page = await open(t, mode, profiles.counted());
    await shows(card(page, "The run"), /Bcm \(\d+\.\d\d%\).* application, .* blocked/);
    await page.getByRole("link", { name: "Functions", exact: true }).click();
    const row = page.getByRole("option").filter({ hasText: "loop" });
    await shows(row, /201,357 57 3,533 3,533 loop/);
    await row.getByRole("link", { name: "loop" }).click();
    await page.getByText("Assembly", { exact: true }).click();
    await press(page, "n");
    await eventually(
      async () => (await texts(page.getByRole("option"))).join("|"),
      /100,650 100,593 of 100,650 \w+ jnz/,
    );
    await page.goto(page.url().replace(/#.*/, "#view=functions&search=scramble"));
    await page.getByRole("link", { name: "scramble" }).click();
    await shows(marked(page), /39,999 of 40,00\d \d+ for \(int i/);
  });
}

test("an exported page has the server's counts", async () => {
  const part = ["--from", "ready", "--to", "halfway"];
  for (const words of [[profiles.counted()], [profiles.countedArcs(), ...part]]) {
    const sources = { exported: exportedSource(...words), served: await servedSource(...words) };
    const { start, measures } = await askBoth(sources, "about");
    const { name } = await askBoth(sources, "functions", start.shape);
    for (const query of measures.map(({ name: metric }) => ({ ...start, metric }))) {
      for (const topic of ["overview", "tree", "graph"])
        assert.ok(await askBoth(sources, topic, query));
      for (const id of ["cheap", "scramble", "descend", "loop"].map((each) => name.indexOf(each))) {
        assert.ok(await askBoth(sources, "listing", query, id));
        assert.ok(await askBoth(sources, "assembly", query, id));
      }
    }
    await assert.rejects(
      sources.exported.listing({ ...start, from: "halfway", to: "" }, name.indexOf("loop")),
      /use `sonde view`/,
    );
  }
});
