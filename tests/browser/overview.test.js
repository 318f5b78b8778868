import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { test } from "node:test";
import { MODES, markedLine, open, profiles, report, SONDE, scratchFile } from "./harness.js";
import { addressWord, card, eventually, showsTotal, spell, texts } from "./page_parts.js";

const COUNTS = ["samples", "allocations", "temporary"];

for (const mode of MODES) {
  test(`the overview has the report's figures, and leads to their details (${mode})`, async (t) => {
    const file = profiles.recording();
    const expected = report(file);
    const page = await open(t, mode, file, { viewport: { width: 1024, height: 768 } });

    const totals = Object.entries(expected.totals).map(([name, total]) =>
      spell(total, name === "cpu" ? "ns" : COUNTS.includes(name) ? "count" : "bytes"),
    );
    await eventually(() => texts(card(page, "Totals").locator("b")), totals);
    const hottest = expected.functions[0];
    const percent = (value) => `${((100 * value) / expected.total).toFixed(1)}%`;
    const [, first] = await texts(card(page, "Top functions").getByRole("listitem"));
    assert.ok(first.startsWith(`${percent(hottest.self)} ${percent(hottest.total)} `), first);

    const ownLine = card(page, "Your lines").getByRole("link", { name: /viewed\.cpp:\d+/ });
    const { y, height } = await ownLine.first().boundingBox();
    assert.ok(y + height <= 768, "the user's line is on the first screen");
    assert.match(await card(page, "Heaviest stack").innerText(), /app::checksum/);
    assert.match(await card(page, "The run").innerText(), /exit status 0.*Resident/s);
    const overflow = () => document.documentElement.scrollWidth - innerWidth;
    assert.equal(await page.evaluate(overflow), 0);

    const spike = markedLine("spike");
    // Where page faults are slow, the line is among the CPU's too.
    await card(page, "Heap at its peak")
      .getByRole("link", { name: `app::spike viewed.cpp:${spike}` })
      .first()
      .click();
    assert.equal(await addressWord(page, "view"), "details");
    assert.equal(await addressWord(page, "details.line"), String(spike));
    assert.equal(await addressWord(page, "metric"), "peak");
    await page.goBack();
    const heaviest = card(page, "Heaviest stack").getByRole("link", { name: "Call tree" });
    await card(page, "Still reachable").waitFor();
    await heaviest.scrollIntoViewIfNeeded();
    const place = await heaviest.boundingBox();
    await heaviest.click();
    await page.getByRole("tree").waitFor();
    await page.goBack();
    await eventually(() => heaviest.boundingBox(), place);

    await card(page, "Totals")
      .getByRole("link", { name: /^Allocations/ })
      .click();
    await showsTotal(page, report(file, "--metric", "allocations"));
    await page.getByRole("searchbox").fill("/^app::desc/");
    await page.getByLabel("Metric").selectOption("cpu");
    await eventually(() => card(page, "Search").innerText(), /1 function\b.*app::descend/s);
    await card(page, "Totals")
      .getByRole("link", { name: /^Definitely/ })
      .click();
    assert.equal(await addressWord(page, "memory.page"), "leaks");
  });
}

test("a crash leads the overview, and shows from other views with the warnings", async (t) => {
  const source = scratchFile("crash.c", "int main(void) {\n  return *(volatile int*)0;\n}\n");
  const [program, file] = [`${source}.out`, `${source}.sonde`];
  execFileSync("gcc", ["-g", source, "-o", program]);
  spawnSync(SONDE, ["record", "-q", "-o", file, "--", program]);
  const page = await open(t, "served", file, { hash: "#view=functions" });

  await page.getByRole("button", { name: /^\d+ warnings?$/ }).click();
  const ids = report(file).warnings.map(({ id }) => id);
  assert.ok(ids.includes("few-samples"));
  assert.deepEqual(await texts(page.getByRole("dialog").locator(".warning > code")), ids);
  await page.keyboard.press("Escape");

  await page.getByRole("link", { name: "1 fault" }).click();
  assert.match(await card(page, "Faults").innerText(), /SIGSEGV.*main\s+crash\.c:2/s);
});

test("a file without stacks or a heap says so", async (t) => {
  const page = await open(t, "served", profiles.callgrind());
  await showsTotal(page, report(profiles.callgrind()));
  assert.match(await card(page, "Your lines").innerText(), /with the library calls/);
  await page.getByRole("link", { name: "Memory" }).click();
  await eventually(() => page.getByRole("main").innerText(), /sonde record --heap/);
  assert.ok(await page.getByRole("button", { name: "Trees are estimates" }).isVisible());
  assert.equal(await page.getByRole("slider").count(), 0, "it has no times to choose from");
});
