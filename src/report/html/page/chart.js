// Line charts on dygraphs: the generic `chart`, and `seriesChart` for one metric over commits.

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// A chart is drawn only when it nears the viewport, so that a large report opens quickly.
const pendingCharts = new Map();
const liveCharts = [];
const chartWatcher = new IntersectionObserver((entries) => {
  for (const entry of entries) if (entry.isIntersecting) drawPending(entry.target);
}, { rootMargin: "400px" });

function drawPending(plot) {
  pendingCharts.get(plot)?.();
  pendingCharts.delete(plot);
}

function discardCharts() {
  chartWatcher.disconnect();
  pendingCharts.clear();
  for (const graph of liveCharts.splice(0)) graph.destroy();
}

// A dygraphs ticker whose values are round in the displayed unit: 256 MiB, not 250,000,000 bytes.
function ticksIn(unit) {
  return (low, high, pixels) => {
    const binaryUnit = unit.startsWith("bytes")
      ? 1024 ** Math.floor(Math.log2(Math.max(high, 1)) / 10)
      : 1;
    const roughStep = (high - low) / binaryUnit / Math.max(2, pixels / 38);
    const power = 10 ** Math.floor(Math.log10(roughStep));
    // Below one binary unit, step by quarters, which are round in the next unit: 0.25 GiB = 256
    // MiB.
    const steps = binaryUnit > 1 && power === 0.1 ? [2.5, 5, 10] : [1, 2, 5, 10];
    const step = binaryUnit * power * steps.find((factor) => 1.4 * factor * power >= roughStep);
    const ticks = [];
    for (let n = Math.ceil(low / step); n * step <= high && ticks.length < 20; ++n) {
      ticks.push({ v: n * step, label: quantity(n * step, unit, 5) });
    }
    return ticks;
  };
}

