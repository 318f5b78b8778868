import type { Own } from "../../app/state.ts";
import type { ViewProps } from "../../app/view_props.ts";
import { tip } from "../../ui/tooltip.tsx";
import { MOST_FUNCTIONS, type Reach } from "./neighbourhood.ts";

const depths = [0, 1, 2, 3, 4, 6, 10, MOST_FUNCTIONS];
const depthLabel = (depth: number) => (depth === MOST_FUNCTIONS ? "All" : String(depth));

const FITTED = -1;

const settings = {
  callers: {
    label: "Callers",
    usual: 2,
    choices: depths,
    labelOf: depthLabel,
    help: "How many levels of callers to draw",
  },
  callees: {
    label: "Callees",
    usual: 3,
    choices: depths,
    labelOf: depthLabel,
    help: "How many levels of callees to draw",
  },
  threshold: {
    label: "Threshold",
    usual: FITTED,
    choices: [FITTED, 0, 0.1, 0.5, 1, 2, 5, 10, 20],
    labelOf: (percent: number) => (percent === FITTED ? "What fits" : `${percent}%`),
    help: `Leaves out calls with less than this part of the centre's total. At most ${MOST_FUNCTIONS} functions are drawn`,
  },
};
const names = ["callers", "callees", "threshold"] as const;

function settingOf(own: Own, name: keyof typeof settings): number {
  const { choices, usual } = settings[name];
  return choices.find((choice) => String(choice) === own[name]) ?? usual;
}

export const USUAL_LEVELS = settings.callers.usual + settings.callees.usual;

/** `isFitted` asks for as much as fits, whatever the threshold. */
export function reachOf(own: Own): { reach: Reach; isFitted: boolean } {
  const [callers, callees, percent] = names.map((name) => settingOf(own, name));
  const reach = { callers, callees, threshold: percent / 100, most: MOST_FUNCTIONS };
  return { reach, isFitted: percent === FITTED };
}

export function ReachControls({ view }: { view: ViewProps }) {
  return (
    <>
      {names.map((name) => (
        <label key={name} {...tip(() => settings[name].help)}>
          <span class="muted">{settings[name].label}</span>
          <select
            value={settingOf(view.own, name)}
            onChange={(event) => view.go({ own: { [name]: event.currentTarget.value } })}
          >
            {settings[name].choices.map((choice) => (
              <option key={choice} value={choice}>
                {settings[name].labelOf(choice)}
              </option>
            ))}
          </select>
        </label>
      ))}
    </>
  );
}
