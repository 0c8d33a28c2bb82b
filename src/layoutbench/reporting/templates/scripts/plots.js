// The two charts that depend on what the reader picks. The others are drawn with the page.
const [WIDTH, LINE] = [380, 17];
const colourOf = (engine) => data.engines[engine]?.[1] ?? "#8c959f";
const label = (x, y, text, more = {}) => shape("text", { x, y: y + 4, "font-size": 11.5, style: "fill: var(--ink)", ...more }, text);
const tick = (x, y, text, anchor) => label(x, y, text, { "text-anchor": anchor, style: "fill: var(--soft)" });
const stroke = (x1, y1, x2, y2, colour = "var(--rule)") => shape("line", { x1, y1, x2, y2, style: `stroke: ${colour}` });
const dot = (cx, cy, r, engine, ...title) => shape("circle", { cx, cy, r, fill: colourOf(engine) }, ...title);

function figure(title, note, height, shapes) {
  const caption = element("figcaption", {}, element("span", {}, title), " ", element("small", {}, note));
  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${height}` }, ...shapes);
  return element("figure", {}, caption, element("div", { role: "img", ariaLabel: title }, svg));
}

function ratioPlot(base, others, note) {
  const means = others.flatMap(({ engines }) => [...engines.values()]);
  const reach = Math.max(1.25, ...means.flatMap(({ ratio, low, high }) => [1 / (low ?? ratio), high ?? ratio]));
  const [left, right] = [88, 318];
  const x = (ratio) => (left + right + ((right - left) * Math.log(ratio)) / Math.log(reach)) / 2;
  const shapes = [];
  let y = -6;
  for (const { name, engines } of others) {
    shapes.push(label(2, (y += LINE), name.slice(0, 50), { "font-weight": "bold" }));
    for (const [engine, { ratio, low = ratio, high = ratio }] of engines) {
      y += LINE;
      shapes.push(stroke(x(1), y - LINE / 2, x(1), y + LINE / 2, "var(--soft)"), label(left - 10, y, data.engines[engine][0], { "text-anchor": "end" }));
      shapes.push(stroke(x(low), y, x(high), y, "var(--ink)"), dot(x(ratio), y, 4.5, engine), label(x(high) + 8, y, formatRatio(ratio)));
    }
  }
  y += LINE;
  shapes.push(stroke(left, y - 8, right, y - 8), tick(left, y, "← faster", "start"), tick(x(1), y, "1×", "middle"), tick(right, y, "slower →", "end"));
  return figure(`Each engine’s time over its time on ${base}`, `${note}. Geometric means, on a log scale.`, y + 12, shapes);
}

function casePlot(number, points, note) {
  const { unit, engine } = data.cases[number];
  // An interval that is wide for want of rounds mustn't set the scale.
  const [longestWhisker, gridLines] = [1.5, 4];
  const most = Math.max(...points.map(({ value, high }) => Math.min(high ?? value, longestWhisker * value))) || 1;
  const power = 10 ** Math.floor(Math.log10(most / gridLines));
  const step = power * [1, 2, 5, 10].find((factor) => gridLines * factor * power >= most);
  const top = step * Math.ceil(most / step);
  const [left, right, bottom, height] = [100, 345, 170, 160];
  const x = (place) => left + ((right - left) * place) / Math.max(1, points.length - 1);
  const y = (value) => bottom - (height * Math.min(value, top)) / top;
  const shapes = [];
  for (let n = 0; n * step <= top * 1.001; n++) {
    shapes.push(stroke(left - 10, y(n * step), right + 10, y(n * step)), tick(left - 14, y(n * step), n ? formatValue(n * step, unit) : "0", "end"));
  }
  points.forEach(({ value, low = value, high = value, revision }, place) => {
    if (place) shapes.push(stroke(x(place - 1), y(points[place - 1].value), x(place), y(value), colourOf(engine)));
    const title = shape("title", {}, `${revision}: ${formatValue(value, unit)}`);
    shapes.push(stroke(x(place), y(low), x(place), y(high), "var(--soft)"), dot(x(place), y(value), 3, engine, title));
  });
  for (const place of new Set([0, points.length - 1])) shapes.push(tick(x(place), bottom + 14, points[place].revision.slice(0, 8), "middle"));
  return figure(caseTitle(number), note, bottom + 26, shapes);
}