// A zoomable chart with keyboard control. `describe(row)` gives the readout under it, and
// `options()` the dygraphs options. dygraphs inserts labels as HTML, so they must never contain
// unsanitised text from the data.
function chart({ title, label, rows, unit, describe, options, footer, start = rows.length - 1 }) {
  let graph;
  let row = start;
  const readout = element("p", { class: "readout", "aria-live": "polite" }, describe(row));
  const fullRange = [rows[0][0], rows.at(-1)[0]];

  function select(next) {
    row = Math.max(0, Math.min(next, rows.length - 1));
    readout.replaceChildren(...describe(row));
    const [from, to] = graph.xAxisRange();
    const shift = Math.max(rows[row][0] - to, 0) + Math.min(rows[row][0] - from, 0);
    if (shift) graph.updateOptions({ dateWindow: [from + shift, to + shift] });
    graph.setSelection(row);
  }

  function zoom(factor) {
    drawPending(plot);
    const [from, to] = graph.xAxisRange();
    const width = Math.max((to - from) * factor, (3 * (fullRange[1] - fullRange[0])) / rows.length);
    const start = Math.max(fullRange[0], Math.min(rows[row][0] - width / 2, fullRange[1] - width));
    graph.updateOptions({
      dateWindow: width < fullRange[1] - fullRange[0] ? [start, start + width] : null,
    });
  }

  function keydown(event) {
    const stride = event.shiftKey ? 10 : 1;
    const action = {
      ArrowLeft: () => select(row - stride),
      ArrowRight: () => select(row + stride),
      Home: () => select(0),
      End: () => select(rows.length - 1),
      Enter: () => readout.querySelector("a")?.click(),
      "+": () => zoom(0.5),
      "=": () => zoom(0.5),
      "-": () => zoom(2),
      Escape: () => zoom(Infinity),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    drawPending(plot);
    action();
  }

  const canvas = element("div", {});
  const help = `${label}. Arrow keys move, + and - zoom.`;
  const plot = element("div", {
    class: "plot",
    tabindex: 0,
    role: "application",
    "aria-label": help,
    keydown,
  }, canvas);
  pendingCharts.set(plot, () => {
    // dygraphs' touch handlers are left out, so that a drag scrolls the page and a tap picks a
    // point.
    const { mousedown, dblclick, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
    const { x, ...otherOptions } = options();
    canvas.style.width = canvas.style.height = "100%";
    graph = new Dygraph(canvas, rows, {
      legend: "never",
      strokeWidth: 1.4,
      xRangePad: 6,
      yRangePad: 8,
      axisLineColor: colour("rule"),
      gridLineColor: colour("rule"),
      gridLineWidth: 1,
      dateWindow: rows.length === 1 ? [fullRange[0] - 1, fullRange[0] + 1] : null,
      interactionModel: { mousedown, dblclick, willDestroyContextMyself },
      highlightCallback: (_event, _at, _points, index) =>
        readout.replaceChildren(...describe(row = index)),
      axes: {
        x: { drawGrid: false, ...x },
        y: { ticker: ticksIn(unit.replace(/[^\w/% ]/g, "")), axisLabelWidth: 58 },
      },
      ...otherOptions,
    });
    liveCharts.push(graph);
  });
  chartWatcher.observe(plot);

  const button = (text, name, factor) =>
    element("button", {
      type: "button",
      tabindex: -1,
      "aria-label": name,
      click: () => zoom(factor),
    }, text);
  const caption = element(
    "figcaption",
    {},
    span("", title),
    button("−", "Zoom out", 2),
    button("+", "Zoom in", 0.5),
  );
  return element("figure", {}, caption, plot, readout, footer);
}

// The CSS class for a change. A change of the whole suite may be due to the machine.
const toneOf = (change) => (change.suite_wide ? "unsure" : change.verdict);

function seriesChart(series) {
  const { states } = series.machine;
  const rows = series.points.map((
    [state, value, low = value, high = value],
  ) => [state, [low, value, high]]);

  function describe(row) {
    const [state, value, low, high] = series.points[row];
    const spread = low !== undefined &&
      ` (${quantity(low, series.unit)} to ${quantity(high, series.unit)})`;
    const figure = span(
      "",
      element("b", {}, quantity(value, series.unit, 4)),
      span("faint", spread),
    );
    const where = states[state];
    return [figure, span("", commitLink(where), span("faint", where.hash && ` ${dateOf(where)}`))];
  }

  function markChanges(context, area, graph) {
    for (const change of series.changes) {
      const x = Math.round(graph.toDomXCoord(change.state - 0.5));
      if (x < area.x || x > area.x + area.w) continue;
      context.fillStyle = colour(toneOf(change).replace(/unsure|changed/, "doubt"));
      const start = Math.round(graph.toDomXCoord(change.previous_state));
      if (change.drift) context.fillRect(start, area.y, x - start, 3);
      else context.fillRect(x - 1, area.y, change.suite_wide ? 1 : 2, area.h);
    }
  }

  function commitTicks(from, to, pixels) {
    const step = Math.max(1, Math.ceil((to - from) / Math.max(1, Math.floor(pixels / 95))));
    const byDate = dateOf(states[0]) && states.at(-1).time - states[0].time > 7 * 86400;
    const ticks = [];
    for (
      let at = Math.max(0, Math.ceil(from + step / 3));
      at <= Math.min(to - step / 3, states.length - 1);
      at += step
    ) {
      const hash = states[at].hash?.slice(0, 7).replace(/\W/g, "");
      ticks.push({ v: at, label: byDate ? dateOf(states[at]) : (hash ?? `run ${at + 1}`) });
    }
    return ticks;
  }

  // The y axis spans at least 10% of the value, or the noise of a flat series would fill the plot.
  function minimumValueRange() {
    const low = rows.reduce((min, [, [quartile]]) => Math.min(min, quartile), Infinity);
    const high = rows.reduce((max, [, [, , quartile]]) => Math.max(max, quartile), -Infinity);
    const padding = (Math.abs(high) / 10 - (high - low)) / 2;
    return padding > 0 ? [low - padding, high + padding] : null;
  }

  const marks = series.changes.filter((change) => !change.suite_wide).sort((a, b) =>
    a.state - b.state
  );
  const markOf = (change) =>
    span(
      "",
      span(toneOf(change), percent(change.ratio)),
      change.drift ? " over " : " in ",
      rangeLink(change, states),
    );
  return chart({
    title: series.metric.replaceAll("_", " "),
    label: `${series.metric} of ${titleOf(series)} over commits`,
    rows,
    unit: series.unit,
    describe,
    footer: element("p", { class: "marks" }, marks.map(markOf)),
    options: () => ({
      labels: ["commit", "value"],
      colors: [colour(series.unit === "bytes" ? "line2" : "line0")],
      customBars: true,
      fillAlpha: 0.18,
      strokeWidth: rows.length > 300 ? 0.9 : 1.5,
      drawPoints: rows.length < 60,
      pointSize: 2.2,
      valueRange: minimumValueRange(),
      underlayCallback: markChanges,
      x: { ticker: commitTicks, axisLabelWidth: 80 },
    }),
  });
}
