const rivalsOf = (base) => data.views.filter((view) => view !== base && view.current.table === base.current.table);

function tickedFor(base) {
  const asked = state().getAll("with").filter((name) => name !== base.machine);
  return rivalsOf(base).filter((view, place) => (asked.length ? asked.includes(view.machine) : place < 2));
}

function choicesDiffer(base, other) {
  const shared = Object.keys(base.choices).filter((topic) => topic in other.choices);
  // Where two ties share an option, it serves both machines.
  const differing = shared.filter((topic) => !base.choices[topic].some((option) => other.choices[topic].includes(option)));
  const pick = (view, topic) => `${listed(view.choices[topic], "disjunction")} on ${view.machine}`;
  if (differing.length) return differing.map((topic) => ` The choice differs for “${topic}”: ${pick(base, topic)}, but ${pick(other, topic)}.`).join("");
  return shared.length ? ` No choice differs, of the ${shared.length} that both made.` : "";
}

function rankings(views) {
  const places = views.map((view) => data.views.indexOf(view));
  const contests = places.flatMap((i) => places.flatMap((j) => data.reversed[`${i} ${j}`] ?? []));
  const rows = new Map();
  for (const numbers of contests) {
    const [{ names }, second] = numbers.map((number) => data.cases[number]);
    const axis = names.findIndex((name, place) => name !== second.names[place]);
    const ranking = ({ current: { cells } }) =>
      numbers.filter((n) => valued(cells[n])).sort((a, b) => cells[a][0] - cells[b][0]).map((n) => data.cases[n].names[axis]).join(" < ");
    const title = caseTitle(numbers[0], names.toSpliced(axis, 1)).replace(":  (", " (");
    rows.set(title, [title, ...views.map(ranking)].map((text) => element("td", {}, text)));
  }
  const whenEmpty = "No ranking clearly changes between these machines.";
  return table(["Question", ...views.map((view) => view.machine)], [...rows.values()], { className: "", whenEmpty });
}

function showMachines(section, base) {
  const [rivals, ticked, boxes] = [rivalsOf(base), tickedFor(base), one("#others")];
  one("#compared-dataset").textContent = base.datasetName;
  one("#alone").hidden = rivals.length > 0;
  one("#unticked").hidden = !rivals.length || ticked.length > 0;
  one("#comparison").hidden = !ticked.length;
  boxes.hidden = !rivals.length;
  if (boxes.base !== base) {
    const box = ({ machine }) => element("label", {}, element("input", { type: "checkbox", value: machine }), machine);
    boxes.replaceChildren(element("legend", {}, `Compare ${base.machine} with`), ...rivals.map(box));
    boxes.base = base;
  }
  all("input", boxes).forEach((box, place) => (box.checked = ticked.includes(rivals[place])));
  if (!ticked.length) return;
  const side = (view) => ({ name: view.machine, run: view.current, view });
  showComparison(section, side(base), ticked.map(side), base.datasetName, (other) => choicesDiffer(base, other.view));
  refill(one("#rankings"), rankings([base, ...ticked]));
}
