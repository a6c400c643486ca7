// Renders a VerdictSummary (see answer_data.cpp): its table, and the source lines behind each
// regression.

// The tree for a differential flame graph. A stack is as wide as the larger of its base and new
// values, so that stacks which vanished are visible too. Colour shows the size of the change.
function differenceTree(listing) {
  const stacks = listing.stacks.map((stack) => ({
    ...stack,
    value: Math.max(stack.base, stack.new),
    site: Infinity,
  }));
  const root = flameTree(stacks, listing.names);
  let largest = 0;
  for (const stack of stacks) {
    let node = root;
    for (const number of [null, ...stack.path]) {
      node = node.children.get(number) ?? node;
      node.base = (node.base ?? 0) + stack.base;
      node.new = (node.new ?? 0) + stack.new;
    }
  }
  const nodes = (node) => [node, ...[...node.children.values()].flatMap(nodes)];
  for (const node of nodes(root)) largest = Math.max(largest, Math.abs(node.new - node.base));
  for (const node of nodes(root)) {
    const change = (node.new - node.base) / largest;
    if (!(Math.abs(change) >= 0.05)) continue;
    node.ink = change > 0 ? "worse" : "better";
    node.strength = 12 + 43 * Math.abs(change);
  }
  return root;
}

function listingOf(listing) {
  const { unit } = listing;
  const flames = flameGraph(differenceTree(listing), {
    title: "Call stacks: red grew, and green shrank",
    unit,
    whole: "the width",
    describe: (node) => `${quantity(node.base ?? 0, unit)} → ${quantity(node.new ?? 0, unit)}`,
  });
  const rowOf = (line) =>
    element(
      "li",
      {},
      element("b", { class: line.tone }, line.text),
      span("faint", line.amounts),
      span(
        "what",
        line.link
          ? element("a", { href: line.link, rel: "noreferrer" }, line.place)
          : span("", line.place),
        line.source && element("code", {}, line.source),
        span("faint", line.remark),
      ),
    );
  return element(
    "article",
    { class: "card" },
    element("h3", {}, listing.caption),
    element("ol", { class: "lines causes" }, listing.lines.map(rowOf)),
    listing.remarks.map((remark) => element("p", {}, remark)),
    flames.figure,
  );
}

function answerCards(answer) {
  const cell = (tag, { text, tone }, column) =>
    element(tag, { class: `${tone} ${answer.alignment[column]}` }, text);
  const rowsOf = (row, index) =>
    [
      answer.captions[index] &&
      element("tr", {}, element("th", { class: "l", colspan: row.length }, answer.captions[index])),
      element("tr", {}, row.map((one, column) => cell("td", one, column))),
    ].filter(Boolean);
  const heading = answer.columns.map((text, column) => cell("th", { text, tone: "faint" }, column));
  return [
    element(
      "article",
      { class: "card" },
      element("p", { class: "faint" }, answer.subtitle),
      answer.alerts.map((alert) => element("p", { class: "unsure" }, alert)),
      answer.rows.length > 0 &&
        element(
          "div",
          { class: "phases verdicts" },
          element("table", {}, element("tr", {}, heading), answer.rows.flatMap(rowsOf)),
        ),
      answer.remarks.map(({ text, tone }) => element("p", { class: tone }, text)),
    ),
    ...answer.listings.map(listingOf),
  ];
}
