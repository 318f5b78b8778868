import "./app.css";
import { useErrorBoundary, useLayoutEffect, useMemo } from "preact/hooks";
import { Timeline } from "../timeline/timeline.tsx";
import { MenuLayer } from "../ui/menu.tsx";
import { ToastLayer } from "../ui/toast.tsx";
import { hideTooltip, TooltipLayer } from "../ui/tooltip.tsx";
import type { Address } from "./address.ts";
import { Cautions } from "./cautions.tsx";
import type { Connection } from "./connection.ts";
import { Failure } from "./failure.tsx";
import { FilterChips } from "./filter_chips.tsx";
import { FilterEditor } from "./filter_editor.tsx";
import { Header } from "./header.tsx";
import { Help } from "./help.tsx";
import { dispatchKey } from "./keys.ts";
import { Progress, ServerNotice } from "./live.tsx";
import { Navigation } from "./navigation.tsx";
import { reportCommand } from "./report_command.ts";
import type { ViewId } from "./state.ts";
import { useViewProps } from "./use_view_props.ts";
import type { FrameProps, ViewProps } from "./view_props.ts";
import { views } from "./views.ts";

/** A fault in one view leaves the rest of the page working, and the next move tries again. */
function View({ id, view }: { id: ViewId; view: ViewProps }) {
  const [error, forget] = useErrorBoundary((caught) => console.error(caught));
  useLayoutEffect(() => {
    if (error) forget();
  }, [view]);
  const Component = views[id].component;
  const content = useMemo(() => <Component {...view} />, [view]);
  return error ? <Failure error={error} {...view} /> : content;
}

export function App({ connection, address }: { connection: Connection; address: Address }) {
  const edition = connection.edition.use();
  const state = address.state.use();
  const { view, error } = useViewProps(edition, state, address);
  const frame = useMemo<FrameProps>(
    () => ({
      ...edition,
      query: state.query,
      go: (move) => address.go(move, null),
      href: (move) => address.href(move, null),
    }),
    [edition, state.query],
  );
  const timeline = useMemo(
    () => <Timeline frame={frame} extent={state.timeline} />,
    [frame, state.timeline],
  );
  const chosen = view?.functions.name[view.chosen ?? -1];
  const command = (query = state.query) => reportCommand(frame.about, { ...state, query }, chosen);

  useLayoutEffect(() => addEventListener("keydown", dispatchKey), []);
  useLayoutEffect(hideTooltip, [state.view]);

  return (
    <>
      <Header frame={frame} state={state} connection={connection} />
      <Progress connection={connection} />
      <ServerNotice connection={connection} />
      {timeline}
      <Navigation frame={frame} current={state.view}>
        <Cautions frame={frame} connection={connection} />
      </Navigation>
      <FilterChips frame={frame} command={command} />
      <main class="fill" aria-label={views[state.view].title} tabIndex={-1}>
        {error && <Failure error={error} {...frame} />}
        {view && <View key={state.view} id={state.view} view={view} />}
        {!view && !error && <p class="waiting">Working…</p>}
      </main>
      <FilterEditor frame={frame} functions={view?.functions} command={command} />
      <Help />
      <MenuLayer />
      <TooltipLayer />
      <ToastLayer />
    </>
  );
}
