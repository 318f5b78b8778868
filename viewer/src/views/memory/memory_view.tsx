import "./memory.css";
import { useKeys } from "../../app/keys.ts";
import type { ViewProps } from "../../app/view_props.ts";
import { Empty, Segmented } from "../../ui/controls.tsx";
import { HeapPage } from "./heap_page.tsx";
import { LeaksPage } from "./leaks_page.tsx";
import { LifetimesPage } from "./lifetimes_page.tsx";
import { SizesPage } from "./sizes_page.tsx";

/** Each `id` but the default's is the terminal's name for the same view. */
const allPages = [
  {
    id: "",
    lack: "heap",
    title: "Over time",
    absence: "No heap over time is known",
    Page: HeapPage,
  },
  { id: "sizes", lack: "sizes", title: "Sizes", absence: "No sizes are known", Page: SizesPage },
  {
    id: "lifetimes",
    lack: "lifetimes",
    title: "Lifetimes",
    absence: "No lifetimes are known",
    Page: LifetimesPage,
  },
  { id: "leaks", lack: "leaks", title: "Leaks", absence: "No leaks are known", Page: LeaksPage },
] as const;

export function MemoryView(view: ViewProps) {
  // A check knows nothing of the heap but its leaks.
  const pages = allPages.filter(({ id }) => id === "leaks" || !view.about.isChecked);
  const at = Math.max(
    0,
    pages.findIndex(({ id }) => id === view.own.page),
  );
  const { id, lack, absence, Page } = pages[at];
  const open = (page: string) => view.go({ own: { page } });
  useKeys("Memory", [
    { keys: ["v"], does: "The next page", run: () => open(pages[(at + 1) % pages.length].id) },
  ]);
  const reason = view.about.lacks[lack];
  return (
    <div class="fill memory">
      <div class="toolbar memory-pages">
        <Segmented
          label="Page"
          choices={pages.map((page) => [page.id, page.title])}
          value={id}
          onChange={open}
        />
      </div>
      {reason ? <Empty title={absence} text={reason} /> : <Page view={view} />}
    </div>
  );
}
