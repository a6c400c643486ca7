const PHASE_INKS = [1, 2, 3, 4, 5, 7, 8, 9, 0].map((number) => `line${number}`);

const swatch = (ink) => element("i", { class: "swatch", style: `background: var(--${ink})` });

// Renders a run's phases. `table` comes from write_phase_data, and `timeline` is the record's
// `phase_timeline`. Either may be missing. Returns the table's `section`, a dygraphs underlay
// `shade`, and `at(seconds)`, which names the phase that is open at that time.
function phasesOf(table, timeline) {
  const rows = table?.rows ?? [];
  const inkAt = (index) => PHASE_INKS[index % PHASE_INKS.length];
  const shown = new Map(rows.map((row, index) => [row.path, { ...row, ink: inkAt(index) }]));
  const spans = (timeline?.spans ?? [])
    .map(([path, start, end]) => ({ ...shown.get(timeline.paths[path]), start, end }))
    .filter((one) => one.path);

  // Each nesting depth has a band along the top, and the innermost phase tints the chart below.
  function shade(canvas, area, graph) {
    const band = 5;
    for (const one of spans.toSorted((a, b) => a.depth - b.depth)) {
      const from = Math.max(graph.toDomXCoord(one.start), area.x);
      const width = Math.min(graph.toDomXCoord(one.end), area.x + area.w) - from;
      if (width <= 0) continue;
      const top = area.y + (band + 1) * Math.min(one.depth, 3);
      canvas.clearRect(from, top, width, area.y + area.h - top);
      canvas.fillStyle = colour(one.ink);
      canvas.globalAlpha = 0.12;
      canvas.fillRect(from, top, width, area.y + area.h - top);
      canvas.globalAlpha = 1;
      canvas.fillRect(from, top, Math.max(width - 0.5, 0.5), band);
    }
  }

  function at(seconds) {
    const open = spans.filter((one) => one.start <= seconds && seconds <= one.end);
    const innermost = open.toSorted((a, b) => a.depth - b.depth).at(-1);
    return innermost ? span("", "in ", swatch(innermost.ink), innermost.path) : "";
  }

  const rowOf = (row) =>
    element(
      "tr",
      {},
      element(
        "th",
        { scope: "row", style: `padding-left: ${row.depth}rem` },
        swatch(shown.get(row.path).ink),
        row.name,
      ),
      row.figures.map((figure) => element("td", {}, figure)),
    );
  const headings = ["phase", ...(table?.headings ?? [])];
  const section = table && [
    element("h4", {}, "Phases"),
    element("p", {}, table.remarks.join(" ")),
    element(
      "div",
      { class: "phases" },
      element(
        "table",
        {},
        element("tr", { class: "faint" }, headings.map((text) => element("td", {}, text))),
        rows.map(rowOf),
      ),
    ),
    table.left_out > 0 && element("p", { class: "faint" }, `and ${table.left_out} shorter ones`),
  ];
  return { section, shade, at };
}
