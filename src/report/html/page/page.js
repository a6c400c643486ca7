// The entry point: reads the embedded JSON, and renders the overview, the cases and the runs. The
// filters and the theme are kept in the URL's fragment.

const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("filters");
const FILTERS = ["name", "machine", "param"];
const catalogue = new Map(data.metrics.map((metric) => [metric.name, metric]));
const labelOf = (metric) => catalogue.get(metric)?.label ?? metric.replaceAll("_", " ");

const allSeries = data.machines.flatMap((machine) =>
  machine.series.map((series) => Object.assign(series, { machine, changes: [] }))
);
for (const change of data.changes) {
  change.series = data.machines[change.of_machine].series[change.of_series];
  change.series.changes.push(change);
}

// A regression in the newest commit is too recent to be detected as a step, but it is what the
// reader most wants to see. So its verdict is listed as a change, unless a recent step covers it.
const newestChanges = data.newest.flatMap((verdict) => {
  const series = allSeries.find((one) =>
    one.machine.name === (verdict.machine ?? "") &&
    one.points.at(-1)[0] === one.machine.states.length - 1 &&
    one.metric === verdict.metric && titleOf(one) === titleOf(verdict)
  );
  const state = series.points.at(-1)[0];
  if (series.changes.some((change) => !change.drift && change.state >= state - 2)) return [];
  const change = {
    ...verdict,
    series,
    state,
    previous_state: series.points.at(-2)?.[0],
    before: verdict.base,
    after: verdict.new,
    is_fresh: true,
  };
  series.changes.push(change);
  return [change];
});
const allChanges = [...newestChanges, ...data.changes];

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.has(key) ? groups.get(key).push(item) : groups.set(key, [item]);
  }
  return [...groups.values()];
}

function fragmentWith(settings) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(settings)) {
    value ? fragment.set(name, value) : fragment.delete(name);
  }
  return `#${fragment}`;
}

// One row for a single change, or for a change of the whole suite, which shows its median member.
function eventRow(changes) {
  const change = changes[Math.floor(changes.length / 2)];
  const { series } = change;
  const state = series.machine.states[change.state];
  const what = change.suite_wide
    ? `The whole suite, ${changes.length} series`
    : element("a", { href: fragmentWith({ name: titleOf(series) }) }, titleOf(series));
  const facts = [
    labelOf(series.metric),
    data.machines.length > 1 && series.machine.name,
    change.suite_wide && "may be the machine",
    change.is_fresh && "the newest commit",
    change.drift && `a drift over ${change.state - change.previous_state} commits`,
    change.reason,
  ];
  return element(
    "li",
    {},
    span(toneOf(change), percent(change.ratio)),
    span("", what, element("small", { class: "faint" }, facts.filter(Boolean).join(" · "))),
    span(
      "",
      !change.suite_wide &&
        `${quantity(change.before, series.unit)} → ${quantity(change.after, series.unit)}`,
    ),
    span(
      "",
      rangeLink(change, series.machine.states),
      span("faint", state.hash && ` ${dateOf(state)}`),
    ),
  );
}

function eventList(changes) {
  const events = groupBy(
    changes,
    (change) => (change.suite_wide ? `${change.series.machine.name} ${change.state}` : change),
  );
  return withMore(element("ul", { class: "card events" }), events, eventRow, 6);
}

function overview(changes) {
  const longest = Math.max(0, ...data.machines.map((machine) => machine.states.length));
  if (longest < 2) return [];
  const noRegressionText = longest < 4
    ? "There is not enough history to tell."
    : changes.some((change) => toneOf(change) === "changed")
    ? "Nothing is known to be worse, but see what changed."
    : "Nothing was found to be worse.";
  const worse = changes.filter((change) => toneOf(change) === "worse");
  const collapsed = (tone, caption) => {
    const subset = changes.filter((change) => toneOf(change) === tone);
    return subset.length
      ? element("details", {}, element("summary", {}, caption), eventList(subset))
      : "";
  };
  return [
    element("h2", {}, "What got worse"),
    ...(worse.length ? eventList(worse) : [element("p", { class: "card" }, noRegressionText)]),
    collapsed("changed", "What changed, in a direction that may be good or bad"),
    collapsed("unsure", "What moved with the whole suite, or with the machine"),
    collapsed("better", "What got better"),
  ];
}

