import { Dialog, openDialog } from "../ui/dialog.tsx";
import { type Key, keyGroups } from "./keys.ts";

const keyNames: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  PageUp: "PgUp",
  PageDown: "PgDn",
  " ": "Space",
};

function Keys({ keys }: { keys: string[] }) {
  const isRun = keys.length > 4 && keys.every((key) => /^\d$/.test(key));
  if (!isRun) return keys.map((key) => <kbd>{keyNames[key] ?? key}</kbd>);
  return (
    <>
      <kbd>{keys[0]}</kbd>…<kbd>{keys.at(-1)}</kbd>
    </>
  );
}

/** Lists the keys that are in force, so it differs from view to view. */
export function Help() {
  if (openDialog.use() !== "help") return null;
  const byTitle = new Map<string, Key[]>([["Everywhere", []]]);
  for (const { title, keys } of keyGroups()) {
    byTitle.set(title, [...(byTitle.get(title) ?? []), ...keys]);
  }
  return (
    <Dialog title="Keys" class="help">
      <div class="help-groups">
        {[...byTitle].map(([title, keys]) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {keys.map((key) => (
                <>
                  <dt>
                    <Keys keys={key.keys} />
                  </dt>
                  <dd>{key.does}</dd>
                </>
              ))}
            </dl>
          </section>
        ))}
      </div>
      <p class="muted">
        <span class="name own">Your own functions</span> stand out from those of libraries. A right
        click on any function filters by it or copies its full name. The address holds all that you
        have chosen, so links, reload and Back work.
      </p>
    </Dialog>
  );
}
