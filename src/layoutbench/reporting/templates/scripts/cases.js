function showCases(section, view) {
  const rows = (section.rows ??= all("tbody tr", section).map((row, place) => Object.assign(row, { place, number: view.rows[place] })));
  const [matches, status] = [matcher(state().get("filter")), state().get("status")];
  const statuses = status === "broken" ? ["failed", "wrong"] : [status];
  for (const row of rows) {
    const said = `${row.dataset.status} ${one(".why", row)?.textContent ?? ""}`;
    row.hidden = !matches(row.number, said) || Boolean(status && !statuses.includes(row.dataset.status));
  }
  one("output", section).value = `${rows.filter((row) => !row.hidden).length} of ${plural(rows.length, "case")}`;

  const sort = Number(state().get("sort")) || 0; // a column's number, negative for descending
  const column = Math.abs(sort) - 1;
  // Values are in order within each unit, and times come first.
  const unit = ({ number }) => (column === 1 ? data.cases[number].unit.replace(/^seconds$/, "") : "");
  function order(first, second) {
    const [a, b] = [first, second].map((row) => row.cells[column]);
    if (!column) return Math.sign(sort) * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    return !a.dataset.n - !b.dataset.n || unit(first).localeCompare(unit(second)) || Math.sign(sort) * (a.dataset.n - b.dataset.n) || 0;
  }
  one("tbody", section).append(...(rows[0]?.cells[column] ? rows.toSorted(order) : rows));
  all("th", section).forEach((heading, place) => {
    heading.ariaSort = place !== column ? null : sort > 0 ? "ascending" : "descending";
  });
}

function download(section, view) {
  const [header, ...records] = view.csv;
  const shown = all("tbody tr:not([hidden])", section).map(({ place }) => records[place]);
  save(new Blob([header, ...shown], { type: "text/csv" }), `${view.machine}-${view.dataset}.csv`);
}
