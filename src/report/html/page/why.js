// Renders the profiles of `hiwater why` (see why_data.cpp): lists of source lines, flame graphs,
// and a stacked chart of host memory over time.

const LAYER_INKS = [0, 1, 2, 3, 4, 5, 7, 8, 9].map((number) => `line${number}`);

function stackedChart(why, inkOf, phases) {
  // dygraphs stacks from the last series up, and the largest belongs at the bottom.
  const layers = why.layers.toReversed();
  const rows = why.seconds.map((seconds, row) => [
    seconds,
    ...layers.map((layer) => layer.series[row] ?? 0),
  ]);
  function describe(row) {
    const total = rows[row].slice(1).reduce((sum, bytes) => sum + bytes, 0);
    const entry = ({ title, series }) =>
      span(
        "",
        swatch(inkOf(title)),
        title,
        " ",
        span("faint", quantity(series[row] ?? 0, "bytes")),
      );
    return [
      element("b", {}, `${quantity(total, "bytes")} at ${quantity(rows[row][0], "seconds")}`),
      phases.at(rows[row][0]),
      ...why.layers.map(entry),
    ];
  }
  return chart({
    title: element("h4", {}, "Host memory by line"),
    label: "Host memory by line over time",
    rows,
    unit: "bytes",
    describe,
    start: Math.max(0, why.seconds.indexOf(why.peak_seconds)),
    options: () => ({
      labels: ["seconds", ...layers.map((_layer, index) => `line${index}`)],
      colors: layers.map((layer) => colour(inkOf(layer.title))),
      stackedGraph: true,
      fillAlpha: 0.75,
      strokeWidth: 0.5,
      highlightCircleSize: 2,
      includeZero: true,
      x: { axisLabelFormatter: (seconds) => quantity(seconds, "seconds"), pixelsPerLabel: 50 },
      underlayCallback(canvas, area, graph) {
        phases.shade(canvas, area, graph);
        canvas.fillStyle = colour("faint");
        canvas.fillRect(graph.toDomXCoord(why.peak_seconds), area.y, 1, area.h);
      },
    }),
  });
}

function listOfLines(lines, unit, inkOf, flames) {
  const largest = Math.max(...lines.map((line) => line.value));
  const placeOf = (line) =>
    line.is_code && flames
      ? element("button", { type: "button", click: () => flames.find(line.place) }, line.place)
      : line.place;
  const rowOf = (line, title, isPart) =>
    element(
      "li",
      {
        class: isPart ? "part" : "",
        style: `--ink: var(--${inkOf(title)}); --share: ${100 * line.value / largest}%`,
      },
      element("b", {}, quantity(line.value, unit)),
      span("faint", line.margin),
      span("bar"),
      span(
        "what",
        placeOf(line),
        line.source && element("code", {}, line.source),
        line.remark && span(line.grows ? "unsure" : "faint", line.remark),
      ),
    );
  const rowsOf = (line) => [
    rowOf(line, line.title, false),
    ...line.parts.map((part) => rowOf(part, line.is_code ? line.title : part.title, true)),
  ];
  return element("ol", { class: "lines" }, lines.flatMap(rowsOf));
}

function inksFor(titles) {
  const inks = new Map(titles.map((title, index) => [title, LAYER_INKS[index]]));
  return (title) => inks.get(title) ?? "rest";
}

const inksForCode = (lines) =>
  inksFor([...new Set(lines.filter((line) => line.is_code).map((line) => line.title))]);

// A profile's list of lines and its flame graph, with the optional element `between` them. `labels`
// has the options for `flameGraph`.
function profileOf(profile, heading, labels, inkOf, between) {
  const flames = flameGraph(flameTree(profile.stacks, profile.names, inkOf), labels);
  return element(
    "section",
    { "aria-label": heading },
    element("h4", {}, heading),
    listOfLines(profile.lines, labels.unit, inkOf, flames),
    between,
    flames.figure,
  );
}

function failureOf(failure) {
  const list = (heading, lines) =>
    lines?.length > 0 &&
    [element("h4", {}, heading), listOfLines(lines, "bytes", inksForCode(lines))];
  return element(
    "section",
    { class: "failure" },
    element(
      "p",
      { class: "what" },
      span("worse", failure.headline),
      failure.is_code && [failure.place, element("code", {}, failure.source)],
    ),
    failure.diagnosis && element("p", {}, failure.diagnosis),
    list("At that moment", failure.held),
    list("The pool's free space, by the blocks that pin it", failure.pinned),
  );
}

function explanationOf(why, phases, gpuChart) {
  const inkOf = inksFor((why.layers ?? []).slice(0, -1).map((layer) => layer.title));
  const peakLabels = (title) => ({ title, unit: "bytes", whole: "the peak" });
  const cpuLabels = { title: "Call stacks by CPU time", unit: "seconds", whole: "the CPU time" };
  const tall = (figure) => figure && element("div", { class: "tall" }, figure);
  const { host, gpu, cpu } = why;
  return [
    gpu
      ? profileOf(
        gpu,
        "At the GPU's peak",
        peakLabels("Call stacks at the GPU's peak"),
        inksForCode(gpu.lines),
        tall(gpuChart),
      )
      : gpuChart,
    host &&
    profileOf(
      host,
      "At the host peak",
      peakLabels("Call stacks at the host peak"),
      inkOf,
      why.seconds?.length > 1 && tall(stackedChart(why, inkOf, phases)),
    ),
    cpu && profileOf(cpu, "CPU time", cpuLabels, inksForCode(cpu.lines)),
  ];
}
