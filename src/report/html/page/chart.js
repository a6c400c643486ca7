const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// A chart is drawn when it comes near the screen, so a report opens at once whatever its size.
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

// Round ticks in the unit that their labels will have: 256 MiB, and not 268,435,456 rounded.
function ticksIn(unit) {
  return (low, high, pixels) => {
    const binary = unit.startsWith("bytes")
      ? 1024 ** Math.floor(Math.log2(Math.max(high, 1)) / 10)
      : 1;
    const rough = (high - low) / binary / Math.max(2, pixels / 38);
    const power = 10 ** Math.floor(Math.log10(rough));
    // Quarters are round in the next smaller unit too.
    const steps = binary > 1 && power === 0.1 ? [2.5, 5, 10] : [1, 2, 5, 10];
    const step = binary * power * steps.find((factor) => 1.4 * factor * power >= rough);
    const ticks = [];
    for (let n = Math.ceil(low / step); n * step <= high && ticks.length < 20; ++n) {
      ticks.push({ v: n * step, label: quantity(n * step, unit, 5) });
    }
    return ticks;
  };
}

// `describe(row)` gives the line under the chart, and `options()` goes to dygraphs. Whatever
// dygraphs shows is its markup, so its labels hold only numbers.
function chart({ title, label, rows, unit, describe, options, footer, start = rows.length - 1 }) {
  let graph;
  let row = start;
  const readout = element("p", { class: "readout", "aria-live": "polite" }, describe(row));
  const whole = [rows[0][0], rows.at(-1)[0]];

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
    const width = Math.max((to - from) * factor, (3 * (whole[1] - whole[0])) / rows.length);
    const start = Math.max(whole[0], Math.min(rows[row][0] - width / 2, whole[1] - width));
    graph.updateOptions({
      dateWindow: width < whole[1] - whole[0] ? [start, start + width] : null,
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
    // With no handlers for touch, a finger scrolls the page and a tap picks a point.
    const { mousedown, dblclick, willDestroyContextMyself } = Dygraph.defaultInteractionModel;
    const { x, ...own } = options();
    canvas.style.width = canvas.style.height = "100%";
    graph = new Dygraph(canvas, rows, {
      legend: "never",
      strokeWidth: 1.4,
      xRangePad: 6,
      yRangePad: 8,
      axisLineColor: colour("rule"),
      gridLineColor: colour("rule"),
      gridLineWidth: 1,
      dateWindow: rows.length === 1 ? [whole[0] - 1, whole[0] + 1] : null,
      interactionModel: { mousedown, dblclick, willDestroyContextMyself },
      highlightCallback: (_event, _at, _points, index) =>
        readout.replaceChildren(...describe(row = index)),
      axes: {
        x: { drawGrid: false, ...x },
        y: { ticker: ticksIn(unit.replace(/[^\w/% ]/g, "")), axisLabelWidth: 58 },
      },
      ...own,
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

  // The scale spans at least a tenth of the level, or a flat series would look like a storm.
  function leastRange() {
    const low = rows.reduce((least, [, [quartile]]) => Math.min(least, quartile), Infinity);
    const high = rows.reduce((most, [, [, , quartile]]) => Math.max(most, quartile), -Infinity);
    const lacking = (Math.abs(high) / 10 - (high - low)) / 2;
    return lacking > 0 ? [low - lacking, high + lacking] : null;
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
      valueRange: leastRange(),
      underlayCallback: markChanges,
      x: { ticker: commitTicks, axisLabelWidth: 80 },
    }),
  });
}
