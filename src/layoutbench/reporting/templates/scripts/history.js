const caseId = (number) => [data.cases[number].suite, data.cases[number].benchmark, ...data.cases[number].labels].join(" ");

function showHistory(section, view) {
  const select = one("select", section);
  if (!select) return;
  const runs = view.history.map((id) => data.runs[id]);
  const matches = matcher(state().get("find"));
  const found = [...data.cases.keys()].filter((number) => runs.some(({ cells }) => cells[number]) && matches(number));
  fill(select, new Map(found.map((number) => [caseId(number), caseTitle(number)])), state().get("case"));
  const number = found[select.selectedIndex];
  if (number === undefined) return refill(one(".one-case", section), "No case matches.");

  const latest = runs.map(({ cells }) => cells[number]).findLast(valued);
  const slice = latest?.[3];
  const differs = (cell) => valued(cell) && ranOn(cell) !== ranOn(latest);
  const point = ({ cells: { [number]: cell }, revision }) => valued(cell) && { value: cell[0], ...interval(cell[0], [cell.slice(1, 3)]), revision };
  const points = runs.filter(({ cells }) => !differs(cells[number])).map(point).filter(Boolean);
  const rows = runs.toReversed().map((run) => {
    const cell = run.cells[number];
    const range = formatRange(point(run), (value) => formatValue(value, data.cases[number].unit));
    const rows = differs(cell) ? " on other rows, or in another setting" : "";
    return [element("td", {}, run.revision), numeric(formatCell(cell, number), " ", element("small", {}, range + rows)), numeric(run.finished)];
  });
  const note = `${view.datasetName}${slice ? ` (this case: ${plural(slice, "row")})` : ""}, on ${view.machine}`;
  refill(one(".one-case", section), points.length ? casePlot(number, points, note) : "", table(["Commit", "Value", "Measured"], rows));
}

const runsBeside = (view) => [view, ...rivalsOf(view)].flatMap(({ runs }) => runs.toReversed()).filter((id) => data.runs[id].table === view.current.table);

function showTwoRuns(section, view) {
  const ids = runsBeside(view);
  one(".dataset", section).textContent = view.datasetName;
  one(".alone", section).hidden = ids.length > 1;
  one(".several", section).hidden = ids.length < 2;
  if (ids.length < 2) return;
  const varying = Object.keys(data.runs[ids[0]].conditions).filter((key) => {
    const values = Map.groupBy(ids.map((id) => data.runs[id]), (run) => run.machine).values();
    return key !== "commit" && [...values].some((runs) => new Set(runs.map((run) => run.conditions[key])).size > 1);
  });
  const name = ({ machine, revision, finished, conditions }) => [machine, revision, finished, ...varying.map((key) => `${key} ${conditions[key] ?? "none"}`)].join(" · ");
  const options = new Map(ids.map((id) => [id, name(data.runs[id])]));
  const [a, b] = all("select", section);
  const pick = (select, otherwise) => fill(select, options, options.has(state().get(select.dataset.key)) ? state().get(select.dataset.key) : otherwise);
  pick(b, view.latest);
  pick(a, view.history.at(-2) ?? ids.find((id) => id !== b.value));
  showComparison(section, { name: "A", run: data.runs[a.value] }, [{ name: "B", run: data.runs[b.value] }], `A is ${options.get(a.value)}; B is ${options.get(b.value)}`);
}
