// The card of a single run: its metrics, memory timelines, phases, profiles and leaks.

// A step chart of memory over time. `lines` are [name, points] pairs, and the first is the total.
function timelineChart(title, lines, phases) {
  const times = [...new Set(lines.flatMap(([, points]) => points.map(([seconds]) => seconds)))];
  const levelAt = (points, seconds) =>
    seconds > points.at(-1)[0] ? null : (points.findLast(([at]) => at <= seconds)?.[1] ?? null);
  const rows = times.sort((a, b) => a - b).map((
    seconds,
  ) => [seconds, ...lines.map(([, points]) => levelAt(points, seconds))]);
  const ink = (index) => `line${index && 1 + ((index - 1) % 6)}`;

  function describe(row) {
    const [seconds, ...levels] = rows[row];
    const entry = (level, index) =>
      span(
        "",
        element("b", { style: `color: var(--${ink(index)})` }, lines[index][0]),
        " ",
        level === null ? "–" : quantity(level, "bytes"),
      );
    return [
      span("faint", `at ${quantity(seconds, "seconds")}`),
      phases.at(seconds),
      ...levels.map(entry),
    ];
  }

  return chart({
    title,
    label: `${title} over time`,
    rows,
    unit: "bytes",
    describe,
    start: rows.reduce((best, row, index) => (row[1] > rows[best][1] ? index : best), 0),
    options: () => ({
      labels: ["seconds", ...lines.map((_line, index) => `line${index}`)],
      colors: lines.map((_line, index) => colour(ink(index))),
      series: { line0: { fillGraph: true, strokeWidth: 2 } },
      fillAlpha: 0.1,
      includeZero: true,
      stepPlot: true,
      drawPoints: rows.length < 3,
      underlayCallback: phases.shade,
      x: { axisLabelFormatter: (seconds) => quantity(seconds, "seconds"), pixelsPerLabel: 80 },
    }),
  });
}

function timelinesOf(result, phases) {
  const { host = [], gpu = [], allocator = [], processes = [] } = result.timeline ?? {};
  const byProcess = processes.map((
    process,
  ) => [`${process.name} (${process.pid})`, process.points]);
  const byDevice = (result.devices ?? []).map((
    device,
  ) => [`${device.vendor}:${device.index}`, device.timeline ?? []]);
  // A single part equals the total, so only one line is drawn, under the part's name.
  function withTotal(total, lines) {
    const parts = lines.filter(([, points]) => points.length);
    return parts.length === 1 ? [[parts[0][0], total]] : [["total", total], ...parts];
  }
  const gpuLines = [...withTotal(gpu, byDevice), ["live", allocator]].filter(([, points]) =>
    points.length
  );
  return {
    host: () => host.length && timelineChart("host memory", withTotal(host, byProcess), phases),
    gpu: () => gpuLines.length && timelineChart("GPU memory", gpuLines, phases),
  };
}

function leaksOf(result, profile) {
  if (!result.leaks) return [];
  const frameOf = (frame) => {
    const place = frame.file ? `${frame.file}${frame.line ? `:${frame.line}` : ""}` : frame.module;
    return element(
      "li",
      {},
      element("code", {}, frame.function ?? "unknown", " ", span("faint", place)),
    );
  };
  const leakOf = (leak) =>
    element(
      "div",
      {},
      element(
        "p",
        {},
        span("worse", quantity(leak.bytes, "bytes")),
        ` in ${counted(leak.count, "allocation")}`,
        span("faint", leak.api && ` by ${leak.api}`),
      ),
      element("ol", { class: "stack" }, leak.stack.slice(0, 8).map(frameOf)),
    );
  const traced = result.metrics.gpu_leaked;
  const none = traced?.value === 0
    ? "No leaks"
    : `Leaks unknown: ${traced?.unavailable ?? "not traced"}`;
  return [
    element("h4", {}, result.leaks.length ? "Leaks" : none),
    ...withMore(element("div", {}), result.leaks, leakOf, 5),
    profile &&
    profileOf(profile, "Leaks by line", {
      title: "Call stacks of the leaks",
      unit: "bytes",
      whole: "the leaks",
    }, inksForCode(profile.lines)),
  ];
}

function runCard({ record, why, leaks, phases: table }) {
  const [result] = record.results;
  const phases = phasesOf(table, result.phase_timeline);
  const timelines = timelinesOf(result, phases);
  const figureOf = ([name, metric]) =>
    element(
      "div",
      {},
      element("dt", {}, labelOf(name)),
      element(
        "dd",
        {},
        metric.incomplete ? "≥ " : metric.upper_bound && "≤ ",
        quantity(metric.value, metric.unit),
      ),
    );
  const known = Object.entries(result.metrics).filter(([, metric]) => metric.value !== null);
  const facts = [
    record.machine.name,
    record.commit?.hash.slice(0, 8),
    record.started?.replace("T", " ").replace("Z", " UTC"),
  ];
  return element(
    "article",
    { class: "card" },
    element("h3", {}, titleOf(result), span("worse", result.message && ` ${result.message}`)),
    element("p", { class: "faint" }, facts.filter(Boolean).join(" · ")),
    element("dl", { class: "figures" }, known.map(figureOf)),
    why && (result.warnings ?? []).map((text) => element("p", { class: "unsure" }, text)),
    why?.failure && failureOf(why.failure),
    phases.section,
    why
      ? explanationOf(why, phases, timelines.gpu())
      : element("div", { class: "charts" }, timelines.host(), timelines.gpu()),
    leaksOf(result, leaks),
  );
}
