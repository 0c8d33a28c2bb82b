// A base run against others, for both Side by side and Two runs. A side is { name, run }.
const MOVERS = 8;
const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const listed = (names, type = "conjunction") => new Intl.ListFormat("en-GB", { type }).format(names);
const hasMoved = ({ verdict }) => verdict === "worse" || verdict === "better";
const sizeOf = ({ ratio }) => (ratio ? Math.max(ratio, 1 / ratio) : Infinity);
const numeric = (...children) => element("td", { className: "n" }, ...children);

function caseTitle(number, names = data.cases[number].names) {
  const { suite, caption } = data.cases[number];
  return `${caption}: ${names.join(", ")} (${suite})`;
}

function caseCell(number, rows) {
  const { suite, benchmark, caption, names } = data.cases[number];
  const code = element("small", {}, `${suite} ${benchmark}${rows ? `, on ${plural(rows, "row")}` : ""}`);
  return element("td", { className: "case" }, `${caption}: `, element("b", {}, names.join(", ")), " ", code);
}

function table(headings, rows, { className = "n", whenEmpty = "" } = {}) {
  if (!rows.length) return element("p", {}, whenEmpty);
  const head = headings.map((text, place) => element("th", { className: place ? className : "" }, text));
  const body = element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells)));
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, element("thead", {}, element("tr", {}, ...head)), body));
}

function ratioCell(change, why = "") {
  if (!change) return numeric(why);
  const factor = change.ratio > 0 && change.ratio < Infinity ? `${formatRatio(change.ratio)} ` : "";
  const note = element("small", {}, factor ? formatRange(change, formatRatio) : why);
  return numeric(element("span", { className: change.verdict }, factor + change.verdict), " ", note);
}

function caseTable(base, others, numbers, whenEmpty) {
  const sides = [base, ...others];
  const ratio = (number, { name, run, changes }) => {
    const lacking = [[base.name, base.run.cells[number]], [name, run.cells[number]]].find(([, cell]) => !valued(cell));
    const why = lacking ? `${formatCell(lacking[1])} on ${lacking[0]}` : changes.has(number) ? "" : "other rows";
    return ratioCell(changes.get(number), why);
  };
  const rows = numbers.map((number) => [
    caseCell(number, sides.map(({ run }) => run.cells[number]).find(valued)?.[3]),
    ...others.map((other) => ratio(number, other)),
    ...sides.map(({ run }) => numeric(formatCell(run.cells[number], number))),
  ]);
  return table(["Case", ...others.map(({ name }) => `${name} over ${base.name}`), ...sides.map(({ name }) => name)], rows, { whenEmpty });
}

function lead(base, { name, overall, changes }) {
  if (!overall) return `${name} and ${base.name} timed no case in common.`;
  const factor = `${formatRatio(overall.ratio)} ${formatRange(overall, formatRatio)}`.trim();
  const how = {
    worse: "slower than",
    better: "faster than",
    same: "about as fast as",
    unsure: "not clearly faster or slower than",
  }[overall.verdict];
  const count = (verdict) => [...changes.values()].filter((change) => change.verdict === verdict).length;
  return `${name} was ${how} ${base.name}: it took ${factor} the time, over ${plural(overall.cases, "timed case")}. Of all ${changes.size} cases, ${count("worse")} were worse and ${count("better")} better.`;
}

function remarks(base, other) {
  const [a, b] = [base.run.conditions, other.run.conditions];
  const differing = Object.keys(a).filter((key) => key !== "machine" && key in b && a[key] !== b[key]);
  const suites = ({ run }) => new Set(data.cases.filter((_, number) => run.cells[number]).map(({ suite }) => suite));
  const only = (side, rival) => [...suites(side)].filter((suite) => !suites(rival).has(suite));
  return [
    differing.length ? `${other.name} has ${differing.map((key) => `${key} ${b[key]}, not ${a[key]}`).join("; ")}.` : "Their hardware and versions are the same.",
    ...[[base, other], [other, base]].filter((pair) => only(...pair).length).map((pair) => `Only ${pair[0].name} ran ${listed(only(...pair))}.`),
    other.otherRows ? `${plural(other.otherRows, "case")} ran on different rows or in another setting, and ${other.otherRows > 1 ? "are" : "is"} left out.` : "",
  ].join(" ");
}

function showComparison(section, base, sides, note, more = () => "") {
  const others = sides.map((side) => ({ ...side, ...compareRuns(base.run, side.run) }));
  const quick = "This was a quick run, whose times have no intervals and get no verdicts.";
  const warnings = [base, ...others].flatMap(({ name, run }) => [...run.warnings, ...(run.quick ? [quick] : [])].map((text) => `${name}: ${text}`));
  const engines = [...new Set(others.flatMap((other) => [...other.engines.keys()]))];
  const means = engines.map((engine) => [element("td", {}, data.engines[engine][0]), ...others.map((other) => ratioCell(other.engines.get(engine), "not run"))]);
  const moves = others.flatMap(({ changes }) => [...changes].filter(([, change]) => hasMoved(change)));
  const movers = new Set(moves.sort(([, a], [, b]) => sizeOf(b) - sizeOf(a) || 0).map(([number]) => number));
  const overview = () => [element("div", {}, ratioPlot(base.name, others, note)), element("div", {}, table(["Engine", ...others.map(({ name }) => `${name} over ${base.name}`)], means))];
  refill(
    one(".summary", section),
    ...others.flatMap((other) => [element("p", { className: "lead" }, lead(base, other), more(other)), element("p", { className: "context" }, remarks(base, other))]),
    ...warnings.map((text) => element("p", { className: "warning" }, text)),
    element("p", { className: "context" }, `A ratio above 1 means more time, or more bytes, than on ${base.name}. Among so many cases, one is better or worse only if its interval is well clear of 1.`),
    element("div", { className: "two" }, ...(engines.length ? overview() : [])),
    element("h3", {}, "The cases that differ most"),
    caseTable(base, others, [...movers].slice(0, MOVERS), "No case is clearly better or worse."),
  );
  showRatios(section, base, others);
}

function showRatios(section, base, others) {
  const matches = matcher(state().get("filter"));
  // The filter also finds a case by its verdicts, and by its status where it has no value.
  const status = ({ cells }, number) => (valued(cells[number]) ? "" : cells[number] || "");
  const saidOf = ({ name, run, changes }, number) => [name, changes.get(number)?.verdict, status(run, number)];
  const said = (number) => [base.name, status(base.run, number), ...others.flatMap((other) => saidOf(other, number))].join(" ");
  const shared = [...new Set(others.flatMap(({ changes }) => [...changes.keys()]))];
  const numbers = shared.filter((number) => matches(number, said(number)));
  one("output", section).value = `${numbers.length} of ${plural(shared.length, "case")}`;
  refill(one(".ratios", section), caseTable(base, others, numbers, "No case matches the filter."));
}
