// The URL's fragment is the only state: controls change it, and `show` follows it.
const data = JSON.parse(document.getElementById("data").textContent);
const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const state = () => new URLSearchParams(location.hash.slice(1));

// Children are nodes or plain text, so no name from the results is ever read as HTML.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function fragment(changes) {
  const next = state();
  next.delete("at");
  for (const [key, value] of new URLSearchParams(changes)) {
    if (value) next.set(key, value);
    else next.delete(key);
  }
  return `#${next}`;
}

function change(changes, { remember = true } = {}) {
  history[remember ? "pushState" : "replaceState"](null, "", fragment(changes));
  show();
}

function chosenView() {
  const fit = (view) =>
    2 * (view.machine === state().get("machine")) + (view.dataset === state().get("dataset"));
  return data.views.reduce((best, view) => (fit(view) > fit(best) ? view : best));
}

function fill(select, options, chosen) {
  select.replaceChildren(...[...options].map(([value, text]) => new Option(text, value)));
  if (options.has(chosen)) select.value = chosen;
}

function caseTitle(number, without) {
  const [benchmark, params] = data.cases[number];
  const labels = params.filter(([axis]) => axis !== without).map(([, label]) => label);
  return `${benchmark} ${labels.join(", ")}`;
}

function passesFilter(text) {
  const words = (state().get("filter") ?? "").toLowerCase().split(/\s+/);
  return words.every((word) => text.toLowerCase().includes(word));
}

function showCases(section) {
  const rows = (section.rows ??= all("tbody tr", section));
  const status = state().get("status");
  for (const row of rows) {
    row.hidden = !passesFilter(row.textContent) || Boolean(status && row.dataset.status !== status);
  }
  one("output", section).value = `${rows.filter((row) => !row.hidden).length} of ${rows.length} cases`;

  const sort = Number(state().get("sort")) || 0; // a column's number, negative for descending
  const cell = (row) => row.cells[Math.abs(sort) - 1];
  const order = (a, b) =>
    a.classList.contains("n")
      ? !a.dataset.n - !b.dataset.n || Math.sign(sort) * (a.dataset.n - b.dataset.n)
      : Math.sign(sort) * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  const sorted = rows.length && cell(rows[0]) ? rows.toSorted((a, b) => order(cell(a), cell(b))) : rows;
  one("tbody", section).append(...sorted);
  all("th", section).forEach((heading, index) => {
    heading.ariaSort = index + 1 !== Math.abs(sort) ? null : sort > 0 ? "ascending" : "descending";
  });
}

function showHistory(section, view) {
  const select = one("select", section);
  if (!select) return;
  const numbers = new Map(Object.keys(view.values).map((number) => [caseTitle(number), number]));
  fill(select, new Map([...numbers.keys()].map((title) => [title, title])), state().get("case"));
  one(".one-case tbody", section).replaceChildren(
    ...view.history.toReversed().map(([revision, day, values]) => {
      const value = element("td", { className: "n" }, values[numbers.get(select.value)] ?? "not run");
      return element("tr", {}, element("td", {}, revision), element("td", {}, day), value);
    }),
  );
}

// Each pair is stored once, so half of them are turned round here.
function pairOf(base, other) {
  const [i, j] = [base, other].map((view) => data.views.indexOf(view));
  const pair = data.pairs[i < j ? `${i} ${j}` : `${j} ${i}`];
  if (!pair || i < j) return pair;
  const opposite = { better: "worse", worse: "better" };
  const inverse = ([verdict, ratio, low, high]) => [opposite[verdict] ?? verdict, 1 / ratio, high && 1 / high, low && 1 / low];
  return {
    reversed: pair.reversed,
    differences: pair.differences.map(([name, a, b]) => [name, b, a]),
    ratios: Object.fromEntries(Object.entries(pair.ratios).map(([n, ratio]) => [n, inverse(ratio)])),
  };
}

function fillTable(table, views, className, rows, whenEmpty) {
  const headings = views.map((view) => element("th", { className }, view.machine));
  const nothing = element("tr", {}, element("td", { colSpan: views.length + 1 }, whenEmpty));
  table.replaceChildren(
    element("tr", {}, element("th", {}, "Case"), ...headings),
    ...(rows.length ? rows.map(([title, ...cells]) => element("tr", {}, element("td", {}, title), ...cells)) : [nothing]),
  );
}

