// Runs inside the SVG that flame_picture.cpp writes, and draws the graph again to fit the window,
// the zoom and the search. Names only ever become text nodes.

/**
 * @typedef {object} Graph
 * @property {string} unit
 * @property {number} decimals
 * @property {boolean} isEstimate
 * @property {number} margin
 * @property {number} rowHeight
 * @property {number} characterWidth
 * @property {number} narrowest
 * @property {number} mostRows
 * @property {number} headerHeight
 * @property {[name: string, shortName: string, place: string, colour: string][]} labels
 * @property {number[]} nodes In preorder, four numbers each: depth, label, total, and the gap
 *   before it.
 * @property {string[]} colours The legend's.
 * @property {number[]} changes In a differential graph, five numbers for each node: its old and new
 *   cost, the growth of its own cost, 1 if it is within noise, and its colour.
 * @property {number[]} times In a time-ordered graph, when each node started.
 */

/**
 * @typedef {object} Frame
 * @property {number} index
 * @property {number} end The index just past its descendants.
 * @property {Frame | undefined} caller
 * @property {number} depth
 * @property {number} label
 * @property {number} start The cost to its left.
 * @property {number} total
 * @property {number} callees The cost up to the end of its last child.
 */

(() => {
  const mostCallers = 60;
  const searchWidth = 240;
  const footerHeight = 24;

  /** @param {string} id */
  function byId(id) {
    const element = document.getElementById(id);
    if (!element) throw new Error(`the flame graph has no #${id}`);
    return element;
  }

  /**
   * @param {Element} element
   * @param {Record<string, string | number>} attributes
   */
  function set(element, attributes) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  }

  /**
   * @param {Element} parent
   * @param {string} tag
   * @param {Record<string, string | number>} attributes
   */
  function add(parent, tag, attributes = {}, text = "") {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
    set(element, attributes);
    element.textContent = text;
    return parent.appendChild(element);
  }

  /** @param {number[]} nodes */
  function readFrames(nodes) {
    /** @type {Frame[]} */
    const result = [];
    /** @type {Frame[]} */
    const path = [];
    for (let at = 0; at < nodes.length; at += 4) {
      const [depth, label, total, gap] = nodes.slice(at, at + 4);
      const index = result.length;
      for (const finished of path.splice(depth)) finished.end = index;
      const caller = path.at(-1);
      const start = caller ? caller.start + caller.callees + gap : 0;
      if (caller) caller.callees += gap + total;
      const frame = {
        index,
        end: nodes.length / 4,
        caller,
        depth,
        label,
        start,
        total,
        callees: 0,
      };
      result.push(frame);
      path.push(frame);
    }
    return result;
  }

  /** @type {Graph} */
  const graph = JSON.parse(byId("graph").textContent ?? "");
  const frames = readFrames(graph.nodes);
  const root = frames[0];
  let zoomed = root;
  /** @type {boolean[]} Whether each label matches the search. */
  let matches = [];

  const svg = document.documentElement;
  const canvas = byId("frames");
  const header = byId("header");
  const reset = add(
    header,
    "text",
    { id: "reset", class: "button", y: 23, "text-anchor": "end" },
    "Reset zoom",
  );
  const searchBox = add(header, "foreignObject", { y: 7, width: searchWidth, height: 22 });
  const search = /** @type {HTMLInputElement} */ (
    document.createElementNS("http://www.w3.org/1999/xhtml", "input")
  );
  set(search, { id: "search", placeholder: "Search: text or regex ( / )", "aria-label": "Search" });
  searchBox.append(search);
  const footer = add(svg, "g");
  add(footer, "rect", { width: "100%", height: footerHeight, fill: "#fff" });
  const details = add(footer, "text", { id: "details", x: graph.margin, y: 16 });
  const matched = add(footer, "text", { id: "matched", y: 16, "text-anchor": "end" });

  /**
   * @param {number} amount
   * @param {string} unitName
   */
  function formatAmount(amount, unitName) {
    if (unitName !== "ns" && unitName !== "bytes") return amount.toLocaleString("en-US");
    const units = unitName === "ns" ? ["ns", "us", "ms", "s"] : ["B", "kB", "MB", "GB", "TB"];
    let value = amount;
    let unit = 0;
    for (; value >= 999.5 && unit + 1 < units.length; ++unit) value /= 1000;
    return `${unit === 0 || value >= 99.95 ? value.toFixed(0) : value.toPrecision(3)} ${units[unit]}`;
  }

  /** @param {number} cost */
  function formatCost(cost) {
    return (graph.isEstimate ? "~" : "") + formatAmount(cost / 10 ** graph.decimals, graph.unit);
  }

  /** @param {number} growth */
  function formatGrowth(growth) {
    return (growth < 0 ? "-" : "+") + formatCost(Math.abs(growth));
  }

  /**
   * @param {number} before
   * @param {number} after
   */
  function formatChange(before, after) {
    if (before === after) return `${formatCost(after)}, unchanged`;
    const percent = ((100 * (after - before)) / before).toFixed(1);
    const ratio = before === 0 ? "new" : `${after > before ? "+" : ""}${percent}%`;
    return `${formatCost(before)} to ${formatCost(after)}, ${formatGrowth(after - before)}, ${ratio}`;
  }

  /** @param {Frame} frame */
  function changeOf(frame) {
    return graph.changes.slice(5 * frame.index, 5 * frame.index + 5);
  }

  /** @param {Frame} frame */
  function describeCost(frame) {
    if (graph.changes.length > 0) {
      const [before, after, own, isNoise] = changeOf(frame);
      if (before === 0 && after === 0 && frame !== root) return "leads to stacks that are gone";
      const ownPart = own === 0 ? "" : ` (${formatGrowth(own)} in itself)`;
      return formatChange(before, after) + ownPart + (isNoise ? ", within noise" : "");
    }
    const hasTime = graph.times.length > 0 && frame !== root;
    const start = hasTime ? `, from ${formatAmount(graph.times[frame.index], "ns")}` : "";
    return costAndShare(frame.total) + start;
  }

  /** @param {number} cost */
  function costAndShare(cost) {
    const percent = root.total === 0 ? 0 : (100 * cost) / root.total;
    return `${formatCost(cost)}, ${percent > 0 && percent < 0.05 ? "<0.1" : percent.toFixed(1)}%`;
  }

  /**
   * Outer scopes go first, then the end of the name.
   * @param {string} name
   * @param {number} pixels
   */
  function fit(name, pixels) {
    const room = Math.floor(pixels / graph.characterWidth);
    let text = name;
    while (text.length > room && text.includes("::")) text = text.slice(text.indexOf("::") + 2);
    if (text.length <= room) return text;
    return room < 5 ? "" : `${text.slice(0, room - 2)}..`;
  }

  /**
   * The frames to draw: the zoomed one's nearest callers at full width, then it and its callees.
   * @param {number} fullWidth
   */
  function layOut(fullWidth) {
    const boxes = [];
    for (let frame = zoomed.caller; frame && boxes.length < mostCallers; frame = frame.caller) {
      boxes.push({ frame, x: 0, width: fullWidth });
    }
    boxes.reverse();
    const scale = zoomed.total > 0 ? fullWidth / zoomed.total : 0;
    for (let index = zoomed.index; index < zoomed.end; ) {
      const frame = frames[index];
      const width = frame === zoomed ? fullWidth : frame.total * scale;
      const isDrawn = width >= graph.narrowest && frame.depth - zoomed.depth < graph.mostRows;
      if (isDrawn) boxes.push({ frame, x: (frame.start - zoomed.start) * scale, width });
      index = isDrawn ? index + 1 : frame.end;
    }
    return boxes;
  }

  /**
   * @param {Frame} frame
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  function drawFrame(frame, x, y, width) {
    const [name, shortName, place, labelColour] = graph.labels[frame.label];
    const colour = graph.changes.length > 0 ? graph.colours[changeOf(frame)[4]] : labelColour;
    const group = add(canvas, "g", { "data-frame": frame.index });
    group.classList.toggle("caller", frame.depth < zoomed.depth);
    group.classList.toggle("match", matches[frame.label] === true);
    add(group, "title", {}, [name, place, describeCost(frame)].filter(Boolean).join("\n"));
    const inner = width > 2 ? width - 0.7 : width;
    add(group, "rect", { x, y, width: inner, height: graph.rowHeight - 1, rx: 2, fill: colour });
    const text = fit(shortName, width - 6);
    if (text) add(group, "text", { x: x + 3, y: y + 12 }, text);
  }

  // The header and footer stay in the window while a tall graph scrolls.
  function pin() {
    set(header, { transform: `translate(0 ${window.scrollY})` });
    set(footer, {
      transform: `translate(0 ${window.scrollY + window.innerHeight - footerHeight})`,
    });
  }

  function draw() {
    const fromBottom = svg.scrollHeight - window.scrollY - window.innerHeight;
    const depths = layOut(window.innerWidth).map((box) => box.frame.depth);
    const lowest = depths[0];
    const rows = depths.reduce((a, b) => Math.max(a, b)) - lowest + 1;
    const needed = graph.headerHeight + rows * graph.rowHeight + footerHeight;
    const height = Math.max(needed, window.innerHeight);
    set(svg, { height });
    // The width is known only now, as the height can bring a scroll bar.
    const right = svg.getBoundingClientRect().width - graph.margin;
    canvas.replaceChildren();
    for (const { frame, x, width } of layOut(right - graph.margin)) {
      const y = height - footerHeight - (frame.depth - lowest + 1) * graph.rowHeight;
      drawFrame(frame, graph.margin + x, y, width);
    }
    set(searchBox, { x: right - searchWidth });
    set(reset, { x: right - searchWidth - 12, visibility: zoomed === root ? "hidden" : "visible" });
    set(matched, { x: right });
    window.scrollTo(0, height - window.innerHeight - fromBottom);
    pin();
  }

  /** @param {Frame} frame */
  function zoom(frame) {
    zoomed = frame;
    draw();
    window.scrollTo(0, svg.scrollHeight);
  }

  /**
   * C++ names are full of regex syntax, so a query matches either as text or as a pattern.
   * @param {string} query
   * @returns {(name: string) => boolean}
   */
  function matcher(query) {
    const hasText = (/** @type {string} */ name) =>
      name.toLowerCase().includes(query.toLowerCase());
    try {
      const pattern = new RegExp(query, "i");
      return (name) => hasText(name) || pattern.test(name);
    } catch {
      return hasText;
    }
  }

  /** @param {Frame[]} parts */
  function describeSum(parts) {
    const sum = (/** @type {(frame: Frame) => number} */ cost) =>
      parts.reduce((total, frame) => total + cost(frame), 0);
    if (graph.changes.length === 0) return costAndShare(sum((frame) => frame.total));
    const before = sum((frame) => changeOf(frame)[0]);
    const after = sum((frame) => changeOf(frame)[1]);
    return formatChange(before, after);
  }

  function applySearch() {
    const test = matcher(search.value);
    matches = search.value
      ? graph.labels.map(([name, shortName], id) => id > 0 && (test(shortName) || test(name)))
      : [];
    // A match under another is already counted. Frames too narrow to draw count too.
    /** @type {Frame[]} */
    const outermost = [];
    for (let index = 0; index < frames.length; ) {
      const frame = frames[index];
      if (matches[frame.label]) outermost.push(frame);
      index = matches[frame.label] ? frame.end : index + 1;
    }
    matched.textContent = search.value ? `Matched: ${describeSum(outermost)}` : "";
    draw();
  }

  /** @param {Event} event */
  function frameOf(event) {
    const group = event.target instanceof Element ? event.target.closest("[data-frame]") : null;
    return group ? frames[Number(group.getAttribute("data-frame"))] : undefined;
  }

  /** @param {Frame | undefined} frame */
  function describe(frame) {
    if (!frame) {
      details.textContent = "Click a frame to zoom. Esc resets.";
      return;
    }
    const [, shortName, place] = graph.labels[frame.label];
    const facts = [place, describeCost(frame)].filter(Boolean).join("  ");
    const taken = (facts.length + (matched.textContent ?? "").length + 8) * graph.characterWidth;
    details.textContent = `${fit(shortName, window.innerWidth - taken)}  ${facts}`;
  }

  canvas.addEventListener("click", (event) => zoom(frameOf(event) ?? zoomed));
  canvas.addEventListener("mouseover", (event) => describe(frameOf(event)));
  canvas.addEventListener("mouseout", () => describe(undefined));
  reset.addEventListener("click", () => zoom(root));
  search.addEventListener("input", applySearch);
  window.addEventListener("resize", draw);
  window.addEventListener("scroll", pin);
  window.addEventListener("keydown", (event) => {
    const isFind = event.key === "f" && (event.ctrlKey || event.metaKey);
    if (isFind || (event.key === "/" && event.target !== search)) {
      event.preventDefault();
      search.focus({ preventScroll: true });
    } else if (event.key === "Escape") {
      search.value = "";
      search.blur();
      applySearch();
      zoom(root);
    }
  });

  svg.removeAttribute("viewBox");
  set(svg, { width: "100%", class: "live" });
  describe(undefined);
  zoom(root);
})();
