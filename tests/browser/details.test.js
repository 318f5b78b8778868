import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, markedLine, open, profiles, report } from "./harness.js";
import { addressWord, button, card, drag, eventually, spell, texts } from "./page_parts.js";
import { figure, marked, negativeProfile, percent, press, shows } from "./stack_parts.js";

const heading = (page) => page.locator(".details-heading h2");
const label = (page) => marked(page).locator(".code-label");
const labels = async (locator) =>
  (await locator.evaluateAll((all) => all.map((each) => each.getAttribute("aria-label")))).sort();

for (const mode of MODES) {
  test(`details have the report's callers, lines and instructions (${mode})`, async (t) => {
    const file = profiles.recording();
    const expected = report(file, "--function", "app::checksum");
    const [{ self, total, callers, lines }] = expected.details;
    const page = await open(t, mode, file, { hash: "#view=functions&search=app::checksum" });
    await page.getByRole("link", { name: "app::checksum" }).click();
    await shows(heading(page), "app::checksum");
    await shows(
      page.locator(".details-figure"),
      `Total ${figure(total, expected)} | Self ${figure(self, expected)}`,
    );
    await eventually(
      async () => (await texts(card(page, "Callers").getByRole("link"))).sort(),
      callers
        .map(
          (each) =>
            `${each.name.split("(")[0]} ${spell(each.total, "ns")} ${percent(each.total, total)}`,
        )
        .sort(),
    );
    await shows(label(page), String(markedLine("checksum")));
    await shows(
      marked(page),
      new RegExp(`^${figure(lines[0].total, expected)} .*seed = mix\\(seed\\)`),
    );
    await press(page, "ArrowDown");
    await eventually(() => addressWord(page, "details.line"), String(markedLine("checksum") + 1));
    await page.reload();
    await shows(marked(page), /return seed/);
    await press(page, "h");
    await shows(label(page), String(markedLine("checksum")));

    await press(page, "a");
    const { instructions } = report(file, "--view", "asm", "--function", "app::checksum").asm[0];
    const most = Math.max(...instructions.map((each) => each.total));
    await shows(marked(page), new RegExp(`^${figure(most, expected)} `));
    await shows(
      page.locator(".code-row.is-aside"),
      /value \^ value >> 15.*in app::mix from viewed/,
    );
    const hottest = await label(page).innerText();
    const loop = page
      .locator(".code-row")
      .filter({ has: page.getByRole("link", { name: "↑" }) })
      .first();
    const [, target] = /0x([\da-f]+)/.exec(await loop.innerText());
    await loop.getByRole("link").click();
    await shows(label(page), target);
    await page.goBack();
    await shows(label(page), hottest);
    await press(page, "n");
    await shows(page.locator(".code .matched"), /^Hot 2 of/);

    await button(page, "Source").click();
    await card(page, "Callers").getByRole("link", { name: "app::descend" }).click();
    await shows(card(page, "This function").getByRole("heading"), "This function calls itself");
    await press(page, "ArrowLeft");
    await shows(heading(page), "app::build_index");
    await page.getByLabel("Metric").selectOption("allocations");
    await shows(label(page), String(markedLine("cache")));

    await page.getByLabel("Metric").selectOption("cpu");
    await card(page, "Callees").getByRole("link", { name: "app::descend" }).click();
    await page.getByLabel("Metric").selectOption("allocations");
    await shows(page.locator("main .empty h2"), "app::descend has no cost here");
  });

  test(`the call graph and the treemap lead from function to function (${mode})`, async (t) => {
    const page = await open(t, mode, profiles.folded(), { hash: "#view=graph" });
    const boxes = page.locator(".graph-box");
    const box = (name) => page.locator("main").getByRole("option", { name, exact: true });
    await eventually(
      () => labels(boxes),
      ["main", "parse", "read_token", "std::vector::push_back"],
    );
    // Only the stacks through the centre count.
    await shows(box("main"), /main\s*55.0%$/);
    await box("main").click();
    await shows(box("walk"), /36.0% · self 6.0% · recursive$/);
    await page.getByLabel("Threshold").selectOption("20");
    await page.getByLabel("Callees").selectOption("1");
    await eventually(() => labels(boxes), ["evaluate", "main", "parse"]);

    const before = await box("main").boundingBox();
    await drag(page, page.locator(".graph-stage"), 0.1, 0.2);
    await eventually(async () => (await box("main").boundingBox()).x > before.x + 100, true);
    await page.mouse.wheel(0, -200);
    await eventually(
      async () => (await box("main").boundingBox()).width > before.width * 1.2,
      true,
    );

    await eventually(
      async () => Number((await addressWord(page, "graph.camera"))?.split("_")[3]) > 1.2,
      true,
    );
    await page.reload();
    await eventually(
      async () => (await box("main").boundingBox()).width > before.width * 1.2,
      true,
    );

    await button(page, "Treemap").click();
    const area = async (name) => {
      const { width, height } = await box(name).boundingBox();
      return width * height;
    };
    const ratio = (await area("parse")) / (await area("evaluate"));
    assert.ok(
      Math.abs(ratio - 600 / 360) < 0.05,
      `areas follow costs, but their ratio is ${ratio}`,
    );
    await press(page, "ArrowDown", "ArrowRight", "Enter");
    await eventually(
      () => texts(page.locator(".treemap-tile")),
      ["evaluate 36.0%", "walk 36.0%", "lookup 30.0%"],
    );
    await box("lookup").click();
    await button(page, "Out to walk").click();
    await shows(page.locator(".treemap-tile").first(), "walk 36.0%");
  });
}

test("the details of a library's function name the user's functions behind it", async (t) => {
  const page = await open(t, "served", profiles.folded(), { hash: "#view=functions" });
  await page.getByRole("link", { name: "std::vector::push_back" }).click();
  await shows(page.locator(".details-own"), "From your code read_token 100.0%");
  await shows(page.locator(".details-no-code p"), /lines/);
});

test("a file of arcs keeps its measured costs and counts in the call graph", async (t) => {
  const page = await open(t, "served", profiles.callgrind(), { hash: "#view=graph" });
  await shows(page.locator(".graph-box.is-centre"), /^hash\s*50.0% · self 50.0%$/);
  await shows(page.locator(".graph-arrow"), /30.0% · 30×/);
  await press(page, "ArrowUp", "s");
  await shows(heading(page), /^(parse|odd)$/);
  await shows(page.locator(".details .note"), /calc\.c/);
});

test("the treemap and the flame graph say that they leave out negative costs", async (t) => {
  const page = await open(t, "served", negativeProfile(), {
    hash: "#view=graph&graph.form=treemap",
  });
  await shows(page.locator(".treemap-tile").last(), /^grew/);
  await shows(page.locator("main .note"), /negative cost are not drawn/);
  await press(page, "2");
  await page.locator(".flame canvas").waitFor();
  await shows(page.locator("main .note"), /negative cost are not drawn/);
});