function showComparison(section, base) {
  const pairs = new Map(data.views.map((view) => [view, pairOf(base, view)]).filter(([, pair]) => pair));
  one("#compared-dataset").textContent = base.datasetName;
  one("#alone").hidden = pairs.size > 0;
  one("#comparison").hidden = pairs.size === 0;
  for (const chart of all("[data-dataset]", section)) chart.hidden = chart.dataset.dataset !== base.dataset;

  const names = state().get("with")?.split(",");
  const others = [...pairs.keys()].filter((view, place) => (names ? names.includes(view.machine) : place < 2));
  const focused = document.activeElement.value;
  one("#others").replaceChildren(
    element("legend", {}, `Compare ${base.machine} with`),
    ...[...pairs.keys()].map((view) => {
      const box = element("input", { type: "checkbox", value: view.machine, checked: others.includes(view) });
      return element("label", {}, box, view.machine);
    }),
  );
  all("#others input").find((box) => box.value === focused)?.focus();

  one("#differences").replaceChildren(
    ...others.map((view) => {
      const differences = pairs.get(view).differences.filter(([name]) => name !== "machine");
      const text = differences.map(([name, a, b]) => `${name} ${b}, not ${a}`).join("; ");
      return element("li", {}, element("b", {}, `${view.machine}: `), text || "differs only in its name");
    }),
  );
  showRankings([base, ...others]);
  showRatios(base, others, pairs);
}

function showRankings(views) {
  const reversed = views.flatMap((a, i) => views.slice(i + 1).flatMap((b) => pairOf(a, b)?.reversed ?? []));
  const contests = new Map(reversed.map(([axis, numbers]) => [caseTitle(numbers[0], axis), [axis, numbers]]));
  const ranking = (view, axis, numbers) =>
    numbers
      .filter((number) => view.values[number]?.[0])
      .sort((a, b) => view.values[a][0] - view.values[b][0])
      .map((number) => new Map(data.cases[number][1]).get(axis))
      .join(" < ");
  const rows = [...contests].map(([title, contest]) => [title, ...views.map((view) => element("td", {}, ranking(view, ...contest)))]);
  fillTable(one("#rankings"), views, "", rows, "No ranking changes between these machines.");
}

function showRatios(base, others, pairs) {
  const cell = (view, number) => {
    const [verdict, ratio, low, high] = pairs.get(view)?.ratios[number] ?? [];
    const range = low < high ? ` [${low.toFixed(2)} – ${high.toFixed(2)}]` : "";
    const note = verdict ? element("small", { className: verdict }, `${ratio.toFixed(2)}× ${verdict}${range}`) : "";
    return element("td", { className: "n" }, view.values[number]?.[1] ?? "not run", note);
  };
  const rows = Object.keys(base.values)
    .filter((number) => passesFilter(caseTitle(number)))
    .map((number) => [caseTitle(number), ...[base, ...others].map((view) => cell(view, number))]);
  fillTable(one("#ratios"), [base, ...others], "n", rows, "No case matches the filter.");
}

function show() {
  const view = chosenView();
  const sections = all("main > section");
  const ofView = sections.filter((s) => [undefined, `${data.views.indexOf(view)}`].includes(s.dataset.view));
  const section = ofView.find((s) => s.dataset.tab === state().get("tab")) ?? ofView[0];
  for (const other of sections) other.hidden = other !== section;

  fill(one("#machine"), new Map(data.views.map((v) => [v.machine, v.machine])), view.machine);
  const datasets = data.views.filter((v) => v.machine === view.machine);
  fill(one("#dataset"), new Map(datasets.map((v) => [v.dataset, v.datasetName])), view.dataset);
  for (const link of all("a[data-set]")) link.href = fragment(link.dataset.set);
  for (const link of all("nav a")) link.ariaCurrent = link.dataset.set === `tab=${section.dataset.tab}` ? "page" : null;
  for (const control of all("[data-key]", section)) control.value = state().get(control.dataset.key) ?? "";

  ({ cases: showCases, history: showHistory, compare: showComparison })[section.dataset.tab]?.(section, view);
  const target = all("article", section).find((article) => article.dataset.at === state().get("at"));
  target?.scrollIntoView();
  target?.focus({ preventScroll: true });
}

function download(view) {
  const href = URL.createObjectURL(new Blob([view.csv], { type: "text/csv" }));
  element("a", { href, download: `${view.machine}-${view.dataset}.csv` }).click();
}

addEventListener("hashchange", show);
addEventListener("input", ({ target }) => {
  if (target.matches("header select")) {
    change({ machine: one("#machine").value, dataset: one("#dataset").value });
  } else if (target.type === "checkbox") {
    change({ with: all("#others input:checked").map((box) => box.value).join(",") || "," });
  } else {
    change({ [target.dataset.key]: target.value }, { remember: false });
  }
});
addEventListener("click", ({ target }) => {
  const { sort } = target.dataset;
  if (sort) change({ sort: state().get("sort") === sort ? -sort : sort }, { remember: false });
  if (target.matches(".download")) download(chosenView());
  if (target.hash === location.hash) show(); // following the same link again changes no hash
});
show();
