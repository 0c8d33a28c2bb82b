// Taking a command, a table or a chart off the page.
const ON_WHITE = { ink: "#1b1f24", soft: "#57606a", rule: "#d8dee4" };
const squeezed = (node) => node.textContent.replace(/\s+/g, " ").trim();

function equip(root) {
  const button = (share, text) => {
    const node = element("button", {}, text);
    node.dataset.share = share;
    return node;
  };
  const tools = (...buttons) => element("div", { className: "tools" }, ...buttons);
  for (const figure of all("figure", root)) figure.append(tools(button("svg", "Save SVG"), button("png", "Save PNG")));
  for (const table of all("table", root)) table.parentNode.after(tools(button("markdown", "Copy as Markdown")));
}

// Unlike navigator.clipboard, this also works on a report that is served without TLS.
function copy(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  const said = one("#said");
  said.textContent = document.execCommand("copy") ? "Copied" : "The browser refused to copy";
  setTimeout(() => (said.textContent = ""), 2000);
}

function save(blob, name) {
  element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

function markdown(table) {
  const escaped = (node) => squeezed(node).replace(/[\\|<*_`[&$~]/g, "\\$&");
  const line = (cells) => `| ${cells.join(" | ")} |\n`;
  const [head, ...body] = [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells]);
  const rule = line(head.map((cell) => (cell.matches(".n") ? "--:" : "---")));
  const caption = table.caption ? `${escaped(table.caption)}\n\n` : "";
  return caption + line(head.map(escaped)) + rule + body.map((row) => line(row.map(escaped))).join("");
}

// On white and with its caption, whatever the page's theme.
function alone(figure) {
  const chart = one("svg", figure).cloneNode(true);
  const { width, height } = chart.viewBox.baseVal;
  const lines = [];
  let y = 6;
  for (const [part, size, weight] of [["span", 13, "bold"], ["small", 10.5, "normal"]]) {
    const fitting = new RegExp(`\\S.{0,${Math.floor(width / size / 0.62)}}(?= |$)|\\S+`, "g");
    for (const text of squeezed(one(`figcaption ${part}`, figure)).match(fitting) ?? []) {
      y += size * 1.3;
      lines.push(shape("text", { x: 10, y, "font-size": size, "font-weight": weight, fill: ON_WHITE.ink }, text));
    }
  }
  for (const [name, value] of Object.entries({ x: 10, y: y + 10, width, height })) chart.setAttribute(name, value);
  const frame = { width: width + 20, height: Math.ceil(height + y + 20) };
  const svg = shape("svg", { ...frame, "font-family": "sans-serif" }, shape("rect", { ...frame, fill: "white" }), ...lines, chart);
  return new XMLSerializer().serializeToString(svg).replace(/var\(--(ink|soft|rule)\)/g, (_, name) => ON_WHITE[name]);
}

async function asPng(svg) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
  await image.decode();
  const canvas = element("canvas", { width: 3 * image.width, height: 3 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((done) => canvas.toBlob(done));
}

addEventListener("click", async ({ target }) => {
  const { share } = target.dataset;
  if (share === "text") copy(one("code", target.closest(".command")).textContent);
  if (share === "markdown") copy(markdown(one("table", target.parentNode.previousElementSibling)));
  if (share === "svg" || share === "png") {
    const figure = target.closest("figure");
    const name = squeezed(one("figcaption span", figure)).toLowerCase().replace(/[^\p{L}\d]+/gu, "-").slice(0, 80);
    const svg = alone(figure);
    save(share === "png" ? await asPng(svg) : new Blob([svg], { type: "image/svg+xml" }), `${name}.${share}`);
  }
});
equip(document);
