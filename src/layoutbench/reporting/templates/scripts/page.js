const SHOW = { cases: showCases, history: showHistory, compare: showMachines, runs: showTwoRuns };
const linked = (text) => Object.fromEntries(new URLSearchParams(text));

// What a link asked for, and this page can't show.
function misled(view) {
  const asked = state();
  const lacks = (kind, name) => `This report has no ${kind} “${name}”`;
  const shown = `${view.machine}, on ${view.datasetName}`;
  if (asked.has("machine") && asked.get("machine") !== view.machine) return [`${lacks("machine", asked.get("machine"))}. It shows ${shown}.`];
  if (asked.has("dataset") && asked.get("dataset") !== view.dataset) return [`${lacks("dataset", asked.get("dataset"))} for that machine. It shows ${shown}.`];
  if (asked.get("tab") === "compare") {
    const absent = asked.getAll("with").find((name) => name && !data.views.some(({ machine }) => machine === name));
    if (absent) return [`${lacks("machine", absent)} to compare with.`];
  }
  if (asked.get("tab") === "runs") {
    const gone = ["a", "b"].some((key) => asked.has(key) && !runsBeside(view).includes(asked.get(key)));
    return gone ? ["A run that this link names has been replaced or removed, so another is shown."] : [];
  }
  const run = asked.get("run");
  if (!run || run === view.latest) return [];
  const compare = element("a", { href: fragment({ tab: "runs", a: run, b: view.latest }) }, "Compare the two.");
  return ["This link was made for an earlier run. These numbers are from a newer one. ", run in data.runs ? compare : ""];
}

function show() {
  const view = chosenView();
  const sections = all("main > section");
  const ofView = sections.filter((s) => [undefined, `${data.views.indexOf(view)}`].includes(s.dataset.view));
  const section = ofView.find((s) => s.dataset.tab === state().get("tab")) ?? ofView[0];
  for (const other of sections) other.hidden = other !== section;
  const notice = misled(view);
  one("#misled").replaceChildren(...notice);
  one("#misled").hidden = !notice.length;

  fill(one("#machine"), new Map(data.views.map((v) => [v.machine, v.machine])), view.machine);
  const datasets = data.views.filter((v) => v.machine === view.machine);
  fill(one("#dataset"), new Map(datasets.map((v) => [v.dataset, v.datasetName])), view.dataset);
  for (const link of [...all("nav a"), ...all("a[data-set]", section)]) link.href = fragment(linked(link.dataset.set), view);
  for (const link of all("nav a")) link.ariaCurrent = link.dataset.set === `tab=${section.dataset.tab}` ? "page" : null;
  for (const control of all("[data-key]", section)) control.value = state().get(control.dataset.key) ?? "";

  SHOW[section.dataset.tab]?.(section, view);
  // A notice is at the top, and matters more than the place in the page.
  const target = !notice.length && all("article", section).find((article) => article.dataset.at === state().get("at"));
  if (target) {
    target.scrollIntoView();
    target.focus({ preventScroll: true });
  }
  return target;
}

function chooseView() {
  const before = chosenView();
  const ofMachine = data.views.filter(({ machine }) => machine === one("#machine").value);
  const view = ofMachine.find(({ dataset }) => dataset === one("#dataset").value) ?? ofMachine[0];
  // A ticked machine that becomes the base trades places with the old base.
  const ticked = state().getAll("with").map((name) => (name === view.machine ? before.machine : name));
  go(fragment({ with: view.dataset === before.dataset ? ticked : [], a: "", b: "" }, view));
}

const follow = () => show() || scrollTo(0, 0);
addEventListener("hashchange", follow);
addEventListener("input", ({ target }) => {
  if (target.matches("header select")) return chooseView();
  if (target.type === "checkbox") {
    const ticked = all("#others input:checked").map((box) => box.value);
    return go(fragment({ with: ticked.length ? ticked : [""] }));
  }
  const controls = all("[data-key]", target.closest("section"));
  go(fragment(Object.fromEntries(controls.map(({ dataset, value }) => [dataset.key, value]))), { remember: false });
});
addEventListener("click", ({ target }) => {
  const { sort } = target.dataset;
  if (sort) go(fragment({ sort: state().get("sort") === sort ? -sort : sort }), { remember: false });
  if (target.matches(".download")) download(target.closest("section"), chosenView());
  if (target.hash === location.hash) follow(); // following the same link again changes no hash
});
show();
