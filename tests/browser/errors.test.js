// A recording of `sonde check`, served and exported.
import assert from "node:assert/strict";
import { test } from "node:test";
import { MODES, open, profiles } from "./harness.js";
import { askBoth, exportedSource, servedSource } from "./offline_sources.js";
import { eventually, texts } from "./page_parts.js";
import { marked, press, search, shows } from "./stack_parts.js";

for (const mode of MODES) {
  test(`a check opens with its errors, their stacks and their source (${mode})`, async (t) => {
    const page = await open(t, mode, profiles.checked());
    const detail = page.getByRole("article");
    const faulty = () => texts(detail.locator("[aria-current=true] code"));
    await shows(marked(page), /Invalid write of size 4 6 times put checked-views\.c:\d+/);
    await shows(detail, /0 bytes after a block of size 40/);
    assert.match((await faulty())[0], /^table\[at\] = at < 0 \? '<' : '&';/);

    await press(page, "ArrowDown");
    await eventually(
      async () => (await faulty()).map((line) => line.split("<- ")[1]).join(),
      /^stale,freed,allocated$/,
    );
    await search(page, "lose");
    await shows(marked(page), /Definitely lost: 32 B 1 block lose/);
    await detail.getByRole("link", { name: /^lose/ }).click();
    await shows(marked(page), /holder = malloc\(32\)/);
  });
}

test("an exported page has the server's errors under every filter", async () => {
  const file = profiles.checked();
  const sources = { exported: exportedSource(file), served: await servedSource(file) };
  const { start, processes, threads } = await askBoth(sources, "about");
  const filters = [{}, { process: `${processes[1].pid}` }, { thread: `${threads.at(-1).tid}` }];
  const counts = [];
  for (const query of filters.map((filter) => ({ ...start, ...filter }))) {
    counts.push((await askBoth(sources, "errors", query)).errors.map(({ count }) => count));
    for (const metric of ["", "errors", "unfreed"])
      assert.ok(await askBoth(sources, "tree", { ...query, metric }));
    assert.ok(await askBoth(sources, "leaks", query));
  }
  assert.deepEqual(counts.slice(0, 2), [[6, 1], [3]]);
  const bare = await exportedSource(file, "--no-source").errors(start);
  assert.deepEqual(bare.sources, []);
});
