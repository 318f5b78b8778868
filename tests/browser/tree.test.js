import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, open, profiles, report } from "./harness.js";
import { addressWord, button, eventually, texts } from "./page_parts.js";
import { figure, marked, named, press, search, shows } from "./stack_parts.js";

const rows = (page) => texts(page.getByRole("treeitem"));
const names = (page) => texts(page.locator("main [role=option] .name"));

test("the call tree opens by keys, by search and along the hot path", async (t) => {
  const page = await open(t, "exported", profiles.folded(), { hash: "#view=tree" });
  await shows(marked(page), "55.0% 550 40.0% 400 read_token");
  await press(page, "-");
  await eventually(() => rows(page), ["100.0% 1,000 main"]);
  await press(page, "ArrowRight", "ArrowDown", "ArrowDown", "h");
  await shows(marked(page), "30.0% 300 30.0% 300 lookup");
  await press(page, "ArrowLeft");
  await shows(marked(page), "36.0% 360 6.0% 60 walk recursive");
  await eventually(() => addressWord(page, "tree.row"), /^\w+\.\w+\.\w+$/);
  await page.reload();
  await shows(marked(page), /walk/);

  await search(page, "push_back");
  await shows(marked(page), /^15.0% 150 15.0% 150 std::vector::push_back/);
  await shows(page.locator(".matched output"), "Matched 15.0% 150");
  await search(page, "");

  await button(page, "Bottom-up").click();
  await press(page, "Home", "ArrowDown", "*");
  await eventually(
    async () => (await rows(page)).slice(0, 5),
    [
      "40.0% 400 read_token",
      "30.0% 300 lookup",
      "30.0% 300 walk recursive",
      "30.0% 300 evaluate",
      "30.0% 300 main",
    ],
  );
  await press(page, "ArrowDown");
  await button(page, "Only walk").click();
  await shows(page.getByRole("treeitem").first(), "36.0% 360 walk recursive");
  await press(page, "s");
  await shows(page.locator(".details-heading h2"), "walk");
});

test("the function table sorts, searches and counts calls", async (t) => {
  const page = await open(t, "served", profiles.callgrind(), { hash: "#view=functions" });
  await shows(
    page.locator("main [role=option]").first(),
    "50.0% 1,500 50.0% 1,500 50 hash calc.c:30 calc",
  );
  await button(page, "Calls").click();
  await eventually(() => names(page), ["hash", "even", "odd", "parse", "main"]);
  await button(page, "Function").click();
  await press(page, "r");
  await eventually(() => addressWord(page, "functions.sort"), "-name");
  await page.reload();
  await eventually(() => names(page), ["parse", "odd", "main", "hash", "even"]);
  await search(page, "/a[rs]/");
  await shows(
    page.locator(".toolbar output"),
    "2 of 5 functions, with a self cost of 2,100 (70.0%)",
  );
  await press(page, "End", "Enter");
  await shows(page.locator(".details-heading h2"), "hash");
  assert.match(await page.locator(".details-heading").innerText(), /Calls 50/);
});

for (const mode of MODES) {
  test(`the call tree and the function table have the report's figures (${mode})`, async (t) => {
    const file = profiles.recording();
    const [cpu, peak] = [report(file), report(file, "--metric", "peak")];
    const page = await open(t, mode, file, { hash: "#view=tree&search=app::build_index" });
    await shows(marked(page), new RegExp(`^${figure(named(cpu, "app::build_index").total, cpu)} `));
    await page.getByLabel("Metric").selectOption("peak");
    await shows(
      marked(page),
      new RegExp(`^${figure(named(peak, "app::build_index").total, peak)} .*build_index`),
    );

    await page.getByLabel("Metric").selectOption("cpu");
    await search(page, "");
    await press(page, "4");
    await shows(page.locator(".toolbar output"), `${cpu.functions.length} functions`);
    await shows(marked(page), /app::build_index/);
    await press(page, "Home");
    await shows(
      page.locator("main [role=option]").first(),
      new RegExp(`^${figure(cpu.functions[0].self, cpu)} `),
    );
    const figures = cpu.functions.map(
      ({ self, total }) => `${figure(self, cpu)} ${figure(total, cpu)} `,
    );
    const shown = await texts(page.locator("main [role=option]"));
    const isUnknown = (row) => !figures.some((start) => row.startsWith(start));
    assert.deepEqual(shown.filter(isUnknown), []);
    await page.setViewportSize({ width: 1280, height: 500 });
    const firstRow = async () => (await texts(page.locator("main [role=option]")))[0];
    for (const top of [10_000, 0]) {
      await page.locator("[data-main]").evaluate((list, y) => list.scrollTo(0, y), top);
      await eventually(async () => (await firstRow()) === shown[0], top === 0);
    }
    await button(page, "Your code").click();
    await shows(page.locator("main [role=option] .name:not(.own)"), "");
  });
}
