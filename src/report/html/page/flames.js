// Merges stacks into a call tree. Each stack has a `value`, and a `path` of indices into `names`,
// outermost frame first. `site` is the depth of the frame that the stack is attributed to, usually
// the user's own code. That frame and its callees get the colour `inkOf(stack.title)`.
function flameTree(stacks, names, inkOf) {
  const newNode = (name, parent) => ({ name, parent, value: 0, children: new Map() });
  const root = newNode("all", null);
  for (const stack of stacks) {
    let node = root;
    root.value += stack.value;
    stack.path.forEach((number, depth) => {
      if (!node.children.has(number)) node.children.set(number, newNode(names[number], node));
      node = node.children.get(number);
      node.value += stack.value;
      if (depth < stack.site) return;
      node.ink ??= inkOf(stack.title);
      node.isSite ||= depth === stack.site;
    });
  }
  return root;
}

// Draws callers above callees. A click zooms to a frame, and a search highlights matching frames.
// `whole` names the total, as in "12% of the peak".
function flameGraph(root, { title, unit, whole, describe }) {
  const graph = element("div", { class: "flames" });
  const readout = element("p", { class: "readout", "aria-live": "polite" });
  const search = element("input", {
    type: "search",
    placeholder: "Find a function or file",
    "aria-label": `Search: ${title}`,
    input: () => draw(),
  });
  let focus = root;

  const shareOf = (value) =>
    `${quantity(value, unit)}, ${(100 * value / root.value).toFixed(1)}% of ${whole}`;
  const matches = (node) =>
    search.value !== "" && node.name.toLowerCase().includes(search.value.toLowerCase());
  const matchedValue = (node) =>
    matches(node)
      ? node.value
      : [...node.children.values()].reduce((sum, child) => sum + matchedValue(child), 0);
  const showReadout = (node) =>
    readout.replaceChildren(
      element("code", {}, node.name),
      describe?.(node) ?? shareOf(node.value),
    );

  function bar(node) {
    const kinds = ["flame", node.isSite && "site", search.value && (matches(node) ? "lit" : "dim")];
    return element("button", {
      type: "button",
      class: kinds.filter(Boolean).join(" "),
      style: `--ink: var(--${node.ink ?? "faint"}); --strength: ${node.strength ?? 18}%`,
      title: node.name,
      mouseenter: () => showReadout(node),
      focus: () => showReadout(node),
      click: () => zoom(node),
    }, node.name);
  }

  function column(node) {
    // A bar that is too narrow to read shows its callees only after it is clicked.
    const callees = node.value > focus.value / 50 ? [...node.children.values()] : [];
    const shown = callees.filter((child) => child.value > focus.value / 400);
    return element(
      "div",
      { style: `width: ${node === focus ? 100 : 100 * node.value / node.parent.value}%` },
      bar(node),
      element("div", { class: "callees" }, shown.sort((a, b) => b.value - a.value).map(column)),
    );
  }

  function draw() {
    const callers = [];
    for (let node = focus.parent; node; node = node.parent) callers.unshift(bar(node));
    graph.replaceChildren(...callers, column(focus));
    if (search.value) readout.replaceChildren(`Matches hold ${shareOf(matchedValue(root))}`);
    else showReadout(focus);
  }

  function zoom(node) {
    focus = node;
    draw();
    graph.lastChild.firstChild.focus({ preventScroll: true });
  }

  graph.addEventListener("keydown", (event) => event.key === "Escape" && zoom(root));
  draw();
  const reset = element("button", { type: "button", click: () => zoom(root) }, "Whole");
  const figure = element(
    "figure",
    {},
    element("div", { class: "tools" }, element("h4", {}, title), search, reset),
    readout,
    graph,
  );
  function find(text) {
    search.value = text;
    focus = root;
    draw();
    figure.scrollIntoView({ block: "nearest" });
  }
  return { figure, find };
}
