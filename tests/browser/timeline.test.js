import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, open, profiles, report, scratchFile } from "./harness.js";
import {
  addressWord,
  button,
  card,
  chips,
  drag,
  eventually,
  showsTotal,
  texts,
} from "./page_parts.js";

for (const mode of MODES) {
  test(`the timeline filters by time, thread and process (${mode})`, async (t) => {
    const file = profiles.recording();
    const page = await open(t, mode, file);
    const timeline = card(page, "Timeline");
    const task = (name) => timeline.getByRole("option", { name });
    const agreesWithReport = async (...names) => {
      await eventually(async () => (await chips(page)).map((chip) => chip.split(" ")[0]), names);
      const words = [];
      for (const name of names) words.push(`--${name}`, await addressWord(page, name));
      await showsTotal(page, report(file, ...words));
    };

    const cpu = timeline.locator(".lane", { hasText: "CPU" }).locator("canvas");
    await cpu.hover();
    assert.match(await page.getByRole("tooltip").innerText(), /CPU\s+\d+%\s+Heap\s+[\d.]+ [kM]?B/);

    const steps = await page.evaluate(() => history.length);
    await drag(page, cpu, 0.2, 0.7);
    await agreesWithReport("from", "to");
    assert.equal(await page.evaluate(() => history.length), steps + 1);

    await page.keyboard.press("[");
    await page.keyboard.press("Home");
    await agreesWithReport("to");
    await page.keyboard.press("PageDown");
    await eventually(() => addressWord(page, "from"), "request#1");
    await agreesWithReport("from", "to");
    await page.keyboard.press("\\");
    await agreesWithReport();

    await page.keyboard.press("L");
    await task(/^thread parser/).click();
    await agreesWithReport("thread");
    await task(/^thread indexer/).click({ modifiers: ["Control"] });
    await eventually(async () => (await chips(page)).join(), /parser \(\d+\), indexer \(\d+\)/);
    await agreesWithReport("thread");
    await page.keyboard.press("End");
    await page.keyboard.press("Enter");
    await agreesWithReport("process");

    await button(timeline, "Timeline").click();
    await eventually(() => timeline.getByRole("option").count(), 0);
    await agreesWithReport("process");
  });
}

test("one of a thousand threads can be found and chosen", async (t) => {
  const sample = (id) =>
    `worker-${id} 7/${id} ${(1 + id / 1000).toFixed(6)}: ${id}000 cpu-clock:\n\t401000 work (/opt/app)\n\n`;
  const samples = Array.from({ length: 1000 }, (_, at) => sample(at + 100));
  const file = scratchFile("threads.perf", samples.join(""));
  const page = await open(t, "served", file);
  const rows = card(page, "Timeline").getByRole("option");
  await button(page, "1,000 threads").click();
  assert.match((await texts(rows))[0], /^worker-1099 /, "the busiest comes first");
  assert.ok((await rows.count()) < 50);

  await page.getByLabel("Find a thread or process").fill("er-567");
  await eventually(() => rows.count(), 1);
  await rows.click();
  await showsTotal(page, report(file, "--thread", "567"));
});
