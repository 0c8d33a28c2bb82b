// A label in the filter, such as "by time", must be one of the case's labels. Any other word must
// begin one of the case's words.
const words = (text) => text.toLowerCase().split(/[\s,]+/).filter(Boolean);
const labelsOf = data.cases.map(({ labels, names }) => [...labels, ...names].map((label) => words(label).join(" ")));
const knownLabels = new Set(labelsOf.flat());

function matcher(text) {
  const [rest, labels, starts] = [words(text ?? ""), [], []];
  while (rest.length) {
    let length = rest.length;
    while (length && !knownLabels.has(rest.slice(0, length).join(" "))) length--;
    (length ? labels : starts).push(rest.splice(0, length || 1).join(" "));
  }
  // `more` is what else is said of the case, such as its verdict.
  return (number, more = "") => {
    const { suite, benchmark, caption } = data.cases[number];
    const whole = words([suite, benchmark, caption, ...labelsOf[number], more].join(" "));
    const own = [...whole, ...whole.flatMap((word) => word.split("_"))];
    return labels.every((label) => labelsOf[number].includes(label)) && starts.every((start) => own.some((word) => word.startsWith(start)));
  };
}
