// DOM and formatting helpers for the other scripts. page.cpp concatenates all the scripts into one,
// so they share their top-level names.

// Creates a DOM element. A function-valued attribute is an event listener, and falsy children are
// dropped. Strings become text nodes, so that a name from the data is never parsed as markup.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

const span = (kind, ...children) => element("span", { class: kind }, ...children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const paramsOf = (subject) => Object.entries(subject.params).map((pair) => pair.join("="));
const titleOf = (subject) => [subject.name, ...paramsOf(subject)].join(" ");
const dateOf = (
  state,
) => (state.time ? new Date(1000 * state.time).toISOString().slice(0, 10) : "");

// For each unit: the size of the smallest prefix, the factor between prefixes, and their names.
const PREFIXES = {
  seconds: [1e-9, 1000, ["ns", "µs", "ms", "s"]],
  bytes: [1, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]],
  "bytes/second": [1, 1024, ["B/s", "KiB/s", "MiB/s", "GiB/s", "TiB/s"]],
  "1/second": [1, 1000, ["/s", "k/s", "M/s", "G/s", "T/s"]],
  hertz: [1, 1000, ["Hz", "kHz", "MHz", "GHz"]],
  joules: [1, 1000, ["J", "kJ", "MJ"]],
  percent: [1, 1, ["%"]],
};

function quantity(value, unit, digits = 3) {
  if (value === 0) return "0";
  const [smallest, step, names] = Object.hasOwn(PREFIXES, unit) ? PREFIXES[unit] : [1, 1, [unit]];
  let [scaled, index] = [value / smallest, 0];
  for (; index + 1 < names.length && Math.abs(scaled.toPrecision(digits)) >= step; ++index) {
    scaled /= step;
  }
  return `${Number(scaled.toPrecision(digits))} ${names[index]}`;
}

function percent(ratio) {
  if (ratio === null) return "from 0";
  if (ratio >= 3) return `×${ratio.toPrecision(3)}`;
  return `${ratio < 1 ? "−" : "+"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
}

// Links to the range between two measured commits, since any commit in it may be the cause.
function rangeLink(change, states) {
  const [before, after] = [states[change.previous_state], states[change.state]];
  if (!before?.hash || !after.hash || before.hash === after.hash) return commitLink(after);
  const range = element("code", {}, `${before.hash.slice(0, 8)}..${after.hash.slice(0, 8)}`);
  if (!after.page) return range;
  const hashes = [before.hash, after.hash].map(encodeURIComponent).join("...");
  const href = after.page.replace(/commits?\/$/, "compare/") + hashes;
  return element("a", { href, rel: "noreferrer" }, range);
}

function commitLink(state) {
  if (!state.hash) return span("faint", dateOf(state) || "no commit");
  const hash = element("code", {}, state.hash.slice(0, 8), state.dirty && "+");
  if (!state.page) return hash;
  return element(
    "a",
    { href: state.page + encodeURIComponent(state.hash), rel: "noreferrer" },
    hash,
  );
}

// Renders the `first` items into `container`. Returns it and a button that shows more.
function withMore(container, items, render, first) {
  let shown = 0;
  const more = element("button", { type: "button", click: () => show(4 * first) });
  function show(count) {
    container.append(...items.slice(shown, shown += count).map(render));
    more.textContent = `Show more (${items.length - shown} left)`;
    more.hidden = shown >= items.length;
  }
  show(first);
  return [container, more];
}
