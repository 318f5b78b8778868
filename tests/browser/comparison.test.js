import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, open, profiles, scratchFile, sonde } from "./harness.js";
import { button, eventually, spell, texts } from "./page_parts.js";
import { flameColour, hovers, press, search, shows } from "./stack_parts.js";

const hash = "#view=comparison";
const rows = (page) => page.locator("main [role=option]");

function changedProfiles() {
  const before = "main;parse;scan 6000\nmain;parse 1000\nmain;print 2000\nmain;retired 1000\n";
  const after = "main;parse;scan 3000\nmain;parse 1010\nmain;print 7490\nmain;added 500\n";
  return [scratchFile("after.folded", after), "--baseline", scratchFile("before.folded", before)];
}

for (const mode of MODES) {
  test(`a comparison shows what grew, shrank and vanished (${mode})`, async (t) => {
    const page = await open(t, mode, changedProfiles(), { hash });
    await shows(
      page.locator(".comparison-totals output"),
      /10,000 to 12,000, \+2,000 \(\+20.0%\)$/,
    );
    await eventually(
      async () => (await texts(rows(page))).slice(0, 5),
      [
        "+5,490 +274.5% 2,000 7,490 print",
        "-3,000 -50.0% 6,000 3,000 scan",
        "-1,000 gone 1,000 0 retired",
        "+500 new 0 500 added",
        "+10 +1.0% 1,000 1,010 parse",
      ],
    );
    await button(page, "With callees").click();
    await button(page, "Change").click();
    await shows(rows(page).locator(".name"), "print | main | added | retired | parse | scan");
    await rows(page).getByRole("link", { name: "retired" }).click();
    await shows(page.locator(".toast"), "Only the baseline has this function");

    await button(page, "Flame graph").click();
    await hovers(page, 2, 0.7, /^parse Total 7,000 to 4,010, -2,990 .* Self 1,000 to 1,010/);
    const [grown, shrunk] = [await flameColour(page, 2, 0.3), await flameColour(page, 2, 0.7)];
    assert.ok(
      grown[0] > grown[2] && shrunk[2] > shrunk[0],
      "growth is warm, and shrinking is blue",
    );
    await shows(page.locator(".comparison-unseen"), /vanished had 1,000 \(10.0%\)/);
    await button(page, "Show them").click();
    await hovers(page, 2, 0.95, /^retired Total 1,000 to 0, -1,000 \(gone\)/);
    await button(page, "Inverted").click();
    await hovers(page, 2, 0.6, /^parse This way 6,000 to 3,000/);
    await search(page, "scan");
    await press(page, "n", "Enter");
    await shows(page.locator(".details-heading h2"), "scan");
  });
}

test("a comparison of recordings has the figures of `sonde diff`", async (t) => {
  const [older, newer] = [profiles.fullRecording(), profiles.recording()];
  const expected = JSON.parse(sonde("diff", older, newer, "--metric", "cpu", "--json"));
  const page = await open(t, "served", [newer, "--baseline", older], {
    hash: `${hash}&search=app::checksum`,
  });
  const sides = (change) => [change.old, change.new].map((value) => spell(value, "ns"));
  await shows(page.locator(".comparison-totals output"), new RegExp(sides(expected).join(" to ")));
  const checksum = expected.functions.find(({ name }) => name.startsWith("app::checksum"));
  await shows(rows(page), new RegExp(`${sides(checksum).join(" ")} app::checksum viewed.cpp`));
  assert.equal(
    / noise /.test((await texts(rows(page)))[0]),
    checksum.within_noise && checksum.old !== checksum.new,
  );
  await eventually(() => page.locator(".comparison-warnings li").count(), expected.warnings.length);
});

test("without a baseline, the comparison says how to give one", async (t) => {
  const page = await open(t, "served", profiles.folded(), { hash });
  await shows(page.locator("main .empty code"), "sonde view old.folded --baseline OLD");
});