// The charts of one case. Metrics with no chart position in the catalogue rank last, as 98, and are
// collapsed unless they changed.
function caseCard(members) {
  const rank = (series) => (catalogue.get(series.metric)?.chart || 98) + !series.judged;
  members.sort((a, b) => rank(a) - rank(b));
  const isExpanded = (series, index) =>
    index === 0 || rank(series) < 98 || series.changes.length > 0;
  const charts = (subset) => element("div", { class: "charts" }, subset.map(seriesChart));
  const others = members.filter((series, index) => !isExpanded(series, index));
  const [{ machine, setup }] = members;
  return element(
    "article",
    { class: "card" },
    element("h3", {}, titleOf(members[0])),
    element("p", { class: "faint", title: setup }, machine.name),
    charts(members.filter(isExpanded)),
    others.length &&
      element(
        "details",
        {},
        element("summary", {}, counted(others.length, "more metric")),
        charts(others),
      ),
  );
}

// Cases with a regression come first, the worst at the top, and then those with the most points.
function caseList(series, changes) {
  const worst = new Map(
    changes.filter((change) => toneOf(change) === "worse").map((
      change,
      index,
    ) => [change.series, index]).reverse(),
  );
  const rank = (members) =>
    Math.min(...members.map((one) => worst.get(one) ?? 1e9 - one.points.length));
  const cases = groupBy(
    series,
    (one) => JSON.stringify([one.machine.name, one.setup, titleOf(one)]),
  );
  cases.sort((a, b) => rank(a) - rank(b));
  return [
    element("h2", {}, counted(cases.length, "case")),
    ...withMore(element("div", {}), cases, caseCard, 30),
  ];
}

function render() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const [name, machine, param] = FILTERS.map((
    filter,
  ) => (form.elements[filter].value = fragment.get(filter) ?? ""));
  const matchesFilters = (subject, place) =>
    `${titleOf(subject)} ${subject.metric ?? ""}`.toLowerCase().includes(name.toLowerCase()) &&
    (!machine || place === machine) && (!param || paramsOf(subject).includes(param));
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = fragment.get("theme") ??
    (prefersDark ? "dark" : "light");

  discardCharts();
  const series = allSeries.filter((one) => matchesFilters(one, one.machine.name));
  const changes = allChanges.filter((change) =>
    matchesFilters(change.series, change.series.machine.name)
  );
  const placeOf = (run) =>
    [run.machine.name ?? "", ...paramsOf({ params: run.environment ?? {} })].join(" ");
  const runs = data.runs.filter(({ record }) => matchesFilters(record.results[0], placeOf(record)));
  // Skips a one-point chart if the run's own card, which says more, is shown.
  const detailed = new Set(runs.map(({ record }) => titleOf(record.results[0])));
  const charted = series.filter((one) =>
    one.machine.states.length > 1 || !detailed.has(titleOf(one))
  );
  const fill = (id, children) => document.getElementById(id).replaceChildren(...children);
  if (data.answer) return fill("worse", answerCards(data.answer));
  fill("worse", overview(changes));
  fill("cases", charted.length || !runs.length ? caseList(charted, changes) : []);
  fill(
    "runs",
    runs.length
      ? [
        isOneRun ? "" : element("h2", {}, runs.length > 1 ? "The latest runs" : "The latest run"),
        ...withMore(element("div", {}), runs, runCard, 10),
      ]
      : [],
  );
}

function updateSettings(settings) {
  history.replaceState(null, "", fragmentWith(settings));
  render();
}

function addFilterOptions(filter, values) {
  const choices = [...new Set(values)].filter(Boolean).sort(
    new Intl.Collator("en", { numeric: true }).compare,
  );
  for (const choice of choices) {
    form.elements[filter].append(element("option", { value: choice }, choice));
  }
}

document.title = `${data.title} · hiwater`;
document.getElementById("title").textContent = data.title;
const commits = new Set(
  data.machines.flatMap((machine) => machine.states.map((state) => state.hash)).filter(Boolean),
);
document.getElementById("extent").textContent = [
  `${allSeries.length.toLocaleString("en")} series`,
  counted(commits.size, "commit"),
  counted(data.machines.length, "machine"),
].join(" · ");
// With a single run there is nothing to count or filter.
const isOneRun = data.runs.length === 1 && data.machines.length === 0;
form.hidden = document.getElementById("extent").hidden = isOneRun || "answer" in data;
addFilterOptions("machine", data.machines.map((machine) => machine.name));
addFilterOptions("param", allSeries.flatMap(paramsOf));
form.addEventListener(
  "input",
  (event) => updateSettings({ [event.target.name]: event.target.value }),
);
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("theme").addEventListener(
  "click",
  () =>
    updateSettings({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" }),
);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", render);
addEventListener("hashchange", render);
render();
