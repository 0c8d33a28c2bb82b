// `layoutbench compare`, for whichever two runs the reader picks. Its constants come from there,
// and a test holds the two to the same ratios, intervals and verdicts.
const { rule } = data;
const sum = (values) => values.reduce((total, value) => total + value, 0);
// A cell with a value is [value, variance, degrees of freedom, rows of a slice, setting].
const valued = Array.isArray; // other cells are a status, or 0 for a case that didn't run
const ranOn = (cell) => cell.slice(3).join(); // the slice and the setting, if any

function median(values) {
  const ranked = values.toSorted((a, b) => a - b);
  return (ranked[(ranked.length - 1) >> 1] + ranked[ranked.length >> 1]) / 2;
}

// Each term is a variance and its degrees of freedom, which Welch's formula combines.
function interval(value, terms) {
  if (terms.some(([variance]) => variance === null)) return {};
  const variance = sum(terms.map(([part]) => part));
  const freedom = variance ** 2 / sum(terms.map(([part, freedom]) => part ** 2 / freedom));
  const beyond = rule.normal + ((rule.student.at(-1) - rule.normal) * rule.student.length) / (freedom || Infinity);
  const student = rule.student[Math.round(freedom) - 1] ?? beyond;
  const factor = Math.exp(student * Math.sqrt(variance));
  return { low: value / factor, high: value * factor };
}

function verdictOf({ low, high }) {
  const direction = (low, high, margin = 1) => (low > margin ? "worse" : high < 1 / margin ? "better" : null);
  if (low === undefined) return "unsure";
  if (low === high) return direction(low, high) ?? "same";
  const apart = direction(low, high, rule.negligible);
  if (!apart) return 1 / rule.sameWithin < low && high < rule.sameWithin ? "same" : "unsure";
  const wider = Math.sqrt(high / low) ** (rule.caution - 1);
  return direction(low / wider, high * wider) ? apart : "unsure";
}

function compareRuns(a, b) {
  const both = [...data.cases.keys()].filter((n) => a.cells[n] && b.cells[n]);
  const timed = (n) => valued(a.cells[n]) && valued(b.cells[n]);
  const numbers = both.filter((n) => !timed(n) || ranOn(a.cells[n]) === ranOn(b.cells[n]));
  const byEngine = Map.groupBy(numbers.filter((n) => timed(n) && data.cases[n].engine), (n) => data.cases[n].engine);

  const quotient = (n) => (a.cells[n][0] === b.cells[n][0] ? 1 : b.cells[n][0] / a.cells[n][0]);
  const move = (group) => sum(group.map((n) => Math.log(quotient(n)))) / group.length;
  const moves = [...byEngine.values()].map(move);
  const shift = moves.length >= rule.witnesses ? Math.abs(median(moves)) : rule.unknownShift;
  const machine = rule.leastShift ** 2 + Math.min(shift, rule.mostShift) ** 2 + a.unsteadiness + b.unsteadiness;

  function judged(group) {
    const { unit } = data.cases[group[0]];
    const ratio = group[1] === undefined ? quotient(group[0]) : Math.exp(move(group));
    const term = ([, variance, freedom]) => [variance && variance / group.length ** 2, freedom];
    const terms = group.flatMap((n) => [term(a.cells[n]), term(b.cells[n])]);
    const ends = interval(ratio, unit === "seconds" ? [...terms, [machine, Infinity]] : terms);
    const verdict = verdictOf(ends);
    const neutral = rule.neutralUnits.includes(unit) && verdict !== "same";
    return { ratio, ...ends, verdict: neutral ? "unsure" : verdict, cases: group.length };
  }
  const broken = (n) => ({ verdict: valued(a.cells[n]) ? "worse" : valued(b.cells[n]) ? "better" : "unsure" });
  return {
    changes: new Map(numbers.map((n) => [n, timed(n) ? judged([n]) : broken(n)])),
    engines: new Map([...byEngine].map(([engine, group]) => [engine, judged(group)])),
    overall: byEngine.size ? judged([...byEngine.values()].flat()) : null,
    otherRows: both.length - numbers.length,
  };
}

function digits(value, places) {
  return value.toLocaleString("en", { minimumFractionDigits: places, maximumFractionDigits: places });
}

function formatRatio(ratio) {
  return `${ratio < 0.1 ? Number(ratio.toPrecision(2)) : digits(ratio, ratio >= 9.95 ? 0 : ratio >= 1.995 ? 1 : 2)}×`;
}

function formatValue(value, unit) {
  const steps = data.scales[unit] ?? [[1, unit]];
  const [scale, name] = steps.find(([step]) => value >= 0.9995 * step) ?? steps.at(-1);
  const size = value / scale;
  const whole = name === "B" || (name === unit && Number.isInteger(size));
  return `${digits(size, whole || size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3)} ${name}`;
}

const formatRange = ({ low, high }, format) => (low < high ? `[${format(low)} – ${format(high)}]` : "");
const formatCell = (cell, number) => (valued(cell) ? formatValue(cell[0], data.cases[number].unit) : cell || "not run");
