import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, markedLine, open, profiles, report } from "./harness.js";
import { button, card, chips, drag, eventually, spell, texts } from "./page_parts.js";

const chartOf = (page) => page.getByRole("slider", { name: "The heap over time" });
const momentOf = (page) => () => chartOf(page).getAttribute("aria-valuetext");
const topRow = (page) => () => page.getByRole("treeitem").first().innerText();
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

for (const mode of MODES) {
  test(`the memory pages have the report's figures (${mode})`, async (t) => {
    const file = profiles.recording();
    const { totals, duration } = report(file);
    const page = await open(t, mode, file, { hash: "#view=memory", colorScheme: "dark" });
    const atPeak = new RegExp(`^${spell(totals.peak, "bytes")} at .*, the peak$`);

    await eventually(momentOf(page), atPeak);
    const [topSite] = await texts(page.getByRole("list", { name: "Top sites" }).locator("li"));
    assert.equal(topSite, `app::spike viewed.cpp:${markedLine("spike")} 2.00 MB`);
    await eventually(topRow(page), /2\.00 MB.*app::spike/s);

    await chartOf(page).press("End");
    const { timeline } = report(file, "--view", "timeline");
    const last = timeline.snapshots.at(-1);
    await eventually(momentOf(page), new RegExp(`^${spell(last.useful, "bytes")} at `));
    await eventually(async () => (await topRow(page)()).includes("app::spike"), false);
    await button(page, "Peak").click();
    await eventually(momentOf(page), atPeak);
    await chartOf(page).click({ position: { x: 200, y: 80 } });
    await eventually(momentOf(page), /^[\d.]+ kB at [\d.]+ m?s$/);
    // A stall after the spike can put it anywhere in the run.
    const spike = timeline.peak.time / duration;
    assert.ok(spike > 0 && spike <= 1, `the spike is at ${spike} of the run`);
    await drag(page, page.locator(".u-over"), 0.1 * spike, 0.5 * spike);
    await eventually(async () => (await chips(page)).length, 2);
    await eventually(
      async () => (await texts(page.locator(".memory-legend"))).join().includes("spike"),
      false,
    );
    await button(page, "Clear").click();

    await button(page, "Sizes").click();
    const { sizes } = report(file, "--view", "sizes");
    const counts = card(page, "Allocations by size").locator(".memory-size .number:has(+ .bar)");
    await eventually(
      () => texts(counts),
      sizes.flatMap((size) => [
        spell(size.allocations),
        spell(size.allocated, "bytes"),
        spell(size.peak, "bytes"),
      ]),
    );

    await button(page, "Lifetimes").click();
    const { all } = report(file, "--view", "lifetimes").lifetimes;
    const brief = (100 * all.freed[0]) / (sum(all.freed) + all.alive.blocks);
    const lifetimes = card(page, "How long blocks live").getByRole("listitem");
    const allLines = `^${spell(all.allocations)} ${spell(all.allocated, "bytes")} .* ${brief.toFixed(1)}% `;
    await eventually(async () => (await texts(lifetimes))[1], new RegExp(allLines));

    await button(page, "Leaks").click();
    const kinds = ["definite", "indirect", "possible", "reachable", "unfreed"];
    const tiles = page.getByRole("group", { name: "Kind" });
    await eventually(
      () => texts(tiles.locator("b")),
      kinds.map((kind) => spell(totals[kind], "bytes")),
    );
    const stack = await texts(page.locator(".stack").first().getByRole("link"));
    assert.equal(stack[0], `app::lose_list viewed.cpp:${markedLine("lost")}`);
    assert.ok(stack.length > 1);
    await tiles.getByRole("button", { name: /^Possibly/ }).click();
    await eventually(
      () => page.getByRole("main").innerText(),
      new RegExp(`main\\s+viewed.cpp:${markedLine("inside")}`),
    );
  });
}

test("the heap's tree starts at the user's function, not in the library", async (t) => {
  const page = await open(t, "served", profiles.recording(), { hash: "#view=memory" });
  await eventually(topRow(page), /app::spike/);
  const rows = await texts(page.getByRole("treeitem"));
  assert.deepEqual(
    rows.filter((row) => /allocat/.test(row) && /std::/.test(row)),
    [],
  );
});

test("a Massif file's chart steps between the snapshots that have stacks", async (t) => {
  const file = profiles.massif();
  const page = await open(t, "served", file, { hash: "#view=memory" });
  await eventually(momentOf(page), new RegExp(`^${spell(report(file).total, "bytes")} at .*peak`));
  await page.getByText("Sites are known only at the dots").waitFor();
  const atPeak = await momentOf(page)();
  await page.keyboard.press(",");
  await eventually(async () => (await momentOf(page)()) === atPeak, false);
  await button(page, "Lifetimes").click();
  await eventually(() => page.getByRole("main").innerText(), /sonde record --heap/);
});
