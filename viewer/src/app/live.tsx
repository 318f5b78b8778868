// What the page shows of its connection.

import { Icon } from "../ui/icon.tsx";
import { tip } from "../ui/tooltip.tsx";
import type { Connection } from "./connection.ts";
import { useKeys } from "./keys.ts";

export function LiveSwitch({ connection }: { connection: Connection }) {
  const isPaused = connection.isPaused.use();
  const toggle = () => connection.isPaused.set(!isPaused);
  useKeys("Everywhere", [{ keys: ["p"], does: "Pause or follow the recording", run: toggle }]);
  return (
    <button
      type="button"
      role="switch"
      class="live"
      aria-label="Follow the recording"
      aria-checked={!isPaused}
      onClick={toggle}
      {...tip(() => `The recording is still growing. ${isPaused ? "Follow it" : "Pause here"}.`)}
    >
      <Icon name={isPaused ? "play" : "pause"} />
      <span>{isPaused ? "Paused" : "Live"}</span>
    </button>
  );
}

export function Progress({ connection }: { connection: Connection }) {
  const isBusy = connection.isBusy.use();
  return <div class="progress" aria-busy={isBusy} />;
}

export function ServerNotice({ connection }: { connection: Connection }) {
  const loss = connection.loss.use();
  const staleness = connection.staleness.use();
  if (!loss && !staleness) return null;
  return (
    <div class="server-notice" role="alert">
      <Icon name="warning" />
      {loss ? (
        <p>
          <b>The server is lost.</b> {loss} The page keeps what it has, and goes on if the
          connection returns. A new <code>sonde view</code> prints a new address.
        </p>
      ) : (
        <p>
          <b>The recording cannot be read again.</b> {staleness}
        </p>
      )}
    </div>
  );
}
