/** What each kind of block that was never freed is, by its metric. */
export const leakMeanings: Record<string, string> = {
  definite: "Nothing points to these blocks.",
  indirect: "Only lost blocks point to these.",
  possible: "Only pointers into their middles lead to these blocks.",
  reachable: "The program could still have used or freed these blocks.",
  unfreed: "All that was live at the end, lost or not.",
};

export const leakMetrics = Object.keys(leakMeanings);
export const lostMetrics = ["definite", "indirect", "possible"];
